"""A game is imported when a table first plays it, and not on the event loop."""

import subprocess
import sys

from tests.support.process import ROOT, environment

SCRIPT = """
import asyncio, sys, threading
from tabard.app.plugins import import_features, plugin_faults
import_features()
from tabard.actions import registry
from tabard_discord.commands import slash_commands
from tests.support.transcript import new_terminal

class Watcher:
    def find_spec(self, name, *_):
        if name.startswith("tabard_games."):
            print(name, threading.current_thread() is threading.main_thread())

async def play():
    terminal = new_terminal()
    for line in ("/set", "/help all", "/help resist", "/r 3VMF4+2", "/rouse", "/sanity 1/2", "/story list"):
        await terminal.send(line)
    print("playing")
    for line in ("/set 双重十字", "/r 3DX", "/sheet"):
        assert (await terminal.send(line)).ok

print(*sorted(name for name in sys.modules if name.startswith("tabard_games.")))
sys.meta_path.insert(0, Watcher())
assert not plugin_faults() and slash_commands(registry.commands)
asyncio.run(play())
"""


def test_an_unused_games_module_is_never_imported():
    finished = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=ROOT, env=environment(), capture_output=True, encoding="utf-8"
    )
    assert finished.stdout.splitlines() == [
        "tabard_games.clocks tabard_games.commands tabard_games.pools",
        "playing",
        "tabard_games.dx3 False",
    ], finished.stderr
