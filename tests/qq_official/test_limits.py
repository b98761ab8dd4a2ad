"""Five replies in five minutes, quotas, lengths, and what QQ may refuse a message for."""

import re

import pytest
from aiohttp import web

from tests.support.model import says
from tests.support.onebot import OneBotClient
from tests.support.qq_official import BOB, KIM, Person
from tests.support.story import Stall, turn

pytestmark = pytest.mark.asyncio(loop_scope="session")

MORE = "未完"


def refusal(code, status=400):
    return "/messages", web.json_response({"code": code, "message": "my private words"}, status=status)


def numbers(messages):
    return [int(n) for each in messages for n in re.findall(r"\[(\d+)\]", each.text)]


async def test_a_run_of_replies_is_joined_to_fit_five(qq):
    sent = await qq.replies(qq.group(hears_all=True), "count 12", mentions_bot=False)
    assert numbers(sent) == list(range(1, 13)) and len(sent) == 5 and MORE not in sent[-1].text


async def test_a_private_chat_has_four_replies_for_an_hour(qq, ann):
    assert len(sent := await qq.replies(ann, "count 9")) == 4 and numbers(sent) == list(range(1, 10))
    await qq.say(ann, ".r")
    await qq.later(3500)
    assert await qq.deliver(ann, "one") == ["SENT"]
    await qq.later(100)
    assert await qq.deliver(ann, "two") == ["WAITING"]


async def test_a_late_narration_waits_for_the_next_message(qq, group):
    qq.model.script = [says("开场。")]
    await qq.say(group, ".story start", by=KIM)
    qq.model.script = [stall := Stall(turn()[0]), says("门后传来一声咳嗽，详见 https://example.com/door。")]
    await qq.post(group, ".gm 我推开门")
    assert "扮演" in (await qq.hear(group)).text
    await stall.reached.wait()
    await qq.later(301)
    stall.released.set()
    await qq.idle()
    assert not qq.unread(group)
    assert re.search(r"咳嗽.*example。com/door.*4242", await qq.say(group, ".r 4242", by=BOB), re.DOTALL)


async def test_a_long_reply_goes_as_a_file_or_else_in_parts_that_say_how_to_go_on(qq, group):
    for key in "ab":
        await qq.say(group, f".kv set {key} ", "长" * 3_000)
    await qq.later(300)
    text = "\n".join(f"[{n}]" + "长" * 95 for n in range(60))
    await qq.say(group, ".r")
    await qq.deliver(group, text)
    opening, file = qq.unread(group)
    assert "[0]" in opening.text and file.file == ("reply.txt", text.encode())

    qq.api.allows_files = False
    await qq.deliver(group, text)
    await qq.later(3)
    sent = qq.unread(group)
    assert len(sent) == 2 and "doesn't follow" in sent[-1].text
    while "doesn't follow" in sent[-1].text:
        sent += await qq.replies(group, "")
    assert numbers(sent) == list(range(60))


async def test_what_other_chats_send_takes_replies_then_the_quota_and_a_burst_is_joined(qq):
    group = qq.group(takes_proactive=True)
    await qq.say(group, ".r")
    outcomes = await qq.deliver(group, *(f"[{n}]" for n in range(30)))
    assert outcomes == ["SENT"] * 5 + ["WAITING"] * 25
    await qq.later(3)
    sent = qq.unread(group)
    assert numbers(sent) == list(range(30))
    assert [bool(each.answers) for each in sent] == [True] * 3 + [False] * 3


async def test_a_busy_bridge_stays_within_the_chats_and_the_bots_quotas(qq):
    groups = [qq.group(takes_proactive=True) for _ in range(3)]
    for number in range(30):
        for group in groups if number > 24 else groups[:1]:
            await qq.deliver(group, f"[{number}]" + "话" * 400)
        await qq.later(1)
    for _ in range(6):
        await qq.later(30)
    assert [numbers(qq.unread(group))[-5:] for group in groups] == [list(range(25, 30))] * 3


async def test_a_bridge_brings_another_platforms_rolls_and_keeps_its_secrets_for_their_reader(qq, group):
    keeper, other = Person.new("Kai", "owner"), await OneBotClient().connect(qq.bot.port)
    await qq.say(group, ".keeper claim", by=keeper)
    await qq.say(group, ".table bridge", by=keeper)
    [line] = re.findall(r"\.table bridge \w+", await qq.say(keeper, ".inbox"))
    await other.say(line, user=1, group=7, role="owner")
    assert "桥接" in (await qq.hear(group)).text
    await qq.idle()
    await qq.later(300)
    await other.say(".r 4242", user=2, group=7)
    await other.say(".gmroll 1d1+867530", user=2, group=7)
    await qq.idle()
    assert "4242" not in qq.shown_to(group)
    assert re.search("4242.*4343", await qq.say(group, ".r 4343"), re.DOTALL)
    assert "867531" in (await qq.hear(keeper)).text and "86753" not in qq.shown_to(group)
    await other.close()


async def test_a_backlog_is_bounded_owns_up_to_it_and_never_takes_a_players_answer(qq, group):
    await qq.deliver(group, *(f"[{n}]" + "话" * 196 for n in range(100, 160)))
    sent = await qq.replies(group, ".r 4242")
    assert "4242" in sent[2].text and "41 of the messages" in sent[0].text and len(sent) == 5
    sent += await qq.replies(group, "")
    assert numbers(sent) == list(range(141, 160))
    assert await qq.say(group, "") == ""


async def test_a_refusal_of_proactive_messages_is_believed_until_the_owner_allows_them(qq, group):
    asked = len(qq.api.requests)
    await qq.deliver(group, "[1]", "[2]")
    await qq.later(30)
    assert len([path for path in qq.api.requests[asked:] if group in path]) == 1
    qq.api.consenting.add(group)
    event = await qq.notify("GROUP_MSG_RECEIVE", group)
    await qq.idle()
    await qq.later(300)
    await qq.deliver(group, "[3]")
    assert [(numbers([each]), each.answers) for each in qq.unread(group)] == [([1, 2], event), ([3], None)]
    await qq.notify("GROUP_MSG_REJECT", group)
    await qq.idle()
    assert await qq.deliver(group, "[4]") == ["WAITING"]


async def test_nothing_that_waits_is_sent_where_the_bot_is_off(qq, group):
    await qq.say(group, ".bot off", by=KIM)
    await qq.later(300)
    await qq.deliver(group, "[1]")
    assert await qq.say(group, ".r") == ""
    assert "[1]" in await qq.say(group, ".bot on", by=KIM)


@pytest.mark.parametrize("code", [40034005, 304103, 40034128])
async def test_a_window_that_qq_says_is_spent_gives_way_to_a_proactive_message(qq, code):
    qq.api.faults.append(refusal(code))
    [sent] = await qq.replies(qq.group(takes_proactive=True), ".r 4242")
    assert "4242" in sent.text and not sent.answers


async def test_a_number_that_was_used_before_a_restart_is_passed_over(qq, group):
    kind, data = qq.message(group, ".r 4242")
    qq.api.windows["msg_id", data["id"]].numbers |= {1, 2}
    await qq.gateway.dispatch(kind, data)
    assert (await qq.hear(group)).body["msg_seq"] == 3


@pytest.mark.parametrize("code", [40034105, 40034102, 40054004, 40054013])
async def test_a_refused_proactive_message_waits_for_its_reader(qq, ann, code):
    qq.api.consenting.add(ann.id)
    qq.api.faults.append(refusal(code))
    assert await qq.deliver(ann, "[1]") == ["WAITING"]
    await qq.later(600)
    assert not qq.unread(ann) and await qq.say(ann, "你好") == "(10 minutes ago)\n[1]"


@pytest.mark.parametrize(
    ("code", "status"),
    [(40034100, 400), (22009, 200), (40054002, 500), (50055001, 200), (0, 429), (0, 404), (0, 502)],
)
async def test_a_passing_failure_is_tried_again_later_and_later(qq, code, status):
    group = qq.group(takes_proactive=True)
    qq.api.faults += [refusal(code, status), refusal(code, status)]
    assert await qq.say(group, ".r 4242") == ""
    for seconds in (3, 5):
        await qq.later(seconds)
        assert not qq.unread(group)
    await qq.later(1)
    assert ["4242" in each.text for each in qq.unread(group)] == [True] and "private words" not in qq.bot.log


async def test_a_reply_whose_answer_is_lost_shows_once(qq, group):
    qq.api.lost_answers = 1
    await qq.post(group, ".r 4242")
    await qq.idle()
    await qq.later(10)
    assert len(qq.unread(group)) == 1


@pytest.mark.parametrize("code", [40054003, 40034101])
async def test_nothing_is_kept_for_a_group_that_the_bot_is_not_in(qq, group, code):
    qq.api.faults.append(refusal(code))
    assert await qq.deliver(group, "[1]") == ["REFUSED"]
    assert await qq.say(group, "") == ""


async def test_a_message_that_is_held_for_review_is_not_sent_again(qq, group):
    held = {"code": 304023, "data": {"message_audit": {"audit_id": "1"}}}
    qq.api.faults.append(("/messages", web.json_response(held, status=202)))
    assert await qq.say(group, ".r") == "" and await qq.say(group, "") == ""


async def test_forbidden_words_cost_only_their_own_message_and_the_chat_is_told(qq, group):
    qq.api.forbidden_words = ["[2]"]
    await qq.deliver(group, "[1]", "[2]", "[3]")
    assert re.fullmatch(r"\[1\]\nQQ refused[^\n]*\n\[3\]", await qq.say(group, ""))


async def test_a_message_that_qq_finds_too_long_is_cut_smaller(qq, group):
    qq.api.max_bytes = 1_000
    await qq.deliver(group, "\n".join(f"[{n}]" + "长" * 30 for n in range(20)))
    assert numbers(await qq.replies(group, "")) == list(range(20))


@pytest.mark.parametrize(
    "link", ["https://a.example.com/x.y?z=1", "www.example.net", "10.0.0.1:80", "odd.world"]
)
async def test_a_link_in_a_users_text_never_fails_the_message(qq, group, link):
    reply = await qq.say(group, f".kv set site {link}")
    assert link.removeprefix("https://").replace(".", "。") in reply and "不允许发链接" in reply


async def test_the_older_code_for_a_link_is_understood_too(qq, group):
    qq.api.faults.append(refusal(304003))
    assert "a。b" in await qq.say(group, ".kv set site a.b")


async def test_a_file_that_qq_refuses_or_has_let_expire_is_owned_up_to(qq, group):
    await qq.say(group, ".log new 雾", by=KIM)
    await qq.say(group, ".r 4242")
    qq.api.allows_files = False
    assert re.search(r"没能通过 QQ 发送.*\.web", await qq.say(group, ".log get", by=KIM))
    qq.api.allows_files = True
    name, content = (await qq.replies(group, ".log get", by=KIM))[-1].file
    assert "雾" in name and b"4242" in content


async def test_all_groups_together_stay_within_the_bots_own_quota(qq):
    groups = [qq.group(takes_proactive=True) for _ in range(7)]
    outcomes = [each for group in groups for each in await qq.deliver(group, *"abcde")]
    assert outcomes == ["SENT"] * 30 + ["WAITING"] * 5
    await qq.later(60)
    assert qq.shown_to(groups[-1]).split() == list("abcde")
