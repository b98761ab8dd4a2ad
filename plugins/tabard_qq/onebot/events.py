"""Reading OneBot's events as posts and notices."""

from collections.abc import Mapping
from typing import Any

from nonebot.adapters.onebot import v11

from tabard.game import Membership
from tabard_qq.account.events import Notice, Piece, Post, Quoted, SentFile

_TEMPORARY_SESSION = "临时会话"


def read_post(event: v11.MessageEvent) -> Post:
    """Return a message. A temporary session has a `group_id` too, so only the kind can tell its chat."""
    segments, sender, reply = event.original_message, event.sender, event.reply
    group = event.group_id if isinstance(event, v11.GroupMessageEvent) else None
    post = Post(
        str(event.message_id),
        event.time,
        event.user_id,
        group,
        [_piece(segment) for segment in segments if segment.type in ("text", "at")],
        sender.nickname or "",
        quote=next((str(each.data.get("id")) for each in segments if each.type == "reply"), ""),
        quoted=Quoted(str(reply.sender.user_id), reply.message.extract_plain_text()) if reply else None,
        file=file_in(segments, event.user_id, group),
    )
    if not isinstance(event, v11.GroupMessageEvent):
        # When NapCat doesn't find a sender, it names them after the kind of chat.
        is_unnamed = event.sub_type == "group" and sender.nickname == _TEMPORARY_SESSION
        return post._replace(nickname=None) if is_unnamed else post
    if event.anonymous or event.sub_type == "anonymous":
        return post._replace(nickname=event.anonymous.name if event.anonymous else "", is_anonymous=True)
    return post._replace(card=sender.card or "", role=sender.role or "")


def read_notices(event: v11.Event) -> list[Notice]:
    """Return what an event tells of the account, a member, a file or a recall."""
    account = {"account": str(event.self_id)}

    def became(user: int, group: int, membership: Membership) -> Notice:
        return Notice("membership", user, group, {"membership": membership})

    match event:
        case v11.GroupRecallNoticeEvent():
            recalled = {"id": str(event.message_id), "author": event.user_id}
            return [Notice("recalled", event.operator_id, event.group_id, recalled)]
        case v11.FriendRecallNoticeEvent():
            return [Notice("recalled", event.user_id, None, {"id": str(event.message_id)})]
        case v11.FriendRequestEvent() | v11.GroupRequestEvent(sub_type="invite"):
            group = event.group_id if isinstance(event, v11.GroupRequestEvent) else None
            ticket = {**account, "flag": event.flag, "is_group": bool(group)}
            details = {"comment": event.comment or "", "ticket": ticket}
            return [Notice("invited" if group else "befriended", event.user_id, group, details)]
        case v11.GroupIncreaseNoticeEvent() if event.user_id == event.self_id:
            return [Notice("joined", event.operator_id, event.group_id, account)]
        case v11.GroupDecreaseNoticeEvent(sub_type="kick_me"):
            return [Notice("kicked", event.operator_id, event.group_id)]
        case v11.GroupIncreaseNoticeEvent(user_id=user, group_id=group):
            return [became(user, group, Membership.MEMBER), Notice("arrived", user, group)]
        case v11.GroupDecreaseNoticeEvent() if event.user_id not in (0, event.self_id):
            return [became(event.user_id, event.group_id, Membership.NONE)]
        case v11.GroupAdminNoticeEvent() if event.user_id != event.self_id:
            rank = Membership.ADMIN if event.sub_type == "set" else Membership.MEMBER
            return [became(event.user_id, event.group_id, rank)]
        case v11.GroupBanNoticeEvent(sub_type="ban") if event.user_id == event.self_id:
            return [Notice("muted", event.operator_id, event.group_id)]
        case v11.PokeNotifyEvent() if event.target_id == event.self_id:
            # In private, NapCat's `user_id` is the friend even if it was the account that poked.
            return [
                Notice("poked", int(getattr(event, "sender_id", 0) or event.user_id), event.group_id or None)
            ]
        case v11.NoticeEvent(notice_type="group_upload" | "offline_file"):
            if isinstance((told := event.model_dump()).get("file"), dict):
                file = _file(told["file"], told.get("user_id", 0), told.get("group_id"))
                return [Notice("uploaded", file.user, file.group, {"file": file})]
    return []


def file_in(segments: v11.Message, user: int, group: int | None) -> SentFile | None:
    """Return the first file among a message's segments."""
    return next((_file(each.data, user, group) for each in segments if each.type == "file"), None)


def _file(data: Mapping[str, Any], user: int, group: int | None) -> SentFile:
    """Read a file segment's data or a notice's `file`, whose fields each client names in its own way."""

    def first(*keys: str) -> str:
        return next((str(data[key]) for key in keys if data.get(key)), "")

    size = first("file_size", "size")[:20]
    name, id = first("file_name", "name", "file"), first("file_id", "id")
    return SentFile(name, id, int(size) if size.isdecimal() else 0, user, group, first("url"))


def _piece(segment: v11.MessageSegment) -> Piece:
    if segment.type == "text":
        return Piece(str(segment.data.get("text", "")))
    return Piece(str(segment.data.get("name") or ""), user=str(segment.data.get("qq")))
