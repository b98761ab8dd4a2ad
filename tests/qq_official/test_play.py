"""Mentions, buttons, files, notices, and what an official bot can't do."""

import pytest

from tests.support.qq_official import ANN, BOB, BOT, KIM, Person

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def pressing(qq, chat, data, by=ANN):
    id = await qq.press(chat, data, by)
    await qq.idle()
    assert id in qq.api.acknowledged
    return "\n".join(each.text for each in qq.unread(chat))


async def test_a_table_starts_in_chinese_with_cthulhu_and_help_says_to_mention_the_bot(qq, group):
    assert "/25）" in await qq.say(group, "/ra 侦查")
    assert "先 @ 机器人" in (text := await qq.say(group, ".help")) and ".r" in text
    assert "先 @ 机器人" not in await qq.say(qq.group(hears_all=True), ".help")


async def test_a_log_says_if_it_can_hear_only_mentions(qq, group):
    assert "只收得到 @ 它的消息" in await qq.say(group, ".log new", by=KIM)
    group = qq.group(hears_all=True)
    assert "只收得到" not in await qq.say(group, ".log new", by=KIM)
    await qq.say(group, "门 &lt;开了&gt; ", BOB, mentions_bot=False)
    assert "门 <开了> @Bob" in (await qq.replies(group, ".log end", by=KIM))[-1].file[1].decode()


async def test_a_command_is_the_bots_unless_it_is_for_somebody_else_or_from_a_bot(qq):
    group, quote = qq.group(hears_all=True), {"message_type": 103, "msg_elements": [{"content": "hi"}]}
    assert "4242" in await qq.say(group, ".r 4242", mentions_bot=False)
    assert "4242" in await qq.say(group, ".r 4242 ", BOT, mentions_bot=False)
    assert "4242" in await qq.say(group, BOB, " .r 4242", mentions_bot=False, **quote)
    assert await qq.say(group, BOB, " .r 4242", mentions_bot=False) == ""
    assert await qq.say(group, ".r 4242", by=BOT) == ""


async def test_both_forms_of_a_mention_name_a_player(qq, group):
    await qq.say(group, ".kv set gold 4000", by=BOB)
    assert "4242" in await qq.say(group, f'.kv add gold 242 <qqbot-at-user id="{BOB.id}" />', by=KIM)


async def test_an_event_that_lacks_its_group_or_has_a_path_for_an_id_is_dropped(qq, group, ann):
    asked = len(qq.api.requests)
    await qq.say(group, ".r", by=ann, group_openid=None, group_id=None)
    await qq.say(group, ".r", group_openid="../../gateway")
    assert qq.api.requests[asked:] == []


async def test_an_admin_whose_role_is_left_out_stays_one_and_nobody_becomes_one(qq, group):
    await qq.say(group, ".r", by=KIM)
    assert "管理员" in await qq.say(group, ".bot off", author={"member_openid": BOB.id})
    await qq.say(group, ".bot off", author={"member_openid": KIM.id})
    assert await qq.say(group, ".r") == ""


async def test_a_button_makes_its_call_for_whoever_presses(qq, group):
    await qq.say(group, ".r", by=BOB)
    [roll] = await qq.replies(group, ".r 1d1*2*2121 " + "_长_" * 20)
    assert "1d1*2*2121" in roll.text and "_长__长_" in roll.text
    [again] = roll.buttons.values()
    assert "Bob" in (text := await pressing(qq, group, again, BOB)) and "4242" in text


async def test_a_button_works_only_as_it_was_sent_and_for_somebody_whose_rank_is_known(qq, group, ann):
    [again] = (await qq.replies(group, ".r 4242"))[0].buttons.values()
    assert "已失效" in await pressing(qq, group, again.replace("4242", "4243"))
    await qq.say(other := qq.group(), ".r")
    assert "已失效" in await pressing(qq, other, again)
    assert "没有执行" in await pressing(qq, group, again, ann)


@pytest.mark.parametrize("lack", ["allows_markdown", "allows_buttons"])
async def test_where_buttons_are_refused_replies_are_plain_and_qq_is_not_asked_again(qq, group, lack):
    setattr(qq.api, lack, False)
    for calls in (2, 1):
        asked = len(qq.api.requests)
        [roll] = await qq.replies(group, ".r 4242")
        assert "4242" in roll.text and not roll.buttons
        assert sum(group in path for path in qq.api.requests[asked:]) == calls


async def test_a_file_is_read_from_qqs_host_and_from_no_other(qq, ann):
    await qq.say(ann, ".st 力量 42")
    sheet = (await qq.say(ann, ".pc export")).encode()
    sent = {"content_type": "file", "filename": "ann.txt", "url": qq.files.offer(sheet)}
    await qq.say(other := Person.new("Oda"), "", attachments=[sent])
    await qq.say(other, ".pc import")
    assert "42" in await qq.say(other, ".st show 力量")
    elsewhere = sent | {"url": sent["url"].replace("127.0.0.1", "localhost")}
    assert (
        "没能下载" in await qq.say(other, ".pc import", attachments=[elsewhere])
        and len(qq.files.requests) == 1
    )


async def test_what_the_api_cant_do_is_refused(qq, group):
    assert "改不了群名片" in await qq.say(group, ".sn coc")
    assert "不能自己退群" in await qq.say(group, ".dismiss", by=KIM)
    assert "不能自己退群" in await qq.say(qq.operator, f".admin leave qqbot:{group}")


async def test_the_operator_hears_of_a_group_that_cant_be_refused_and_of_a_removal(qq, group):
    await qq.notify("GROUP_ADD_ROBOT", group)
    await qq.notify("GROUP_DEL_ROBOT", group)
    await qq.idle()
    told = await qq.say(qq.operator, "?")
    assert all(words in told for words in ("加入了群", f".ban add group qqbot:{group}", "被移出"))


async def test_a_newcomer_is_welcomed_in_reply_to_their_arrival(qq, group, ann):
    await qq.say(group, ".welcome set 欢迎入座", by=KIM)
    await qq.later(300)
    event = await qq.notify("GROUP_MEMBER_ADD", group, by=ann)
    assert (welcome := await qq.hear(group)).answers == event and "欢迎入座" in welcome.text


async def test_an_operator_learns_an_id_and_bans_by_it(qq, group, ann):
    assert f"qqbot:{ann.id}" in await qq.say(group, ".userid", by=ann)
    await qq.say(qq.operator, f".ban add qqbot:{ann.id}")
    assert await qq.say(group, ".r", by=ann) == "" and await qq.say(group, ".r") != ""
    await qq.say(qq.operator, f".ban add group qqbot:{group}")
    assert await qq.say(group, ".r") == ""
