"""Small commands that groups know from other bots, and their own shortcuts."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard extras",
    description=__doc__,
    usage="/ping",
    type="application",
)
