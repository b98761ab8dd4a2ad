"""What OneBot clients refuse as malformed, and the ways in which each differs from the others."""

import base64
import binascii
from typing import NamedTuple


class Profile(NamedTuple):
    takes_base64: bool = True
    lists_stale_members: bool = False
    """It answers with the member list that it had, and then fetches a new one."""
    drops_private_mentions: bool = False
    temporary_nickname: str | None = None
    """What it calls whoever writes in a temporary session."""
    notifies_of_logout: bool = True
    heartbeat_shows_logout: bool = True
    puts_upload_error_in_status: bool = False
    file_segment: tuple[str, ...] = ("file", "file_id", "file_size", "url")
    """The fields of a file in a message. With none, only a notice tells of a file."""
    file_notice: tuple[str, ...] = ("id", "name", "size", "busid")
    """The fields of a file in a notice. Only a client that gives a `url` there has one for a private file."""
    file_actions: tuple[str, ...] = ("get_group_file_url", "get_private_file_url", "get_file")
    """Those that it has, and that need no more than the file's id and group."""
    sign_actions: tuple[str, ...] = ("set_msg_emoji_like", "set_input_status")
    """Those that it has for reactions and the typing sign."""
    unknown_action_code: int = 1404
    names_private_poker: bool = True
    """Whether a poke in private has a `sender_id`. Its `user_id` is then the friend, whoever has poked."""


NAPCAT = Profile(lists_stale_members=True, drops_private_mentions=True, temporary_nickname="临时会话")
LLBOT = Profile(
    names_private_poker=False, notifies_of_logout=False, file_segment=("file", "file_id", "file_size", "path")
)
LAGRANGE = Profile(
    takes_base64=False,
    heartbeat_shows_logout=False,
    puts_upload_error_in_status=True,
    file_segment=("file_name", "file_id", "url"),
    file_notice=("id", "name", "size", "busid", "url"),
    file_actions=("get_group_file_url",),
    sign_actions=("set_group_reaction",),
    unknown_action_code=404,
)
GO_CQHTTP = Profile(file_segment=(), file_notice=LAGRANGE.file_notice, file_actions=(), sign_actions=())

NAPCAT_TIMEOUT = "Timeout: NTEvent serviceAndMethod:NodeIKernelMsgService/sendMsg"

SIGN_ACTIONS = {
    "set_msg_emoji_like": {"message_id": int, "emoji_id": str, "set": bool},
    "set_group_reaction": {"group_id": int, "message_id": int, "code": str, "is_add": bool},
    "set_input_status": {"user_id": int, "event_type": int},
}
# A private message has no group_id here, since NapCat may then post it in that group.
_ACTIONS = {
    **SIGN_ACTIONS,
    "send_group_msg": {"group_id": int, "message": list},
    "send_private_msg": {"user_id": int, "message": list},
    "send_group_forward_msg": {"group_id": int, "messages": list},
    "send_private_forward_msg": {"user_id": int, "messages": list},
    "upload_group_file": {"group_id": int, "file": str, "name": str},
    "upload_private_file": {"user_id": int, "file": str, "name": str},
    "get_msg": {"message_id": int},
    "get_group_file_url": {"group_id": int, "file_id": str},
    "get_private_file_url": {"file_id": str},
    "get_file": {"file_id": str},
    "get_stranger_info": {"user_id": int},
    "get_group_info": {"group_id": int, "no_cache": bool},
    "get_group_list": {"no_cache": bool},
    "get_group_member_info": {"group_id": int, "user_id": int, "no_cache": bool},
    "get_group_member_list": {"group_id": int, "no_cache": bool},
    "set_group_card": {"group_id": int, "user_id": int, "card": str},
    "set_group_leave": {"group_id": int, "is_dismiss": bool},
    "set_group_add_request": {"flag": str, "sub_type": str, "approve": bool},
    "set_friend_add_request": {"flag": str, "approve": bool},
}
_OPTIONAL = {"no_cache", "is_dismiss", "approve"}
_SEGMENTS = {"text": {"text": str}, "at": {"qq": str}, "reply": {"id": str}, "image": {"file": str}}
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"BM")
_NODE = {"user_id": str, "nickname": str, "content": list}


class Failed(Exception):
    """A call that is well formed, and fails."""

    retcode = 1200


class Unknown(Failed):
    """An action that only other clients have."""

    def __init__(self, retcode):
        super().__init__("no such action")
        self.retcode = retcode


class Malformed(Failed):
    retcode = 1400


def require(condition, reason, error=Failed):
    if not condition:
        raise error(reason)


def check_call(action, params):
    if action == "send_msg":  # Other NoneBot plugins use it. It names both the speaker and their group.
        kind = params["message_type"]
        target = "group_id" if kind == "group" else "user_id"
        action, params = f"send_{kind}_msg", {target: params[target], "message": params["message"]}
    require(action in _ACTIONS, f"no such action: {action}", Malformed)
    # NoneBot passes its own `_timeout` on, and clients pass over it.
    check_fields({name: value for name, value in params.items() if name != "_timeout"}, _ACTIONS[action])
    require(len(params.get("card", "").encode()) <= 60, "a card of over 60 bytes", Malformed)
    if "message" in params:
        _check_message(params["message"])
    if "messages" in params:
        require(1 <= len(params["messages"]) <= 100, "the number of forwarded messages", Malformed)
        for node in params["messages"]:
            require(node["type"] == "node", "a forwarded message that is no node", Malformed)
            check_fields(node["data"], _NODE)
            _check_message(node["data"]["content"])


def image_in(segment):
    """An image's content. The client is taken to be on another machine, where no path of ours leads."""
    source = segment["data"]["file"]
    require(source.startswith("base64://"), "no such file")
    try:
        content = base64.b64decode(source.removeprefix("base64://"), validate=True)
    except binascii.Error:
        raise Malformed("an image that is not base64") from None
    require(content.startswith(_IMAGE_STARTS), "an image of no known type", Malformed)
    return content


def check_fields(given, kinds):
    require(set(kinds) - _OPTIONAL <= set(given) <= set(kinds), f"the fields {sorted(given)}", Malformed)
    for name, value in given.items():
        require(type(value) is kinds[name], f"the type of {name}", Malformed)


def _check_message(segments):
    for segment in segments:
        require(segment["type"] in _SEGMENTS, f"a segment of type {segment['type']}", Malformed)
        check_fields(segment["data"], _SEGMENTS[segment["type"]])
        require(segment["data"].get("qq", "1").isdecimal(), "a mention of no one user", Malformed)
        if segment["type"] == "image":
            image_in(segment)
    require(any(any(segment["data"].values()) for segment in segments), "an empty message", Malformed)
