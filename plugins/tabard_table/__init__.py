"""What every table needs: help, settings, history and undo."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_table import help, history, settings

__all__ = ["help", "history", "settings"]

__plugin_meta__ = PluginMetadata(
    name="Tabard table",
    description=__doc__,
    usage="/help",
    type="application",
)

load_wording(__file__)
