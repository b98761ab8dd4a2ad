"""Decides whether a call needs approval. What the rules or the module give needs none."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tabard.actions import (
    Call,
    Context,
    InScene,
    Instead,
    Proceed,
    Refusal,
    Result,
    Text,
    Trait,
    describe_roll,
    is_marked,
    say,
)
from tabard.building import is_filled
from tabard.dice import DiceError
from tabard.fights import turn_order
from tabard.game import MISSING, Change, Character, Table, TypedCall, Viewer
from tabard.game.records.values import is_number
from tabard.game.rules.effects import EFFECTS, Effect, effects_in
from tabard.game.targets import Target, find_targets
from tabard.text import fold
from tabard.wording import joined, listed
from tabard_gm.receipts import describe_plainly
from tabard_gm.story.approval.gains import (
    ADVANTAGE,
    CHOICES,
    Gain,
    count_gains,
    describe_excess,
    gain_of,
    gains_by,
    refuse_number_as_text,
)
from tabard_gm.story.approval.requests import request_approval
from tabard_gm.story.state import Story, TurnState
from tabard_gm.story.turn.checks import owed_checks

_ROLLS_TO_SUCCEED = Trait.ATTACK | Trait.SAVING_ROLL | Trait.CHECK
_MAX_SHOWN_CHANGES = 4
_MAX_SHOWN_ROLLS = 3


def within_allowance(ctx: Context, story: Story, call: Call, proceed: Proceed) -> tuple[Result, list[Gain]]:
    """Run a call, and return its result with what it has used up of the scene's allowances.

    Raises:
        Instead: To take the call back and hold it, if it needs approval.
    """
    table, traits = ctx.table, call.action.traits
    is_rebuild = Trait.BUILDS in traits and is_filled(own := table.characters.active())
    withdrawn = [] if traits & (_ROLLS_TO_SUCCEED | Trait.FOLLOWS_RULES) else TurnState.load(table).withdrawn
    table.step_dice.take_back(withdrawn)
    dice = table.step_dice.for_next_step()
    # Someone who is out of action, or who owes a check, gets nothing but what the rules give.
    has_none = not table.is_keeper and (_is_down(table) or bool(owed_checks(table)))
    result = proceed(call)
    if withdrawn and table.rolls:
        _use_up_withdrawn(table)
    objections, gains = _judge(ctx, story, call, is_rebuild and own is table.characters.active())
    excess = count_gains(table, [each._replace(limit=0) for each in gains] if has_none else gains)
    if not (objections or excess):
        return result, gains
    what = _describe_request(table, call, objections, excess)
    raise held(ctx, call, what, gains=gains, dice=dice.saved(), rolled=_rolled(table))


def held(ctx: Context, call: Call, what: Text, **details: Any) -> Instead | Refusal:
    """Return what holds a call for approval. One that read a file is refused, since no file is stored."""
    if ctx.upload and ctx.upload.is_used:
        return Refusal("approval.file", what=what)
    return Instead(partial(request_approval, call=call, what=what, **details))


def actor_of(table: Table, call: Call) -> Character:
    """Return the character that a call which has run was made for."""
    reference = call.arguments.get("user_id") if table.is_keeper else None
    return table.character(reference) if reference else table.characters.active()


def _judge(ctx: Context, story: Story, call: Call, is_rebuild: bool) -> tuple[list[Text], list[Gain]]:
    """Return why a call that has just run needs approval in any case, and what it has gained."""
    table, action = ctx.table, call.action
    actor, is_models = actor_of(table, call), table.origin.door == "gm" and table.is_keeper
    is_in_play = actor.id in story.in_play.values()
    rolls = [str(roll.expression) for roll, _ in table.rolls]
    played = TypedCall(action.name, call.arguments, actor, rolls, table.changes, turn_order().is_open(table))
    verdict = table.system.needs_approval(played) if is_in_play else None
    claims = dict(table.system.claims(played)) if is_in_play else {}
    if is_models:
        claims.pop(ADVANTAGE, None)
    if is_rebuild and is_in_play and table.changes:
        claims[CHOICES] = 1
    gains = [gain_of(table, story, actor, [name], amount) for name, amount in claims.items()]
    objections: list[Text] = [verdict] if verdict else []
    if verdict is not False and not is_models and (friends := _friends_attacked(table, call)):
        objections.append(say("approval.strike", name=actor.owner, target=listed(friends)))
    # A character who isn't in play may have anything, so what they give or do to others has no source.
    is_bound = is_in_play or actor.is_secret or "user_id" not in action.options
    if verdict is False or ((Trait.FOLLOWS_RULES in action.traits or is_rebuild) and is_bound):
        return objections, gains
    changes = [each for each in table.changes if _is_watched(table, story, each)]
    for change in changes:
        refuse_number_as_text(table, change)
    is_on_others = any(change.key != actor.id for change, _ in _new_effects(table))
    if is_on_others and not (is_models or action.traits & Trait.ATTACK):
        objections.append(say("approval.others"))
    elif not objections and any(_is_guarded(table, story, each, is_models) for each in table.changes):
        objections.append(say("approval.guarded"))
    return objections, [*gains, *gains_by(ctx, story, changes, is_models)]


def _is_down(table: Table) -> bool:
    with suppress(Refusal, DiceError):  # A broken formula must not stop the command that mends it.
        return table.system.is_down(table.characters.active())
    return False


def _is_watched(table: Table, story: Story, change: Change) -> bool:
    """Whether a change is to anything but the sheet of a character who is not in play."""
    sheet = table.open(change.record)
    return not isinstance(sheet, Character) or sheet.is_secret or sheet.id in story.in_play.values()


def _friends_attacked(table: Table, call: Call) -> list[str]:
    """Return the players' characters whom an attack that has just run was aimed at.

    Where no argument is marked as a target, they are the other characters that it changed.
    """
    if Trait.ATTACK not in call.action.traits:
        return []
    marked = (name for name, each in call.action.options.items() if is_marked(each, InScene))
    named = filter(None, map(call.arguments.get, marked))
    changed = dict.fromkeys(table.open(change.record) for change in table.changes)
    victims = [each for names in named for each in find_targets(table, names, any_player=True)] or [
        Target(sheet.owner, sheet) for sheet in changed if isinstance(sheet, Character)
    ]
    return [name for name, sheet in victims if sheet and sheet.user and not table.speaks_for(sheet.user)]


def _is_guarded(table: Table, story: Story, change: Change, is_models: bool) -> bool:
    """Whether a change is typed onto another player's character, or is to a value that the system guards."""
    sheet = table.open(change.record)
    if not isinstance(sheet, Character) or sheet.is_secret:
        return False
    if not is_models and not table.speaks_for(sheet.user):
        return True
    guard = table.system.rules.guarded.get(table.system.canonical(change.path[0]))
    if guard is None or (guard == "typed" and is_models) or sheet.id not in story.in_play.values():
        return False
    before, after = (0 if value is MISSING else value for value in (change.before, change.after))
    if len(change.path) == 1 and is_number(before) and is_number(after):
        return after < before and not _has_died(table)  # A death clears the counts that led to it.
    return True


def _has_died(table: Table) -> bool:
    deaths = [each for each in table.changes if table.system.canonical(each.key) == table.system.parts.dead]
    return bool(deaths) and all(change.before is MISSING and change.after == 1 for change in deaths)


def _new_effects(table: Table) -> Iterator[tuple[Change, Effect]]:
    for change in table.changes:
        if change.record.collection == EFFECTS.name:
            known = {(each.name, _modifiers(each)) for each in effects_in(change.before)}
            added = (each for each in effects_in(change.after) if (each.name, _modifiers(each)) not in known)
            yield from ((change, each) for each in added)


def _modifiers(effect: Effect) -> str:
    """Return what an effect does, as in `+1d4 adv AC+2`. A mere label gives empty text."""
    edge = {1: "adv", -1: "dis"}.get(effect.edge, "")
    return " ".join(filter(None, (effect.bonus, edge, f"AC{effect.armour:+}" if effect.armour else "")))


def _describe_request(table: Table, call: Call, objections: list[Text], excess: list[Gain]) -> Text:
    """Describe a held call for those who must decide it."""
    # Whoever could see how an attack, a save or a check fell would withdraw it unless it fell well.
    if table.rolls and call.action.traits & _ROLLS_TO_SUCCEED:
        given = [each for name, each in call.arguments.items() if isinstance(each, str) and name != "user_id"]
        line = " ".join([call.action.command, *filter(None, given)])
        asked = say("approval.roll", name=actor_of(table, call).owner, line=line)
        return joined([asked, *(objections or [describe_excess(table, excess)])], " · ")
    public = [each for each in Viewer().filter(table.changes) if each.record.collection != EFFECTS.name]
    effects = (
        say(
            "approval.effect",
            name=str(change.after["name"]),
            effect=joined([each.name, _modifiers(each)], " "),
        )
        for change, each in _new_effects(table)
        if isinstance(change.after, dict)
    )
    rolls = [] if table.has_read_secret else [describe_roll(roll) for roll, _ in table.rolls if roll.faces]
    what = [*describe_plainly(public, _MAX_SHOWN_CHANGES), *effects, *rolls[:_MAX_SHOWN_ROLLS]]
    what = what or [say("approval.roll", name=actor_of(table, call).owner, line=call.action.name)]
    return joined([*what, *(objections or [describe_excess(table, excess)])], " · ")


def _rolled(table: Table) -> list[str]:
    return [fold(roll.expression.spelling) for roll, _ in table.rolls if roll.faces]


def _use_up_withdrawn(table: Table) -> None:
    with TurnState.edit(table) as state:
        state.withdrawn = [(key, faces) for key, faces in state.withdrawn if key[1] not in _rolled(table)]
