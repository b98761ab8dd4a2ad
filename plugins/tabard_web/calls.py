"""Running a caller's action or typed line, and making the answer to their request."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tabard.actions import Call, Context, Message, Refusal, Reply, Result, Upload, registry
from tabard.engine import Engine
from tabard.game import GUEST, Table
from tabard.store import StoreError, Transaction
from tabard.text import narrow, nearest
from tabard_web.auth import Caller, confirm, refuse_borrowed_name, require_open
from tabard_web.errors import Problem
from tabard_web.preconditions import IdempotencyKey, Preconditions, check_version, edited_version
from tabard_web.relay import Share, pass_on, share_of, show_work
from tabard_web.rooms import Rooms
from tabard_web.schemas import Answer, answer, answer_to_speaker
from tabard_web.uploads import takes_no_file

_COMMAND_WORD = re.compile(r"[/.。](?P<word>[a-z]{1,20})(?![a-z/.])")


@dataclass
class _CheckedStep:
    """A step that runs a request's call if the request's checks pass, all in one commit.

    A call that is stopped is refused, so the table hears neither the call nor what it says aloud. The engine
    turns every error into a reply, so the step keeps what the answer needs.
    """

    caller: Caller
    call_at: Callable[[Table], Call]
    """Returns the call that the request means under a table's rule system."""
    preconditions: Preconditions
    upload: Upload | None
    call: Call | None = None
    share: Share = Share.NONE
    problem: Problem | None = None
    first_answer: Answer | None = None
    """The answer that was given before, if the request is a repeat."""
    version: str | None = None
    """The version of the value that an edit left, for the next edit to expect."""

    def __call__(self, ctx: Context) -> Result:
        self.problem = self.first_answer = None  # The engine may run a step again.
        try:
            return self._run(ctx)
        except Problem as problem:
            self.problem = problem
            raise

    def _run(self, ctx: Context) -> Result:
        (key, expected), user = self.preconditions, self.caller.key.user
        confirm(self.caller, ctx)
        if first_answer := key and key.first_answer(ctx):
            self.first_answer = first_answer
            raise Refusal("web.repeated")
        self.call = call = self.call_at(ctx.table)
        require_open(call.action, user)
        if self.upload and not call.action.file_argument:
            raise takes_no_file()
        self.share = share_of(ctx, call)
        if expected is not None:
            check_version(ctx, call, expected)
        friends_name = ctx.table.character().owner if user.startswith(GUEST) else None
        result = key.run_and_keep(call, ctx) if key else call(ctx)
        if friends_name:
            refuse_borrowed_name(ctx, friends_name)
        if expected is not None:
            self.version = edited_version(ctx, call)
        return result


class CallRunner:
    """Hands requests to the engine, and passes the replies on to the table's own chat."""

    def __init__(self, engine: Engine, rooms: Rooms) -> None:
        self._engine = engine
        self._rooms = rooms

    async def run(
        self, caller: Caller, call: Call, preconditions: Preconditions, upload: Upload | None = None
    ) -> Answer:
        """Run the action that a call's name means at the caller's table."""
        return await self._run(call, _CheckedStep(caller, call.at, preconditions, upload))

    async def hear(
        self, caller: Caller, text: str, preconditions: Preconditions, upload: Upload | None = None
    ) -> Answer:
        """Run a typed command as `run` does, or else say the text at the table."""
        message = Message(caller.origin, text)
        typed = registry.recognise(message)
        # Talk waits for its key to be stored, and the speaker's next line must not overtake it.
        async with self._engine.queues.turn(f"page lines {caller.key.user}"):
            await self._rooms.open(caller.origin.chat.table)
            if not typed:
                return await self._talk(message, preconditions.key, upload)
        step = _CheckedStep(caller, lambda table: typed.parse_at(table).at(table), preconditions, upload)
        return await self._run(next(iter(typed.command)).call(), step, text)

    async def _talk(self, message: Message, key: IdempotencyKey | None, upload: Upload | None) -> Answer:
        def context(transaction: Transaction) -> Context:
            return Context(self._engine.view(transaction, message.origin), self._engine.settings)

        _refuse_misspelt_command(message.text)
        if upload:
            raise takes_no_file()
        with self._engine.handling():
            with suppress(StoreError):  # People can still talk while the disk is full.
                if key and not await self._engine.store.transact(lambda it: key.use_for_talk(context(it))):
                    return {**answer(None, []), "repeated": True}
            await self._engine.hear(message)
        return answer(None, [])

    async def _run(self, named: Call, step: _CheckedStep, typed: str = "") -> Answer:
        with self._engine.handling():
            origin, wrapped = step.caller.origin, named.redirected(step)
            reply = await self._engine.run(
                origin,
                wrapped,
                typed=typed,
                upload=step.upload,
                sign=lambda done: show_work(self._engine, origin.chat, step.share, done),
            )
            if step.problem:
                raise step.problem
            if step.first_answer:
                return {**step.first_answer, "repeated": True}
            whole = await self._answer(reply, step.share, step.call)
            return {**whole, "version": step.version} if step.version and reply.ok else whole

    async def _answer(self, reply: Reply, share: Share, call: Call | None = None) -> Answer:
        await pass_on(self._engine, reply, share, call)
        whole = answer_to_speaker(reply)
        if event := self._rooms.id_of(reply):
            whole["event"] = event
        if reply.sequel:
            whole["sequel"] = await self._answer(await asyncio.shield(reply.sequel), share)
        return whole


def _refuse_misspelt_command(text: str) -> None:
    """Refuse talk such as `/secrt set …`. No other bot shares a page, so it must be a typing mistake."""
    found = _COMMAND_WORD.match(narrow(text.lstrip()[:64]).lower())
    if not found or (word := found["word"]) in (known := registry.spellings()):
        return
    typed, is_slash = found[0], found[0].startswith("/")
    if likely := nearest(word, known, cutoff=0.6 if is_slash else 0.8):
        raise Problem(404, "misspelt", typed=typed, likely=typed[0] + likely)
    if is_slash:  # Talk may start with a full stop.
        raise Problem(404, "no_command", typed=typed)
