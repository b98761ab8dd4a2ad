"""The command `tabard chat`: each line goes to the store's process, and its replies are printed here."""

import asyncio
import json
import re
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from tabard import background
from tabard.actions import Attachment, Reply, read_pictures
from tabard.app.cli import downloads
from tabard.app.cli.input_lines import UNREADABLE, piped_lines, typed_lines
from tabard.app.ipc.server import Listener, StoreTask, TaskContext, TaskRunner, store_task
from tabard.app.streams import is_terminal
from tabard.app.terminal import TerminalState, as_json, as_screen, hear, with_sequel
from tabard.game import Chat, Origin, Speaker
from tabard.settings import Settings
from tabard.store import StoreError
from tabard.transfer import portable
from tabard.wording import Lang, Refusal, say, worded

T = TypeVar("T")

# Stored text must not be able to drive the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")

portable(Origin, Chat, Speaker, Attachment)


class Shown(TypedDict):
    """A reply in each form that the terminal may want."""

    object: dict[str, Any]
    screen: str
    lang: Lang
    files: list[dict[str, str]]


class Input(Enum):
    """How the input went."""

    PLAYED = auto()
    NONE = auto()
    """There was none, as under a service manager."""
    UNREADABLE = auto()
    """Some of it was no text, and was not played."""


async def chat(runner: TaskRunner, settings: Settings, as_objects: bool = False) -> Input:
    """Send each line of input to the table, until the input ends."""
    state = TerminalState(settings)
    lang = await runner.run(_language(state.origin), only_reads=True)
    if _has_prompt() and not as_objects:
        print(worded(say("terminal.welcome"), lang))
        await _prompt_loop(runner, state, settings.data)
        return Input.PLAYED
    last, outcome = None, Input.PLAYED
    async for line in piped_lines():
        is_repeated, last = line == last, line
        if line == UNREADABLE:
            cause, outcome = worded(say("terminal.unreadable"), lang), Input.UNREADABLE
            if as_objects:
                refusal = as_json(None) | {"ok": False, "text": cause}
                print(json.dumps(refusal, ensure_ascii=False), flush=True)
            elif not is_repeated:
                print(cause, file=sys.stderr, flush=True)
        elif not await _obey_steering(runner, state, line):
            shown = await runner.run(_task_for(state, line, as_one=True))
            (_print_object if as_objects else _print_screen)(shown, settings.data)
    return Input.NONE if last is None else outcome


async def chat_beside_bot(bot: TaskRunner, settings: Settings) -> bool:
    """Run `chat` in the bot's process, and open a prompt that fails again.

    Return False if there is no input.
    """
    if not _has_prompt():
        return await _chat_in_thread(bot, settings)
    await background.keep_running("terminal-table", partial(_chat_in_thread, bot, settings))
    return True


async def _chat_in_thread(bot: TaskRunner, settings: Settings) -> bool:
    """Run `chat` off the bot's loop, since Windows' console blocks any writer while text is selected."""
    runner, loop = _OnOtherLoop(bot), asyncio.get_running_loop()
    stopping: Future[None] = Future()

    async def play() -> bool:
        playing = asyncio.create_task(chat(runner, settings))
        asyncio.wrap_future(stopping).add_done_callback(lambda _: playing.cancel())
        return await playing is not Input.NONE

    try:
        return await loop.run_in_executor(ThreadPoolExecutor(1, "terminal"), asyncio.run, play())
    except asyncio.CancelledError:
        stopping.set_result(None)
        raise


class _OnOtherLoop:
    """Passes another thread's tasks to a runner on the event loop where this was made."""

    def __init__(self, runner: TaskRunner) -> None:
        self._runner = runner
        self._loop = asyncio.get_running_loop()

    async def run(self, task: StoreTask[T], listener: Listener | None = None, only_reads: bool = False) -> T:
        caller = asyncio.get_running_loop()

        def tell(update: object) -> None:
            if listener:
                caller.call_soon_threadsafe(listener, update)

        running = self._runner.run(task, tell, only_reads)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(running, self._loop))


def _has_prompt() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stdout)


async def _prompt_loop(runner: TaskRunner, state: TerminalState, data: Path) -> None:
    """Read lines at a prompt. It comes back after a line's first reply, and a sequel is printed above it."""
    awaited: set[asyncio.Task[None]] = set()
    try:
        async for line in typed_lines(lambda: f"{state.speaker}@{state.table}> ", data / "chat-history"):
            if not await _obey_steering(runner, state, line):
                playing = _task_for(state, line, as_one=False)
                answered = asyncio.Event()
                task = background.start(_print_replies(runner, playing, answered, data))
                awaited.add(task)
                task.add_done_callback(awaited.discard)
                await answered.wait()
    finally:
        for task in awaited:
            task.cancel()


async def _print_replies(
    runner: TaskRunner, playing: StoreTask[Shown], answered: asyncio.Event, data: Path
) -> None:
    def show(shown: Shown) -> None:
        _print_screen(shown, data)
        answered.set()

    def show_news(news: Shown | str) -> None:
        if isinstance(news, str):
            print(news, flush=True)
        else:
            show(news)

    try:
        show(await runner.run(playing, show_news))
    except StoreError as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        answered.set()


async def _obey_steering(runner: TaskRunner, state: TerminalState, line: str) -> bool:
    """Obey a line that starts with a colon. Return False for any other line."""
    if not line.lstrip().startswith((":", "：")):
        return False
    try:
        state.steer(line)
    except Refusal as refusal:
        lang = state.lang
        with suppress(StoreError):
            lang = await runner.run(_language(state.origin), only_reads=True)
        print(worded(refusal.phrase, lang), file=sys.stderr, flush=True)
    return True


def _task_for(state: TerminalState, line: str, as_one: bool) -> StoreTask[Shown]:
    return _send_line(state.origin, line, state.take_faces(), state.take_attachment(), as_one)


@store_task
async def _language(context: TaskContext, origin: Origin) -> Lang:
    return await context.engine.draft(origin).language()


@store_task
async def _send_line(
    context: TaskContext, origin: Origin, line: str, faces: list[int], file: Attachment | None, as_one: bool
) -> Shown:
    """Run a line and return its last reply.

    Unless `as_one`, the sender is first told any earlier reply, and a line of text if the work is slow.
    """

    async def sign(done: asyncio.Event) -> None:
        lang = await context.engine.draft(origin).language()
        if not done.is_set():
            context.tell(worded(say("terminal.working"), lang))

    reply = await hear(context.engine, origin, line, faces, file, None if as_one else sign)
    data = context.engine.settings.data
    while reply and reply.sequel and not as_one:
        if reply.parts:
            context.tell(_shown(reply, data))
        reply = await reply.sequel
    return _shown(await with_sequel(reply), data)


def _shown(reply: Reply | None, data: Path) -> Shown:
    if reply is None:
        return Shown(object=as_json(None), screen="", lang="en", files=[])
    private = [part for parts in reply.private.values() for part in parts]
    seen = [part for part in reply.parts if part in reply.public or part in private]
    files = [file for part in seen for file in (*part.files, *read_pictures(part.text).values())]
    return Shown(
        object=as_json(reply),
        screen=as_screen(reply),
        lang=reply.lang,
        files=[downloads.pack(file, data) for file in files],
    )


def _print_screen(shown: Shown, data: Path) -> None:
    saved = [worded(say("terminal.saved", path=path), shown["lang"]) for path in _save_files(shown, data)]
    if text := "\n".join(filter(None, [shown["screen"], *saved])):
        print(_CONTROL.sub("�", text), flush=True)


def _print_object(shown: Shown, data: Path) -> None:
    paths = _save_files(shown, data)
    line = json.dumps(shown["object"] | ({"files": paths} if paths else {}), ensure_ascii=False)
    # Some readers also end a line at these three, which JSON leaves as they are.
    print(re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line), flush=True)


def _save_files(shown: Shown, data: Path) -> list[str]:
    paths = []
    for packed in shown["files"]:
        try:
            paths.append(str(downloads.save(downloads.unpack(packed, data))))
        except (OSError, UnicodeError) as error:
            unsaved = say("terminal.unsaved", folder=str(downloads.FOLDER.absolute()), cause=str(error))
            print(worded(unsaved, shown["lang"]), file=sys.stderr, flush=True)
    return paths
