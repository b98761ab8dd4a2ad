"""Checks that the model asks players to roll. Each is rolled once, as it was asked, from the sheet."""

import re
from dataclasses import dataclass, replace
from functools import partial

from tabard.actions import (
    Button,
    Call,
    Context,
    Instead,
    Job,
    Refusal,
    Result,
    Text,
    Trait,
    lines,
    listed,
    registry,
    say,
)
from tabard.dice import DiceError
from tabard.game import Character, Table, TypedCall, Viewer
from tabard.text import flatten, one_line
from tabard_gm.receipts import receipts
from tabard_gm.story.consequences import hurt, with_stakes
from tabard_gm.story.players import bring_into_play
from tabard_gm.story.state import AskedCheck, PlayerLine, Stakes, TurnState, run_as_part, turn_number

_MAX_OPEN_TURNS = 3
_NOT_THE_CHECK = ("user_id", "group", "hidden")
_EXTRA = re.compile(r"[-+]?(?:[0-9]*d)?[0-9]+#?")


@dataclass(frozen=True)
class AsAsked(Call):
    """A call of a check as the narrator worded it, which the story's interceptor lets through.

    It applies its own stakes, since an interceptor may take the verdict off its result.
    """

    asked: AskedCheck

    def run_alone(self, ctx: Context) -> Result:
        """Roll the check, and apply what hangs on it."""
        return _with_cost(ctx, self.asked, super().run_alone(ctx))


def open_checks(table: Table, state: TurnState) -> list[AskedCheck]:
    """Return the asked checks that have been neither rolled nor left for too many turns."""
    return [each for each in state.asked if 0 <= turn_number(table) - each.turn < _MAX_OPEN_TURNS]


def owed_checks(table: Table) -> list[AskedCheck]:
    """Return the open checks that the speaker has been asked to roll."""
    asked = open_checks(table, TurnState.load(table))
    return [each for each in asked if table.speaks_for(each.user)]


def ask_for_check(ctx: Context, user: str, wording: str, stakes: Stakes) -> AskedCheck:
    """Ask a player to roll a check, in place of any that they owe for the same skill.

    It is tried first, with dice that nobody sees, so that a player is never asked what can't be rolled.
    """
    table, rewind = ctx.table, ctx.table.transaction.savepoint()
    trial = Context(table.apart(), ctx.settings)
    skill = _skill_in(registry["check"].call(skill=wording, user_id=user).run_alone(trial))
    if stakes.damage:
        hurt(trial, trial.table.character(user), stakes.damage)
    rewind()
    if skill is None:
        raise Refusal("asked.no_skill")
    asked = AskedCheck(user=user, wording=wording, skill=skill, turn=turn_number(table), stakes=stakes)
    with TurnState.edit(table) as state:
        others = (each for each in open_checks(table, state) if not _is_for(table, each, user, skill))
        state.asked = [*others, asked]
    return asked


def describe_asked(table: Table, asked: list[AskedCheck]) -> Text:
    """Describe who has been asked to roll what."""

    def row(skill: str) -> Text:
        same = [each for each in asked if each.wording == skill]
        names = listed(table.characters.active(each.user).owner for each in same)
        return say("asked.row", names=names, wording=same[0].shown, skill=same[0].skill)

    return lines(*map(row, dict.fromkeys(each.wording for each in asked)))


def roll_buttons(asked: list[AskedCheck]) -> list[Button]:
    """Return a button for each skill that has been asked for."""
    skills = dict.fromkeys(each.skill for each in asked)
    return [Button(skill, registry["story roll"].call(skill=skill)) for skill in skills]


def forget_asked(table: Table, sheet: Character, rolled: Result) -> None:
    """Stop waiting for a check that the model has rolled itself."""
    with TurnState.edit(table) as state:
        state.asked = [
            e for e in state.asked if not _is_for(table, e, sheet.user or "", _skill_in(rolled) or "")
        ]


def answer_before_rolling(ctx: Context, call: Call, then: Job) -> None:
    """Roll an asked check in place of a command that says nothing more, such as `/check` or `.sc`.

    Args:
        then: The job to start once everyone who was asked in that turn has rolled.

    Raises:
        Instead: If the command answers a check.
    """
    if any(value for name, value in call.arguments.items() if name != "hidden"):
        return
    table, command = ctx.table, call.action.command
    for asked in owed_checks(table) if command == "check" or table.system.knows(command) else ():
        if command == "check" or _is_for(table, asked, asked.user, command):
            raise Instead(partial(roll_asked, asked, then, ""))


def answer_with(ctx: Context, call: Call, result: Result, then: Job) -> Result:
    """Return a typed call's result, which answers any asked check of the skill that it has rolled.

    Raises:
        Instead: For a check or a save, which is rolled as it was asked, whatever was typed with it.
    """
    table, skill = ctx.table, _skill_in(result)
    owed = (each for each in owed_checks(table) if skill and _is_for(table, each, each.user, skill))
    if (asked := next(owed, None)) is None:
        return result
    if call.action.traits & (Trait.CHECK | Trait.SAVING_ROLL):
        given = (each for name, each in call.arguments.items() if each and name not in _NOT_THE_CHECK)
        typed, sheet = " ".join(map(str, given)), table.characters.active(asked.user)
        merged = table.system.as_asked(sheet, asked.wording, typed)
        line, left_out = merged or (asked.wording, _left_out(table, call, asked, flatten(typed)))
        raise Instead(partial(roll_asked, asked, then, one_line(left_out, 80), line=line))
    # Of the other commands only the skill's own answers, as `.sc` does, since it has a cost of its own.
    is_own = _is_for(table, asked, asked.user, call.action.command)
    return _answered(ctx, asked, result, then) if is_own else result


def roll_asked(asked: AskedCheck, then: Job, left_out: str, ctx: Context, line: str = "") -> Result:
    """Roll a check as it was asked, and apply what hangs on it.

    Args:
        left_out: What was typed to no effect.
        line: The asked check with any options that the player pays for.
    """
    table, call = ctx.table, AsAsked(registry["check"], {"skill": line or asked.wording}, asked)
    if table.speaks_for(asked.user) and (request := bring_into_play(ctx)):
        return request
    try:
        result = call(ctx) if table.speaks_for(asked.user) else run_as_part(ctx, call, asked.user).value
    except (Refusal, DiceError):  # Its value is gone from the sheet. The player must still be able to go on.
        failed = say("asked.failed", name=table.characters.active(asked.user).owner, skill=asked.skill)
        result = _with_cost(ctx, asked, Result(failed), is_success=False)
    note = say("asked.left_out", typed=left_out) if left_out else ""
    return _answered(ctx, asked, replace(result, text=lines(result.text, note)), then)


def _with_cost(ctx: Context, asked: AskedCheck, result: Result, is_success: bool | None = None) -> Result:
    """Apply an asked check's stakes, and add them to its result. By default its verdict decides them."""

    def pay(inner: Context) -> Result:
        bare = replace(result, receipt="")
        return with_stakes(inner, inner.table.character(), bare, asked.stakes, is_success)

    try:
        cost = receipts(*run_as_part(ctx, pay, asked.user), Viewer())
    except (Refusal, DiceError):
        return result
    ctx.table.notices[:] = [each for each in ctx.table.notices if each.text not in cost]
    return replace(
        result, text=lines(result.text, *cost), receipt=lines(result.receipt or result.text, *cost)
    )


def _answered(ctx: Context, asked: AskedCheck, result: Result, then: Job) -> Result:
    """Give a check's result to the next turn, which starts once nobody else has one to roll."""
    table = ctx.table
    with TurnState.edit(table) as state:
        state.asked.remove(asked)
        text, name = ctx.worded(result.receipt or result.text), table.characters.active(asked.user).owner
        id = table.new_id(f"{asked.user} {asked.skill}")
        state.waiting.append(PlayerLine(id=id, user=asked.user, name=name, text=text, is_typed=True))
    if others := [each for each in state.asked if each.turn == asked.turn]:
        names = listed(dict.fromkeys(table.characters.active(each.user).owner for each in others))
        return replace(result, text=lines(result.text, say("asked.waiting", names=names)))
    return replace(result, job=then)


def _left_out(table: Table, call: Call, asked: AskedCheck, typed: str) -> str:
    """Return the numbers, dice and advantage that were typed with a check, and that it is not rolled with."""
    sheet = table.characters.active(asked.user)
    given = _EXTRA.findall(flatten(" ".join([asked.wording, *(each.bonus for each in sheet.effects.all)])))
    if extras := [each for each in _EXTRA.findall(typed) if each not in given]:
        return " ".join(extras)
    rolls = [str(roll.expression) for roll, _ in table.rolls]
    is_claimed = table.system.claims(TypedCall(call.action.name, call.arguments, sheet, rolls, []))
    return table.worded(say("allowance.name.advantage")) if is_claimed and not _EXTRA.search(typed) else ""


def _is_for(table: Table, asked: AskedCheck, user: str, skill: str) -> bool:
    return asked.user == user and table.system.canonical(asked.skill) == table.system.canonical(skill)


def _skill_in(result: Result) -> str | None:
    """Return the skill that a check's data names under `skill`, if it names one."""
    data = result.data[0] if isinstance(result.data, list) and result.data else result.data
    return str(data["skill"]) if isinstance(data, dict) and data.get("skill") else None
