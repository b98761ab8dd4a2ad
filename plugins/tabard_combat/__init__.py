"""Fights in any rule system: the order, turns, monsters and timed effects."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_combat import automatic, conditions, importing, joining, monsters, parsing, turn_order, turns

__plugin_meta__ = PluginMetadata(
    name="Tabard combat",
    description=__doc__,
    usage="/init join",
    type="application",
)

load_wording(__file__)
