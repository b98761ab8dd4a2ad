"""A box on the page reads its text as `/sheet KEY TEXT` does."""

import pytest

from tabard import dice
from tabard.actions import registry
from tests.support.transcript import new_terminal

START = "/sheet str 16 hp 21/30 xp 150 debt:-2 note:hello &bite=1d6"


async def enter(terminal, key, text, scope="user"):
    call = registry["kv set"].call(key=key, value=text, scope=scope, as_on_sheet=True)
    return await terminal.engine.run(terminal.origin, call, dice.Loaded([5]))


async def stored(terminal, scope=""):
    return (await terminal.send(f"/kv {scope} list")).data


@pytest.mark.parametrize(
    ("key", "text", "changed"),
    [
        ("hp", "24/24", {"hp": 24, "hpmax": 24}),
        ("hp", "1d8+2", {"hp": 7}),
        ("hp", "-5", {"hp": 16}),
        ("hp", "−５", {"hp": 16}),
        ("hp", "-1d8", {"hp": 16}),
        ("ac", "12+str", {"ac": 15}),
        ("ac", "０１５", {"ac": 15}),
        ("level", "1d8+2", {"level": 7}),
        ("xp", "+20", {"xp": 170}),
        ("xp", "=-20", {"xp": -20}),
        ("xp", "60%", {"xp": 60}),
        ("xp", "1。5", {"xp": 1.5}),
        ("xp", "12345678901234567890", {"xp": 12345678901234567890}),
        ("debt", "-=3", {"debt": -5}),
        ("hit die", "1d8", {"hit die": {"formula": "1d8"}}),
        ("new", "1d8+2", {"new": 7}),
        ("new", "-5", {"new": -5}),
        ("new", "60%", {"new": 60}),
        ("new", "12345678901234567891", {"new": 12345678901234567891}),
    ],
)
async def test_an_amount_does_what_the_command_does(key, text, changed):
    boxed, typed = new_terminal(), new_terminal()
    for terminal in (boxed, typed):
        await terminal.send(START)
    expected = await stored(boxed) | changed
    assert (await enter(boxed, key, text)).ok
    typed.steer(":dice 5")
    await typed.send(f"/sheet {key} {text}")
    assert await stored(boxed) == await stored(typed) == expected


@pytest.mark.parametrize("key", ["note", "new", "party.plan"])
@pytest.mark.parametrize("scope", ["user", "group"])
@pytest.mark.parametrize(
    "text",
    [
        *("- buy rope", "- rope", "-rope", "1d6 goblins ahead", "(see below)", "[draft] hello", "1920s"),
        *("1920-11-25", "555-1234", "007", "12:30", "3 apples", "& more words", "5\n+3", "=)", "+", "6/6"),
    ],
)
async def test_prose_stays_text(terminal, scope, key, text):
    await terminal.send(f"/kv {scope} set note hello")
    assert (await enter(terminal, key, text, scope)).data == {"key": key, "value": text}


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("note", "1d6", "1d6"),
        ("note", "+20", "+20"),
        ("note", '["a", 1]', ["a", 1]),
        ("xp", '"none yet"', "none yet"),
        ("bite", "2d6 + str", {"formula": "2d6 + str"}),
        ("bite", "4", 4),
        ("resist", "fire, cold", "fire, cold"),
        ("new", "&1d8+str", {"formula": "1d8+str"}),
    ],
)
async def test_what_a_key_holds_says_what_its_box_is_for(terminal, key, text, value):
    await terminal.send(START)
    assert (await enter(terminal, key, text)).data == {"key": key, "value": value}


@pytest.mark.parametrize(
    ("key", "text"),
    [
        *[("ac", "15 (leather)"), ("level", "3 or so"), ("hp", "5 str 3"), ("hp", "-3 bitten")],
        *[
            ("wis", "abc"),
            ("xp", "lots"),
            ("xp", "3/4"),
            ("debt", "-3"),
            ("bite", "1d6 +"),
            ("bag", '["rope",'),
        ],
    ],
)
async def test_what_is_not_wholly_read_is_refused(terminal, key, text):
    await terminal.send(f'{START} bag:["rope"]')
    before = await stored(terminal)
    assert not (await enter(terminal, key, text)).ok
    assert await stored(terminal) == before


async def test_a_path_in_the_groups_values_takes_an_amount(terminal):
    await terminal.send('/kv group set party {"food": 10, "rope": 1}')
    await enter(terminal, "party.food", "-1d6", "group")
    assert await stored(terminal, "group") == {"party": {"food": 5, "rope": 1}}


async def test_the_form_opens_with_a_value_that_the_rules_cant_read(terminal):
    for line in ("/set generic", "/kv set str big", "/kv set dex 14", "/set dnd"):
        assert (await terminal.send(line)).ok
    reply = await terminal.engine.run(terminal.origin, registry["sheet show"].call(as_form=True))
    rows = {row["name"]: row for section in reply.data["sections"] for row in section["rows"]}
    assert rows["str"]["value"] == "big"
    assert [(rows[name]["is_checked"], rows[name]["bonus"]) for name in ("athletics", "stealth")] == [
        (False, None),
        (True, 2),
    ]
