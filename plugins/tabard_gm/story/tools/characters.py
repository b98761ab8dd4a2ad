"""The tools that make something happen to a character: a check, harm, an effect, giving and taking."""

from typing import Annotated

from pydantic import Field

from tabard.actions import Args, Context, Player, Refusal, Result, Toolset, Trait, registry, say
from tabard.actions.belongings import read_goods
from tabard.game import Character
from tabard.game.targets import pick
from tabard_gm.story.consequences import hurt, put_effect, with_stakes
from tabard_gm.story.new_characters import Wish, make_character_for
from tabard_gm.story.players import characters_named, newcomers, player_of
from tabard_gm.story.state import Stakes
from tabard_gm.story.tools.declare import Name, about, story_tool
from tabard_gm.story.treasure import hand_out, refuse_taken
from tabard_gm.story.turn.checks import ask_for_check, forget_asked


class CheckArgs(Args):
    """A check, with what hangs on it."""

    skill: str = Field(max_length=500)
    damage: str = about("Taken on failure: 1d6", max_length=100)
    half: bool = about("Half on success", False)
    condition: Name = about("Got on failure")
    clue: Name = about("Listed clue found on success")
    ask: bool = about("The player rolls it: for a big moment", False)
    hidden: bool = False
    user_id: Player = None


@story_tool(Toolset("check", lambda table: "check" in registry), Trait.CHECK | Trait.FOLLOWS_RULES)
def check(ctx: Context, args: CheckArgs) -> Result:
    """Roll a skill or save, and apply its cost."""
    table, sheet = ctx.table, ctx.table.character(args.user_id)
    stakes = Stakes(**args.model_dump(include=set(Stakes.model_fields)))
    usual = table.system.rules.usual_difficulty if table.system.lacks_difficulty(sheet, args.skill) else ""
    skill = f"{args.skill} {usual}".strip()
    if args.ask and not args.hidden:
        asked = ask_for_check(ctx, player_of(ctx, args.user_id), skill, stakes)
        return Result(data={"asked": asked.skill, "note": "Not rolled yet. Do not say how it turns out."})
    rolled = registry["check"].call(skill=skill, hidden=args.hidden, user_id=args.user_id).run_alone(ctx)
    forget_asked(table, sheet, rolled)
    return with_stakes(ctx, sheet, rolled, stakes)


class HarmArgs(Args):
    """Damage, and who takes it."""

    damage: str = Field(max_length=100, description="3, or 2d6")
    type: Name = ""
    user_id: Player = None


@story_tool()
def harm(ctx: Context, args: HarmArgs) -> Result:
    """Deal damage that needs no roll to hit."""
    return hurt(ctx, ctx.table.character(args.user_id), args.damage, args.type)


class EffectArgs(Args):
    """A condition, and who gets or loses it."""

    name: str = Field(min_length=1, max_length=60)
    rounds: int | None = Field(None, ge=1, le=100_000)
    ends: bool = False
    user_id: Player = None


@story_tool()
def effect(ctx: Context, args: EffectArgs) -> Result:
    """Start or end a condition, such as poisoned."""
    sheet = ctx.table.character(args.user_id)
    if not args.ends:
        return Result(data="done", receipt=put_effect(ctx, sheet, args.name, args.rounds), discloses=True)
    if (known := sheet.system.attribute(args.name)) and known.status and sheet.has(args.name):
        sheet.delete(args.name)  # The rules keep some conditions as values.
        return Result(data="done")
    if not sheet.effects.all:
        return Result(data="It has ended already.")
    ending = pick(args.name, [(each.name, each) for each in sheet.effects.all])
    sheet.effects.end(lambda each: each == ending)
    receipt = say("story.effect_ended", name=sheet.owner, effect=ending.name)
    return Result(data="done", receipt=receipt, discloses=True)


class GiveArgs(Args):
    """Goods or points, who shares them, and what they pay."""

    what: str = Field(min_length=1, max_length=1_000, description="rope, 5 gp each, 50 xp")
    price: str = about("What they pay", max_length=200)
    character: str = Field("", max_length=1_000)


@story_tool()
def give(ctx: Context, args: GiveArgs) -> Result:
    """Characters get, find or buy things, money or XP. Several share all but XP."""
    sheets = characters_named(ctx, args.character)
    if args.price:
        _take(ctx, sheets[0], args.price)
    else:
        refuse_taken(ctx, args.what, sheets[0])
    return Result(data="done", receipt=hand_out(ctx, args.what, sheets) or None)


class TakeArgs(Args):
    """Goods, and who loses them."""

    what: str = Field(min_length=1, max_length=1_000, description="rope, 5 gp")
    user_id: Player = None


@story_tool()
def take(ctx: Context, args: TakeArgs) -> Result:
    """A character pays, uses up or loses things or money. To a friend, act give."""
    _take(ctx, ctx.table.character(args.user_id), args.what)
    return Result(data="done")


def _take(ctx: Context, sheet: Character, what: str) -> None:
    goods = read_goods(ctx, sheet, what).as_held_by(ctx, sheet)
    goods.take_from(ctx, sheet)
    goods.after_loss(ctx, sheet)


class NewCharacterArgs(Args):
    """What a player wants to play."""

    build: str = Field(max_length=200, description="Race and class, or occupation; or a ready character")
    name: Name = ""
    description: str = Field("", max_length=1_000)
    choices: list[Annotated[str, Field(max_length=200)]] = Field([], max_length=4)
    user_id: Player = None


@story_tool(Toolset("newcomer", lambda table: bool(newcomers(table))), Trait.FOLLOWS_RULES)
def make_character(ctx: Context, args: NewCharacterArgs) -> Result:
    """Make the character of a player who has none, as near as the rules allow to what they describe.
    Then give them what they say they carry."""
    if (user := ctx.player(args.user_id)) not in newcomers(ctx.table):
        raise Refusal("story_cast.made_already")
    return make_character_for(ctx, user, Wish(args.build, args.name, args.description, args.choices))
