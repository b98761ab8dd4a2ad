"""The real program, in a folder of its own and with none of the developer's settings."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_OURS = ("TABARD_", "ONEBOT_", "OPENAI_", "HOST", "PORT", "SUPERUSERS")
# Windows has no SIGTERM, and sends Ctrl-C only within a console. So each bot gets one, which this joins.
_OWN_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def environment(**settings):
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(_OURS)}
    path = os.pathsep.join([str(ROOT), str(ROOT / "plugins")])
    return {**inherited, "PYTHONPATH": path, "NO_PROXY": "127.0.0.1", "LC_ALL": "C.UTF-8", **settings}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def tabard(folder, *arguments, stdin=b"", **settings):
    """Run a `tabard` command to its end."""
    command = [sys.executable, "-m", "tabard", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment(**settings), input=stdin, capture_output=True, timeout=240
    )


class BotProcess:
    def __init__(self, folder, script=ROOT / "bot.py", **settings):
        self.folder = folder
        self.port = free_port()
        self.command = [sys.executable, str(script)]
        self.settings = {"PORT": str(self.port), "TABARD_RATE_LIMIT": "0", **settings}
        self.process = None

    @property
    def log(self):
        return (self.folder / "bot.log").read_text("utf-8", errors="replace")

    async def start(self):
        with (self.folder / "bot.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env=environment(**self.settings),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                creationflags=_OWN_CONSOLE,
            )
        async with asyncio.timeout(60):
            while not await self._is_serving():
                assert self.process.poll() is None, self.log
                await asyncio.sleep(0.05)
        return self

    async def _is_serving(self):
        """Connecting is no proof: under Wine, that can succeed before the bot listens."""
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            with closing(writer):
                writer.write(b"HEAD /nothing HTTP/1.1\r\nHost: localhost\r\n\r\n")
                return (await asyncio.wait_for(reader.readline(), 5)).startswith(b"HTTP/")
        except OSError:
            return False

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    async def stop(self):
        if sys.platform == "win32":
            command = [sys.executable, "-c", _PRESS_CTRL_C, str(self.process.pid)]
            await asyncio.to_thread(subprocess.run, command, input=b"", capture_output=True, check=True)
        else:
            self.process.terminate()
        await asyncio.to_thread(self.process.wait, 30)
