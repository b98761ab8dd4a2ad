"""Hidden results, the page's link, and who is still a member."""

import re

import pytest

from tests.support.qq_official import Person
from tests.support.qq_official.gateway import CHATS, MEMBERS, PRESSES

pytestmark = pytest.mark.asyncio(loop_scope="session")


def stored(qq):
    return b"".join(path.read_bytes() for path in (qq.bot.folder / "data").rglob("*") if path.is_file())


async def test_a_hidden_result_is_kept_through_a_restart_until_its_reader_writes(qq, group, ann):
    rolled, told = await qq.replies(group, ".rh 1d1+867530", by=ann)
    assert ".inbox" in told.text and told.pings == {ann.id} and "86753" not in rolled.text + told.text
    qq.bot.kill()
    qq.gateway.socket = None
    await qq.start_bot()
    assert re.search(
        f"867531.*来自 QQ 群 …{group[-4:]}.*共 1 条", await qq.say(ann, "。ＩＮＢＯＸ"), re.DOTALL
    )
    assert "86753" not in await qq.say(ann, ".inbox")


async def test_a_hidden_result_goes_at_once_to_a_friend_or_to_whoever_has_just_written(qq, group, ann):
    qq.api.consenting.add((friend := Person.new("Flo")).id)
    await qq.say(ann, "在吗")
    for reader in (ann, friend):
        assert ".inbox" not in await qq.say(group, ".rh 1d1+867530", by=reader)
        assert "867531" in qq.unread(reader)[0].text


async def test_adding_the_bot_as_a_friend_fetches_it(qq, group, ann):
    await qq.say(group, ".rh 1d1+867530", by=ann)
    await qq.notify("FRIEND_ADD", ann)
    assert "867531" in (await qq.hear(ann)).text


async def test_a_full_inbox_keeps_the_old_results_and_the_group_is_told(qq, group, ann):
    assert await qq.deliver(ann, *["x" * 7_498] * 4) == ["WAITING"] * 4
    assert "也没能留存" in await qq.say(group, ".rh", by=ann)
    while await qq.replies(ann, "继续"):
        pass
    assert qq.shown_to(ann).count("x") == 4 * 7_498


async def test_forget_me_removes_what_is_kept(qq, group, ann):
    await qq.say(group, ".rh 1d1+135790", by=ann)
    assert b"135791" in stored(qq)
    await qq.say(group, ".forget me", by=ann)
    await qq.say(group, ".forget me confirm", by=ann)
    assert b"135791" not in stored(qq) and await qq.say(ann, "在吗") == ""


async def test_a_code_sends_results_on_where_the_two_openids_differ(qq, group, ann):
    in_private = Person.new("Annie")
    await qq.say(group, ".rh 1d1+867530", by=ann)
    [code] = re.findall(r"\.inbox (\w+)", await qq.say(in_private, ".inbox"))
    assert "不对" in await qq.say(group, ".inbox 0123abcd confirm", by=ann)
    warning = await qq.say(group, f".inbox {code} confirm", by=ann)  # As a swindler would have her type it.
    assert "Annie" in warning and "本人" in warning and await qq.say(in_private, "?") == ""
    await qq.say(group, f".inbox {code} 确认", by=ann)
    assert "867531" in await qq.say(in_private, ".inbox")
    await qq.say(group, ".rh 1d1+975310", by=ann)
    assert "975311" in qq.unread(in_private)[0].text
    await qq.say(group, ".inbox off", by=ann)
    await qq.say(group, ".rh", by=ann)
    assert not qq.unread(in_private)
    await qq.later(601)
    assert "不对" in await qq.say(group, f".inbox {code} 确认", by=ann)


async def test_the_pages_link_is_whole_if_it_is_registered_and_else_can_be_put_together(qq, group, ann):
    qq.api.registered_urls = [qq.public_url]
    await qq.say(group, ".web", by=ann)
    assert f"{qq.public_url}/#" in await qq.say(ann, "?")
    qq.api.registered_urls = []
    await qq.say(group, ".web", by=ann)
    [secret] = re.findall(r"^dice。example。org/#(\S+)", qq.unread(ann)[0].text)
    await qq.later(300)
    address = f"http://127.0.0.1:{qq.bot.port}/api/v1/session"
    async with qq.http.post(address, json={"code": secret}) as answer:
        assert answer.status == 200, await answer.text()


async def linked(qq, group, admin):
    """Link an admin's private chat to a group that has some gold."""
    await qq.say(group, ".kv set gold 4242", by=admin)
    await qq.say(group, ".table link", by=admin)
    [code] = re.findall(r"link (\w{8})", await qq.say(admin, "?"))
    await qq.say(admin, f".table link {code}")


async def test_a_member_counts_as_one_until_qq_reports_their_leaving(qq, group):
    await linked(qq, group, admin := Person.new("Ada", "admin"))
    await qq.later(5 * 3600)
    assert "4242" in await qq.say(admin, ".kv get gold")
    await qq.notify("GROUP_MEMBER_REMOVE", group, by=admin)
    await qq.idle()
    assert "4242" not in await qq.say(admin, ".kv get gold")


async def test_without_such_reports_a_message_vouches_for_half_an_hour(qq, group, ann):
    qq.gateway.allowed_intents = CHATS | PRESSES
    await qq.redial()
    await qq.ready()
    await qq.say(group, ".keeper claim", by=(keeper := Person.new("Kai", "admin")))
    await qq.later(29 * 60)
    await qq.say(group, ".gmroll 1d1+867530", by=ann)
    await qq.later(200)
    assert "表明你还在群里" in await qq.say(group, ".gmroll 1d1+975310", by=ann)
    assert "表明你还在群里" not in await qq.say(group, ".gmroll 1d1+246800", by=ann)
    fetched = await qq.say(keeper, "?")
    assert set(re.findall(r"867531|975311", fetched)) == {"867531"}
    await qq.later(600)
    await qq.say(group, "我在", by=keeper)
    assert re.search("(?s)^（10 分钟前）.*975311.*246801", qq.unread(keeper)[0].text)
    qq.gateway.allowed_intents |= MEMBERS
    await qq.redial()


async def test_what_is_held_for_someone_goes_when_they_leave(qq, group, ann):
    await qq.say(group, ".keeper claim", by=(keeper := Person.new("Kai", "admin")))
    await qq.later(7 * 3600)
    assert "表明你还在群里" in await qq.say(group, ".gmroll 1d1+864200", by=ann)
    await qq.notify("GROUP_MEMBER_REMOVE", group, by=keeper)
    await qq.idle()
    await qq.notify("GROUP_MEMBER_ADD", group, by=keeper)
    await qq.say(group, ".r", by=keeper)
    assert "864201" not in await qq.say(keeper, ".inbox")


async def test_a_linked_keeper_who_has_long_been_silent_is_told_what_to_do(qq, group):
    await linked(qq, group, admin := Person.new("Ada", "admin"))
    await qq.later(7 * 3600)
    assert "请先到群里 @ 它一下" in await qq.say(admin, ".kv get gold")
    await qq.say(group, "在", by=admin)
    assert "4242" in await qq.say(admin, ".kv get gold")


async def test_an_approved_bot_asks_qq(qq, group):
    qq.api.is_approved = True
    await qq.redial()
    await qq.ready()
    await linked(qq, group, admin := Person.new("Ada", "admin"))
    await qq.later(24 * 3600)
    assert "4242" in await qq.say(admin, ".kv get gold")
    await qq.say(group, ".r", by=admin)
    del qq.api.roles[group, admin.id]
    await qq.later(200)
    assert "4242" not in await qq.say(admin, ".kv get gold")
