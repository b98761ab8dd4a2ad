"""Narrates a turn that has been committed. The request for its words is given only what is public."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, takewhile
from typing import Any, NamedTuple

from tabard.actions import Button, Context, Reply, Result, Text, describe_roll, lines, registry, say
from tabard.engine import Draft, StepOutcome
from tabard.game import KEEPERS, TABLE, Change, Kind, Notice, Table, Viewer
from tabard.wording import LANGUAGES, Lang, Phrase, catalog, joined, plain, render
from tabard_gm.claims import Numbers, numbers_in, numbers_of, without_unfounded
from tabard_gm.model.budget import warn_if_low
from tabard_gm.model.client import ModelClient
from tabard_gm.model.errors import CONTENT_FAILURES, ModelError
from tabard_gm.model.response import json_within, shortened
from tabard_gm.model.tokens import as_json, cut_to
from tabard_gm.receipts import (
    MAX_CHANGES,
    MAX_RECEIPT_LINES,
    describe_plainly,
    fitted,
    line_count,
    marked,
    receipts,
    shown_changes,
)
from tabard_gm.story import fighting, prompts
from tabard_gm.story.approval.requests import decision_buttons, pending
from tabard_gm.story.memory.memory import HISTORY, Memory, Turn, history_lines
from tabard_gm.story.players import DESCRIPTION_KEYS
from tabard_gm.story.secrets import Secrets, texts_in
from tabard_gm.story.state import PlayerLine, Story, TurnState
from tabard_gm.story.terms import SENTENCES, Terms
from tabard_gm.story.turn.briefing import spoken
from tabard_gm.story.turn.checks import describe_asked, open_checks, roll_buttons
from tabard_gm.story.world import World

_MAX_PAST_TOKENS = 1_200
_MAX_SHOWN_CHANGES = 4
_NOTICES = ("approval.approved", "approval.held", "approval.undone", "approval.denied", "spoil.announced")


class Facts(NamedTuple):
    """What a turn's calls did, as receipts for each audience and the numbers in them."""

    receipts: list[Text]
    worded: list[str]
    numbers: Numbers
    for_keepers: Sequence[Text] = ()
    private: Sequence[Notice] = ()
    held: Sequence[Text] = ()
    working: Sequence[Text] = ()
    """The lines of the receipts that only show the dice behind another line, or a weapon that was saved."""
    sheet_changes: Sequence[Sequence[Change]] = ()
    """Each call's changes to sheets, of those that the receipts list."""
    buttons: Sequence[Button] = ()


class ResolvedTurn(NamedTuple):
    """A committed turn, with all that it takes to narrate it."""

    campaign: str
    turn: Turn
    facts: Facts
    secrets: Secrets


def facts_of(steps: Sequence[StepOutcome[Any]], earlier: Iterable[PlayerLine]) -> Facts:
    """Collect what a draft's calls did. The numbers of the `earlier` typed commands may be stated too."""
    calls, lang = [step for step in steps if isinstance(step.value, Result)], steps[0].table.lang
    done = [step for step in calls if not _is_held(step.value)]
    public = [row for step in done for row in receipts(*step, Viewer())]
    hidden = [row for step in done for row in receipts(*step, Viewer(is_keeper=True)) if row not in public]
    typed = [line.text for line in earlier if line.is_typed and not line.is_hidden]
    with_outcome = [step for step in done if step.value.receipt or Viewer().filter(step.table.changes)]
    bookkeeping = [
        step.value.receipt
        for step in with_outcome
        if step.value.receipt and (changes := step.table.changes) and all(each.path[1:] for each in changes)
        if not step.table.rolls
    ]
    return Facts(
        public,
        [plain(render(row, lang)) for row in public],
        numbers_of(done, Viewer(), typed),
        hidden,
        [each for step in calls for each in step.table.notices if each.audience not in (TABLE, KEEPERS)],
        [step.value.receipt for step in calls if _is_held(step.value)],
        [*(describe_roll(roll) for step in with_outcome for roll, _ in step.table.rolls), *bookkeeping],
        [[e for e in shown_changes(*step, Viewer()) if e.owner and e.kind is not Kind.NOTE] for step in done],
        next((step.value.buttons for step in reversed(done) if step.value.buttons), ()),
    )


def without_spent_plans(steps: list[StepOutcome[Any]]) -> list[StepOutcome[Any]]:
    """Return a turn's steps, less those that kept an action for later which has since been carried out."""
    waiting = TurnState.load(steps[-1].table).planned

    def is_spent(value: object) -> bool:
        data = value.data if isinstance(value, Result) and isinstance(value.data, dict) else {}
        return "planned" in data and data["for"] not in waiting

    return [step for step in steps if not is_spent(step.value)]


def as_resolved(table: Table, turn: Turn) -> ResolvedTurn:
    """Return a stored turn with what it takes to narrate it again."""
    numbers = numbers_in(" ".join([*turn.receipts, *(line.text for line in turn.lines if line.is_typed)]))
    facts = Facts(list(turn.receipts), turn.receipts, Numbers(numbers, numbers))
    return ResolvedTurn(table.campaign_id, turn, facts, Secrets.at(table))


async def narrate(model: ModelClient, draft: Draft, resolved: ResolvedTurn, veto: str | None = None) -> str:
    """Have the model narrate a turn, and return its words less any secret or unfounded number.

    Args:
        veto: If the turn's narration is to be written anew, what a player has said against it.
    """
    whole, shorter, earlier = await draft.read(partial(_narration_prompts, resolved, veto))
    try:
        words = await model.write(prompts.NARRATE, whole)
    except ModelError as error:
        if error.kind != "too_long" or whole == shorter:
            raise
        words = await model.write(prompts.NARRATE, shorter)
    words = _without_notices(_unwrapped(words))
    # It has read no secret, but it may repeat a player's lucky guess.
    rolled, changed, _ = resolved.facts.numbers
    words = without_unfounded(resolved.secrets.screened(words), Numbers(rolled | earlier, changed | earlier))
    if not (words := shortened(words) or (resolved.turn.perceived if veto is None else "")):
        raise ModelError("no_answer", "none of its sentences could be shown")
    return words


async def publish(draft: Draft, resolved: ResolvedTurn, words: str, cause: Phrase | None) -> Reply:
    """Store a narration and reply with it, or with the `cause` of there being none.

    The receipts go out whatever else fails, even the store.
    """
    reply = await draft.commit_one(partial(_store_and_reply, resolved, words, cause))
    return reply if reply.ok else await draft.commit_one(partial(_reply, resolved, words, cause))


def _narration_prompts(resolved: ResolvedTurn, veto: str | None, ctx: Context) -> tuple[str, str, set[int]]:
    """Return the narrator's prompt with the past and without it, and the numbers of the round so far."""
    table, turn = ctx.table.in_campaign(resolved.campaign), resolved.turn
    state, terms, memory = TurnState.load(table), Terms.load(table), Memory.load(table)
    past = reversed([each for each in memory.turns if each.number < turn.number])
    this_round = list(takewhile(lambda each: each.is_deferred, past))[::-1]
    outcome = as_json(
        receipts=turn.receipts,
        held=[each.text for each in pending(table, state)],
        still_to_roll=[each.wording for each in open_checks(table, state) if each.turn == turn.number],
        perceived=turn.perceived,
        is_a_hint=any(line.is_hint for line in turn.lines),
    )
    spoke = (spoken(line, line.name) for line in turn.lines if not (line.is_hint or line.is_settled))
    vetoed = "" if veto is None else as_json(vetoed=turn.narration, because=veto, task=prompts.REWRITE)
    now = [
        "NOW",
        *(each.for_model() for each in this_round),
        *spoke,
        outcome,
        *filter(None, [vetoed]),
        as_json(sentences=SENTENCES[terms.length], **terms.for_model()),
        prompts.IN_PROSE[table.lang],
    ]
    budget = min(ctx.settings.llm_memory // 2, _MAX_PAST_TOKENS)
    history = history_lines(table, budget, before=(this_round or [turn])[0].number)
    whole = "\n".join(["STORY SO FAR", _who_is_there(table, turn), *history, *now])
    return whole, "\n".join(now), numbers_in(" ".join(row for each in this_round for row in each.receipts))


def _who_is_there(table: Table, turn: Turn) -> str:
    """Return the place, and the descriptions of the characters whose turn it is."""
    sheets = dict.fromkeys(table.characters.active(line.user) for line in turn.lines)
    described = ((sheet.owner, sheet.peek(key)) for sheet in sheets for key in DESCRIPTION_KEYS.values())
    characters = {name: cut_to(60, text) for name, text in described if isinstance(text, str)}
    return as_json(place=World(table).place, characters=characters)


def _store_and_reply(resolved: ResolvedTurn, words: str, cause: Phrase | None, ctx: Context) -> Result:
    table = ctx.table.in_campaign(resolved.campaign)
    narrated = resolved.turn.model_copy(update={"narration": words})
    if resolved.turn in Memory.load(table).turns:  # It may have been undone by now.
        with Memory.edit(table) as memory:
            memory.turns[memory.turns.index(resolved.turn)] = narrated
    entry = {"at": ctx.now, "story": Story.load(table).id, **narrated.model_dump(mode="json")}
    table.stream(HISTORY).append(entry)
    with TurnState.edit(table) as state:
        spoiled = [say("spoil.announced", name=name) for name in state.spoilers]
        state.spoilers = []
    return _reply(resolved, words, cause, ctx, lines(*spoiled, warn_if_low(ctx)))


def _reply(
    resolved: ResolvedTurn, words: str, cause: Phrase | None, ctx: Context, footer: Text = ""
) -> Result:
    table, (_, turn, facts, _) = ctx.table.in_campaign(resolved.campaign), resolved
    state = TurnState.load(table)
    asked = [each for each in open_checks(table, state) if each.turn == turn.number]
    held = [each.number for each in pending(table, state) if each.turn == turn.number and each.as_narrator]
    may_undo = facts.receipts and "undo" in registry
    undo = [Button(say("button.undo"), registry["undo"].call(entry=turn.entry))] if may_undo else []
    failure = "story.untold_filtered" if cause and cause.key in CONTENT_FAILURES else "story.untold"
    opening = say(failure, cause=cause) if cause else words
    waits = [*facts.held, describe_asked(table, asked), fighting.describe_wait(table)]
    in_fight = [each for each in facts.buttons if each.call.action.name != "undo"] if waits[-1] else []
    shown = _receipt_lines(facts, waits, table.lang)
    return Result(
        lines(opening, marked(shown, table.lang), footer),
        {"turn": turn.number, "narration": words},
        buttons=[*roll_buttons(asked), *decision_buttons(held), *in_fight, *undo],
        also=[
            *(Result(text, audience=user) for text, user in facts.private),
            Result(marked(facts.for_keepers if table.roster.keepers else [], table.lang), audience=KEEPERS),
        ],
    )


def _receipt_lines(facts: Facts, waits: list[Text], lang: Lang) -> list[Text]:
    """Return the receipts that fit. If not all do, the changes to sheets share one line, which is kept."""
    if line_count([*facts.receipts, *waits], lang) <= MAX_RECEIPT_LINES:
        return [*facts.receipts, *waits]
    merged = [row for each in facts.sheet_changes for row in describe_plainly(each, MAX_CHANGES)]
    events = [row for row in facts.receipts if row not in merged]
    changes = joined(describe_plainly([*chain(*facts.sheet_changes)], _MAX_SHOWN_CHANGES), " · ")
    return fitted(events, facts.working, [changes, *waits], lang)


def _without_notices(words: str) -> str:
    """Return a narration without any line that reads like one of the story's own announcements."""
    shapes = "|".join(
        "".join(
            ".+" if piece.is_placeholder else re.escape(piece.text) for piece in catalog.template(key, lang)
        )
        for key in _NOTICES
        for lang in LANGUAGES
    )
    rows = words.replace("**", "").splitlines()
    return "\n".join(row for row in rows if not re.fullmatch(shapes, row.strip("- \t"))).strip()


def _is_held(result: Result) -> bool:
    return isinstance(result.data, dict) and "held" in result.data


def _unwrapped(words: str) -> str:
    """Return the prose of a narration, even if the model has wrapped it in JSON."""
    wrapped = json_within(words) if words.startswith(("{", "```")) else {}
    return max(texts_in(wrapped), key=len, default=words)
