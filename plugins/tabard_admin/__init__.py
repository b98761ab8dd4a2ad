"""Switching the bot on and off, joining and forgetting accounts, and hosting a public bot."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_admin import (
    accounts,
    bans,
    broadcast,
    forget,
    groups,
    idle,
    invitations,
    notes,
    offences,
    operations,
    paced,
    switches,
)

__plugin_meta__ = PluginMetadata(
    name="Tabard hosting",
    description=__doc__,
    usage="/bot",
    type="application",
)

load_wording(__file__)
load_wording(__file__, "operator.toml")
load_wording(__file__, "hosting.toml")
load_wording(__file__, "accounts.toml")
