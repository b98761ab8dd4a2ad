"""Sanity checks, and the loss that follows one."""

import re
from functools import partial
from typing import Annotated, NamedTuple

from pydantic import Field

from tabard import dice
from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Named,
    Player,
    Refusal,
    Result,
    Text,
    Trait,
    action,
    describe_reason,
    describe_roll,
    lines,
    listed,
    say,
    syntax,
    undo_button,
)
from tabard.actions.checks import Group, actors, refuse_team_as_reason, roll_for_each, whom
from tabard.actions.reasons import with_subjects_only
from tabard.dice import unmarked
from tabard.game import MISSING, Audience, Character, Table, highest_total, require_rollable, values_of
from tabard.game.records.formulas import parse_dice
from tabard.text import flatten, one_line
from tabard.wording import Phrase, about, catalog, joined
from tabard_coc.attempt import Level, attempt
from tabard_coc.notes import Notes
from tabard_coc.parsing import CheckReader, CheckRequest
from tabard_coc.sanity.bouts import roll_bout
from tabard_coc.sanity.losses import Mind, insanity
from tabard_coc.skills import LACKS_VALUE

_ASKS_TO_ROLL = ("insanity.temporary", "insanity.again")
_BRINGS_BOUT = ("insanity.again", "insanity.indefinite", "insanity.added_up")

MAX_MONSTER_CHARS = 40

_SIDE = r"(?!-)(?:[0-9+\-*]|d(?=[0-9(])|[x×](?=[0-9(])|\([^()]*\))++"
_LOSSES = re.compile(rf"\s*(?:({_SIDE})\s*/\s*)?({_SIDE})(?![a-z/\\|;!%])(?:\s+([0-9]{{1,3}})(?![^\s,]))?")
_OPTION = re.compile(r"[\s,]*(?:(--half|[减減]半|(?:half|halved|一半)(?! +\w))|--cap=([0-9]{1,3}))(?![^\s,])")
# A name is one word, or Latin words up to an option, or whatever is in quotation marks.
_MONSTER = re.compile(
    r"""[\s,]*(?:(?:--)?monster|怪物)\s*[:=]\s*(?:
        ["“]([^"”]{1,40})["”]
      | ( [a-z][a-z'-]* (?:\ (?!(?:half|halved|bonus|penalty|[bp])\b)[a-z][a-z'-]*)* [0-9]*
        | [^\s,#"“@]+ )(?![^\s,#])
    )""",
    re.VERBOSE,
)
_NAMES_MONSTER = re.compile(r"(?<![^\W\d])(?:monster|怪物)\s*[:=]")
_GLUED = re.compile(r"[bp][0-9]*\s|d[0-9]")


class SanityArgs(Args):
    """The losses on success and on failure, as they were typed."""

    loss: str = Field(max_length=500)
    monster: Annotated[str, Named] = Field("", max_length=MAX_MONSTER_CHARS)
    user_id: Player = None
    group: Group = ""


class SanityRequest(NamedTuple):
    """A parsed sanity check."""

    request: CheckRequest
    on_success: dice.Expression
    on_failure: dice.Expression
    is_halved: bool
    cap: int | None
    monster: str
    reason: str


@action("sanity", tool="sanity_check", system="coc", rank=50, traits=Trait.FOLLOWS_RULES)
def sanity(ctx: Context, args: SanityArgs) -> Result:
    """Roll a sanity check and store the loss. Give the loss on success and on failure, such as 1/1d6."""
    characters = actors(ctx, args.user_id, args.group)
    if not characters[1:]:
        return _check(ctx, args, characters[0], is_alone=True)
    result = roll_for_each(ctx, characters, partial(_check, ctx, args), LACKS_VALUE)
    _merge_notices(ctx.table)
    return result


def _check(
    ctx: Context, args: SanityArgs, character: Character, with_reason: bool = True, is_alone: bool = False
) -> Result:
    """Roll one character's check. Among others, it is told on one line."""
    table, mind = ctx.table, Mind(ctx.table, character)
    asked = _read(args.loss, character, character.system.label("san", table.lang))
    if is_alone:
        refuse_team_as_reason(ctx, character, args.loss, asked.reason)
    values = values_of(character, table.die)
    for side in (asked.on_success, asked.on_failure):
        require_rollable(side, values)
    if (most := highest_total(asked.on_failure, values)) is None:
        raise Refusal("sanity.endless", dice=one_line(str(asked.on_failure), 40))
    if (monster := asked.monster or args.monster) != (args.monster or monster):
        raise Refusal("coc.twice", part=monster)
    rolled = attempt(ctx, character, asked.request)
    loss, how = _loss(ctx, character, asked, rolled.level, most)

    before, remarks, told = rolled.value, list[Text](), len(table.notices)
    if asked.request.target:  # A sanity that was typed in is nobody's to store.
        for notice in [character.phrase("sanity.unstored"), *insanity(character.owner, before, loss)]:
            table.announce(notice)
    else:
        if monster:
            earlier = mind.lost_to(monster)
            loss = min(loss, max(0, most - earlier))
            mind.lose_to(monster, loss)
            remarks.append(say("sanity.monster", monster=monster, lost=earlier + loss, most=most))
        if loss:
            with table.ruling():
                character.add(asked.request.skill, -loss)
        if (today := mind.today) and today.lost > loss > 0:
            remarks.append(say("day.lost", lost=f"{today.lost:g}", limit=today.limit))
    if not rolled.level.is_success:
        Notes(table, character).forbid_push("san")

    after = max(0, before - loss)
    is_by_itself = (
        table.is_sealed and character.has("int") and not (character.is_secret or asked.request.target)
    )
    madness = _madness_after(ctx, character, told) if is_by_itself else ""
    reason = describe_reason(asked.reason) if with_reason else ""
    wording = f"sanity.{'' if is_alone else 'briefly_'}{'lost' if loss else 'kept'}"
    outcome = about(
        character.owner, joined([say(wording, loss=loss, before=before, after=after), *remarks], " · ")
    )
    how = about(character.owner, how)
    return Result(
        lines([rolled.line, reason], rolled.working, outcome, how, madness)
        if is_alone
        else lines([rolled.line, outcome, reason], rolled.working, madness),
        {**rolled.data, "loss": loss, "sanity": after},
        receipt=lines(joined([rolled.receipt, madness], " · "), "" if character.is_secret else how),
        buttons=undo_button(table),
        checks=[rolled.verdict],
    )


def _madness_after(ctx: Context, character: Character, told: int) -> Text:
    """Roll the INT check and the bout that a loss has called for, in a story that has no keeper to ask.

    Args:
        told: How many of the table's notices are from before the loss.
    """
    table = ctx.table
    keyed = [(each.text.key if isinstance(each.text, Phrase) else "", each) for each in table.notices[told:]]
    table.notices[told:] = [each for key, each in keyed if key not in _ASKS_TO_ROLL]
    keys, rows = {key for key, _ in keyed}, list[Text]()
    is_mad = not keys.isdisjoint(_BRINGS_BOUT)
    if not is_mad and "insanity.temporary" in keys:
        understood = attempt(ctx, character, CheckRequest(character.system.label("int", table.lang)))
        Notes(table, character).forbid_push("san")
        is_mad, rows = understood.level.is_success, [understood.line]
    if is_mad:
        rows += ctx.worded(roll_bout(ctx, character).text).splitlines()
    return joined(rows, " · ")


def _merge_notices(table: Table) -> None:
    """Tell each kind of insanity once, with the names of all whom it concerns."""
    notices, table.notices[:] = list(table.notices), []
    owners: dict[tuple[str, Audience], list[Text]] = {}
    for text, audience in notices:
        if isinstance(text, Phrase) and text.key.startswith("insanity."):
            owners.setdefault((text.key, audience), []).append(text.values["owner"])
        elif (text, audience) not in table.notices:
            table.announce(text, audience)
    for (key, audience), names in owners.items():
        table.announce(
            say(f"{key}_several" if names[1:] and f"{key}_several" in catalog else key, owner=listed(names)),
            audience,
        )


@syntax("sanity", "sanity", "sc", glued=lambda rest: bool(_GLUED.match(flatten(rest[:8]))), system="coc")
def read_sanity(line: Line) -> Call:
    """Parse `/sanity` and `.sc`."""
    line = with_subjects_only(line)
    who = whom(line)
    return sanity.call(loss=line.rest(), **who) if line else sanity.call()


def _read(text: str, character: Character, name: str) -> SanityRequest:
    reader, request = CheckReader(text), CheckRequest(name)
    unreadable = Refusal("sanity.unreadable", text=one_line(text, 20))
    reader.flags(request)
    losses = reader.take(_LOSSES)
    reader.flags(request, is_after=True)
    options = list(iter(lambda: reader.take(_OPTION), None))
    named = reader.take(_MONSTER)
    options += iter(lambda: reader.take(_OPTION), None)
    reader.flags(request, is_after=True)
    monster = reader.as_typed(named, named.lastindex or 0).strip() if named else ""
    if len(monster) > MAX_MONSTER_CHARS or _NAMES_MONSTER.search(flatten(unmarked(f" {reader.rest}"))):
        raise Refusal("sanity.monster_unreadable", limit=MAX_MONSTER_CHARS)
    halves, caps = [each for each in options if each[1]], [int(each[2]) for each in options if each[2]]
    if not losses or (request.repeats or 1) > 1 or request.difficulty or max(len(halves), len(caps)) > 1:
        raise unreadable
    if losses[3] and reader.position == losses.end() and character.get(name) is not MISSING:
        reader.refuse_counted(losses[3])
    try:
        reason = reader.reason()
    except Refusal as refusal:
        raise unreadable if refusal.phrase.key == "coc.unreadable" else refusal from None
    request.target = losses[3] or ""
    on_success, on_failure = (parse_dice(side or "0", 100) for side in losses.group(1, 2))
    return SanityRequest(
        request, on_success, on_failure, bool(halves), next(iter(caps), None), monster, reason
    )


def _loss(
    ctx: Context, character: Character, asked: SanityRequest, level: Level, most: int
) -> tuple[int, Text]:
    """Return the loss and how it came about. Only one side is rolled, and a fumble loses the most it can."""
    if level is Level.FUMBLE:
        loss, failure = most, str(asked.on_failure)
        how: Text = "" if str(most) == failure else say("sanity.maximum", dice=failure)
    else:
        rolls = len(ctx.table.rolls)
        loss = ctx.table.total(asked.on_success if level.is_success else asked.on_failure, character)
        how = [describe_roll(roll) for roll, _ in ctx.table.rolls[rolls:]]
    loss = max(0, loss) // (2 if asked.is_halved else 1)
    return loss if asked.cap is None else min(loss, asked.cap), how
