"""A word filter on all that the bot would repeat or the model would say."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_filter import commands, hits, masking

__plugin_meta__ = PluginMetadata(
    name="Tabard word filter",
    description=__doc__,
    usage="/admin filter",
    type="application",
)

load_wording(__file__)
