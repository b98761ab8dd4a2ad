"""The operator's own replies to keywords and pokes, and a group's welcome."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.doors import add_to_feature
from tabard_replies import commands, keywords, pokes, welcome
from tabard_replies.switches import FEATURE

__plugin_meta__ = PluginMetadata(
    name="Tabard keyword replies",
    description=__doc__,
    usage="/reply",
    type="application",
)

load_wording(__file__)
add_to_feature(FEATURE)
