"""A button names what it was drawn for, and its action means the same at every table."""

import pytest

from tabard.actions import registry
from tabard.actions.reply import as_text
from tests.dnd.support import play


async def press(terminal, call):
    return await terminal.engine.run(terminal.origin, call)


def next_button(reply):
    return next(call for _, call in reply.parts[0].buttons if call.action.name == "init next")


async def controls(terminal, user):
    terminal.steer(f":as {user}")
    return (await press(terminal, registry["init list"].call(with_controls=True))).data["controls"]


async def test_next_ends_only_the_turn_that_it_was_drawn_for(terminal):
    fight = ("/init join -p 20", "/init add Orc -p 9", "/init add Imp -p 5")
    start = next_button(await play(terminal, *fight, "/init"))
    first = next_button(await press(terminal, start))
    assert "That turn is over. Round 1 · A is up" in as_text((await press(terminal, start)).parts)

    await play(terminal, "/init add Rat -p 1", "/init effect A prone")
    assert (await press(terminal, first)).data == {"round": 1, "turn": "Orc"}
    assert not (await press(terminal, first)).ok
    await play(terminal, "/undo")
    assert (await press(terminal, first)).data == {"round": 1, "turn": "Orc"}

    for lines in (["/init next"] * 3, ["/init stop", *fight, "/init next"]):
        assert (await play(terminal, *lines)).data["turn"] == "A"
        assert not (await press(terminal, first)).ok


@pytest.mark.parametrize("lang", ["en", "zh"])
async def test_stop_ends_a_fight_in_either_language(terminal, lang):
    await play(terminal, f"/set lang {lang}", ".ri 9 Orc, 5 Imp", "/init next")
    assert (await press(terminal, registry["init stop"].call())).data == {"rounds": 1}


@pytest.mark.parametrize("line", [".init end", ".i end", ".先攻 结束"])
async def test_a_typed_end_follows_the_habit_of_the_language(terminal, line):
    assert (await play(terminal, "/set lang zh", ".ri 9 Orc, 5 Imp", "/init next", line)).data[
        "turn"
    ] == "Imp"
    assert (await play(terminal, "/set lang en", line)).data == {"rounds": 1}


async def test_a_late_press_reaches_no_namesake_and_rerolls_nothing(terminal):
    await play(terminal, "/init add Orc -p 9 -hp 7", "/init add Orc -p 5", "/init join -p 1")
    orc = {"name": "Orc", "fighter_id": (await controls(terminal, "A"))["fighters"][0]["id"]}
    remove, hit = (
        registry["init remove"].call(**orc),
        registry["init hp"].call(**orc, amount="3", kind="damage"),
    )
    assert not (await press(terminal, registry["init hp"].call(**orc, amount="-3", kind="damage"))).ok
    assert (await press(terminal, hit)).data == {"health": "hurt"}
    assert (await press(terminal, remove)).ok
    for call in (remove, hit):
        assert as_text((await press(terminal, call)).parts) == "Orc has left the fight."
    assert not (await press(terminal, registry["init join"].call(only_once=True))).ok
    order = (await play(terminal, "/init")).data["order"]
    assert [(f["name"], f["initiative"], f["health"]) for f in order] == [
        ("Orc2", 5, "healthy"),
        ("A", 1, None),
    ]


async def test_a_form_with_no_numbers_does_not_enter_a_player(terminal):
    await play(terminal, ":as Bea", "/init join -p 3", ":as A")
    assert "is a player here" in as_text(
        (await press(terminal, registry["init add"].call(name="Bea", values={}))).parts
    )


@pytest.mark.parametrize("user", ["A", "B", "C"])
@pytest.mark.parametrize("setting", ["/set dnd", "/set coc", "/keeper lock"])
async def test_a_control_is_offered_exactly_where_its_action_works(terminal, user, setting):
    await play(terminal, ":as B", "/sheet hp 9/9", "/init join -p 20", ".ri 2 Owl", ":as A", setting)
    await play(terminal, "/init add Orc -p 9 -hp 7", "/init next")
    offered = await controls(terminal, user)
    calls = [
        (offered["may_pass"], "init next", {"turn_id": offered["turn_id"]}),
        (offered["may_stop"], "init stop", {}),
        (offered["may_join"], "init join", {"only_once": True}),
        (offered["monster_values"] is not None, "init add", {"name": "Rat", "values": {"dex": "9"}}),
    ]
    for each in offered["fighters"]:
        who = {"name": "", "fighter_id": each["id"]}
        calls += [(each["may_edit"], "init hp", {**who, "amount": "1", "kind": "damage"})]
        calls += [(each["may_remove"], "init remove", who)]
    for is_offered, action, given in calls:
        assert (await press(terminal, registry[action].call(**given))).ok == is_offered, action
        if is_offered:
            await play(terminal, "/undo")


@pytest.mark.parametrize(
    ("system", "labels"),
    [("dnd", ["HP", "AC", "Initiative bonus"]), ("coc", ["HP", "DEX"]), ("generic", ["HP"])],
)
async def test_the_rule_system_says_what_a_monster_needs(terminal, system, labels):
    await play(terminal, f"/set {system}")
    assert [each["label"] for each in (await controls(terminal, "A"))["monster_values"]] == labels
