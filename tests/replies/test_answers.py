"""What an item says, to whom and how often."""

import asyncio
import json
from datetime import datetime

import pytest

from tabard.actions import as_text
from tabard.game.people import console_origin
from tabard.transfer.handover import KeywordReplies, hand_over
from tests.support.replies import item, match, result


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{$t玩家} { $t帐号昵称 } {$t帐号ID_RAW} {核心:骰子名字} {$t消息类型}", "A A A Tabard group"),
        ("{$t0}/{$t1}/{$twho}/{$t3}/{$t文本长度}", "{d6} 猫/{d6}/猫//8"),
        ("{2d1+3} {d1}", "5 1"),
        (r"a\nb \{x\} **c**", "a\nb {x} **c**"),
        ("#{DRAW-猫}/#{DRAW-{$t2}}", "A 3/A 3"),
        ("[CQ:at,qq={$t帐号ID_RAW}][CQ:at,qq=all][CQ:face,id=1][语音:a.mp3]!", "@A!"),
    ],
)
async def test_variables_are_filled_in_and_what_was_typed_stays_text(host, template, said):
    host.put("decks/a.json", json.dumps({"猫": ["{player} [3d1]"]}))
    host.replies(item(match("Regex", r"(\S+) (?P<who>猫)(!)?"), template))
    reply = await host.send("{d6} 猫")
    assert (as_text(reply.public), reply.rolls) == (said, ())


async def test_the_date_and_the_personas_name_are_filled_in(host):
    host.put("persona.toml", '"draw.self" = "Old Meg"')
    host.replies(item("hi", "{核心:骰子名字} {$tYear}"))
    assert await host.say("hi") == f"Old Meg {datetime.fromtimestamp(host.engine.clock()).year}"


async def test_variants_are_chosen_by_weight(host):
    host.replies(item("hi", result(["often", 10**9], ["seldom", 1], ["never", 0])))
    assert {await host.say("hi") for _ in range(8)} == {"often"}


async def test_each_result_and_split_is_a_message_of_its_own(host):
    host.replies(
        item("hi", "a #{SPLIT} b", result("c", to="replyPrivate", delay=0.01), result("d", to="replyGroup"))
    )
    first = await host.first_reply("hi")
    sent = [(part.audience, as_text([part])) async for each in first.with_sequels() for part in each.parts]
    assert sent == [("table", "a"), ("table", "b"), ("terminal:A", "c"), ("table", "d")]
    host.terminal.is_private = True
    assert await host.say("hi") == "a\nb\nc"


async def test_a_delay_holds_up_neither_the_table_nor_a_stop(host):
    host.replies(item("hi", result("late", delay=60)))
    waiting = await host.first_reply("hi")
    assert "7" in await host.say("/roll 7")
    await host.engine.shut_down(5)
    assert (await asyncio.wait_for(waiting.sequel, 20)).parts == ()


async def test_a_delayed_message_is_dropped_once_the_bot_is_off(host):
    host.replies(item("hi", result("late", delay=0.05)))
    waiting, _ = await asyncio.gather(host.first_reply("hi"), host.first_reply("/bot off"))
    assert (await waiting.sequel).parts == ()


async def test_a_chat_has_one_clock_and_each_file_its_interval(host):
    host.replies(item("slow", "x"), interval=10)
    host.replies(item("quick", "x"), name="b.yaml")
    lines = [("slow", 0), ("quick", 1), ("slow", 2), ("quick", 0), ("slow", 9), ("slow", 1)]
    assert [await host.say(*each) for each in lines] == ["x", None, None, "x", None, "x"]
    host.terminal.steer(":at other")
    assert await host.say("slow", 0) == "x"


async def test_a_slow_exchange_with_another_bot_ends(host):
    host.replies(item("ping", "ping"))
    assert [await host.say("ping", 40) for _ in range(11)] == ["ping"] * 10 + [None]
    assert await host.say("ping", 40) == "ping"


@pytest.mark.parametrize("command", ["/reply", "/bot", "/admin replies"])
async def test_a_switch_stops_the_replies(host, command):
    host.replies(item("hi", "x"))
    await host.say(f"{command} off")
    assert await host.say("hi") is None
    await host.say(f"{command} on")
    assert await host.say("hi") == "x"


async def test_an_imported_bot_keeps_its_switch(host):
    host.replies(item("hi", "x"))
    await host.engine.store.transact(
        lambda transaction: hand_over(host.engine.view(transaction, console_origin()), KeywordReplies(False))
    )
    assert await host.say("hi") is None
    assert "/admin replies on" in await host.say("/reply on")
