"""The command `/story end`, and what follows a story's end: the epilogue, rewards, secrets and log."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from tabard.actions import (
    Args,
    Call,
    Context,
    File,
    Refusal,
    Reply,
    Result,
    Text,
    Trait,
    action,
    describe_value,
    lines,
    registry,
    say,
)
from tabard.dice import DiceError
from tabard.engine import Draft, is_accepted
from tabard.game import MILESTONES, Table, Viewer
from tabard.game.collections import SECRETS
from tabard.game.targets import scenes
from tabard.store import JsonObject
from tabard.text import clip
from tabard.wording import filtered, joined
from tabard_gm.model.budget import require_budget
from tabard_gm.model.client import with_model
from tabard_gm.model.errors import ModelError
from tabard_gm.model.queue import queued
from tabard_gm.model.response import shortened
from tabard_gm.model.tokens import as_json
from tabard_gm.receipts import fitted, marked, receipts
from tabard_gm.story import prompts
from tabard_gm.story.approval.requests import request_approval, unlisted_action
from tabard_gm.story.memory.memory import HISTORY, Memory, Notes, Turn, history_lines
from tabard_gm.story.memory.summariser import Workers
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import party, require_player
from tabard_gm.story.secrets import Secrets
from tabard_gm.story.state import HIDDEN, TURNS, Story, TurnState, as_narrator, run_as_part, turn_number
from tabard_gm.story.terms import MAX_REMEMBERED_STORIES, PastStories, PastStory, Terms
from tabard_gm.story.treasure import hand_out, listed_treasure
from tabard_gm.story.world import WORLD, World

log = logging.getLogger(__name__)

MAX_LOGGED_TURNS = 2_000

_MAX_SHOWN_SECRETS = 4
_MAX_SECRET_CHARS = 700
_MAX_SUMMARY_CHARS = 2_000


class EndArgs(Args):
    """How a story ends."""

    ending: str | None = None
    """The module's ending that was reached, an empty text for another, or None if it breaks off."""


@action("story end", aliases=["结束"])
def end(ctx: Context, args: Args) -> Result:
    """Ask for approval to end the story."""
    story = require_player(ctx)
    if story.is_ending:  # It has been approved, and the bot stopped while the epilogue was being written.
        return finish.handler(ctx, EndArgs(ending=story.ending))
    wording = "approval.end" if turn_number(ctx.table) else "approval.end_unplayed"
    what = say(wording, name=ctx.speaker.name, title=story.title)
    return ask_to_leave(ctx, story, finish.call(), what)


@unlisted_action("finish")
def finish(ctx: Context, args: EndArgs) -> Result:
    """End the story, once the model has written its epilogue."""
    table, story = ctx.table, Story.required(ctx.table)
    story.is_ending, story.ending, story.is_paused, story.session_id = (
        True,
        args.ending,
        True,
        table.mark.entry,
    )
    story.save(table)
    with suppress(Refusal):
        require_budget(ctx)
        if turn_number(table):
            return Result(job=partial(_with_epilogue, story.id, _epilogue_prompt(ctx, args.ending)))
    return _conclude(story.id, "", ctx)


def ask_to_leave(ctx: Context, story: Story, call: Call, what: Text) -> Result:
    """Hold a call that leaves the story, since leaving lifts its limits.

    A player needs another's approval. An admin who only watches confirms it alone.
    """
    return request_approval(ctx, call, what, needs_other=ctx.speaker.user in story.players)


def clear_story(ctx: Context) -> str:
    """Remove the story and its secrets, and return the label of the sealed snapshot taken beforehand."""
    label = ctx.table.snapshots.take_before("story").label
    _clear(ctx, label)
    return label


def _clear(ctx: Context, label: str, epilogue: str = "") -> None:
    table, narrator, story = ctx.table, as_narrator(ctx), Story.load(ctx.table)
    if turn_number(table):
        _remember(ctx, story, epilogue)
    if table.is_sealed:
        for scene in scenes.values():
            scene.end(narrator.table)
        secrets, characters = narrator.table.record(SECRETS), narrator.table.characters
        for name in secrets.peek_all().keys() - story.earlier:
            secrets.delete(name)
        for id in characters.npcs.peek_all().keys() - story.earlier:
            characters.npc(id).load({})
            characters.npcs.delete(id)
    for document in (Story, Outline, TurnState, Memory, Workers):
        document.delete(table)
    Notes(table).clear()
    for collection in (TURNS, HIDDEN, WORLD):
        table.transaction.put(table.address(collection.name), None)
    table.set_seal(False)
    table.record(MILESTONES).set("story", label)


def _epilogue_prompt(ctx: Context, ending: str | None) -> str:
    table, outline = ctx.table, Outline.load(ctx.table)
    reached = (outline.sections.get(e.name, e.about) for e in outline.of("ending") if e.name == ending)
    rows = [
        *history_lines(table, ctx.settings.llm_memory),
        as_json(
            characters=[sheet.owner for sheet in party(table)],
            quests_done=[each.name for each in World(table).journal("done")],
            ending=clip(next(reached, ""), _MAX_SUMMARY_CHARS) if _may_lay_open(ctx) else "",
            the_players_broke_off=ending is None,
            **Terms.load(table).for_model(),
        ),
        prompts.IN_PROSE[table.lang],
    ]
    return "\n".join(rows)


async def _with_epilogue(story_id: str, prompt: str, draft: Draft) -> Reply:
    """Conclude a story, with no epilogue if the model fails."""
    written = ""
    try:
        async with queued(draft):
            written = await with_model(draft, lambda model: model.write(prompts.EPILOGUE, prompt))
    except (ModelError, Refusal) as error:
        log.warning("A story ends without its epilogue (%s).", error)
    return await draft.commit_one(partial(_conclude, story_id, written))


def _conclude(story_id: str, written: str, ctx: Context) -> Result:
    table, story = ctx.table, Story.load(ctx.table)
    if story.id != story_id or not story.is_ending:
        return Result()
    may_open = _may_lay_open(ctx)
    epilogue = shortened((Secrets() if may_open else Secrets.at(table)).screened(written))
    secrets = _secrets(table, story) if may_open and turn_number(table) else []
    shown = [say("ending.secrets"), *secrets[:_MAX_SHOWN_SECRETS]] if secrets else []
    # The snapshot is of the story still in play, so that one which is brought back is not rewarded twice.
    story.model_copy(update={"is_ending": False, "is_paused": False, "ending": None}).save(table)
    label = table.snapshots.take_before("story").label
    rewards = _reward(ctx, story.ending) if story.ending is not None else []
    closing = lines(["\n", epilogue], marked(rewards, table.lang), ["\n", lines(*secrets)])
    record = ctx.worded(lines(story.title, story.opening, *_played(table, story), closing))
    files = [File("story.txt", filtered(record).encode("utf-8-sig"))] if turn_number(table) else []
    _clear(ctx, label, epilogue)
    text = lines(
        epilogue,
        marked(fitted(rewards, (), (), table.lang, "ending.more_rewards"), table.lang),
        *shown,
        say("ending.more_secrets") if files and secrets[_MAX_SHOWN_SECRETS:] else "",
        say("ending.secrets_kept") if files and not may_open else "",
        say("story.ended" if files else "story.ended_unplayed", title=story.title, label=label),
    )
    return Result(text, {"epilogue": epilogue, "snapshot": label}, files=files, discloses=True)


def _may_lay_open(ctx: Context) -> bool:
    """Whether the secrets may be told. Else anyone could read an operator's module at their own table."""
    return not Story.load(ctx.table).is_operators or is_accepted(ctx)


def _secrets(table: Table, story: Story) -> list[Text]:
    """Return the truth, the secrets that were never revealed, and the clues that were missed."""
    outline, world = Outline.load(table), World(table)
    truths = (_gist(each.about, outline.sections.get(each.section, "")) for each in outline.of("truth"))
    kept = (
        (name, each) for name, each in table.record(SECRETS).peek_all().items() if name not in story.earlier
    )
    missed = (each for each in outline.of("clue") if not world.knows("clue", each.name))
    return [
        *(clip(each, _MAX_SECRET_CHARS) for each in truths),
        *(say("spoil.row", name=name, text=describe_value(each)) for name, each in kept),
        *(say("ending.missed", name=each.name, text=each.about) for each in missed),
    ]


def _gist(about: str, section: str) -> str:
    """Return a truth. One that is its section's own text stops at the first paragraph, before the advice."""
    first = " ".join(section.strip().partition("\n\n")[0].split())
    return first if first and about.startswith(first) else about


def _reward(ctx: Context, ending: str) -> list[Text]:
    """Give the party what is left of an ending's treasure, and what the rules give at a scenario's end."""
    table, outline, world = ctx.table, Outline.load(ctx.table), World(ctx.table)
    if not party(table):
        return []
    section = next((each.section for each in outline.of("ending") if each.name == ending), None)
    # Where one section tells of several endings, nothing says whose its treasure is.
    is_own = section is not None and len(outline.of("ending", section)) == 1
    treasure = listed_treasure(ctx, outline, party(table)[0], section) if section and is_own else ()
    unpaid = [each.part.name for each in treasure if each.left(world, party(table)[0]) == each.amount]

    def pay(inner: Context) -> Result:
        return Result(receipt=hand_out(inner, ", ".join(unpaid), party(inner.table)) or None)

    rows: list[Text] = []
    with suppress(Refusal, DiceError):
        # They share one line, which leaves room for what the rules give each character.
        rows += [joined(receipts(*run_as_part(ctx, pay), Viewer()), " · ")] if unpaid else ()
    for each in (e for e in registry if Trait.ENDS_SCENARIO in e.traits and e.is_offered_at(table)):
        with suppress(Refusal):
            result = run_as_part(ctx, each.call().run_alone).value
            rows.append(result.receipt or result.text)
    return rows


def _played(table: Table, story: Story) -> Iterator[Text]:
    """Yield the story's turns as the table saw them, less those that were undone or vetoed."""

    def own(items: Iterator[JsonObject]) -> list[JsonObject]:
        return [each for each in islice(items, MAX_LOGGED_TURNS) if each.get("story") == story.id]

    latest = {
        turn.number: turn for turn in map(Turn.model_validate, reversed(table.stream(HISTORY).search(own)))
    }
    for turn in (latest[number] for number in sorted(latest) if number <= turn_number(table)):
        unsettled = (each for each in turn.lines if not each.is_settled)  # The receipts have the others.
        said = (each.text if each.is_typed else f"{each.name}: {each.text}" for each in unsettled)
        yield lines(["\n", lines(*said)], turn.narration, marked(turn.receipts, table.lang))


def _remember(ctx: Context, story: Story, epilogue: str) -> None:
    """Keep what the next story should know of this one."""
    table, memory = ctx.table, Memory.load(ctx.table)
    latest = [each.narration for each in memory.turns if each.narration][-2:]
    summary = " ".join(
        filter(None, [epilogue, memory.summary or story.opening, *([] if epilogue else latest)])
    )
    names = [table.characters.active(user).owner for user in table.characters.one_each(story.in_play)]
    with PastStories.edit(table) as past:
        told = PastStory(title=story.title, characters=names, summary=clip(summary, _MAX_SUMMARY_CHARS))
        past.stories = [*past.stories, told][-MAX_REMEMBERED_STORIES:]
        past.party, past.ended = story.in_play, ctx.now
