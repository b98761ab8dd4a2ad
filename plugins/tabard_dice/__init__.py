"""Rolls dice, openly or in secret."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_dice import rolling

__all__ = ["rolling"]

__plugin_meta__ = PluginMetadata(
    name="Tabard dice",
    description=__doc__,
    usage="/roll 3d6+2",
    type="application",
)

load_wording(__file__)
