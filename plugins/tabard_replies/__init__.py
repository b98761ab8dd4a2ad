"""The operator's own replies to keywords and pokes, and a group's welcome."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_replies import commands, keywords, pokes, welcome

__plugin_meta__ = PluginMetadata(
    name="Tabard keyword replies",
    description=__doc__,
    usage="/reply",
    type="application",
)

load_wording(__file__)
