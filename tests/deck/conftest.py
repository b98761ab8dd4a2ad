import json

import pytest

from tabard.actions.reply import as_text
from tabard_deck import folder
from tests.support.transcript import new_terminal


class Desk:
    """An operator's decks folder, and a table that draws from it."""

    def __init__(self, data):
        self.path = data / "decks"
        self.terminal = new_terminal(TABARD_DATA=str(data))

    def put(self, name, content):
        content = json.dumps(content, ensure_ascii=False) if isinstance(content, dict) else content
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    async def say(self, line, *faces):
        if faces:
            self.terminal.steer(":dice " + " ".join(map(str, faces)))
        reply = await self.terminal.send(line)
        return ("" if reply.ok else "✗ ") + as_text(reply.public)

    async def draw(self, deck, *faces):
        """The cards, without the line above them."""
        text = await self.say(f"/draw {deck}", *faces)
        return text if text.startswith("✗") else text.partition("\n")[2]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "FRESH_SECONDS", 0.2)
    return Desk(tmp_path)
