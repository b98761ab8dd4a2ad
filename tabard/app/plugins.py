"""The plugins that come with Tabard, by name."""

import importlib

FEATURES = (
    "tabard_coc",
    "tabard_dice",
    "tabard_dnd",
    "tabard_gm",
    "tabard_kv",
    "tabard_sheet",
    "tabard_table",
)
PLATFORMS = ("tabard_discord", "tabard_qq")


def import_features() -> None:
    """Declare every action, for a process that runs no NoneBot driver."""
    for name in FEATURES:
        importlib.import_module(name)
