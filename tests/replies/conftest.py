import pytest

from tabard.actions import as_text
from tabard.app.terminal import hear
from tabard.wording import voice, worded
from tabard_replies import folder
from tests.support.replies import put, reply_file
from tests.support.transcript import new_terminal


class Host:
    """An operator's data folder, and a table that talks to their bot."""

    def __init__(self, data):
        self.data = data
        self.terminal = new_terminal(TABARD_DATA=str(data))
        self.engine = self.terminal.engine

    def put(self, name, content):
        put(self.data / name, content)

    def replies(self, *items, name="reply.yaml", **fields):
        self.put(f"replies/{name}", reply_file(*items, **fields))

    def faults(self, lang="en"):
        return [worded(fault, lang) for fault in folder.REPLIES.faults(self.data)]

    async def first_reply(self, line):
        """With its sequels still to come."""
        return await hear(self.engine, self.terminal.origin, line, [])

    async def send(self, line, after=1_000):
        self.engine.clock.now += after
        return await self.terminal.send(line)

    async def say(self, line, after=1_000):
        return (reply := await self.send(line, after)) and as_text(reply.public)


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "FRESH_SECONDS", 0)
    yield Host(tmp_path / "data")
    voice.variants = {}
