"""Reads a module in the background, a chunk at a time, and then opens its story.

Each chunk's notes are committed as they come, so a failure or a restart costs only the request under way.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias, TypeVar

from tabard.actions import Context, Refusal, Reply, Result, Text, lines, say
from tabard.engine import Draft, Engine, explain_failure
from tabard.game import NARRATOR, Owner
from tabard.store import StoreError
from tabard.wording import Lang, plain, render
from tabard_gm.model.budget import accounts, require_budget
from tabard_gm.model.client import with_model
from tabard_gm.model.errors import ModelError, failure_of
from tabard_gm.story.commands.writing import MAX_READ_TOKENS, ready_characters, with_opening
from tabard_gm.story.modules.assembly import assemble
from tabard_gm.story.modules.chunks import Chunk, chunks_of
from tabard_gm.story.modules.library import Choice, NewModule, SentModule, SharedNotes, TableNotes, file_named
from tabard_gm.story.modules.notes import ChunkNotes, likely_tokens, take_notes
from tabard_gm.story.modules.progress import Reading, ReadingTables, reading_status
from tabard_gm.story.private_chat import TableChat, post
from tabard_gm.story.scenario import Scenario
from tabard_gm.story.state import Story
from tabard_gm.story.terms import standing_rows

T = TypeVar("T")

Opener: TypeAlias = Callable[[Context, Scenario, Reading], Result]
"""Opens the story of a module that has been read."""

_MIN_CHUNKS_TO_REPORT = 6
_REPORTS = 3


@dataclass
class Module:
    """A scenario that is yet to be read, with its text in chunks."""

    scenario: Scenario
    chunks: list[Chunk]
    digests: list[str]
    costs: list[int]
    """The tokens that each chunk is likely to cost."""

    @classmethod
    async def of(cls, scenario: Scenario) -> "Module":
        """Cut a scenario's text up, in a thread."""

        def cut() -> Module:
            chunks = chunks_of(scenario.unread)
            return cls(scenario, chunks, [each.digest for each in chunks], list(map(likely_tokens, chunks)))

        return await asyncio.to_thread(cut)

    def notes(self, ctx: Context) -> SharedNotes | TableNotes:
        """Return what has been read of it."""
        return (SharedNotes if self.scenario.is_operators else TableNotes).load(
            ctx.table, self.scenario.digest
        )

    def unread(self, ctx: Context) -> list[int]:
        """Return the places of the chunks that have no notes, or only another model's failure."""
        notes, usable = self.notes(ctx).chunks, ("", ctx.settings.llm_model)
        return [
            at
            for at, key in enumerate(self.digests)
            if key not in notes or notes[key].failed_by not in usable
        ]

    def likely_tokens(self, ctx: Context) -> int:
        """Estimate what the rest of the reading and the opening will cost, to the next thousand."""
        tokens = sum(self.costs[at] for at in self.unread(ctx)) + MAX_READ_TOKENS // 2
        return -(-tokens // 1_000) * 1_000


async def start_reading(
    choice: Choice, is_assisted: bool, before: tuple[str, str], opener: Opener, draft: Draft
) -> Reply:
    """Make a module the table's reading, say what that will cost, and set it going. This is a job.

    Args:
        before: The ids of the campaign and of the story, when the start was allowed.
    """
    module = await Module.of(await draft.read(choice.load))

    def enter(ctx: Context) -> Result:
        table, scenario = ctx.table, module.scenario
        if (table.campaign_id, Story.load(table).id) != before:
            raise Refusal("story.overtaken")
        reading = Reading(
            id=table.mark.entry,
            user=ctx.speaker.user,
            name=ctx.speaker.name,
            title=choice.title,
            file=choice.name,
            digest=scenario.digest,
            is_operators=scenario.is_operators,
            is_assisted=is_assisted,
            campaign=before[0],
            replaces=before[1],
            done=0,
            total=len(module.chunks),
        )
        return _set_going(ctx, module, reading)

    return _read_after(await draft.commit_one(enter), opener, draft)


async def resume_reading(opener: Opener, draft: Draft) -> Reply:
    """Go on with the table's reading if it has stopped, and otherwise say how far it is. This is a job."""
    if (reading := await draft.read(lambda ctx: Reading.find(ctx.table))) is None:
        raise Refusal("story.overtaken")
    if not reading.is_stopped and draft.engine.queues.length(_queue(draft)):
        return await draft.commit_one(lambda ctx: Result(*reading_status(ctx.table)))
    module = await _module(draft, reading)
    reply = await draft.commit_one(lambda ctx: _set_going(ctx, module, _still(ctx, reading)))
    return _read_after(reply, opener, draft)


async def resume_all(engine: Engine, opener: Opener) -> None:
    """Go on with every reading that was under way when the bot stopped."""
    with suppress(StoreError):  # `/story start` meets the same fault, and reports it.
        tables = await engine.store.transact(lambda transaction: ReadingTables.load(Owner(transaction)))
        for chat in tables.chats.values():
            engine.in_background(_read_and_post(engine.draft(chat.origin(NARRATOR, "GM")), opener, None))


def _set_going(ctx: Context, module: Module, reading: Reading) -> Result:
    """Store a reading as under way and say its cost, or refuse if today's budgets can't cover that."""
    table, left, tokens = ctx.table, len(module.unread(ctx)), module.likely_tokens(ctx)
    require_budget(ctx)
    for account in accounts(ctx) if left else ():
        if (limit := account.limit) and account.tokens + tokens > limit:
            wording = "module.over_budget" if tokens > limit else "module.over_today"
            room = f"{limit if tokens > limit else limit - account.tokens:,}"
            raise Refusal(
                wording,
                title=reading.title,
                tokens=f"{tokens:,}",
                room=room,
                remedy=say(f"module.raise_{account.scope}"),
            )
    reading.done, reading.is_stopped = reading.total - left, False
    reading.save(table)
    NewModule.delete(table)
    with ReadingTables.edit(table) as tables:
        tables.chats[table.origin.chat.table] = TableChat.of(table.origin.chat)
    wording = "module.opening" if not left else "module.resuming" if reading.done else "module.reading"
    text = say(wording, title=reading.title, tokens=f"{tokens:,}", done=reading.done, total=reading.total)
    rules = "" if module.scenario.system or reading.done else say("module.rules", system=table.system_title)
    return Result(lines(text, rules), {"reading": reading_status(table).data, "tokens": tokens})


def _read_after(reply: Reply, opener: Opener, draft: Draft) -> Reply:
    """Start the background work, unless the reply is a refusal. A terminal gets no posts, so it waits."""
    if not reply.ok:
        return reply
    last = asyncio.get_running_loop().create_future() if draft.origin.door == "terminal" else None
    there = draft.restart(TableChat.of(draft.origin.chat).origin(NARRATOR, "GM"))
    draft.engine.in_background(_read_and_post(there, opener, last))
    return replace(reply, sequel=last)


async def _read_and_post(draft: Draft, opener: Opener, last: "asyncio.Future[Reply] | None") -> None:
    """Read until the table has no reading under way. `last` is given the table's last reply."""
    reply = Reply(draft.origin, draft.origin.chat.lang, ())

    def under_way(ctx: Context) -> Reading | None:
        if (reading := Reading.find(ctx.table)) and not reading.is_stopped:
            return reading
        with ReadingTables.edit(ctx.table) as tables:
            tables.chats.pop(draft.origin.chat.table, None)
        return None

    try:
        async with draft.engine.queues.turn(_queue(draft)):
            while reading := await _commit_quietly(draft, under_way):
                own = draft.restart(TableChat.of(draft.origin.chat).origin(reading.user, reading.name))
                reply = await _read_or_stop(own, reading, opener)
                await post(own, reply)
                if not reply.ok:  # Not even the stop could be stored.
                    break
    finally:
        if last and not last.done():
            last.set_result(reply)


class _Dropped(Refusal):
    """Raised when the table has stopped or replaced the reading."""

    def __init__(self) -> None:
        super().__init__("story.overtaken")


async def _read_or_stop(draft: Draft, reading: Reading, opener: Opener) -> Reply:
    """Read a module and open its story, or else mark the reading as stopped and say why."""
    cause: Text
    try:
        return await _read_and_open(draft, reading, opener)
    except _Dropped:
        return await draft.answer(Result())
    except Exception as error:
        cause = failure_of(error) if isinstance(error, ModelError) else explain_failure(error)

    def stop(ctx: Context) -> Result:
        if (now := Reading.find(ctx.table)) is None or now.id != reading.id:
            return Result()
        now.is_stopped = True
        now.save(ctx.table)
        return Result(lines(cause, reading_status(ctx.table).text))

    return await draft.commit_one(stop)


async def _read_and_open(draft: Draft, reading: Reading, opener: Opener) -> Reply:
    module = await _module(draft, reading)
    for at in await draft.read(module.unread):
        done = await _read_chunk(draft, reading, module, at)
        reports = {reading.total * share // _REPORTS for share in range(1, _REPORTS)}
        if reading.total >= _MIN_CHUNKS_TO_REPORT and done in reports:
            await post(draft, await draft.commit_one(lambda ctx: Result(reading_status(ctx.table).text)))

    def gather(ctx: Context) -> tuple[dict[str, ChunkNotes], str, Lang]:
        _still(ctx, reading)
        require_budget(ctx)
        return module.notes(ctx).chunks, module.scenario.system or ctx.table.system.name, ctx.table.lang

    notes, system, lang = await draft.read(gather)
    unnamed = plain(render(say("module.unnamed"), lang))
    read = [(chunk, notes[key]) for key, chunk in zip(module.digests, module.chunks, strict=True)]
    outline = await asyncio.to_thread(assemble, read, unnamed)
    scenario = replace(
        module.scenario, title=reading.title, unread="", sections=outline.sections, parts=outline.parts
    )
    scenario.characters = ready_characters(system, lang)
    standing = await draft.read(lambda ctx: standing_rows(ctx.table))
    scenario = await with_model(draft, lambda model: with_opening(scenario, lang, standing, model))
    failed = sum(bool(each.failed_by) for _, each in read)

    def open_it(ctx: Context) -> Result:
        result = opener(ctx, scenario, _still(ctx, reading))
        poorly = say("module.poorly_read", count=failed, total=reading.total) if failed else ""
        return replace(result, text=lines(result.text, poorly))

    await draft.read(open_it)  # So that a refusal is raised here, and the table is told of it once.
    if not (reply := await draft.commit_one(open_it)).ok:
        raise Refusal("module.not_opened")
    return reply


async def _read_chunk(draft: Draft, reading: Reading, module: Module, at: int) -> int:
    """Have one chunk read and stored, unless another table has just done so. Return how many are done."""
    key, chunk, engine = module.digests[at], module.chunks[at], draft.engine

    def previous_section(ctx: Context) -> str | None:
        """Return the name of the section that the chunk starts in, or None if it needs no reading."""
        _still(ctx, reading)
        if at not in module.unread(ctx):
            return None
        require_budget(ctx)
        known = module.notes(ctx).chunks
        earlier = (known[each] for each in reversed(module.digests[:at]))
        last = next((each for each in earlier if each.sections or each.failed_by), None)
        return last.sections[-1].name if last and last.sections else ""

    def store(ctx: Context, found: ChunkNotes | None) -> int:
        notes, sent = module.notes(ctx), SentModule.find(ctx.table, reading.digest)
        if found and (reading.is_operators or sent):  # It is paid for, even if the reading was dropped.
            notes.chunks[key] = found
            if sent and isinstance(notes, TableNotes):
                notes.user = sent.user
            notes.save(ctx.table, reading.digest)
        if (now := Reading.find(ctx.table)) is None or now.id != reading.id:
            return 0
        now.done = now.total - len(module.unread(ctx))
        now.save(ctx.table)
        return now.done

    owner = "bot" if reading.is_operators else draft.origin.chat.table
    async with engine.queues.turn(f"module {owner} {reading.digest}"):
        previous = await draft.read(previous_section)
        found = None if previous is None else await with_model(draft, partial(take_notes, chunk, previous))
        return await _commit_quietly(draft, partial(store, found=found))


async def _module(draft: Draft, reading: Reading) -> Module:
    """Return a reading's module again, or refuse if its file has gone or changed."""

    def load(ctx: Context) -> Scenario:
        choice: Choice | None = Choice(reading.title, reading.file, digest=reading.digest)
        if reading.is_operators:
            choice = file_named(ctx, reading.file)
        if choice is None or (scenario := choice.load(ctx)).digest != reading.digest:
            raise Refusal("module.gone", title=reading.title)
        return scenario

    return await Module.of(await draft.read(load))


def _still(ctx: Context, reading: Reading) -> Reading:
    """Return the reading as it is stored now, or raise `_Dropped`."""
    if (now := Reading.find(ctx.table)) is None or now.id != reading.id:
        raise _Dropped
    return now


async def _commit_quietly(draft: Draft, work: Callable[[Context], T]) -> T:
    """Store what some work writes, with no reply and no ledger entry, and return what it gave."""
    engine = draft.engine
    return await engine.store.transact(
        lambda transaction: work(Context(engine.view(transaction, draft.origin), engine.settings))
    )


def _queue(draft: Draft) -> str:
    return f"reading {draft.origin.chat.table}"
