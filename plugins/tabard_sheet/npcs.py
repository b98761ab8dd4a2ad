"""`/npc`: the keeper's characters. Their numbers are secret, and any command reaches one as `@name`."""

import re
from typing import Annotated

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Context,
    Refusal,
    Result,
    Role,
    Trait,
    Verbatim,
    action,
    confided,
    lines,
    listed,
    report,
    say,
)
from tabard.game import add_name, id_named, set_name
from tabard_sheet.characters import Name
from tabard_sheet.sheet import apply_edits


class NpcName(Args):
    """The name of an NPC."""

    name: Name


class NewNpc(NpcName):
    """A new NPC's name, and its values as `/sheet` reads them."""

    values: Annotated[str, Verbatim] = ""


class NpcRename(NpcName):
    """An NPC, and its new name."""

    new_name: Name


@action("npc list", aliases=["ls"], role=Role.KEEPER, default=True, rank=700, only_reads=True)
def list_npcs(ctx: Context, args: Args) -> Result:
    """List the campaign's NPCs."""
    if not ctx.table.characters.npcs.peek_all():
        return Result(say("npc.none"), [])
    names = [str(name) for name in ctx.table.characters.npcs.read_all().values()]
    return Result(lines(say("npc.heading"), listed(names)), names)


@action(
    "npc new",
    aliases=["add"],
    role=Role.KEEPER,
    tool="npc_new",
    traits=Trait.BOOKKEEPING | Trait.MAKES_NPC,
    toolset=NOT_IN_STORIES,
)
def new(ctx: Context, args: NewNpc) -> Result:
    """Make an NPC with a secret sheet, from values such as "str 14 dex 12 hp 11"."""
    characters, system = ctx.table.characters, ctx.table.system
    if re.match(r"\d+[#＃]", args.name):
        raise Refusal("npc.one_at_a_time")
    # It finds the value in 鬼力量50, but none in Goblin1.
    last = re.search(rf"({re.escape(system.parts.health)}|[^\x00-\x7f]{{2}})\d+$", args.name)
    if not args.values and (len(re.findall(r"\D\d+", args.name)) > 1 or (last and system.knows(last[1]))):
        raise Refusal("npc.values_in_name")
    keys = apply_edits(ctx, characters.npc(add_name(ctx.table, characters.npcs, args.name)), args.values)
    mention = f'"{args.name}"' if " " in args.name else args.name
    made = say("npc.made", name=args.name, count=len(keys), mention=mention)
    return _privately(ctx, report(ctx, {"name": args.name}, made))


@action("npc rename", role=Role.KEEPER, traits=Trait.BOOKKEEPING)
def rename(ctx: Context, args: NpcRename) -> Result:
    """Rename an NPC."""
    npcs, id = ctx.table.characters.npcs, _id(ctx, args.name)
    set_name(npcs, id, args.new_name)
    return _privately(ctx, report(ctx, {"name": args.new_name}))


@action("npc del", aliases=["delete", "rm"], role=Role.KEEPER, traits=Trait.BOOKKEEPING)
def delete(ctx: Context, args: NpcName) -> Result:
    """Delete an NPC and its sheet."""
    characters, id = ctx.table.characters, _id(ctx, args.name)
    characters.npc(id).load({})
    characters.npcs.delete(id)
    return _privately(ctx, report(ctx, {"deleted": args.name}, say("character.deleted", name=args.name)))


def _privately(ctx: Context, result: Result) -> Result:
    """Return a result for the speaker alone.

    The table hears only that it worked, which a keeper whom private messages don't reach still needs.
    """
    origin = ctx.table.origin
    return confided(result, origin, say("npc.updated") if origin.is_overheard else None)


def _id(ctx: Context, name: str) -> str:
    if id := id_named(ctx.table.characters.npcs, name):
        return id
    raise Refusal("npc.unknown", name=name)
