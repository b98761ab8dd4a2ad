"""The door for browsers and programs: one page, and an HTTP API."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard in a browser",
    description=__doc__,
    usage="/web",
    type="application",
)
