"""`/admin broadcast`: one message to every group that uses the bot."""

from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import Args, Context, Reply, Result, Role, Text, Verbatim, action, lines, say
from tabard.engine import Draft, Services
from tabard_admin import paced
from tabard_admin.groups import all_groups, is_listening
from tabard_admin.posting import post_in

MAX_BROADCAST_CHARS = 1_000
PAUSE_SECONDS = 10.0


class Broadcast(Args):
    """What to tell the groups."""

    text: Annotated[str, Verbatim] = Field(min_length=1, max_length=MAX_BROADCAST_CHARS)


@action("admin broadcast", aliases=["广播", "公告"], role=Role.OPERATOR)
def broadcast(ctx: Context, args: Broadcast) -> Result:
    """Show the operator what a broadcast would say, and to how many groups."""
    return Result(job=partial(_offer, text=say("notes.from_operator", text=args.text)))


async def _offer(draft: Draft, text: Text) -> Reply:
    engine = draft.engine
    joined = [row for row in await all_groups(engine) if row["is_in"]]
    groups = [row["id"] for row in joined if row["is_used"] and await is_listening(engine, row["id"])]
    plan = paced.Plan(say("broadcast.title"), groups, partial(_send, engine, text), PAUSE_SECONDS)
    preview = lines(
        say("broadcast.preview", count=len(groups)) if groups else say("broadcast.nobody"),
        text if groups else "",
        say("broadcast.skipped", count=len(joined) - len(groups)) if len(joined) > len(groups) else "",
    )
    return await paced.offer(draft, plan, preview)


async def _send(engine: Services, text: Text, group: str) -> bool | None:
    return await post_in(engine, group, text) if await is_listening(engine, group) else None
