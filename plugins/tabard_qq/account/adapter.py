"""What Tabard's OneBot and Milky adapters both add to NoneBot's own."""

import nonebot
from nonebot.adapters import Adapter, Bot


class SharesAccounts(Adapter):
    """Lets two adapters connect to one account. NoneBot lists one bot for an id, and refuses a second."""

    def bot_connect(self, bot: Bot) -> None:
        if bot.self_id in nonebot.get_bots():
            self.bots[bot.self_id] = bot
        else:
            super().bot_connect(bot)

    def bot_disconnect(self, bot: Bot) -> None:
        if nonebot.get_bots().get(bot.self_id) is not bot:
            self.bots.pop(bot.self_id, None)
            return
        super().bot_disconnect(bot)
        for adapter in nonebot.get_adapters().values():
            if waiting := adapter.bots.get(bot.self_id):
                Adapter.bot_connect(adapter, waiting)
