"""`/web` on Discord."""

import re

from tests.support.discord import Discord
from tests.web.support import Program, new_http


async def test_the_link_is_ephemeral_and_arrives_whole_and_the_pages_rolls_come_back(start_bot):
    discord = await Discord().start()
    try:
        bot = await start_bot(**discord.settings)
        await discord.ready()
        exchange = await discord.send(discord.command("web link", channel := discord.channel()))
        secret, notice = await discord.replies(exchange, 2)
        assert secret.is_ephemeral and "http" not in notice.content and not discord.rejections
        code = re.search(r"<http\S+#(\w+)>", secret.content)[1]
        async with new_http() as http:
            page = Program(http, bot.port)
            assert (await page.request("POST", "link", json={"code": code}))["name"] == "Ann"
            page.token = (await page.request("POST", "session", json={"code": code}))["token"]
            await page.say("/roll 7d1 @everyone")
        assert "**7**" in (await discord.hear(channel)).content and not discord.rejections
    finally:
        await discord.close()
