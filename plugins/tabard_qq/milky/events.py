"""Reading Milky's events as posts and notices.

They are read from their JSON. The stock models refuse a whole message for one unknown segment, or for a
missing field that nothing here needs.
"""

from collections.abc import Mapping
from typing import Any

from tabard.game import Membership
from tabard_qq.account.events import EVERYONE, Notice, Piece, Post, Quoted, SentFile, text_of

Data = Mapping[str, Any]


def message_id(group: int | None, user: int, sequence: object) -> str:
    """Return a message's id, which is empty if it has no number. Each chat numbers its own messages."""
    chat = f"group:{group}" if group else f"user:{user}"
    return f"{chat}:{number}" if (number := number_in(sequence)) else ""


def sequence_in(id: str) -> int:
    """Return the number by which the client knows the message with an id."""
    return int(id.rpartition(":")[2])


def read_post(data: Data) -> Post:
    """Return a message. Raise `ValueError` if it doesn't say who sent it, and where."""
    group, user = _group_of(data), _required(data, "sender_id")
    member, segments = _object(data.get("group_member")) if group else {}, _segments(data)
    quote = next((each for kind, each in segments if kind == "reply"), {})
    return Post(
        message_id(group, user, data.get("message_seq")),
        number_in(data.get("time")),
        user,
        group,
        _pieces(segments),
        # A temporary session's message has no name in it.
        _text(member if group else _object(data.get("friend")), "nickname") or None,
        _text(member, "card"),
        _text(member, "role"),
        quote=message_id(group, user, quote.get("message_seq")),
        quoted=read_quoted(quote, user, group)
        if number_in(quote.get("sender_id")) and _segments(quote)
        else None,
        file=_file_in(segments, user, group),
    )


def read_quoted(data: Data, user: int, group: int | None) -> Quoted:
    """Return a message that a user has replied to, in a group or in their private chat."""
    segments = _segments(data)
    return Quoted(
        str(_required(data, "sender_id")), text_of(_pieces(segments)), _file_in(segments, user, group)
    )


def read_notices(kind: str, data: Data, account: int) -> list[Notice]:
    """Return what an event tells of the account, a member, a file or a recall.

    Raises:
        ValueError: If it is of such a kind, and doesn't say whom or which group it is about.
    """
    ours, user, operator = (
        {"account": str(account)},
        number_in(data.get("user_id")),
        number_in(data.get("operator_id")),
    )

    def in_group(kind: Any, user: int, **details: Any) -> Notice:
        return Notice(kind, user, _required(data, "group_id"), details)

    def became(membership: Membership) -> Notice:
        return in_group("membership", _required(data, "user_id"), membership=membership)

    match kind:
        case "message_recall":
            group, peer = _group_of(data), _required(data, "peer_id")
            recalled = {"id": message_id(group, peer, _required(data, "message_seq"))}
            author = {"author": number_in(data.get("sender_id"))}
            return [Notice("recalled", operator if group else peer, group, recalled | author)]
        case "friend_request":
            ticket = {**ours, "initiator_uid": _text(data, "initiator_uid")}
            details = {"comment": _text(data, "comment"), "ticket": ticket}
            return [Notice("befriended", _required(data, "initiator_id"), None, details)]
        case "group_invitation":
            numbers = {name: _required(data, name) for name in ("group_id", "invitation_seq")}
            return [
                in_group("invited", _required(data, "initiator_id"), comment="", ticket={**ours, **numbers})
            ]
        case "group_member_increase" if user == account:
            return [in_group("joined", number_in(data.get("invitor_id")) or operator, **ours)]
        case "group_member_increase":
            return [became(Membership.MEMBER), in_group("arrived", user)]
        case "group_member_decrease" if user != account:
            return [became(Membership.NONE)]
        case "group_member_decrease" if operator not in (0, account):  # With no operator, the bot has left.
            return [in_group("kicked", operator)]
        case "group_admin_change" if user != account:
            return [became(Membership.ADMIN if data.get("is_set") is True else Membership.MEMBER)]
        case "group_mute" if user == account and number_in(data.get("duration")):
            return [in_group("muted", operator)]
        case "group_nudge" if number_in(data.get("receiver_id")) == account:
            return [in_group("poked", _required(data, "sender_id"))]
        case "friend_nudge" if data.get("is_self_receive") and not data.get("is_self_send"):
            return [Notice("poked", _required(data, "user_id"), None)]
        case "group_file_upload" | "friend_file_upload" if not data.get("is_self"):
            group = _required(data, "group_id") if kind == "group_file_upload" else None
            return [Notice("uploaded", user, group, {"file": _file(data, user, group)})]
    return []


def _group_of(data: Data) -> int | None:
    """Return the group that a message is in. A temporary session names a group too, but is private."""
    match data.get("message_scene"):
        case "group":
            return _required(data, "peer_id")
        case "friend" | "temp":
            return None
    raise ValueError


def _segments(data: Data) -> list[tuple[str, Data]]:
    listed = map(_object, found) if isinstance(found := data.get("segments"), list) else ()
    return [(_text(each, "type"), _object(each.get("data"))) for each in listed]


def _pieces(segments: list[tuple[str, Data]]) -> list[Piece]:
    pieces = []
    for kind, data in segments:
        if kind == "text":
            pieces.append(Piece(_text(data, "text")))
        elif kind == "mention":
            pieces.append(Piece(_text(data, "name"), user=str(number_in(data.get("user_id")))))
        elif kind == "mention_all":
            pieces.append(Piece("", user=EVERYONE))
    return pieces


def _file_in(segments: list[tuple[str, Data]], user: int, group: int | None) -> SentFile | None:
    return next((_file(data, user, group) for kind, data in segments if kind == "file"), None)


def _file(data: Data, user: int, group: int | None) -> SentFile:
    name, id, size = _text(data, "file_name"), _text(data, "file_id"), number_in(data.get("file_size"))
    return SentFile(name, id, size, user, group, hash=_text(data, "file_hash"))


def _object(value: object) -> Data:
    return value if isinstance(value, dict) else {}


def _text(data: Data, name: str) -> str:
    return value if isinstance(value := data.get(name), str) else ""


def number_in(value: object) -> int:
    """Return a whole number above zero, given as such or in digits, and 0 for anything else."""
    return int(digits) if (digits := str(value)).isdecimal() and len(digits) <= 20 else 0


def _required(data: Data, name: str) -> int:
    if not (number := number_in(data.get(name))):
        raise ValueError
    return number
