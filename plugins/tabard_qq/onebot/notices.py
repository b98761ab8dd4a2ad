"""Reading OneBot's notices and requests as happenings."""

from typing import Literal, NamedTuple

from nonebot.adapters.onebot import v11

from tabard.actions import Happening
from tabard.game import Membership, Origin, Speaker
from tabard.wording import Lang
from tabard_qq.onebot.incoming import chat_of


def read_notice(event: v11.Event, lang: Lang | None) -> Happening | None:
    """Return the happening, or None if the event concerns neither the account, a rank nor a log."""
    account = {"account": str(event.self_id)}

    def origin(user: int, group: int | None = None) -> Origin:
        speaker = Speaker(f"qq:{user}", str(user), is_anonymous=user in (0, event.self_id))
        return Origin("qq", chat_of(user, group, lang), speaker)

    def became(user: int, group: int, membership: Membership) -> Happening:
        return Happening("membership", origin(user, group), {"membership": membership})

    match event:
        case v11.GroupRecallNoticeEvent():
            return Happening("recalled", origin(event.operator_id, event.group_id), {"id": event.message_id})
        case v11.FriendRecallNoticeEvent():
            return Happening("recalled", origin(event.user_id), {"id": event.message_id})
        case v11.FriendRequestEvent() | v11.GroupRequestEvent(sub_type="invite"):
            group = event.group_id if isinstance(event, v11.GroupRequestEvent) else None
            ticket = {**account, "flag": event.flag, "is_group": bool(group)}
            details = {"comment": event.comment or "", "ticket": ticket}
            return Happening("invited" if group else "befriended", origin(event.user_id, group), details)
        case v11.GroupIncreaseNoticeEvent() if event.user_id == event.self_id:
            return Happening("joined", origin(event.operator_id, event.group_id), account)
        case v11.GroupDecreaseNoticeEvent(sub_type="kick_me"):
            return Happening("kicked", origin(event.operator_id, event.group_id))
        case v11.GroupIncreaseNoticeEvent():
            return became(event.user_id, event.group_id, Membership.MEMBER)
        case v11.GroupDecreaseNoticeEvent() if event.user_id not in (0, event.self_id):
            return became(event.user_id, event.group_id, Membership.NONE)
        case v11.GroupAdminNoticeEvent() if event.user_id != event.self_id:
            rank = Membership.ADMIN if event.sub_type == "set" else Membership.MEMBER
            return became(event.user_id, event.group_id, rank)
        case v11.GroupBanNoticeEvent(sub_type="ban") if event.user_id == event.self_id:
            return Happening("muted", origin(event.operator_id, event.group_id))
    return None


class Approach(NamedTuple):
    """Something that a user has done, other than writing, which the bot may answer."""

    kind: Literal["poked", "arrived"]
    user: int
    group: int | None


def read_approach(event: v11.Event) -> Approach | None:
    """Return a poke at the account or a member's arrival, or None for any other event."""
    match event:
        case v11.PokeNotifyEvent() if event.target_id == event.self_id:
            # In private, NapCat's `user_id` is the friend even if it was the account that poked.
            return Approach(
                "poked", int(getattr(event, "sender_id", 0) or event.user_id), event.group_id or None
            )
        case v11.GroupIncreaseNoticeEvent():
            return Approach("arrived", event.user_id, event.group_id)
    return None
