"""Shortcuts and features at the gates and other doors, free text, imported layouts and forgetting."""

import pytest

from tabard.actions import Refusal, Result, Silence, gates, registry
from tabard.app.terminal import ADMIN, as_screen
from tabard.transfer.handover import CardLayout, hand_over
from tabard.transfer.work import operator_at


async def test_a_shortcuts_whole_line_meets_every_gate(terminal):
    def no_spoilers(engine, transaction, knock):
        if knock.message and "the butler" in knock.message.text:
            raise Silence("bot.is_off")
        return False

    await terminal.send("/shortcut set x /r 1 # it was the")
    gates.append(no_spoilers)
    try:
        assert await terminal.send("/&x butler") is None
        assert (await terminal.send("/&x cook")).ok
    finally:
        gates.remove(no_spoilers)


async def test_a_feature_that_is_off_says_so_to_a_door_that_must_answer(terminal):
    terminal.steer(f":as {ADMIN}")
    await terminal.send("/shortcut set x /draw cards")
    origin = (await terminal.send("/ext deck off")).origin
    for call in (registry["draw"].call(deck="cards"), registry["shortcut use"].call(name="x")):
        reply = await terminal.engine.run(origin, call)
        assert not reply.ok and not reply.is_silent and "/ext deck on" in as_screen(reply)


async def test_one_player_cannot_take_all_of_a_groups_shortcuts(terminal):
    terminal.steer(":as B")
    replies = [await terminal.send(f"/shortcut set s{n} /r 1") for n in range(21)]
    assert [reply.ok for reply in replies] == [True] * 20 + [False]
    assert (await terminal.send("/shortcut set s0 /r 2")).ok


async def test_forgetting_a_user_removes_their_shortcuts_and_no_others(terminal):
    terminal.steer(":as B")
    await terminal.send("/shortcut set theirs /r 1")
    terminal.steer(":as A")
    for line in (
        "/shortcut set shared /r 1",
        "/shortcut set --my own /r 1",
        "/forget me",
        "/forget me confirm",
    ):
        assert (await terminal.send(line)).ok
    assert (await terminal.send("/shortcut")).data == {"own": [], "group": ["theirs"]}


@pytest.mark.parametrize(
    ("dice", "line", "reply"),
    [
        ("3 1", "/who Ann Bob Cy", "In a random order: Cy, Ann, Bob"),
        ("2", "/who Sir Kay, the old miller", "In a random order: the old miller, Sir Kay"),
        ("2", '/who "Sir Kay" 乙', "In a random order: 乙, Sir Kay"),
        ("3 4", "/text {name} finds {2d6} coins", "A: A finds 7 coins"),
    ],
)
async def test_commands_that_take_any_words(terminal, dice, line, reply):
    terminal.steer(f":dice {dice}")
    assert as_screen(await terminal.send(line)) == reply


async def adopt(terminal, layout):
    origin = operator_at("terminal:main", terminal.engine.settings)
    draft = terminal.engine.draft(origin)
    await draft.run(lambda ctx: hand_over(ctx.table, CardLayout("terminal:A", layout)))
    await draft.commit(lambda steps: Result())


@pytest.mark.parametrize(
    ("layout", "name", "numbers"),
    [
        ("{$t玩家_RAW} SAN{理智} HP{生命值}/{生命值上限} DEX{敏捷}", "A", "SAN57 HP9/12"),
        ("{$t玩家_RAW} san{理智} hp{生命值}/{生命值上限} dex{敏捷}", "A", "san57 hp9/12"),
        ("{$t玩家_RAW} 理智{理智}/{99-克苏鲁神话}", "A", "理智57/99"),
        ("【{理智}】{$t玩家}", "【57】A", ""),
        ("{$t玩家_RAW}", "A", ""),
    ],
)
async def test_a_layout_from_sealdice_writes_the_card(terminal, layout, name, numbers):
    terminal.system = "coc"
    await terminal.send("/st san57 hp10 hpmax12")
    await adopt(terminal, layout)
    [request] = (await terminal.send("/st hp-1")).requests
    assert (request.details["name"], request.details["numbers"]) == (name, numbers)


@pytest.mark.parametrize("layout", ["{% if 1 {2} %}", "{$g天气}", "{理智>50?'a':'b'}", "", "x" * 201])
async def test_a_layout_with_script_is_refused_with_its_reason(terminal, layout):
    with pytest.raises(Refusal, match=r"A card can't show|A layout is one line"):
        await adopt(terminal, layout)
