"""Logs of play, to read and to keep, and the observers who watch it."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_log import amendments, commands, importing, observers, recording, stats

__plugin_meta__ = PluginMetadata(
    name="Tabard logs",
    description=__doc__,
    usage="/log new",
    type="application",
)

load_wording(__file__)
