"""Asking a client what users and groups are called, and what a user is in a group."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from tabard.game import Membership
from tabard_qq.account.client import NO_ANSWER, Client

MAX_MEMBER_SECONDS = 2  # NapCat can look for seven before it says that a member isn't there.
_REFRESH_SECONDS = 1
_MAX_NAME_SECONDS = 1
_MAX_LIST_SECONDS = 10
ROLES = {"owner": Membership.ADMIN, "admin": Membership.ADMIN, "member": Membership.MEMBER}


async def look_up(client: Client, group: int, user: int) -> Membership | None:
    """Return what a user is in a group, or None if the client can't say."""
    if rank := await rank_of(client, group, user):
        return rank
    # A client may give one error for a stranger and for a look-up that failed, so only the list can tell.
    with suppress(*NO_ANSWER):
        # Even with `no_cache`, NapCat answers with the list that it had, and then fetches a new one.
        await client.members_of(group)
        await asyncio.sleep(_REFRESH_SECONDS)
        members = {int(member["user_id"]) for member in await client.members_of(group)}
        # A list that lacks the bot itself is not the whole group's.
        if client.account in members and user not in members:
            return Membership.NONE
    return None


async def rank_of(client: Client, group: int, user: int) -> Membership | None:
    """Return a member's rank. None may mean a stranger, or that the client can't say."""
    return ROLES.get(await _text_of(client.role_of(group, user), MAX_MEMBER_SECONDS))


async def nickname_of(client: Client, user: int) -> str:
    """Return a user's nickname, or their number if the client can't say."""
    return await _text_of(client.nickname_of(user), MAX_MEMBER_SECONDS) or str(user)


async def name_of_group(client: Client, group: int) -> str:
    """Return a group's name, which is empty if the client can't say."""
    return await _text_of(client.name_of_group(group), _MAX_NAME_SECONDS)


async def group_names(client: Client) -> dict[str, str] | None:
    """Return the names of the account's groups by their full ids, or None if the client can't say."""
    with suppress(*NO_ANSWER):
        async with asyncio.timeout(_MAX_LIST_SECONDS):
            listed = await client.groups()
        return {f"qq:{int(group['group_id'])}": str(group.get("group_name") or "") for group in listed}
    return None


async def _text_of(asking: Awaitable[str], seconds: float) -> str:
    """Return the client's answer, which is empty if none comes in time."""
    with suppress(*NO_ANSWER):
        async with asyncio.timeout(seconds):
            return await asking
    return ""
