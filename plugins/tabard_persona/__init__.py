"""The operator's own words for the bot's replies."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard persona",
    description=__doc__,
    usage="/persona",
    type="application",
)
