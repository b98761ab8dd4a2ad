"""Bags, and giving things to others, in any rule system."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_bag import bag, controls, giving, parsing

__plugin_meta__ = PluginMetadata(
    name="Tabard bag",
    description=__doc__,
    usage="/bag",
    type="application",
)

load_wording(__file__)
load_wording(__file__, "controls.toml")
