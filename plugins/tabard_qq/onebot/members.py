"""Asking a OneBot client what users and groups are called, and what a user is in a group."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from nonebot.adapters.onebot.v11 import Bot
from nonebot.exception import AdapterException

from tabard.game import Membership

MAX_MEMBER_SECONDS = 2  # NapCat can look for seven before it says that a member isn't there.
_REFRESH_SECONDS = 1
_MAX_NAME_SECONDS = 1
_MAX_LIST_SECONDS = 10
_ROLES = {"owner": Membership.ADMIN, "admin": Membership.ADMIN, "member": Membership.MEMBER}
_NO_ANSWER = (AdapterException, LookupError, TypeError, ValueError)


async def look_up(bot: Bot, group: int, user: int) -> Membership | None:
    """Return what a user is in a group, or None if the client can't say."""
    if rank := await rank_of(bot, group, user):
        return rank
    # NapCat gives one error both for a stranger and for a look-up that failed, so only the list can tell.
    with suppress(*_NO_ANSWER):
        # Even with `no_cache` it answers with the list that it had, and then fetches a new one.
        await _members(bot, group)
        await asyncio.sleep(_REFRESH_SECONDS)
        members = await _members(bot, group)
        # A list that lacks the bot itself is not the whole group's.
        if int(bot.self_id) in members and user not in members:
            return Membership.NONE
    return None


async def rank_of(bot: Bot, group: int, user: int) -> Membership | None:
    """Return a member's rank. None may mean a stranger, or that the client can't say."""
    asking = bot.get_group_member_info(group_id=group, user_id=user, no_cache=True)
    return _ROLES.get(await _field_of(asking, "role", MAX_MEMBER_SECONDS))


async def nickname_of(bot: Bot, user: int) -> str:
    """Return a user's nickname, or their number if the client can't say."""
    return await _field_of(bot.get_stranger_info(user_id=user), "nickname", MAX_MEMBER_SECONDS) or str(user)


async def name_of_group(bot: Bot, group: int) -> str:
    """Return a group's name, which is empty if the client can't say."""
    return await _field_of(bot.get_group_info(group_id=group), "group_name", _MAX_NAME_SECONDS)


async def group_names(bot: Bot) -> dict[str, str] | None:
    """Return the names of the account's groups by their full ids, or None if the client can't say."""
    with suppress(TimeoutError, *_NO_ANSWER):
        async with asyncio.timeout(_MAX_LIST_SECONDS):
            listed = await bot.get_group_list()
        return {f"qq:{int(group['group_id'])}": str(group.get("group_name") or "") for group in listed}
    return None


async def _field_of(asking: Awaitable[dict[str, Any]], name: str, seconds: float) -> str:
    """Return one field of the client's answer as text, which is empty if no answer comes in time."""
    with suppress(TimeoutError, *_NO_ANSWER):
        async with asyncio.timeout(seconds):
            return str((await asking)[name] or "")
    return ""


async def _members(bot: Bot, group: int) -> set[int]:
    listed = await bot.call_api("get_group_member_list", group_id=group, no_cache=True)
    return {int(member["user_id"]) for member in listed}
