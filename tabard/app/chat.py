"""`tabard chat`: lines in from a keyboard, a pipe or a file, and replies out."""

import asyncio
import io
import json
import os
import re
import stat
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from tabard.app.terminal import Terminal, as_json, as_screen
from tabard.text import decode
from tabard.wording import Refusal, say

# Stored text must not be able to drive the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LARGEST_SCRIPT = 100 << 20


async def chat(terminal: Terminal, as_objects: bool = False) -> bool:
    """Play until the input ends. False if there was no input at all, as under a service manager."""
    is_interactive = sys.stdin.isatty() and sys.stdout.isatty() and not as_objects
    if is_interactive:
        print(await terminal.worded(say("terminal.welcome")))
    had_input = is_interactive
    async for line in _typed_lines(terminal) if is_interactive else _piped_lines():
        had_input = True
        if line.lstrip().startswith((":", "：")):
            try:
                terminal.steer(line)
            except Refusal as refusal:
                print(await terminal.worded(refusal.phrase), file=sys.stderr, flush=True)
            continue
        reply = await terminal.send(line)
        if as_objects:
            print(_json_line(as_json(reply)), flush=True)
        elif reply:
            print(_CONTROL.sub("�", as_screen(reply)), flush=True)
    return had_input


def _json_line(value: object) -> str:
    # Some readers also end a line at these three, which JSON leaves as they are.
    line = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line)


async def _typed_lines(terminal: Terminal) -> AsyncIterator[str]:
    # Imported here, so that a bot with no terminal does not carry it in memory.
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
    from prompt_toolkit.patch_stdout import patch_stdout

    keys = KeyBindings()

    @keys.add("c-c")
    def clear_or_quit(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.reset()
        else:
            event.app.exit(exception=EOFError)

    session: PromptSession[str] = PromptSession(
        key_bindings=keys, history=FileHistory(terminal.engine.settings.data / "chat-history")
    )
    while True:
        try:
            with patch_stdout():
                typed = await session.prompt_async(
                    f"{terminal.speaker}@{terminal.table}> ", handle_sigint=False
                )
        except (EOFError, KeyboardInterrupt):
            return
        for line in typed.splitlines():
            yield line


async def _piped_lines() -> AsyncIterator[str]:
    """Read in a daemon thread, since a pool's thread that waits for input would keep the process alive."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue(1)

    def read() -> None:
        with suppress(Exception, asyncio.CancelledError):
            try:
                for line in _decoded_lines():
                    asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()
            finally:
                loop.call_soon_threadsafe(lambda: loop.create_task(lines.put(None)))

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line


def _decoded_lines() -> Iterator[str]:
    # Not `sys.stdin`, whose lock a waiting thread would still hold when the interpreter exits.
    with os.fdopen(sys.stdin.fileno(), "rb", closefd=False) as stream:
        status, start = os.fstat(stream.fileno()), stream.peek(2)[:2]
        is_file = stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_SCRIPT
        # A whole file shows its encoding better than a line does, and UTF-16 has no byte that ends a line.
        is_utf16 = start in (b"\xff\xfe", b"\xfe\xff") or b"\0" in start
        for chunk in [stream.read()] if is_file or is_utf16 else stream:
            yield from _decode_lines(chunk)


def _decode_lines(data: bytes) -> list[str]:
    try:
        text = decode(data)
    except UnicodeDecodeError:
        text = data.decode("utf-8-sig", "surrogateescape")  # A command with such bytes in it is refused.
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
