"""Measures what a call has given or taken, against what one scene allows of things that have no source."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from tabard.actions import Context, Refusal, Text, listed, say
from tabard.actions.belongings import Goods, belongings
from tabard.game import BAG_KEYS, MISSING, Change, Character, Record, Table, UserId, stacks_in
from tabard.game.collections import STATE
from tabard.game.records.formulas import formula_of
from tabard.game.records.paths import Path
from tabard.game.records.values import Maybe, is_number
from tabard.game.rules.effects import EFFECTS, effects_in
from tabard.text import fold, one_line
from tabard.wording import LANGUAGES, catalog, plain, render
from tabard_gm.story.state import Story, TurnState, people
from tabard_gm.story.treasure import MONEY, at_best, pay_from_treasure, thing_name, value_name

WEALTH, MAGIC_ITEMS, LOSS, ADVANTAGE, CHOICES = "wealth", "magic items", "loss", "advantage", "choices"

ALLOWANCES = {WEALTH: 100, MAGIC_ITEMS: 0, LOSS: 50, ADVANTAGE: 2, CHOICES: 0}
"""The allowances that every rule system has. `WEALTH` is in the usual money, and `LOSS` is a percentage."""
DEFAULT_ALLOWANCE = 100

_OTHER = "other"
"""The allowance for every value that has none of its own."""
_UNPRICED_WORTH = 10
"""What a kind of thing is worth where the rules give no price. Each further piece adds 1."""
_LEAST_OWNED = 30
"""A loss is measured against at least this worth, so that a poor character can still pay for a room."""
_EDGE_WORTH = 5
_MAX_SHOWN = 4

Edit: TypeAlias = tuple[Path, Maybe, Maybe]
"""A place in a record, with its old and its new value."""


class Gain(NamedTuple):
    """A use of one character's or the group's allowance."""

    id: str
    """The record and the allowance, whichever synonym was used."""
    user: UserId | None
    name: str
    amount: float
    limit: int
    so_far: float = 0
    """The total with the scene's earlier gains, once `count_gains` has added them."""


def gain_of(table: Table, story: Story, record: Record, path: Iterable[str], amount: float) -> Gain:
    """Return a gain in the allowance of a name, or of the value at a path."""
    names = [step if step in ALLOWANCES else value_name(table, step) for step in path]
    name = ".".join(names)
    return Gain(f"{record.address.key}/{name}", record.user, name, amount, limit_of(table, story, names))


def gains_by(ctx: Context, story: Story, changes: Iterable[Change], is_models: bool = False) -> list[Gain]:
    """Return the gains that some changes bring to players' characters and to the group's money.

    Args:
        is_models: Whether the model has made them. Listed treasure then pays first, and losses count too.
    """
    table, edits = ctx.table, defaultdict[Record, list[Edit]](list)
    for change in changes:
        record = table.open(change.record)
        if record.collection is STATE or (isinstance(record, Character) and not record.is_secret):
            edits[record].append(
                ((change.path[0], *change.splice.path), change.splice.old, change.splice.new)
            )
        elif record.collection is EFFECTS:
            players = (user for user, id in story.in_play.items() if id == change.key)
            for sheet in {table.characters.character(user, change.key) for user in players}:
                edits[sheet].append((("effects",), _boost(sheet, change.before), _boost(sheet, change.after)))
    return [gain for record, own in edits.items() for gain in gains_in(ctx, story, record, own, is_models)]


def gains_in(
    ctx: Context, story: Story, record: Record, edits: Iterable[Edit], is_models: bool = False
) -> list[Gain]:
    """Return what `gains_by` does, for the edits of one record.

    Money and things are added up as one worth, so a purchase at its price gains nothing.
    """
    table, rules = ctx.table, belongings(ctx.table)
    sheet = record if isinstance(record, Character) else table.characters.active()
    money, things, rises = 0.0, Counter[str](), defaultdict[Path, float](float)
    for path, old, new in edits:
        if fold(path[0]) in BAG_KEYS:
            things.update(_things(path, new))
            things.subtract(_things(path, old))
            continue
        for place, rise in _rises(record, path, old, new):
            if rate := rules.rate(sheet, ".".join(place)) or rules.rate(sheet, place[-1]):
                money += rise * rate
            elif rise > 0 and record is sheet and not _is_harm(table, place[0]):
                rises[place] += rise
    if is_models:
        money = _less_treasure(ctx, sheet, money, things, rises)
    worth = round(money + sum(_worth(ctx, name, count) for name, count in things.items() if count), 2)
    rises[WEALTH,] = worth
    rises[MAGIC_ITEMS,] = sum(
        count for name, count in things.items() if count > 0 and rules.is_magic(ctx, name)
    )
    if is_models and worth < 0 and record is sheet:
        rises[LOSS,] = round(100 * -worth / max(_LEAST_OWNED, _owned(ctx, sheet) - worth))
    return [gain_of(table, story, record, place, rise) for place, rise in rises.items() if rise > 0]


def count_gains(table: Table, gains: list[Gain]) -> list[Gain]:
    """Add gains to the scene's totals, and return those whose total now passes its allowance."""
    if not gains:
        return []
    with TurnState.edit(table) as state:
        for gain in gains:
            state.gained[gain.id] = state.gained.get(gain.id, 0) + gain.amount
    counted = (
        gain._replace(so_far=sum(state.gained.get(id, 0) for id in _counted_with(table, gain)))
        for gain in gains
    )
    return [gain for gain in counted if gain.amount > 0 and gain.so_far > gain.limit]


def _counted_with(table: Table, gain: Gain) -> set[str]:
    """Return a gain's id, and those of the same allowance for the characters of its player's other accounts.

    A loss is measured against what one character owns, so it is that character's alone.
    """
    others = people(table, [gain.user]) - {gain.user} if gain.user and gain.name != LOSS else set()
    in_play = Story.load(table).in_play if others else {}
    sheets = (in_play.get(user) or table.characters.active(user).id for user in others)
    return {gain.id, *(f"{id}/{gain.name}" for id in sheets)}


def refuse_number_as_text(table: Table, change: Change) -> None:
    """Refuse to turn a number on a sheet into text, from which no damage could be taken."""
    is_still_number = is_number(change.after) or change.after is MISSING or formula_of(change.after)
    if is_number(change.before) and not is_still_number and isinstance(table.open(change.record), Character):
        raise Refusal("allowance.stays_number", key=change.key)


def allowance_named(table: Table, typed: str) -> str:
    """Return the name under which an allowance is kept, given any name of it, of money or of a value."""
    system, sheet = table.system, table.characters.active()
    holds_money = any(each.is_money and each.group == typed for each in system.rules.values.values())
    if belongings(table).rate(sheet, typed) or (holds_money and system.section_kind(typed) != "plain"):
        return WEALTH
    worded = (name for name in (*ALLOWANCES, *system.rules.gains) if f"allowance.name.{name}" in catalog)
    for name in worded:
        if fold(typed) in (name, *(plain(render(_label(table, name), lang)) for lang in LANGUAGES)):
            return name
    return ".".join(value_name(table, step) for step in typed.split("."))


def limit_of(table: Table, story: Story, names: list[str]) -> int:
    """Return the allowance for the value at a path: the story's own, or else the rule system's.

    One holds for the whole path or for any name in it, so `buffs.str` is bound as `str` is.
    """
    attributes = filter(None, map(table.system.attribute, reversed(names)))
    keys = [".".join(names), *names, *(each.group for each in attributes if each.group), _OTHER]
    keys = names if names[0] in ALLOWANCES else keys
    for limits in (story.limits, table.system.rules.gains, ALLOWANCES):
        named = limits if names != [WEALTH] else {allowance_named(table, key): n for key, n in limits.items()}
        if key := next((key for key in keys if key in named), None):
            return named[key]
    return DEFAULT_ALLOWANCE


def describe_allowance(table: Table, name: str, limit: int) -> Text:
    """Describe an allowance, as in `advantage 2`."""
    return [_label(table, name), f" {limit}{'%' * (name == LOSS)}"]


def describe_excess(table: Table, gains: list[Gain]) -> Text:
    """Say which allowances some gains pass, and by how much."""
    passed = {
        gain.name: say(
            "allowance.used",
            name=_label(table, gain.name),
            total=f"{round(gain.so_far, 1):.15g}{'%' * (gain.name == LOSS)}",
            limit=f"{gain.limit}{'%' * (gain.name == LOSS)}",
        )
        for gain in gains
    }
    shown = [*list(passed.values())[:_MAX_SHOWN], "…" if len(passed) > _MAX_SHOWN else ""]
    return say("allowance.passed", allowances=listed(shown)) if gains else ""


def _label(table: Table, name: str) -> Text:
    key = f"allowance.name.{name}"
    return say(key) if key in catalog else one_line(table.system.label(name, table.lang), 40)


def _less_treasure(
    ctx: Context, sheet: Character, money: float, things: Counter[str], rises: dict[Path, float]
) -> float:
    """Take what the module's treasure pays for out of some things and rises, and return the other money."""
    by_thing = {thing_name(ctx, name): name for name, count in things.items() if count > 0}
    by_value = {value_name(ctx.table, place[0]): place for place in rises if len(place) == 1}
    gained: dict[str, float] = {name: things[each] for name, each in by_thing.items()}
    gained |= {name: rises[each] for name, each in by_value.items()} | ({MONEY: money} if money > 0 else {})
    rest = pay_from_treasure(ctx, sheet, gained)
    for name, each in by_thing.items():
        things[each] = int(rest[name])
    rises.update({each: rest[name] for name, each in by_value.items()})
    return rest.get(MONEY, money)


def _is_harm(table: Table, key: str) -> bool:
    """Whether a value is a mark or a count that is nothing to gain, as a wound or a failed save is."""
    attribute = table.system.attribute(key)
    return (
        bool(attribute and attribute.status) and table.system.canonical(key) not in table.system.rules.gains
    )


def _boost(sheet: Character, stored: Maybe) -> int:
    """Return how much a character's effects add to their rolls and their armour."""
    return sum(
        max(0, at_best(sheet, f"0{each.bonus}")) + max(0, each.armour) + _EDGE_WORTH * (each.edge > 0)
        for each in effects_in(stored)
    )


def _things(path: Path, value: Maybe) -> dict[str, int]:
    """Return the things in the part of a bag that is at a path."""
    for step in reversed(path[1:]) if value is not MISSING else ():
        value = [value] if step.isdecimal() else {step: value}
    return dict(stacks_in(value))


def _worth(ctx: Context, name: str, count: int) -> float:
    if (price := belongings(ctx.table).price(ctx, name)) is not None:
        return price * count
    return count + (_UNPRICED_WORTH - 1) * (1 if count > 0 else -1)


def _owned(ctx: Context, sheet: Character) -> float:
    owned, rules = Goods.owned_by(ctx, sheet), belongings(ctx.table)
    money = sum(float(amount) * rules.rate(sheet, name) for name, amount in owned.money.items())
    return money + sum(_worth(ctx, *stack) for stack in owned.things)


def _rises(record: Record, path: Path, old: Maybe, new: Maybe) -> Iterator[tuple[Path, float]]:
    """Yield how far each number within a value has moved."""
    if len(path) == 1:  # Deleting a wounded character's HP heals them, since it falls back on the maximum.
        base = record.base_value(path)
        old, new = (base if value is MISSING else value for value in (old, new))
    before, after = _amounts(record, path, old), _amounts(record, path, new)
    return ((place, after.get(place, 0) - before.get(place, 0)) for place in {**before, **after})


def _amounts(record: Record, path: Path, value: Maybe) -> dict[Path, float]:
    """Return every number within a value, by path. A formula counts as its best roll."""
    if is_number(value):
        return {path: value}
    if formula := formula_of(value):
        return {path: at_best(record, formula)}
    parts = value.items() if isinstance(value, dict) else ()
    return {
        place: each for key, part in parts for place, each in _amounts(record, (*path, key), part).items()
    }
