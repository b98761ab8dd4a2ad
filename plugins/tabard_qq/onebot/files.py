"""Finding the file that a QQ command is about, and fetching it through the client or from QQ's hosts.

QQ sends a file as a message of its own, so a command replies to the file or follows it.
"""

import base64
import ipaddress
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing, suppress
from functools import partial
from typing import Any, NamedTuple, Self

from cachetools import TTLCache
from nonebot.adapters.onebot.v11 import Bot, GroupMessageEvent, MessageEvent, NoticeEvent
from nonebot.adapters.onebot.v11 import Message as Segments
from nonebot.exception import AdapterException
from yarl import URL

from tabard.actions import Message, Refusal, Upload, registry
from tabard.doors import download
from tabard.engine import Engine
from tabard_qq.onebot.incoming import look_up_message

RECENT_SECONDS = 120

_MAX_RECENT_FILES = 1_000
_MAX_INLINE_BYTES = 12_000_000  # In base64, more would pass the socket's 16 MiB and end the connection.
_DOMAINS = (".ftn.qq.com", ".c2c.qq.com")
_PATHS = ("/ftn_handler/", "/qqdownloadftnv5", "/asn.com/qqdownloadftnv5")


class SentFile(NamedTuple):
    """What a client has said of a file. Any path that it gave is left out."""

    name: str
    id: str
    size: int
    """The length in bytes, or 0 if the client didn't say."""
    url: str
    group: int | None
    message_id: int | None = None
    """The message that holds it, or None if a notice told of it."""

    @classmethod
    def of(cls, data: Mapping[str, Any], group: int | None, message_id: int | None = None) -> Self:
        """Read a file segment's data or a notice's `file`, whose fields each client names in its own way."""

        def first(*keys: str) -> str:
            return next((str(data[key]) for key in keys if data.get(key)), "")

        size = first("file_size", "size")[:20]
        name, id = first("file_name", "name", "file"), first("file_id", "id")
        return cls(name, id, int(size) if size.isdecimal() else 0, first("url"), group, message_id)


class Files:
    """The files that one account has lately been sent. Nothing is fetched until an action asks."""

    def __init__(self, engine: Engine, bot: Bot) -> None:
        self._engine = engine
        self._bot = bot
        self._recent: TTLCache[tuple[int | None, int], SentFile] = TTLCache(
            _MAX_RECENT_FILES, RECENT_SECONDS, engine.clock
        )
        """Each sender's last file, by group and user."""

    def note(self, notice: NoticeEvent) -> None:
        """Remember the file that a notice tells of, or forget the one that it recalls."""
        told = notice.model_dump()
        sender = told.get("group_id"), told.get("user_id", 0)
        known = self._recent.get(sender)
        if notice.notice_type in ("group_upload", "offline_file") and isinstance(told.get("file"), dict):
            file = SentFile.of(told["file"], told.get("group_id"))
            # Most clients send a message too, which says more.
            if not (known and known.message_id and known.name == file.name):
                self._recent[sender] = file
        elif known and notice.notice_type.endswith("_recall") and known.message_id == told.get("message_id"):
            del self._recent[sender]

    async def upload_for(self, event: MessageEvent, message: Message) -> Upload | None:
        """Return the file in a message, or else the one that it replies to, or else its sender's last."""
        group = event.group_id if isinstance(event, GroupMessageEvent) else None
        if file := _file_in(event.original_message, group, event.message_id):
            self._recent[group, event.user_id] = file
        elif event.original_message.has("reply") and _may_take_file(message):
            file = await self._quoted_file(event, group)
        is_earlier = file is None
        if (file := file or self._recent.get((group, event.user_id))) is None:
            return None
        return Upload(
            file.name, partial(self._fetch, file), file.size, is_in_chat=True, is_earlier=is_earlier
        )

    async def _quoted_file(self, event: MessageEvent, group: int | None) -> SentFile | None:
        quoted = await look_up_message(self._bot, event.original_message["reply", 0])
        # For a message that it can't find, LLBot quotes an id that may be another chat's.
        is_here = quoted and quoted.is_in_group == bool(group) and quoted.group in (None, group)
        return _file_in(quoted.content, group) if quoted and is_here else None

    async def _fetch(self, file: SentFile, name: str) -> AsyncGenerator[bytes, None]:
        """Yield a file from the first of its addresses that works, or else from the client itself."""
        others, has_begun = self._engine.settings.qq_file_hosts, False
        async with aclosing(self._addresses(file)) as addresses:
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
        if (content := await self._from_client(file)) is None:
            raise Refusal("attachment.unfetched", name=name)
        yield content

    async def _addresses(self, file: SentFile) -> AsyncGenerator[tuple[str, bool], None]:
        """Yield the event's address and then a fresh one, each with whether the client was asked for it."""
        if file.url.startswith("http"):
            yield file.url, False
        if file.group:
            fresh = await self._ask("get_group_file_url", "url", file, group_id=file.group)
        else:
            fresh = await self._ask("get_private_file_url", "url", file)
        if fresh:
            yield fresh, True

    async def _from_client(self, file: SentFile) -> bytes | None:
        """Return the content that NapCat and LLBot send over their socket, if they are set up to."""
        # Given a name in place of an id, NapCat looks for it among the files of every chat.
        if 0 < file.size <= _MAX_INLINE_BYTES and file.id != file.name:
            with suppress(ValueError):
                content = base64.b64decode(await self._ask("get_file", "base64", file))
                return content if len(content) == file.size else None
        return None

    async def _ask(self, api: str, field: str, file: SentFile, **more: Any) -> str:
        """Return one field of what the client says of a file, or an empty string if it says nothing."""
        with suppress(AdapterException, LookupError, TypeError):
            if file.id:
                return str((await self._bot.call_api(api, file_id=file.id, **more))[field] or "")
        return ""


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


def _file_in(segments: Segments, group: int | None, message_id: int | None = None) -> SentFile | None:
    return next((SentFile.of(each.data, group, message_id) for each in segments if each.type == "file"), None)


def _may_take_file(message: Message) -> bool:
    typed = registry.recognise(message)
    return typed is not None and any(action.file_argument for action in typed.command)
