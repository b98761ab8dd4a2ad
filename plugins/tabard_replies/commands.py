"""`/reply` for a table, and `/admin replies` and `/admin pokes` for the whole bot."""

import asyncio
from typing import Literal

from tabard.actions import Args, Context, Reply, Result, Role, Text, Trait, action, confided, lines, say
from tabard.doors import Switches
from tabard.engine import Draft
from tabard_replies.folder import folder_in
from tabard_replies.switches import FEATURE, BotSwitches

_MAX_FAULTS = 10


class Switch(Args):
    """Whether to switch something on or off, or with neither only to show it."""

    state: Literal["on", "off"] | None = None


@action("reply show", default=True, rank=914, only_reads=True)
def show(ctx: Context, args: Args) -> Result:
    """Show whether keywords and pokes are answered here."""
    is_on = FEATURE not in Switches.load(ctx.table).features_off
    text = lines(say("reply.is_on"), _if_off_for_all(ctx)) if is_on else say("reply.is_off")
    return Result(text, {"on": is_on})


@action("reply on", aliases=["开启", "开"], traits=Trait.ANNOUNCED)
def switch_on(ctx: Context, args: Args) -> Result:
    """Answer keywords and pokes at this table."""
    with Switches.edit(ctx.table) as switches:
        switches.switch_feature(FEATURE, is_on=True)
    return Result(lines(say("reply.on"), _if_off_for_all(ctx)), {"on": True})


@action("reply off", aliases=["关闭", "关"], traits=Trait.ANNOUNCED)
def switch_off(ctx: Context, args: Args) -> Result:
    """Stop answering keywords and pokes at this table."""
    with Switches.edit(ctx.table) as switches:
        switches.switch_feature(FEATURE, is_on=False)
    return Result(say("reply.off"), {"on": False})


def _if_off_for_all(ctx: Context) -> Text:
    return "" if BotSwitches.load(ctx.table).keywords else say("reply.off_for_all")


@action("admin replies", aliases=["reply", "自定义回复"], role=Role.OPERATOR)
def switch_keywords(ctx: Context, args: Switch) -> Result:
    """Switch keyword replies for the whole bot, or show how many there are and what was left out."""
    if args.state is None:
        return Result(job=_report)
    with BotSwitches.edit(ctx.table) as switches:
        switches.keywords = args.state == "on"
    return Result(say(f"replies.{args.state}"), {"on": switches.keywords})


async def _report(draft: Draft) -> Reply:
    replies = await folder_in(draft.engine.settings.data).reload()
    faults, count = await asyncio.to_thread(replies.all_faults), len(replies.index.items)
    is_on = await draft.read(lambda ctx: BotSwitches.load(ctx.table).keywords)
    text = lines(
        say("replies.on" if is_on else "replies.off"),
        say("replies.count", count=count) if count or faults else say("replies.none"),
        *faults[:_MAX_FAULTS],
        say("replies.more_faults", count=len(faults) - _MAX_FAULTS) if faults[_MAX_FAULTS:] else "",
    )
    result = Result(text, {"on": is_on, "replies": count, "faults": len(faults)})
    return await draft.answer(confided(result, draft.origin))


@action("admin pokes", aliases=["poke", "戳一戳"], role=Role.OPERATOR)
def switch_pokes(ctx: Context, args: Switch) -> Result:
    """Switch the answers to pokes for the whole bot, or show whether they are on."""
    switches = BotSwitches.load(ctx.table)
    if args.state:
        switches.pokes = args.state == "on"
        switches.save(ctx.table)
    return Result(say("poke.on" if switches.pokes else "poke.off"), {"on": switches.pokes})
