"""An account's client, as OneBot v11 and the clients' own additions to it have it."""

import asyncio
import base64
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from nonebot.adapters.onebot import v11
from nonebot.exception import AdapterException
from pydantic import TypeAdapter

from tabard.app import runtime
from tabard.doors import Delivery
from tabard_qq.account.client import (
    FORWARDER,
    MAX_UPLOAD_SECONDS,
    CallFailed,
    Client,
    NoSuchAction,
    Unconfirmed,
)
from tabard_qq.account.door import door_for
from tabard_qq.account.events import Piece, Post, Quoted, SentFile, chat_of
from tabard_qq.account.signs import THINKING_FACE, Signs
from tabard_qq.onebot.events import file_in, read_notices, read_post
from tabard_qq.onebot.logins import Login

TYPING_SECONDS = 5
_TYPING = 1
_NO_SUCH_ACTION = (404, 1404)  # Lagrange's code, and the standard's.
_MAX_INLINE_BYTES = 12_000_000  # In base64, more would pass the socket's 16 MiB and end the connection.


class OneBotClient(Client):
    """Its bot object serves every later connection too, since the adapter finds the socket by the account."""

    def __init__(self, bot: v11.Bot) -> None:
        super().__init__(int(bot.self_id))
        self._bot = bot
        self._door = door_for(runtime.engine(), self)
        self._signs = Signs(self._call)
        self._login = Login()

    @property
    def is_connected(self) -> bool:
        return self._bot.self_id in self._bot.adapter.bots

    async def admit(self, event: v11.Event) -> None:
        """Pass any event of this client's to the account's door."""
        if (is_logged_in := self._login.shown_by(event)) is not None:
            self._door.note_login(self, is_logged_in, "" if is_logged_in else getattr(event, "message", ""))
        if isinstance(event, v11.MessageEvent):
            await self._door.admit_post(self, read_post(event))
            return
        for notice in read_notices(event):
            await self._door.admit_notice(self, notice, event.time)

    async def send(self, to: Delivery, message: list[Piece]) -> str:
        return _id_in(await self._call_to(to, "send_{}_msg", message=_segments(message)))

    async def forward(self, to: Delivery, messages: list[list[Piece]]) -> str:
        nodes = [
            v11.MessageSegment.node_custom(self.account, FORWARDER, _segments(each)) for each in messages
        ]
        return _id_in(await self._call_to(to, "send_{}_forward_msg", messages=nodes))

    async def upload(self, to: Delivery, name: str, source: Path | str) -> None:
        await self._call_to(to, "upload_{}_file", file=str(source), name=name, _timeout=MAX_UPLOAD_SECONDS)

    async def show_work(self, post: Post, done: asyncio.Event) -> None:
        if not post.group:
            show = partial(self._signs.show, "set_input_status", user_id=post.user, event_type=_TYPING)
            await self._door.renew_sign(chat_of(post), show, TYPING_SECONDS, done)
            return
        # The first is NapCat's and LLBot's, and the second Lagrange's.
        hold = partial(self._signs.hold, done, message_id=int(post.id))
        if not await hold("set_msg_emoji_like", "set", emoji_id=THINKING_FACE):
            await hold("set_group_reaction", "is_add", group_id=post.group, code=THINKING_FACE)

    async def quoted_by(self, post: Post) -> Quoted:
        found = await self._call("get_msg", message_id=int(post.quote))
        author = found["sender"]["user_id"]
        content = TypeAdapter(v11.Message).validate_python(found.get("message", ""))
        # For a message that it can't find, LLBot quotes an id that may be another chat's.
        # Not every client names a group message's group.
        group = (
            int(found.get("group_id") or post.group or -1) if found.get("message_type") == "group" else None
        )
        file = file_in(content, int(author), group) if group == post.group else None
        return Quoted(str(author), content.extract_plain_text(), file)

    async def address_of(self, file: SentFile) -> str:
        if file.group:
            found = await self._call("get_group_file_url", file_id=file.id, group_id=file.group)
        else:
            found = await self._call("get_private_file_url", file_id=file.id)
        return str(found["url"] or "")

    async def content_of(self, file: SentFile) -> bytes | None:
        """Return the content that NapCat and LLBot send over their socket, if they are set up to."""
        # Given a name in place of an id, NapCat looks for it among the files of every chat.
        if not 0 < file.size <= _MAX_INLINE_BYTES or file.id in ("", file.name):
            return None
        content = base64.b64decode((await self._call("get_file", file_id=file.id))["base64"])
        return content if len(content) == file.size else None

    async def role_of(self, group: int, user: int) -> str:
        return str(
            (await self._call("get_group_member_info", group_id=group, user_id=user, no_cache=True))["role"]
        )

    async def members_of(self, group: int) -> list[Mapping[str, Any]]:
        return list(await self._call("get_group_member_list", group_id=group, no_cache=True))

    async def nickname_of(self, user: int) -> str:
        return str((await self._call("get_stranger_info", user_id=user))["nickname"] or "")

    async def name_of_group(self, group: int) -> str:
        return str((await self._call("get_group_info", group_id=group))["group_name"] or "")

    async def groups(self) -> list[Mapping[str, Any]]:
        return list(await self._call("get_group_list"))

    async def set_card(self, group: int, user: int, card: str) -> None:
        await self._call("set_group_card", group_id=group, user_id=user, card=card)

    async def leave(self, group: int) -> None:
        await self._call("set_group_leave", group_id=group, is_dismiss=False)

    async def answer(self, ticket: Mapping[str, Any], approve: bool) -> bool:
        match ticket:
            case {"is_group": True, "flag": flag}:
                await self._call("set_group_add_request", flag=flag, sub_type="invite", approve=approve)
            case {"flag": flag}:
                await self._call("set_friend_add_request", flag=flag, approve=approve)
            case _:
                return False
        return True

    async def _call_to(self, to: Delivery, action: str, **params: Any) -> Any:
        """Call the `group` or the `private` form of an action, whose name has a gap for that word."""
        if user := to.user:  # With a group_id beside it, NapCat may post it in that group.
            return await self._call(action.format("private"), user_id=int(user), **params)
        return await self._call(action.format("group"), group_id=int(to.group or ""), **params)

    async def _call(self, action: str, **params: Any) -> Any:
        try:
            return await self._bot.call_api(action, **params)
        except v11.NetworkError as error:
            raise Unconfirmed(error.msg) from None
        except AdapterException as error:
            is_lacking = isinstance(error, v11.ActionFailed) and error.info.get("retcode") in _NO_SUCH_ACTION
            raise (NoSuchAction if is_lacking else CallFailed)(repr(error)) from None


_clients: dict[str, OneBotClient] = {}


def client_of(bot: v11.Bot) -> OneBotClient:
    """Return the client of a bot's account, and open its door if this is its first connection."""
    if bot.self_id not in _clients:
        _clients[bot.self_id] = OneBotClient(bot)
    return _clients[bot.self_id]


def _segments(message: list[Piece]) -> v11.Message:
    """Return a message as segments, since a bare string would be parsed for CQ codes."""
    return v11.Message(map(_segment, message))


def _segment(piece: Piece) -> v11.MessageSegment:
    if piece.picture:
        return v11.MessageSegment("image", {"file": piece.picture})
    return v11.MessageSegment.at(piece.user) if piece.user else v11.MessageSegment.text(piece.text)


def _id_in(receipt: Any) -> str:
    return str(receipt.get("message_id", "")) if isinstance(receipt, dict) else ""
