"""Finding the file that a QQ command is about, and fetching it through the client or from QQ's hosts.

QQ sends a file as a message of its own, so a command replies to the file or follows it.
"""

import ipaddress
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing, suppress
from functools import partial
from typing import NamedTuple

from cachetools import TTLCache
from yarl import URL

from tabard.actions import Message, Refusal, Upload, registry
from tabard.doors import download
from tabard.engine import Engine
from tabard_qq.account.client import NO_ANSWER, Client
from tabard_qq.account.events import Notice, Post, SentFile
from tabard_qq.account.incoming import look_up_quote

RECENT_SECONDS = 120

_MAX_RECENT_FILES = 1_000
_DOMAINS = (".ftn.qq.com", ".c2c.qq.com")
_PATHS = ("/ftn_handler/", "/qqdownloadftnv5", "/asn.com/qqdownloadftnv5")


class _Known(NamedTuple):
    """A file, and the client that knows it by its id."""

    client: Client
    file: SentFile
    message_id: str = ""
    """The message that holds it, which is empty if a notice told of it."""


class Files:
    """The files that one account has lately been sent. Nothing is fetched until an action asks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._recent: TTLCache[tuple[int | None, int], _Known] = TTLCache(
            _MAX_RECENT_FILES, RECENT_SECONDS, engine.clock
        )
        """Each sender's last file, by group and user."""

    def note(self, client: Client, notice: Notice) -> None:
        """Remember the file that a notice tells of, or forget the one that it recalls."""
        known = self._recent.get(sender := (notice.group, notice.details.get("author", notice.user)))
        if notice.kind == "uploaded":
            file = notice.details["file"]
            # Most clients send a message too, which says more.
            if not (known and known.message_id and known.file.name == file.name):
                self._recent[sender] = _Known(client, file)
        elif known and notice.kind == "recalled" and known.message_id == notice.details["id"]:
            del self._recent[sender]

    async def upload_for(self, client: Client, post: Post, message: Message) -> Upload | None:
        """Return the file in a message, or else the one that it replies to, or else its sender's last."""
        known = None
        if post.file:
            known = self._recent[post.group, post.user] = _Known(client, post.file, post.id)
        elif post.quote and _may_take_file(message):
            quoted = await look_up_quote(client, post)
            known = _Known(client, quoted.file) if quoted and quoted.file else None
        is_earlier = known is None
        if (known := known or self._recent.get((post.group, post.user))) is None:
            return None
        file, fetch = known.file, partial(self._fetch, known.client, known.file)
        return Upload(file.name, fetch, file.size, is_in_chat=True, is_earlier=is_earlier)

    async def _fetch(self, client: Client, file: SentFile, name: str) -> AsyncGenerator[bytes, None]:
        """Yield a file from the first of its addresses that works, or else from the client itself."""
        others, has_begun = self._engine.settings.qq_file_hosts, False
        async with aclosing(_addresses(client, file)) as addresses:
            async for address, is_from_client in addresses:
                is_ours = partial(is_file_host, others=others, vouched=address if is_from_client else "")
                try:
                    async with aclosing(download(name, address, is_ours)) as pieces:
                        async for piece in pieces:
                            has_begun = True
                            yield piece
                    return
                except Refusal:
                    if has_begun:
                        raise
        content = None
        with suppress(*NO_ANSWER):
            content = await client.content_of(file)
        if content is None:
            raise Refusal("attachment.unfetched", name=name)
        yield content


async def _addresses(client: Client, file: SentFile) -> AsyncGenerator[tuple[str, bool], None]:
    """Yield the event's address and then a fresh one, each with whether the client was asked for it."""
    if file.url.startswith("http"):
        yield file.url, False
    fresh = ""
    with suppress(*NO_ANSWER):
        fresh = file.id and await client.address_of(file)
    if fresh:
        yield fresh, True


def is_file_host(url: URL, others: Collection[str] = (), vouched: str = "") -> bool:
    """Whether an address is at one of QQ's file hosts, or at one of the `others` that the operator names.

    QQ gives many files a bare IP address, which shows no owner. One counts only if it is the `vouched`
    address that the client gave when it was asked, and never for being in an event or a redirect.
    """
    host = url.raw_host or ""
    is_named = host.endswith(_DOMAINS) or url.host_port_subcomponent in others
    return is_named or (url == URL(vouched) and _is_public_ip(host) and url.path.startswith(_PATHS))


def _is_public_ip(host: str) -> bool:
    try:
        return ipaddress.IPv4Address(host).is_global
    except ValueError:
        return False


def _may_take_file(message: Message) -> bool:
    typed = registry.recognise(message)
    return typed is not None and any(action.file_argument for action in typed.command)
