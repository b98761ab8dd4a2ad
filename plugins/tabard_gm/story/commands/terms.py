"""The commands for the table's own terms: `/story terms`, `tone`, `length`, `avoid`, `allow` and `veto`."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Reply, Result, Text, action, confided, lines, listed, say
from tabard.engine import Draft
from tabard.text import flatten, fold, one_line
from tabard_gm.model.budget import require_budget
from tabard_gm.model.client import with_model
from tabard_gm.model.errors import ModelError, failure_of
from tabard_gm.model.queue import queued
from tabard_gm.story.memory.memory import HISTORY, Memory, Turn
from tabard_gm.story.players import require_player
from tabard_gm.story.private_chat import Answers, note_table, run_at_table, table_meant
from tabard_gm.story.state import Story, narrator_for
from tabard_gm.story.terms import Terms
from tabard_gm.story.turn.narration import as_resolved, narrate

MAX_TERM_CHARS = 200
MAX_AVOIDED = 20
MAX_VETOES = 3
"""How often one narration can be rewritten."""

_LENGTHS: dict[str, Any] = {"short": "short", "短": "short", "medium": "medium", "中": "medium"}
_LENGTHS |= {"long": "long", "长": "long"}
_TIME = re.compile(r"([0-9]{1,3}(?:\.[0-9])?) ?(?:(h|hrs?|hours?|个?小时)|m|mins?|minutes?|分钟)")
_NONE = ("none", "off", "无")


class TermArgs(Args):
    """A term, in the table's own words."""

    text: str = Field(min_length=1, max_length=MAX_TERM_CHARS)


class VetoArgs(Args):
    """What the new narration should leave out, if the player wants to say."""

    text: str = Field("", max_length=MAX_TERM_CHARS)


@action("story terms", aliases=["约定"], only_reads=True)
def show_terms(ctx: Context, args: Args) -> Result:
    """Show the table's tone, lengths and what it avoids."""
    terms = Terms.load(ctx.table)
    return Result(lines(_describe(terms), say("terms.how")), terms.model_dump())


@action("story tone", aliases=["风格"])
def set_tone(ctx: Context, args: TermArgs) -> Result:
    """Set the tone in which stories are told."""
    with Terms.edit(_as_player(ctx).table) as terms:
        terms.tone = "" if fold(args.text) in _NONE else one_line(args.text, MAX_TERM_CHARS)
    return Result(_describe(terms), terms.model_dump())


@action("story length", aliases=["篇幅"])
def set_length(ctx: Context, args: TermArgs) -> Result:
    """Set how long a narration is, or how long a story should take."""
    typed = flatten(args.text).strip()
    with Terms.edit(_as_player(ctx).table) as terms:
        if time := _TIME.fullmatch(typed):
            terms.minutes = round(float(time[1]) * (60 if time[2] else 1))
        elif typed in _NONE:
            terms.minutes = 0
        elif typed in _LENGTHS:
            terms.length = _LENGTHS[typed]
        else:
            raise set_length.invalid("text")
    return Result(_describe(terms), terms.model_dump())


@action("story avoid", aliases=["避开"])
def avoid(ctx: Context, args: TermArgs) -> Result:
    """Add something that stories must leave out. Said in private, it is added with no name."""

    def add(there: Context) -> Answers:
        with Terms.edit(_as_player(there).table) as terms:
            named = (one_line(each, MAX_TERM_CHARS) for each in re.split(r"[,，、]", args.text))
            terms.avoid = list(dict.fromkeys([*terms.avoid, *filter(None, named)]))
            if len(terms.avoid) > MAX_AVOIDED:
                raise Refusal("terms.too_many", limit=MAX_AVOIDED)
        is_astray = there.table.origin.chat.is_solo and not Story.exists(there.table)
        avoided = say("terms.avoided", things=listed(terms.avoid))
        return Answers(lines(avoided, say("terms.only_here") if is_astray else ""))

    return _here_or_at_table(ctx, add)


@action("story allow", aliases=["允许"])
def allow(ctx: Context, args: TermArgs) -> Result:
    """Take something off the list of what stories leave out."""
    with Terms.edit(_as_player(ctx).table) as terms:
        if (kept := [each for each in terms.avoid if fold(each) != fold(args.text)]) == terms.avoid:
            raise Refusal("terms.not_avoided")
        terms.avoid = kept
    return Result(_describe(terms), terms.model_dump())


@action("story veto", aliases=["否决"])
def veto(ctx: Context, args: VetoArgs) -> Result:
    """Have the last narration written anew. Its dice and changes stand, and nobody is told who asked."""

    def ask(there: Context) -> Answers:
        require_player(there)
        require_budget(there)
        with Memory.edit(there.table) as memory:
            if not (turn := next((each for each in reversed(memory.turns) if each.narration), None)):
                raise Refusal("veto.nothing")
            if turn.vetoes >= MAX_VETOES:
                raise Refusal("veto.too_often", limit=MAX_VETOES)
            turn.vetoes += 1
        return Answers(say("veto.taken"), Result(job=partial(_rewrite, turn, args.text)))

    return _here_or_at_table(ctx, ask)


def _as_player(ctx: Context) -> Context:
    """Return the context, or refuse someone who isn't one of the players of a story that is under way."""
    if Story.exists(ctx.table):
        require_player(ctx)
    note_table(ctx)
    return ctx


def _here_or_at_table(ctx: Context, step: Callable[[Context], Answers]) -> Result:
    """Run a step at the table that the speaker means, so that those who play there don't see who asked."""
    chat = ctx.table.origin.chat
    if (there := table_meant(ctx)) and (chat.is_aside or not Story.exists(ctx.table)):
        return run_at_table(there, step)
    answers = step(ctx)
    result = replace(answers.public, text=answers.private)
    return confided(result, ctx.table.origin) if chat.hides_calls else result


async def _rewrite(turn: Turn, reason: str, draft: Draft) -> Reply:
    """Narrate a turn again, and store the new words in place of the old."""
    narrator = draft.restart(replace(narrator_for(draft.origin), acting_for=None))
    async with queued(narrator):
        resolved = await narrator.read(lambda ctx: as_resolved(ctx.table, turn))
        try:
            words = await with_model(narrator, lambda model: narrate(model, narrator, resolved, reason))
        except ModelError as error:
            raise Refusal("veto.failed", cause=failure_of(error)) from None

    def store(ctx: Context) -> Result:
        with Memory.edit(ctx.table) as memory:
            if not (kept := next((each for each in memory.turns if each.entry == turn.entry), None)):
                raise Refusal("approval.moved_on")
            kept.narration, memory.recap = words, (0, "")
        entry = {"at": ctx.now, "story": Story.load(ctx.table).id, **kept.model_dump(mode="json")}
        ctx.table.stream(HISTORY).append(entry)
        return Result(lines(say("veto.rewritten"), words), {"turn": turn.number, "narration": words})

    return await narrator.commit_one(store)


def _describe(terms: Terms) -> Text:
    return lines(
        say("terms.tone", tone=terms.tone or say("terms.unset")),
        [
            say(f"terms.length.{terms.length}"),
            say("terms.minutes", count=terms.minutes) if terms.minutes else "",
        ],
        say("terms.avoided", things=listed(terms.avoid) if terms.avoid else say("terms.unset")),
    )
