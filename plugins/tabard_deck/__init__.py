"""Decks, random names and the day's luck."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.doors import add_to_feature
from tabard_deck import commands, fortune, names

__plugin_meta__ = PluginMetadata(
    name="Tabard decks",
    description=__doc__,
    usage="/draw",
    type="application",
)

load_wording(__file__)
add_to_feature("deck", "draw", "decks")
add_to_feature("fun", "fortune")
add_to_feature("story", "name")
