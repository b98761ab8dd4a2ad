"""Shows and edits a character sheet, many values in one line."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_sheet import actions

__all__ = ["actions"]

__plugin_meta__ = PluginMetadata(
    name="Tabard sheets",
    description=__doc__,
    usage=".st 力量50敏捷60 hp:12",
    type="application",
)

load_wording(__file__)
