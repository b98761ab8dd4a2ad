"""Characters: their sheets, their names, checks against them, and the keeper's NPCs."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.doors import add_to_feature
from tabard_sheet import cards, characters, checks, conditions, making, npcs, sheet, teams, transfer

__plugin_meta__ = PluginMetadata(
    name="Tabard sheets",
    description=__doc__,
    usage=".st 力量50敏捷60 hp:12",
    type="application",
)

load_wording(__file__)
load_wording(__file__, "characters.toml")
load_wording(__file__, "controls.toml")
load_wording(__file__, "files.toml")
load_wording(__file__, "teams.toml")
