"""The console's links, and the sessions that they are exchanged for.

Each is a small file that is named by its secret's hash. They are kept apart from the store, so that the
console opens while that is failing, and no backup holds or brings back a session.
"""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from tabard.game import UserId
from tabard.settings import Settings
from tabard.store import make_private

LINK_SECONDS = 30 * 60
SESSION_SECONDS = 7 * 24 * 3600
MAX_KEYS = 50
"""Of each kind. A further one takes the place of the oldest."""

_Kind = Literal["link", "session"]


class _Key(NamedTuple):
    expires: float
    user: UserId | None
    """The operator who asked for it in a chat, or None if it was made on the bot's own machine."""


class ConsoleKeys(NamedTuple):
    """Issues and checks the console's keys. Its methods block, and may raise `OSError`."""

    settings: Settings
    now: float

    def new_link(self, user: UserId | None = None) -> str:
        """Return the secret of a link. One that is made for a user lasts only while they are an operator."""
        return self._issue("link", _Key(self.now + LINK_SECONDS, user))

    def redeem(self, secret: str) -> str | None:
        """Use up a link and return a session's token, or None if the link is not in force."""
        if not (link := self._read(path := self._path("link", secret))):
            return None
        try:
            path.unlink()  # Of two that come at once, only one can.
        except FileNotFoundError:
            return None
        return self._issue("session", _Key(self.now + SESSION_SECONDS, link.user))

    def admits(self, token: str) -> bool:
        """Whether a token is that of a session which is in force."""
        return self._read(self._path("session", token)) is not None

    def end(self, token: str) -> None:
        """End one session."""
        self._path("session", token).unlink(missing_ok=True)

    def end_all(self) -> None:
        """End every link and session."""
        for path in self._folder.glob("*"):
            path.unlink(missing_ok=True)

    @property
    def _folder(self) -> Path:
        return self.settings.data / ".console"

    def _path(self, kind: _Kind, secret: str) -> Path:
        return self._folder / f"{kind}-{hashlib.sha256(secret.encode(errors='replace')).hexdigest()}"

    def _read(self, path: Path) -> _Key | None:
        with suppress(FileNotFoundError, ValueError, TypeError):
            key = _Key(*json.loads(path.read_bytes()))
            if key.expires > self.now and (key.user is None or key.user in self.settings.operators):
                return key
        return None

    def _issue(self, kind: _Kind, key: _Key) -> str:
        make_private(self.settings.data)
        make_private(self._folder)
        known = {path: self._read(path) for path in self._folder.glob(f"{kind}-*")}
        newest = sorted((each.expires, path) for path, each in known.items() if each)[1 - MAX_KEYS :]
        for path in known.keys() - {path for _, path in newest}:
            path.unlink(missing_ok=True)
        self._path(kind, secret := secrets.token_hex(20)).write_text(json.dumps(key))
        return secret
