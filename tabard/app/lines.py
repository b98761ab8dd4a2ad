"""Lines from a keyboard, a pipe or a file."""

import asyncio
import io
import os
import stat
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from pathlib import Path

from tabard.store import disk
from tabard.text import decode

_LARGEST_SCRIPT = 100 << 20


def _make_private(history: Path) -> None:
    """Secrets are typed at the prompt too."""
    with suppress(OSError):
        disk.make_private(history.parent)
        history.touch(0o600)


async def typed_lines(prompt: Callable[[], str], history: Path) -> AsyncIterator[str]:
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

    _make_private(history)
    session: PromptSession[str] = PromptSession(key_bindings=keys, history=FileHistory(history))
    while True:
        try:
            with patch_stdout():
                typed = await session.prompt_async(prompt(), handle_sigint=False)
        except (EOFError, KeyboardInterrupt):
            return
        for line in typed.splitlines():
            yield line


async def piped_lines() -> AsyncIterator[str]:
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
