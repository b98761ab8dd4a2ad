"""The door through QQ's official bot API. Its ids are openids, so it serves a platform of its own."""

from tabard.actions import load_wording
from tabard.engine import Platform, register_platform

load_wording(__file__)
QQBOT = register_platform(
    Platform(
        "qqbot",
        lang="zh",
        system="coc",
        has_numeric_ids=False,
        title="QQ",
        lacks=frozenset({"set_card", "leave", "answer"}),
    )
)
