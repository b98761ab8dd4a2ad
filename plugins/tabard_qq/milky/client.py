"""An account's client, as Milky has it."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tabard.doors import Delivery
from tabard.engine import Engine
from tabard_qq.account.client import FORWARDER, MAX_UPLOAD_SECONDS, Client
from tabard_qq.account.door import door_for
from tabard_qq.account.events import Piece, Post, Quoted, SentFile
from tabard_qq.account.signs import THINKING_FACE, Signs
from tabard_qq.milky.api import MAX_CALL_SECONDS, Api
from tabard_qq.milky.events import message_id, read_quoted, sequence_in
from tabard_qq.milky.faults import NotLoggedIn


class MilkyClient(Client):
    """Calls the API with plain JSON, since the stock bot's methods refuse an answer that lacks any field."""

    def __init__(self, engine: Engine, api: Api, account: int) -> None:
        super().__init__(account)
        self.has_socket = False
        self.door = door_for(engine, self)
        self._api = api
        self._signs = Signs(self._call)

    @property
    def is_connected(self) -> bool:
        return self.has_socket

    async def send(self, to: Delivery, message: list[Piece]) -> str:
        return await self._send(to, [_segment(piece) for piece in message])

    async def forward(self, to: Delivery, messages: list[list[Piece]]) -> str:
        def node(message: list[Piece]) -> dict[str, Any]:
            # Lagrange can't forward a mention, so it stays a name.
            segments = [_segment(piece._replace(user="")) for piece in message]
            return {"user_id": self.account, "sender_name": FORWARDER, "segments": segments}

        return await self._send(to, [{"type": "forward", "data": {"messages": list(map(node, messages))}}])

    async def upload(self, to: Delivery, name: str, source: Path | str) -> None:
        uri = source.as_uri() if isinstance(source, Path) else source
        await self._call_to(to, "upload_{}_file", file_uri=uri, file_name=name, seconds=MAX_UPLOAD_SECONDS)

    async def show_work(self, post: Post, done: asyncio.Event) -> None:
        if post.group and post.id:  # Milky has no sign for a private chat.
            face = {"group_id": post.group, "message_seq": sequence_in(post.id), "reaction": THINKING_FACE}
            await self._signs.hold(done, "send_group_message_reaction", "is_add", **face)

    async def quoted_by(self, post: Post) -> Quoted:
        chat: dict[str, Any] = {
            "message_scene": "group" if post.group else "friend",
            "peer_id": post.group or post.user,
        }
        found = await self._call("get_message", **chat, message_seq=sequence_in(post.quote))
        return read_quoted(found["message"], post.user, post.group)

    async def address_of(self, file: SentFile) -> str:
        if file.group:
            found = await self._call("get_group_file_download_url", group_id=file.group, file_id=file.id)
        else:
            which: dict[str, Any] = {"user_id": file.user, "file_id": file.id, "file_hash": file.hash}
            found = await self._call("get_private_file_download_url", **which)
        return str(found["download_url"] or "")

    async def role_of(self, group: int, user: int) -> str:
        found = await self._call("get_group_member_info", group_id=group, user_id=user, no_cache=True)
        return str(found["member"]["role"])

    async def members_of(self, group: int) -> list[Mapping[str, Any]]:
        return list((await self._call("get_group_member_list", group_id=group, no_cache=True))["members"])

    async def nickname_of(self, user: int) -> str:
        return str((await self._call("get_user_profile", user_id=user))["nickname"] or "")

    async def name_of_group(self, group: int) -> str:
        return str((await self._call("get_group_info", group_id=group))["group"]["group_name"] or "")

    async def groups(self) -> list[Mapping[str, Any]]:
        return list((await self._call("get_group_list"))["groups"])

    async def set_card(self, group: int, user: int, card: str) -> None:
        await self._call("set_group_member_card", group_id=group, user_id=user, card=card)

    async def leave(self, group: int) -> None:
        await self._call("quit_group", group_id=group)

    async def answer(self, ticket: Mapping[str, Any], approve: bool) -> bool:
        verb = "accept" if approve else "reject"
        match ticket:
            case {"group_id": group, "invitation_seq": sequence}:
                await self._call(f"{verb}_group_invitation", group_id=group, invitation_seq=sequence)
            case {"initiator_uid": uid}:
                await self._call(f"{verb}_friend_request", initiator_uid=uid)
            case _:
                return False
        return True

    async def _send(self, to: Delivery, segments: list[dict[str, Any]]) -> str:
        receipt = await self._call_to(to, "send_{}_message", message=segments)
        sequence = receipt.get("message_seq") if isinstance(receipt, dict) else None
        return message_id(int(to.group or 0), int(to.user or 0), sequence)

    async def _call_to(self, to: Delivery, action: str, **params: Any) -> Any:
        """Call the `group` or the `private` form of an action, whose name has a gap for that word."""
        kind, target = ("private", "user_id") if to.user else ("group", "group_id")
        return await self._call(action.format(kind), **{target: int(to.user or to.group or "")}, **params)

    async def _call(self, action: str, seconds: float = MAX_CALL_SECONDS, **params: Any) -> Any:
        try:
            return await self._api.call(action, params, seconds)
        except NotLoggedIn:
            self.door.note_login(self, False)
            raise


def _segment(piece: Piece) -> dict[str, Any]:
    if piece.picture:
        return {"type": "image", "data": {"uri": piece.picture, "sub_type": "normal"}}
    if piece.user:
        return {"type": "mention", "data": {"user_id": int(piece.user)}}
    return {"type": "text", "data": {"text": piece.text}}
