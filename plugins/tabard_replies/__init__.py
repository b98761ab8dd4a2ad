"""The operator's own replies to keywords and pokes, and a group's welcome."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard keyword replies",
    description=__doc__,
    usage="/reply",
    type="application",
)
