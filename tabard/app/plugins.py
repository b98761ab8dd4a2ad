"""The names of the plugins that come with Tabard, and how a process loads plugins without NoneBot."""

import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from tabard.actions import registry
from tabard.game import systems
from tabard.game.rules.offers import offers
from tabard.settings import SettingError, Settings
from tabard.wording import load_wording

FEATURES = (
    "tabard_admin",
    "tabard_bag",
    "tabard_campaign",
    "tabard_coc",
    "tabard_combat",
    "tabard_compendium",
    "tabard_deck",
    "tabard_dice",
    "tabard_dnd",
    "tabard_extras",
    "tabard_filter",
    "tabard_games",
    "tabard_gm",
    "tabard_kv",
    "tabard_log",
    "tabard_persona",
    "tabard_replies",
    "tabard_sealdice",
    "tabard_sheet",
    "tabard_spire",
    "tabard_table",
)
_CHAT_PLATFORMS = ("tabard_discord", "tabard_qq")
PLATFORMS = (*_CHAT_PLATFORMS, "tabard_web")


def import_features(extra: Sequence[str] = ()) -> None:
    """Declare every action and describe every platform, for a process that runs no NoneBot driver."""
    import_platforms()
    for name in (*FEATURES, *extra):
        importlib.import_module(name)
    load_other_wording()


def load_other_wording() -> None:
    """Add the phrases of the parts that are imported late or never, since a persona may reword any phrase."""
    app, page = Path(__file__).parent, importlib.util.find_spec("tabard_web")
    for folder in (
        app / "console",
        app / "cli/doctor",
        *([Path(page.origin).parent] if page and page.origin else []),
    ):
        load_wording(str(folder / "__init__.py"))


def import_platforms() -> None:
    """Describe the chat platforms, so that a table which the shell makes gets its platform's defaults."""
    for name in _CHAT_PLATFORMS:
        importlib.import_module(name)


def find_extra(settings: Settings) -> Sequence[str]:
    """Return the names of the operator's plugins, which may be installed or lie in the working folder.

    Raises:
        SettingError: If one of them can't be found.
    """
    if settings.plugins:
        sys.path.append(str(Path.cwd()))
    for name in settings.plugins:
        if not importlib.util.find_spec(name.partition(".")[0]):
            raise SettingError(f"TABARD_PLUGINS names {name}, which is neither installed nor in this folder.")
    return settings.plugins


def plugin_faults() -> list[str]:
    """Return the mistakes in the loaded plugins that did not keep them from loading."""
    return [*(fault for system in systems.values() for fault in system.faults()), *registry.faults()]


def offered_system_faults() -> list[str]:
    """Load each rule system that would load on first use, and return the mistakes in them."""
    found = []
    for name, offer in offers.items():
        try:
            found += offer.load().faults()
        except Exception as error:  # A plugin's module can raise anything.
            found.append(f"The system {name} can't be loaded. {error}")
    return found
