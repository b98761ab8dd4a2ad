"""What a Milky client refuses as malformed, from the protocol's definitions."""

import base64
import binascii

from tests.support.onebot_rules import Failed, Malformed, check_fields, require

MAX_MESSAGE_CHARS = 4_500
"""QQ states no limit. This one is well above what the door sends."""

_GROUP, _USER, _FILE = {"group_id": int}, {"user_id": int}, {"file_uri": str, "file_name": str}
_INVITATION = {**_GROUP, "invitation_seq": int}
ACTIONS = {
    "get_login_info": {},
    "get_user_profile": _USER,
    "get_group_list": {"no_cache": bool},
    "get_group_info": {**_GROUP, "no_cache": bool},
    "get_group_member_list": {**_GROUP, "no_cache": bool},
    "get_group_member_info": {**_GROUP, **_USER, "no_cache": bool},
    "send_group_message": {**_GROUP, "message": list},
    "send_private_message": {**_USER, "message": list},
    "get_message": {"message_scene": str, "peer_id": int, "message_seq": int},
    "send_group_message_reaction": {**_GROUP, "message_seq": int, "reaction": str, "is_add": bool},
    "set_group_member_card": {**_GROUP, **_USER, "card": str},
    "quit_group": _GROUP,
    "accept_friend_request": {"initiator_uid": str},
    "reject_friend_request": {"initiator_uid": str},
    "accept_group_invitation": _INVITATION,
    "reject_group_invitation": _INVITATION,
    "upload_group_file": {**_GROUP, **_FILE},
    "upload_private_file": {**_USER, **_FILE},
    "get_group_file_download_url": {**_GROUP, "file_id": str},
    "get_private_file_download_url": {**_USER, "file_id": str, "file_hash": str},
}
_SEGMENTS = {
    "text": {"text": str},
    "mention": _USER,
    "image": {"uri": str, "sub_type": str},
    "forward": {"messages": list},
}
_NODE = {**_USER, "sender_name": str, "segments": list}


def check_call(action, params):
    check_fields(params, ACTIONS[action])
    require(len(params.get("card", "").encode()) <= 60, "a card of over 60 bytes", Malformed)
    if "message" in params:
        kinds = _SEGMENTS.keys() - (() if "group_id" in params else {"mention"})
        _check_message(params["message"], kinds)


def content_at(uri):
    """The bytes of a `base64://` address. The client is on another machine, where no path of ours leads."""
    require(uri.startswith(("base64://", "file://")), "an address of no known scheme", Malformed)
    require(uri.startswith("base64://"), "no such file", Failed)
    try:
        return base64.b64decode(uri.removeprefix("base64://"), validate=True)
    except binascii.Error:
        raise Malformed("a file that is not base64") from None


def _check_message(segments, kinds):
    for segment in segments:
        require(segment["type"] in kinds, f"a segment of type {segment['type']}", Malformed)
        check_fields(data := segment["data"], _SEGMENTS[segment["type"]])
        if segment["type"] == "forward":
            require(len(segments) == 1 and 1 <= len(data["messages"]) <= 100, "what is forwarded", Malformed)
            for node in data["messages"]:
                check_fields(node, _NODE)
                _check_message(node["segments"], {"text", "image"})
    require(any(any(segment["data"].values()) for segment in segments), "an empty message", Malformed)
    length = sum(len(segment["data"].get("text", "")) for segment in segments)
    require(length <= MAX_MESSAGE_CHARS, "a message that is too long", Malformed)
