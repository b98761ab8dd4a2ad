"""Manners at a table, and what the operator needs to host a public bot."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard hosting",
    description=__doc__,
    usage="/bot",
    type="application",
)
