"""Discord as a platform, and its door: slash commands, buttons and typed commands."""

import nonebot
from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.app import matchers, runtime
from tabard.engine import Platform, register_platform

__plugin_meta__ = PluginMetadata(
    name="Tabard for Discord",
    description=__doc__,
    usage="/help",
    type="application",
    supported_adapters={"~discord"},
)

load_wording(__file__)
register_platform(Platform("discord", lang="en", system="dnd", title="Discord"))

# The adapter is large, so it is imported only in a running bot that has a token.
if nonebot.get_plugin(__name__) and runtime.engine().settings.discord_token:
    from tabard_discord.adapter import Adapter
    from tabard_discord.door import DiscordDoor
    from tabard_discord.events import GatewayEvent

    nonebot.get_driver().register_adapter(Adapter)
    matchers.listen(GatewayEvent, DiscordDoor(runtime.engine(), nonebot.get_adapter(Adapter)).admit, "notice")
