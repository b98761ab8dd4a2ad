"""The door through QQ's official bot API. Its ids are openids, so it serves a platform of its own."""

import re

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
        holds_unconfirmed=True,
        normal_id=lambda typed: typed.upper() if re.fullmatch("[0-9a-fA-F]{32}", typed) else typed,
        lacks=frozenset({"set_card", "leave", "answer"}),
    )
)
