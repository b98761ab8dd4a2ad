"""Twelve games, each with a sheet, checks and its own dice. Each is imported when it is first played."""

from nonebot.plugin import PluginMetadata

from tabard.actions import check_for, load_wording
from tabard.game import offer_systems
from tabard_games import clocks, commands, pools

__plugin_meta__ = PluginMetadata(
    name="Tabard games",
    description=__doc__,
    usage="/set vampire",
    type="application",
)

load_wording(__file__)
for _name in offer_systems(__file__):
    check_for(_name)(commands.check)
