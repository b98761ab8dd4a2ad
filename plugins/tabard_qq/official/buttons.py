"""The data of buttons. QQ passes on whatever a client claims to have pressed, so each is signed."""

import hmac
from collections.abc import Sequence

from tabard.actions import Call, Refusal
from tabard.doors import button_ids, read_button
from tabard.store import Store

_SIGNATURE_CHARS = 16


class Buttons:
    """Writes calls as buttons' data, which only the same chat can press, and reads them back."""

    def __init__(self, store: Store, secret: str) -> None:
        self._store = store
        self._key = secret.encode()

    async def write(self, chat: str, buttons: Sequence[tuple[str, Call]]) -> list[tuple[str, str]]:
        """Return each button's label and data."""
        ids = await button_ids(self._store, chat, buttons)
        return [(label, self._signature(chat, id) + id) for label, id in ids]

    async def read(self, chat: str, data: str) -> Call:
        """Return a button's call, or raise `Refusal` if there is none."""
        signature, id = data[:_SIGNATURE_CHARS], data[_SIGNATURE_CHARS:]
        if not (signature.isascii() and hmac.compare_digest(signature, self._signature(chat, id))):
            raise Refusal("door.outdated_button")
        return await read_button(self._store, chat, id)

    def _signature(self, chat: str, id: str) -> str:
        signed = f"button {chat} {id}".encode(errors="replace")
        return hmac.digest(self._key, signed, "sha256").hex()[:_SIGNATURE_CHARS]
