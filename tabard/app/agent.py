"""An outside agent at a table: the tools it is offered, and its calls. It has the operator's rights."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict

from tabard.actions import Context, Result
from tabard.actions.engine import Engine
from tabard.actions.reply import as_text
from tabard.actions.tools import tool_call, tool_schema, tools
from tabard.app.errands import Visit, errand, portable
from tabard.game import TABLE, Json, Origin, Speaker, UserId
from tabard.text import one_line
from tabard.transfer.work import operator_at
from tabard.wording import Refusal

AGENT: UserId = "mcp:agent"


@dataclass(frozen=True)
class Post:
    table: str
    user: UserId
    """Whose character a call is about, unless it names another."""

    def enter(self, engine: Engine) -> Origin:
        origin = replace(operator_at(self.table, engine.settings), door="mcp", acting_for=self.user)
        if self.user == AGENT:  # A plain member, so that no door tries to send it what keepers are sent.
            engine.present.note(replace(origin, speaker=Speaker(AGENT, "Agent")))
        return origin


portable(Post)


class Outcome(TypedDict):
    ok: bool
    data: Json
    text: str
    """The reply as a player would read it."""
    did_something: bool


@errand
async def list_tools(visit: Visit, post: Post) -> tuple[str, list[dict[str, Any]]]:
    """The table's rule system, and the schemas of the tools that it has."""
    offered, table = await visit.engine.draft(post.enter(visit.engine)).run(lambda ctx: tools(ctx.table))
    return table.system.name, [
        {**tool_schema(each), "only_reads": each.only_reads} for each in offered.values()
    ]


@errand
async def system_if_loaded(visit: Visit, post: Post) -> str | None:
    """The table's rule system, or None if the table is not in memory, as when another process has it."""
    engine = visit.engine
    return engine.store.glance(
        lambda view: engine.view(view, operator_at(post.table, engine.settings)).system.name
    )


@errand
async def call_tool(visit: Visit, post: Post, name: str, arguments: dict[str, Any]) -> Outcome:
    def call(ctx: Context) -> Result:
        if name not in (offered := tools(ctx.table)):
            raise Refusal("agent.no_tool", name=one_line(name, 64), names=", ".join(offered))
        return tool_call(offered[name], arguments)(ctx)

    engine = visit.engine
    # Not `engine.run`, which would seat the operator among the table's players.
    reply = await engine.draft(post.enter(engine)).land(call)
    # Beside a private answer, the public part only says that there is one.
    is_private = bool(reply.parts) and reply.parts[0].audience != TABLE
    parts = [
        part for part in reply.speaker.filter(reply.parts) if not (is_private and part.audience == TABLE)
    ]
    return Outcome(
        ok=reply.ok,
        data=reply.data,
        text=as_text(parts),
        did_something=bool(reply.entry or reply.rolls),
    )


@errand
async def describe_table(visit: Visit, post: Post) -> dict[str, Any]:
    def describe(ctx: Context) -> dict[str, Any]:
        table = ctx.table
        return {
            "table": post.table,
            "campaign": table.campaign["name"],
            "rules": table.system.name,
            "language": table.lang,
            "acting_for": post.user,
            "players": [
                {"user_id": user, "name": table.cast.active(user).owner} for user in table.roster.players
            ],
            "group": table.state.read_all(),
        }

    return (await visit.engine.draft(post.enter(visit.engine)).run(describe)).value
