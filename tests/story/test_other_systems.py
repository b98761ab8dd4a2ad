"""A story's guards, at the table of a rule system that the story's code has never heard of."""

import re

import pytest

from tabard.actions import Action, Args, Context, Result, Trait
from tabard.actions.health import TargetName
from tabard.game import Rules, RuleSystem, systems
from tests.support.model import call, calls, says
from tests.support.story import SCENARIO, start_fight, turn

HELD = "Not done yet"


class Aimed(Args):
    foe: TargetName


class Unmarked(Args):
    foe: str


def _wound(ctx, foe):
    sheet = ctx.table.characters.npc_named(foe) or ctx.table.characters.active(ctx.player(foe))
    with ctx.table.ruling(sheet):
        sheet.add("hp", -ctx.table.roll("1d6").total)
    return Result("Struck.", discloses=True)


def smite(ctx: Context, args: Aimed) -> Result:
    return _wound(ctx, args.foe)


def curse(ctx: Context, args: Unmarked) -> Result:
    return _wound(ctx, args.foe)


SMITE = Action("smite", smite, traits=Trait.ATTACK)
UNMARKED_ATTACK = Action("curse", curse, traits=Trait.ATTACK)
UNDECLARED = Action("curse", curse)


@pytest.fixture
def system(monkeypatch):
    monkeypatch.setitem(systems, "duel", duel := RuleSystem(Rules(name="duel")))
    return duel


@pytest.fixture
async def strike(friends, system):
    """Runs an action as A, in a fight with B and a ghoul, and gives what the table sees."""
    (friends.engine.settings.data / "scenarios" / "manor.md").write_text(SCENARIO.partition("    /attack")[0])
    await friends("A", "/set duel")
    for who, line in (("A", "/sheet hp 15"), ("B", "/sheet hp 15"), ("A", "/story start manor")):
        await friends(who, line)
    for who in "AB":
        await friends(who, "/story join")
    joins = [call("combat_join", character="A", place="9"), call("combat_join", character="B", place="5")]
    joins.append(call("combat_add", name="Ghoul", place="1"))
    await friends("A", "/gm go", *turn(*joins))
    origin = (await friends.send("A", "/story status")).origin

    async def strike(action, foe):
        reply = await friends.engine.draft(origin).commit_one(action.call(foe=foe))
        return "".join(span.text for part in reply.public for span in part.text)

    return strike


@pytest.mark.parametrize("action", [SMITE, UNMARKED_ATTACK, UNDECLARED])
async def test_harm_to_another_player_is_held_however_the_action_is_declared(friends, strike, action):
    assert HELD in (shown := await strike(action, "B"))
    assert ("hp 15 →" in shown) == (action is UNDECLARED)  # A held attack does not show its dice.
    assert await friends.value("B", "hp") == 15


@pytest.mark.parametrize("action", [SMITE, UNMARKED_ATTACK])
async def test_an_attack_on_an_npc_takes_the_turn_and_a_second_waits_for_the_next(strike, action):
    assert await strike(action, "Ghoul") == "Struck.\nRound 1 · B is up"
    assert "A will do that on their turn" in await strike(action, "Ghoul")


async def test_where_the_rules_have_no_monsters_the_model_plays_them_after_each_round(friends, strike):
    await friends("A", "/story skip")
    shown = await friends("A", "/story skip", calls(call("harm", damage="4", character="B")), says("Claws."))
    assert "▸ B: hp 15 → 11" in shown and shown.endswith("Round 2 · @A is up")
    await friends.plays("A", start_fight("Rat", hp=3))
    assert "Rat is down" in await friends.plays("A", call("harm", damage="4", character="Rat"))


async def test_the_system_may_allow_a_call_or_hold_one(friends, strike, system):
    system.needs_approval = lambda typed: False if typed.action == "smite" else "no curses"
    assert (await strike(SMITE, "B")).startswith("Struck.")
    assert re.match(f"{HELD}: .*no curses", await strike(UNDECLARED, "Ghoul"))
