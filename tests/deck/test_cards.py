"""What a card's text does."""

from collections import Counter

import pytest

from tabard import dice
from tabard.actions.parsing import Message
from tabard.actions.reply import as_text


@pytest.mark.parametrize(
    ("card", "faces", "drawn"),
    [
        ("{x}{x}{x}", [1, 1], "abc"),
        ("{$x}{$x}", [1, 1], "ab"),
        ("{%x}{%x}{%x}", [1, 1, 1], "aaa"),
        ("{x}{x}{x}{x}", [3, 2, 2], "cbab"),
        ("[2d6+1] gold", [3, 4], "8 gold"),
        ("[１Ｄ６×１０]", [2], "20"),
        ("[{%n}d4*{%n}]", [1, 2], "6"),
        ("[[1d2]d6]", [2, 5, 6], "11"),
        ("[hint] [1d6+str] [1/0] [$m金币=1] [] ][", [], "[hint] [1d6+str] [1/0] [$m金币=1] [] ]["),
        (r"\{x} \[1d6] {nowhere} {", [], "{x} [1d6] {nowhere} {"),
        ("{player} {nick} {pc} 【name】 [name] {$t玩家} {self}", [], "A A A A A A Tabard"),
        ("a\fb#{SPLIT}c", [], "a\nb\nc"),
        ("[CQ:at,qq=all]a[语音:x.mp3][图:data/x.png]", [], "a(attachment left out)[picture]"),
        ("{cards}", [14], "♥A"),
        ("{heavy}{heavy}", [9], "xy"),
        ("{heavy}", [10], "y"),
        ("{chancy}", [3, 3], "x"),
        ("{chancy}", [3, 4], "y"),
        ("{vast}", [1, 1, 1], "x"),
        ("{vast}", [10**6] * 3, "y"),
    ],
)
async def test_a_card_reads_as_it_does_in_other_bots(desk, card, faces, drawn):
    helpers = {
        "x": ["a", "b", "c"],
        "n": [2],
        "heavy": ["::9::x", "::0::never", "y"],
        "chancy": ["::[1d4]::x", "y"],
        "vast": ["::999999999::x", "::999999999::y"],
    }
    desk.put("a.json", {"it": [card], **helpers})
    assert await desk.draw("it", *faces) == drawn


async def test_every_order_is_as_likely_as_the_weights_say(desk):
    desk.put("a.json", {"it": ["{x}{x}"], "x": ["::3::a", "b", "::2::c"]})
    left = {face: 6 - weight for face, weight in zip(range(1, 7), [3, 3, 3, 1, 2, 2], strict=True)}
    orders = Counter([await desk.draw("it", face, 1 + n) for face in left for n in range(left[face])])
    assert orders == {"ab": 3, "ac": 6, "ba": 3, "bc": 2, "ca": 6, "cb": 2}


async def test_a_players_name_is_never_read_as_a_card(desk):
    desk.put("a.json", {"it": ["[{player}] {player}"]})
    for name in ("1d6", "{it}"):
        desk.terminal.steer(f":as {name}")
        assert await desk.draw("it") == f"[{name}] {name}"


async def test_a_handler_that_is_run_again_draws_the_same(desk):
    desk.put("a.json", {"it": ["{cards} {player}"]})
    asked = []
    reply = await desk.terminal.engine.hear(
        Message(desk.terminal.origin, "/draw it"), lambda *die: asked.append(die) or dice.Loaded([2])(*die)
    )
    assert as_text(reply.public).endswith("♠2 A")
    assert asked == [(1, 1, 52)]


async def test_a_hidden_draw_hides_its_deck_cards_and_dice(desk):
    desk.put("a.json", {"plot": ["[1d6] knives"]})
    reply = await desk.terminal.send(".drawh plot")
    assert as_text(reply.public) == "A drew in secret."
    assert "knives" in as_text(reply.private["terminal:A"])
    assert [roll.audience for roll in reply.rolls] == ["terminal:A"]


async def test_a_number_belongs_to_the_name_if_a_deck_has_that_name(desk):
    desk.put("a.json", {"Room 101": ["rats"], "Room": ["bed"], "keys": ["brass"]})
    assert await desk.draw("room 101") == "rats"
    assert await desk.draw("Room 101 2") == "1. rats\n2. rats"
    assert await desk.draw("Room 2") == "1. bed\n2. bed"
    assert await desk.draw('"keys"') == "brass"


@pytest.mark.parametrize(
    ("decks", "cause"),
    [
        ({"it": ["{b}"], "b": ["x{%it}", "{b}"]}, "without end"),
        ({"it": ["::999999999::{%it}", "end"]}, "100 draws deep"),
        ({"it": ["::{it}::x"]}, "100 draws deep"),
        ({"it": ["{0}"], **{str(n): [f"{{{n + 1}}}" * 9] for n in range(9)}, "9": [""]}, "2000 steps"),
        ({"it": ["{b}" * 20], "b": ["x" * 3000]}, "50000 characters"),
    ],
)
async def test_a_runaway_deck_is_stopped_and_named(desk, decks, cause):
    desk.put("loop.json", {**decks, "fine": ["ok"]})
    refusal = await desk.draw("it")
    assert all(part in refusal for part in ("✗", "“it”", "loop.json", cause)), refusal
    assert await desk.draw("fine") == "ok"


async def test_a_deck_may_draw_from_itself_if_it_can_stop(desk):
    desk.put("a.json", {"it": ["x{%it}", "."]})
    assert await desk.draw("it", 1, 1, 2) == "xx."
    assert "Nothing is wrong" in await desk.say("/decks check")


async def test_luck_lasts_the_day_at_every_table_and_covers_the_range(terminal):
    async def luck():
        return (await terminal.send(".jrrp")).data["luck"]

    today = await luck()
    terminal.steer(":at elsewhere")
    assert await luck() == today
    seen = set()
    for _ in range(1_000):
        terminal.engine.clock.now += 86_400
        seen.add(await luck())
    assert seen == set(range(1, 101))
