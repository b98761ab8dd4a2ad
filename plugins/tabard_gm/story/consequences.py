"""What the model can make happen to a character: harm, an effect, a clue, and any of those after a check."""

from dataclasses import replace

from tabard.actions import Context, Result, Text, describe_roll, lines, say
from tabard.actions.health import describe_states
from tabard.fights import fight_rules
from tabard.game import MISSING, Character, Json
from tabard.game.rules.effects import Effect
from tabard.game.targets import matching, reach
from tabard.text import narrow, one_line
from tabard_gm.story.outline import Outline, Part
from tabard_gm.story.state import Stakes
from tabard_gm.story.world import JournalEntry, World

_MAX_EFFECT_CHARS = 60


def hurt(ctx: Context, sheet: Character, amount: str, type: str = "", is_halved: bool = False) -> Result:
    """Roll damage, and take what gets past a character's defences off their health."""
    table, formula = ctx.table, narrow(amount).strip().lstrip("-")
    roll = table.roll(f"({formula})//2" if is_halved else formula)
    if not roll.faces:
        table.rolls.pop()
    with reach(table, sheet):
        if sheet.read(key := sheet.system.parts.health) is MISSING:
            raise sheet.refusal("story.no_health")
        taken = fight_rules(table).damage_taken(table, sheet, roll, type)
        sheet.add(key, -taken)
    state = describe_states(table, [sheet]) if sheet.is_secret else ""
    receipt = lines(describe_roll(roll) if roll.faces else "", state)
    data = {"damage": taken, "now": ctx.worded(describe_states(table, [sheet]))}
    return Result(data=data, receipt=receipt, discloses=True)


def put_effect(ctx: Context, sheet: Character, name: str, rounds: int | None = None) -> Text:
    """Put a condition on a character, with whatever the rules make it do to their rolls."""
    effect = Effect(one_line(name, _MAX_EFFECT_CHARS), rounds=rounds)
    with ctx.table.ruling(sheet):
        fight_rules(ctx.table).check_effect(ctx, sheet, effect.name)
    if known := sheet.system.condition_named(name):
        effect = effect._replace(bonus=known.bonus, edge=known.edge, rolls=known.rolls)
    sheet.effects.add(effect)
    return say("story.effect", name=sheet.owner, effect=effect.name)


def clue_named(ctx: Context, name: str) -> Part | None:
    """Return the module's clue that a name means, looking in the present scene first."""
    outline = Outline.load(ctx.table)
    for clues in (outline.of("clue", World(ctx.table).section(outline)), outline.of("clue")):
        if len(found := matching(name, [(each.name, each) for each in clues])) == 1:
            return found[0][1]
    return None


def find_clue(ctx: Context, name: str, text: str) -> Result:
    """Put a clue in the journal. Its text is `learned` in the data, for the narrator to tell."""
    world = World(ctx.table)
    is_new = not world.knows("clue", name)
    world.note(JournalEntry("clue", name, text))
    receipt = say("journal.new.clue", name=name) if is_new else ""
    return Result(data={"learned": text}, receipt=receipt, discloses=True)


def with_stakes(
    ctx: Context, sheet: Character, check: Result, stakes: Stakes, is_success: bool | None = None
) -> Result:
    """Return a check's result, having applied what its failure costs or its success finds.

    Args:
        is_success: How it went, for a check that could not be rolled.
    """
    if (is_success := check.checks[0].success if check.checks else is_success) is None:
        return check
    followed = []
    if stakes.damage and (stakes.half or not is_success):
        followed.append(hurt(ctx, sheet, stakes.damage, is_halved=is_success))
    if stakes.condition and not is_success:
        followed.append(Result(receipt=put_effect(ctx, sheet, stakes.condition)))
    if is_success and stakes.clue and (clue := clue_named(ctx, stakes.clue)):
        followed.append(find_clue(ctx, clue.name, clue.about))
    data: dict[str, Json] = {}
    for each in (check, *followed):
        data |= each.data if isinstance(each.data, dict) else {}
    receipt = lines(*(each.receipt or "" for each in (check, *followed)))
    return replace(check, data=data | {"success": is_success}, receipt=receipt)
