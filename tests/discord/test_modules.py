"""A module reaches its table in private through the real process, from Discord and from QQ."""

import pytest

from tests.support.modules import OPENING, as_pdf, module_text, reader

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_slash_commands_file_is_read_and_never_shown(world, discord, channel):
    world.model.otherwise, file = reader(), discord.attachment("belfry.pdf", as_pdf(module_text()))
    assert "file" in (await discord.slash("story upload", channel)).content
    reply = await discord.slash("story upload", channel, file=file)
    assert "belfry" in reply.content and "anyone can open" not in reply.content and not reply.files
    assert "tokens" in (await discord.press(reply, "Start it")).content
    assert OPENING in (await discord.hear(channel)).content


async def test_a_file_from_a_private_chat_on_qq_is_announced_and_opened_in_the_group(world, qq, tmp_path):
    world.model.otherwise, group = reader(), 80101
    qq.downloads, qq.sends_file_content = tmp_path, True
    assert "私聊" in await qq.say(".story upload", group=group)
    await qq.send_file("钟楼.txt", module_text(lang="zh").encode("gbk"))
    assert "已交给" in await qq.say(".story upload")
    assert "《钟楼》" in await qq.hear(group=group)
    assert "token" in await qq.say(".story start", group=group)
    assert OPENING in await qq.hear(group=group)
