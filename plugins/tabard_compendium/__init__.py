"""Looking things up in a rule system's compendium, a campaign's homebrew and the operator's help files."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_compendium import by_kind, help_files, homebrew, lookup

__plugin_meta__ = PluginMetadata(
    name="Tabard compendium",
    description=__doc__,
    usage="/lookup fireball",
    type="application",
)

load_wording(__file__)
load_wording(help_files.__file__)
