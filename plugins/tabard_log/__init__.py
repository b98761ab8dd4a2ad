"""Logs of play, to read and to keep, and the observers who watch it."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.doors import add_to_feature
from tabard_log import amendments, commands, importing, observers, recording, stats
from tabard_log.storage import LogStorage

__plugin_meta__ = PluginMetadata(
    name="Tabard logs",
    description=__doc__,
    usage="/log new",
    type="application",
)

load_wording(__file__)
add_to_feature(
    "log",
    "log",
    "observer",
    is_busy=lambda table: LogStorage(table.transaction, table.origin.chat.table).recording is not None,
)
