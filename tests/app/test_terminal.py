"""What the terminal does with a reply's files and its sequel."""

import json
import os
import select
import subprocess
import sys

import pytest

from tabard.actions import File
from tabard.app.cli import downloads
from tests.support.process import environment, tabard

PLUGIN = """
import asyncio, pathlib
from tabard.actions import Args, Context, File, Result, action

@action("tale")
def tale(ctx: Context, args: Args) -> Result:
    async def narrate(draft):
        while not pathlib.Path("go").exists():
            await asyncio.sleep(0.02)
        return await draft.commit(lambda _: Result("The door creaks.", files=[File("../故事.txt", b"creak")]))

    return Result("You knock.", job=narrate)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tale.py").write_text(PLUGIN, "utf-8")
    return tmp_path


def test_a_script_gets_one_whole_answer_and_its_files(folder):
    (folder / "go").touch()
    saved = folder / "downloads/__故事.txt"
    answer = json.loads(tabard(folder, "chat", "--json", stdin=b"/tale", TABARD_PLUGINS="tale").stdout)
    assert (answer["text"], answer["files"]) == ("You knock.\nThe door creaks.", [str(saved)])
    assert saved.read_bytes() == b"creak"
    shown = tabard(folder, "chat", stdin=b"/tale", TABARD_PLUGINS="tale").stdout.decode()
    assert shown == f"You knock.\nThe door creaks.\nSaved as {saved}\n"


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_person_can_type_on_until_the_sequel_comes(folder):
    ours, theirs = os.openpty()
    settings = environment(TABARD_PLUGINS="tale", TERM="xterm", PROMPT_TOOLKIT_NO_CPR="1")
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    chat = subprocess.Popen([sys.executable, "-m", "tabard", "chat"], cwd=folder, env=settings, **streams)
    screen = b""

    def wait_for(text):
        nonlocal screen
        while text not in screen:
            assert select.select([ours], [], [], 30)[0], screen
            screen += os.read(ours, 4096)
        screen = screen.partition(text)[2]

    def enter(line, reply):
        wait_for(b"A@main>")
        os.write(ours, line + b"\r")
        wait_for(reply)

    try:
        enter(b"/tale", b"You knock.")
        wait_for(b"(Working on a reply")
        enter(b"/r 6*7", b"42")
        (folder / "go").touch()
        wait_for(b"The door creaks.")
        (folder / "go").unlink()
        enter(b"/tale", b"You knock.")
        wait_for(b"A@main>")
        os.write(ours, b"\x04")  # Leaving does not wait for a sequel.
        assert chat.wait(30) == 0
        assert b"Traceback" not in (os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b"")
    finally:
        chat.kill()
        os.close(ours)
        os.close(theirs)


def test_a_files_name_is_only_a_name_and_nothing_is_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = ["log.txt", "log.txt", "/a\\b:c", "..", "", "NUL.txt", "a\nb", "骰" * 300 + ".html"]
    saved = [downloads.save(File(name, str(number).encode())) for number, name in enumerate(given)]
    assert {path.parent for path in saved} == {tmp_path / "downloads"}
    names = ["log.txt", "log-2.txt", "_a_b_c", "_", "file", "_NUL.txt", "a b", "骰" * 50 + ".html"]
    assert [path.name for path in saved] == names
    assert [path.read_text() for path in saved] == list("01234567")
