"""Decks, random names and the day's luck."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard decks",
    description=__doc__,
    usage="/draw",
    type="application",
)
