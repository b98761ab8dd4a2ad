"""The engine: what a door hands a message or a call to, and gets a reply from."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial

from tabard import background
from tabard.actions import (
    Call,
    Context,
    Happening,
    Job,
    Knock,
    Message,
    Part,
    Reply,
    Response,
    Result,
    Silence,
    Step,
    Upload,
    hooks,
    registry,
    spoken,
)
from tabard.dice import Source, system_dice
from tabard.engine.admission import Admission, NeedsFullCheck, pass_gates
from tabard.engine.draft import Draft
from tabard.engine.ranks import MembershipCheck
from tabard.engine.relay.sharing import Relay
from tabard.engine.services import Services
from tabard.engine.slow_work import Sign, SlowWork
from tabard.game import Origin, Viewer
from tabard.game.people import CONSOLE, console_origin
from tabard.game.rolls import KeptDice
from tabard.settings import Settings
from tabard.store import Store, StoreError, Transaction
from tabard.text import fold
from tabard.wording import Refusal


class Engine(Services):
    """Answers messages and calls. A process has one, which all its doors share.

    Calls at one table run in the order that `hear` and `run` were entered. Neither of those ever raises:
    a failure is a reply whose `ok` is false.

    Example:
        engine = Engine(Store(), Settings())
        reply = await engine.hear(Message(origin, "/roll 2d6"))
    """

    def __init__(self, store: Store, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        super().__init__(store, settings, clock)
        self.slow_work = SlowWork()
        self.relay = Relay(self)
        self._jobs: dict[asyncio.Future[Reply], str] = {}
        self._handling = 0
        self._closed_by: str | None = None
        """While no call is taken, the key of the phrase that says why."""
        self._closing = asyncio.Event()

    async def hear(
        self, message: Message, dice: Source = system_dice, *, sign: Sign | None = None
    ) -> Reply | None:
        """Return the reply to a typed message, or None if the bot stays silent.

        Ordinary talk goes to the feed, and gets a reply only from a `responder`. For `sign`, see `run`.
        """
        if upload := message.upload:
            message = replace(message, upload=None)
        if typed := registry.recognise(message):
            knock = Knock(message.origin, typed.command.name, message)
            step = _with_upload(lambda ctx: typed.parse_at(ctx.table)(ctx), upload)
            reply = await self._answer(knock, step, dice, message, sign)
            # A call may find that the line was only talk, and have nothing to say.
            has_content = reply.parts or reply.entry or reply.requests or reply.sequel
            return reply if has_content and not reply.is_silent else None
        self.present.refresh(message.origin)
        async with self.queues.turn(message.origin.chat.table), self._linked_turn(message.origin) as origin:
            self.ranks.note_speaker(origin)
            if await self.admits(Knock(origin, None, message)) and await self._is_link_in_force(origin):
                self.feed.publish(
                    heard := message if message.origin is origin else replace(message, origin=origin)
                )
                await self.relay.share_talk(heard)
                return await self._respond(Happening("talk", origin, {"message": message}), dice)
        return None

    async def notify(self, happening: Happening) -> None:
        """Let the plugins react to what a platform reports, in its table's turn."""
        await super().notify(happening)
        if happening.kind in ("kicked", "lost"):
            await self.relay.end_at(await self._follow_link(happening.origin))

    async def respond(self, happening: Happening) -> Reply | None:
        """Return a `responder`'s reply to what a platform reports, or None if the bot stays silent."""
        if happening.kind not in hooks.responders:
            return None
        chat = happening.origin.chat
        async with self.queues.turn(chat.table), self._linked_turn(happening.origin) as origin:
            happening = happening._replace(origin=origin)
            if await self.admits(_knock_of(happening)) and await self._is_link_in_force(origin):
                return await self._respond(happening, system_dice)
        return None

    async def run(
        self,
        origin: Origin,
        call: Step,
        dice: Source = system_dice,
        *,
        typed: str = "",
        upload: Upload | None = None,
        sign: Sign | None = None,
    ) -> Reply:
        """Return the reply to a call that a door has made itself, as for a button or a slash command.

        Args:
            origin: Who makes the call, and where.
            call: A `Call`, or any function that takes a context and returns a result.
            dice: Where the faces come from.
            typed: The line that the door has read the call from, which then reaches the feed.
            upload: The file that came with the call.
            sign: What to start if the call has a job that takes a while.
        """
        step = _with_upload(call, upload)
        if not isinstance(call, Call):
            return await self._answer(Knock(origin, ""), step, dice, None, sign)
        # What a call says aloud reaches the feed as if it had been typed.
        if not typed and (words := spoken(call)):
            typed = f"/{call.action.name} {words}"
        said = Message(origin, typed) if typed else None
        return await self._answer(Knock(origin, call.action.command), step, dice, said, sign)

    async def admits(self, knock: Knock) -> bool:
        """Whether the gates let someone in. False for a banned or ignored user, and where the bot is off."""
        try:
            await pass_gates(self, knock)
        except Refusal:
            return False
        return True

    async def suggest(self, origin: Origin, call: Call, argument: str) -> list[str]:
        """Return names that would complete one argument of an unfinished call, likeliest first."""
        typed = fold(str(call.arguments.get(argument, "")))

        def names(ctx: Context) -> list[str]:
            action = call.at(ctx.table).action
            ctx.require(action.role)
            suggester = action.suggester(argument) if argument in action.options else None
            offered = suggester.names(ctx, call.arguments) if suggester else ()
            matches = [name for name in offered if typed in fold(name) and not ctx.table.has_read_secret]
            return sorted(matches, key=lambda name: not fold(name).startswith(typed))

        try:
            origin = await self._follow_link(origin)
            self.ranks.note_speaker(origin)
            await pass_gates(self, Knock(origin, call.action.command))
            await MembershipCheck(self.ranks).admit(origin)
            return (await self.draft(origin).run(names)).value
        except (Refusal, StoreError):
            return []

    def draft(self, origin: Origin, dice: Source = system_dice) -> Draft:
        """Return an empty draft at the origin's table. Its steps pass no gate and no rate limit."""
        return Draft(self, origin, KeptDice(dice))

    @contextmanager
    def handling(self) -> Iterator[None]:
        """Keep the bot from stopping. A door holds this from an event's arrival until its reply is sent."""
        self._handling += 1
        try:
            yield
        finally:
            self._handling -= 1

    async def shut_down(self, seconds: float) -> None:
        """Refuse new calls, cancel slow work, and wait up to `seconds` for the replies to go out."""
        await self._close("failure.stopping", seconds)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.react(Happening("stopping", console_origin()))
                await self.relay.backlogs.store_missed()

    @asynccontextmanager
    async def restoring(self, seconds: float) -> AsyncIterator[None]:
        """Stop play as `shut_down` does, for a block that replaces the store's data, and then go on."""
        try:
            await self._close("failure.restoring", seconds)
            yield
        finally:
            await self.react(Happening("restored", console_origin()))  # Also to take up what was cancelled.
            if self._closed_by == "failure.restoring":
                self._closed_by = None
                self._closing.clear()

    async def _close(self, cause: str, seconds: float) -> None:
        self._closed_by = cause
        self._closing.set()
        for task in self.background_tasks:
            task.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._handling or self._jobs:
                    # A commit holds its table's turn, and is not to be cut off from its reply.
                    for job, table in self._jobs.items():
                        if not self.queues.length(table):
                            job.cancel()
                    await asyncio.sleep(0.02)

    async def _answer(
        self, knock: Knock, step: Step, dice: Source, message: Message | None, sign: Sign | None
    ) -> Reply:
        origin, admission, cause = knock.origin, Admission(self, knock), self._closed_by
        async with self.queues.turn(origin.chat.table):
            self.ranks.note_speaker(origin)
            await self.feed.recorded(origin.chat.table)
            draft = self.draft(origin, dice)
            if cause := cause or self._closed_by:
                step = partial(_refuse, cause)
            try:
                reply, job = await draft.run_and_commit(step, message, admission)
                await self.feed.recorded(origin.chat.table)
            except NeedsFullCheck:
                async with self._linked_turn(origin) as origin:
                    draft = draft.restart(origin)
                    try:
                        await admission.check(origin)
                    except Refusal as refusal:
                        await self.relay.end_lapsed(origin)
                        return await _turn_away(draft, refusal)
                    except StoreError as error:
                        return await draft.refuse(error)
                    reply, job = await draft.run_and_commit(step, message)
        self.commands_run += origin.door != CONSOLE  # An open console asks by itself.
        sequel = asyncio.ensure_future(self._run_job(job, draft.restart(), sign)) if job else None
        shared = await self.relay.share(replace(reply, sequel=sequel) if job else reply, draft, message)
        return await shared.sequel if shared.sequel and job and not reply.parts else shared

    async def _respond(self, happening: Happening, dice: Source) -> Reply | None:
        """Ask the responders about a happening, within its table's turn."""
        for responder in () if self._closed_by else hooks.responders.get(happening.kind, ()):
            try:
                responses = await responder(self, happening)
            except StoreError:
                continue  # Nobody asked, so nobody is told. The table's next command reports it.
            except Exception as error:
                background.report("plugin-hook", error)
                continue
            if responses:
                knock = _knock_of(happening)
                try:
                    await Admission(self, knock).check_rate()
                except Refusal as refusal:
                    reply = await _turn_away(self.draft(knock.origin), refusal)
                    return None if reply.is_silent else reply
                reply = await self._say(knock, responses, dice, is_due=not responses[0].delay)
                return reply if reply.parts or reply.sequel else None
        return None

    async def _say(self, knock: Knock, responses: Sequence[Response], dice: Source, is_due: bool) -> Reply:
        """Return the first response's reply if it is due, with those that remain as its sequels."""
        origin = knock.origin
        reply = Reply(origin, origin.chat.lang, ())
        if is_due:
            await self.feed.recorded(origin.chat.table)
            reply, _ = await self.draft(origin, dice).run_and_commit(responses[0].step)
            responses = responses[1:]
        if responses and reply.ok:
            return replace(reply, sequel=asyncio.ensure_future(self._say_later(knock, responses, dice)))
        return reply

    async def _say_later(self, knock: Knock, responses: Sequence[Response], dice: Source) -> Reply:
        """Wait for the first response's time. If the bot is stopped or silenced by then, say nothing."""
        await background.wait(self._closing, responses[0].delay)
        async with self.queues.turn(knock.origin.chat.table):
            is_heard = not self._closing.is_set() and await self.admits(knock)
            return await self._say(knock, responses if is_heard else (), dice, is_due=is_heard)

    async def _is_link_in_force(self, origin: Origin) -> bool:
        """Whether talk from a linked chat may reach the table. It is not worth a question to the platform."""

        def check(transaction: Transaction) -> bool:
            table = self.view(transaction, origin)
            return table.members.lasts(table.links.relied_on)

        try:
            return not origin.chat.linked_from or await self.store.transact(check)
        except StoreError:
            return True  # A log keeps its lines until the store is back.

    async def _run_job(self, job: Job, draft: Draft, sign: Sign | None) -> Reply:
        working: asyncio.Future[Reply] = asyncio.ensure_future(job(draft))
        self._jobs[working] = draft.origin.chat.table
        try:
            with self.slow_work.timing(draft.origin.chat, sign):
                outcome = await working
            if not isinstance(outcome, Reply | Result):
                raise TypeError(f"The job {job} must return a Result or a Reply.")
            if isinstance(outcome, Result) and any(step.table.changes for step in draft.steps):
                raise TypeError(
                    f"The job {job} has changes in its draft, so it must return `draft.commit`'s reply."
                )
            return outcome if isinstance(outcome, Reply) else await draft.answer(outcome)
        except asyncio.CancelledError:
            if not self._closed_by:
                raise
            return await draft.refuse(Refusal(self._closed_by))
        except Exception as error:
            return await draft.refuse(error)
        finally:
            await self.feed.recorded(self._jobs.pop(working))


def _with_upload(step: Step, upload: Upload | None) -> Step:
    """Return a step whose context has the upload. A job that it starts, and an `Instead`, have none."""
    return (lambda ctx: step(replace(ctx, upload=upload))) if upload else step


def _knock_of(happening: Happening) -> Knock:
    return Knock(happening.origin, while_off=happening.kind in hooks.answered_while_off)


def _refuse(cause: str, ctx: Context) -> Result:
    raise Refusal(cause)


async def _turn_away(draft: Draft, refusal: Refusal) -> Reply:
    """Return a gate's or a limit's refusal. It stays off the feed, which a flood would fill."""
    lang, viewer = await draft.language(), Viewer(draft.origin.speaker.user)
    part = Part.worded(Result(refusal.phrase), lang)
    return Reply(
        draft.origin, lang, (part,), ok=False, speaker=viewer, is_silent=isinstance(refusal, Silence)
    )
