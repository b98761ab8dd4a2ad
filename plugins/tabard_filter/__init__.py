"""A word filter on all that the bot would repeat or the model would say."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard word filter",
    description=__doc__,
    usage="/admin filter",
    type="application",
)
