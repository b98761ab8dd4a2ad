"""Switching the bot on and off, forgetting a user, and what the operator needs to host a public bot."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_admin import bans, forget, groups, importing, invitations, operations, switches

__plugin_meta__ = PluginMetadata(
    name="Tabard hosting",
    description=__doc__,
    usage="/bot",
    type="application",
)

load_wording(__file__)
load_wording(__file__, "operator.toml")
