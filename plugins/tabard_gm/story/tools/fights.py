"""The tools that start and end a fight."""

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, Trait, listed, say
from tabard.fights import FIGHT_TOOLS, MonsterStats, StatBlock, Tactics, fight_rules, turn_order
from tabard.game import Table
from tabard.game.targets import matching, targets
from tabard.text import fold
from tabard_gm.story.outline import MonsterNumbers, Outline
from tabard_gm.story.players import party
from tabard_gm.story.tools.declare import Name, about, story_tool

MAX_KINDS = 10


class Monsters(Args):
    """Some monsters of one kind, with any numbers that the model has made up for them."""

    name: str = Field(min_length=1, max_length=50)
    count: int = Field(1, ge=1, le=20)
    hp: int | None = Field(None, ge=1, le=9_999)
    attack: int | None = Field(None, ge=-10, le=100)
    damage: str = Field("", max_length=40)
    ally: bool = False


class FightArgs(Args):
    """The monsters, and their tactics."""

    monsters: list[Monsters] = Field(max_length=MAX_KINDS, description="Give numbers only to one you make up")
    aim: Name = about("weakest, strongest or a character")
    flees: bool = about("At half health", False)


@story_tool(traits=Trait.FOLLOWS_RULES)
def start_fight(ctx: Context, args: FightArgs) -> Result:
    """Start a fight, add monsters or change their tactics. They play themselves."""
    table, order = ctx.table, turn_order()
    if not args.monsters and not order.is_open(table):
        raise Refusal("fighting.no_monsters")
    before = {each.name for each in targets(table)}
    for each in args.monsters:
        order.add_monsters(ctx, _stat_block(ctx, each), each.count, each.ally)
    for sheet in party(table):
        order.join(ctx, sheet)
    order.set_tactics(table, Tactics(_aim(table, args.aim), args.flees))
    names = [each.name for each in targets(table)]
    joined = [name for name in names if name not in before]
    receipt = say("fighting.joined" if before else "fighting.order", names=listed(joined)) if joined else ""
    return Result(data={"order": list(names)}, receipt=receipt, discloses=True)


class EarlyEndArgs(Args):
    """How a fight has ended."""

    won: bool = about("The enemies gave up", False)


@story_tool(FIGHT_TOOLS, Trait.FOLLOWS_RULES)
def end_fight(ctx: Context, args: EarlyEndArgs) -> Result:
    """End the fight early, by surrender, parley or escape."""
    order = turn_order()
    # Else a fight could be started and given up in one turn, for its experience.
    is_fought = (turn := order.turn(ctx.table)) is not None and turn.round > 0
    return Result(data="done", receipt=order.stop(ctx, args.won and is_fought), discloses=True)


def _stat_block(ctx: Context, monsters: Monsters) -> StatBlock:
    """Return the story's NPC of a name, the module's monster, the compendium's, or a made-up one."""
    table, rules = ctx.table, fight_rules(ctx.table)
    name = monsters.name[0].upper() + monsters.name[1:]
    npc = table.characters.npc_named(monsters.name)
    if (
        npc
        and npc.peek_all()
        and (monsters.count > 1 or all(each.sheet is not npc for each in targets(table)))
    ):
        return StatBlock(npc.owner, {})
    listed_here = matching(monsters.name, [(each.name, each) for each in Outline.load(table).of("monster")])
    numbers = (listed_here[0][1].numbers if listed_here else None) or MonsterNumbers()
    stats = MonsterStats(
        numbers.health or monsters.hp,
        numbers.defence,
        monsters.attack if numbers.attack is None else numbers.attack,
        numbers.damage or monsters.damage,
    )
    try:
        block = rules.stat_block(ctx, numbers.like or monsters.name)
        block = block._replace(name=name) if numbers.like else block
        # A model that gives numbers for a goblin only guesses at what the compendium knows.
        stats = MonsterStats(numbers.health, numbers.defence, numbers.attack, numbers.damage)
    except Refusal:
        block = StatBlock(name, {})
    return _with_others(table, rules.with_stats(ctx, block, stats), numbers.others)


def _with_others(table: Table, block: StatBlock, others: dict[str, int | str]) -> StatBlock:
    """Return a stat block with those of a module's further values that the rules let a monster have."""
    system, values = table.system, dict(block.values)
    counted = (*system.rules.monster_values, *system.rules.card, *fight_rules(table).experience_keys)
    listing = [key for key in system.parts.damage_types if system.knows(key)]
    for name, value in others.items():
        if (key := system.canonical(name)) in (counted if isinstance(value, int) else listing):
            spelling = next((each for each in values if system.canonical(each) == key), name)
            values[spelling] = value if isinstance(value, int) else list(value.split())
    return block._replace(values=values)


def _aim(table: Table, typed: str) -> str:
    if fold(typed) in ("weakest", "strongest"):
        return fold(typed)
    named = matching(typed, [(sheet.owner, sheet) for sheet in party(table)]) if typed else []
    return named[0][1].id if named else ""
