"""Logs of play, to read and to keep."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard logs",
    description=__doc__,
    usage="/log new",
    type="application",
)
