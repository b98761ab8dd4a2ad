"""What a character spends: counters, spell slots and hit dice, and the rests that refill them."""

import re
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Context,
    Line,
    Named,
    Player,
    Result,
    Suggest,
    Text,
    Trait,
    Whose,
    action,
    describe_changes,
    lines,
    listed,
    report,
    say,
)
from tabard.actions.health import signed_amount
from tabard.game import MISSING, Character, Record, coins
from tabard.game.records.formulas import formula_of
from tabard.game.records.values import is_number
from tabard.game.rules.effects import as_term
from tabard.game.targets import pick
from tabard.text import flatten
from tabard_dnd import wounds
from tabard_dnd.arguments import EntryName, Formula, Reason
from tabard_dnd.scores import entries, modifier, number, put

# Counters such as Ki: an ordinary number on the sheet, with bounds and a rest that refills it

Reset = Literal["short", "long", "none"]
Bound = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


class CounterRule(BaseModel):
    """A counter's bounds, and the rest that refills it."""

    max: int | None = None
    min: int = 0
    reset: Reset = "none"

    @property
    def uses(self) -> int:
        """The maximum if a rest refills it, as for a feature that `/use` spends, or else 0."""
        return (self.max or 0) if self.reset != "none" else 0


def counter_rules(sheet: Record) -> dict[str, CounterRule]:
    """Return the rule of each counter on a sheet, by name.

    A rule that has been edited into something else is left out. A counter with a coin's name has no maximum,
    since that or a rest would take money away.
    """
    found = {}
    for name, stored in entries(sheet, "counters").items():
        with suppress(ValidationError):
            rule = CounterRule.model_validate(stored)
            found[name] = CounterRule(min=rule.min) if coins.holds_coins(name) else rule
    return found


class CounterName(Whose):
    """The name of one of a character's counters."""

    name: Annotated[EntryName, Suggest(lambda ctx, _: counter_rules(ctx.record()))]


class NewCounter(CounterName):
    """A counter to create."""

    max: Bound | None = None
    min: Annotated[Bound, Named] = 0
    reset: Reset = "none"


class CounterChange(CounterName):
    """A change to a counter."""

    amount: Formula = ""
    reason: Reason = ""


@action("counter list", aliases=["ls"], system="dnd", default=True, rank=46)
def list_counters(ctx: Context, args: Whose) -> Result:
    """List a character's counters."""
    sheet = ctx.table.character(args.user_id)
    shown = describe_counters(sheet)
    text = sheet.phrase("counter.shown", counters=shown) if shown else sheet.phrase("counter.none")
    return Result(text, {name: number(sheet, name) for name in counter_rules(sheet)})


@action("counter create", aliases=["new", "add"], system="dnd", traits=Trait.EDITS_SHEET)
def create_counter(ctx: Context, args: NewCounter) -> Result:
    """Create a counter, which starts full."""
    sheet = ctx.table.character(args.user_id)
    if coins.holds_coins(args.name):
        raise sheet.refusal("counter.is_coin", name=args.name)
    if sheet.system.knows(args.name) or isinstance(sheet.get(args.name), str | list | dict):
        raise sheet.refusal("counter.taken", name=args.name)
    if args.reset != "none" if args.max is None else args.max < args.min:
        raise create_counter.invalid("max")
    rule = CounterRule(max=args.max, min=args.min, reset=args.reset)
    sheet.set(f"counters.{args.name}", rule.model_dump())
    sheet.set(args.name, args.min if args.max is None else args.max)
    text = sheet.phrase("counter.shown", counters=_counter_gauge(sheet, args.name, rule))
    return report(ctx, rule.model_dump(), text)


@action("counter change", tool="change_counter", system="dnd", toolset=NOT_IN_STORIES)
def change_counter(ctx: Context, args: CounterChange) -> Result:
    """Change a counter such as Ki: -1 spends one, "set 3" replaces it. Refused below its minimum."""
    sheet, line = ctx.table.character(args.user_id), Line(args.amount)
    name, rule = _find_counter(sheet, args.name)
    if line.keyword("set"):
        sheet.set(name, keep_in_bounds(sheet, name, ctx.amount(line.rest(), sheet)))
    elif line:
        amount = signed_amount(ctx, line.rest(), sheet)
        if coins.holds_coins(name) and is_number(held := sheet.read(name)):  # Only here has a coin a minimum.
            keep_in_bounds(sheet, name, held + amount)
        sheet.add(name, amount)
    text = sheet.phrase("counter.shown", counters=_counter_gauge(sheet, name, rule))
    return report(ctx, {name: number(sheet, name)}, text, args.reason)


@action("counter del", aliases=["delete", "rm"], system="dnd")
def delete_counter(ctx: Context, args: CounterName) -> Result:
    """Delete a counter and its value. If it counts a coin, the coins stay."""
    sheet = ctx.table.character(args.user_id)
    name, _ = _find_counter(sheet, args.name)
    sheet.discard(f"counters.{name}")
    if coins.holds_coins(name):
        return report(ctx, {"deleted": name}, sheet.phrase("counter.coins_kept", name=name))
    sheet.discard(name)
    return report(ctx, {"deleted": name}, sheet.phrase("dnd.deleted", name=name))


def keep_in_bounds(sheet: Record, key: str, value: float) -> float:
    """Return a counter's new value, cut to its maximum, or refuse one below its minimum."""
    for name, rule in counter_rules(sheet).items():
        if sheet.system.canonical(name) == sheet.system.canonical(key):
            if value < rule.min:
                raise sheet.refusal("counter.short", counter=_counter_gauge(sheet, name, rule), min=rule.min)
            return value if rule.max is None else min(value, rule.max)
    return value


def describe_counters(sheet: Record) -> Text:
    """Return every counter on a sheet, with its maximum."""
    return listed(_counter_gauge(sheet, name, rule) for name, rule in counter_rules(sheet).items())


def _find_counter(sheet: Record, typed: str) -> tuple[str, CounterRule]:
    if not (known := counter_rules(sheet)):
        raise sheet.refusal("counter.none")
    return pick(typed, [(name, (name, rule)) for name, rule in known.items()])


def _counter_gauge(sheet: Record, name: str, rule: CounterRule) -> Text:
    left = number(sheet, name)
    return f"{name} {left}" if rule.max is None else say("dnd.gauge", name=name, left=left, most=rule.max)


# Spell slots, and a warlock's pact slots

_LEVEL_SLOTS = [f"slot{level}" for level in range(1, 10)]
ALL_SLOTS = [*_LEVEL_SLOTS, "pact"]

_COUNT = r"[0-9]{1,2}"
_COUNTS = re.compile(rf"(?:{_COUNT}(?:[\s,]+|$)){{1,9}}")
_CHANGE = re.compile(rf"(?:lv)?([1-9]|pact|契约)(?:环\s*|\s+|(?=[-+]))([-+]?)\s*({_COUNT})")
_PACT = re.compile(rf"({_COUNT})\s+([1-9])")


class SlotsArgs(Args):
    """A change to a character's spell slots, as it was typed."""

    change: str = Field("", max_length=100)
    user_id: Player = None


@action("game slots", aliases=["ss", "spellslot"], system="dnd", traits=Trait.EDITS_SHEET)
def change_slots(ctx: Context, args: SlotsArgs) -> Result:
    """Show, set, spend or refill a character's spell slots."""
    sheet, line = ctx.table.character(args.user_id), Line(flatten(args.change))
    word = line.keyword("init", "pact", "rest", "clr", "set")
    rest = line.rest()
    change = _CHANGE.fullmatch(f"pact {rest}" if word == "pact" else rest)
    if word == "init" and _COUNTS.fullmatch(rest):
        counts = [int(count) for count in re.findall("[0-9]+", rest)]
        for key, count in zip(_LEVEL_SLOTS, counts + [0] * 9, strict=False):
            _set_slots(sheet, key, count)
    elif word == "pact" and (pact := _PACT.fullmatch(rest)):
        _set_slots(sheet, "pact", int(pact[1]))
        put(sheet, "pact level", int(pact[2]))
    elif word == "rest" and not rest:
        refill(sheet, ALL_SLOTS)
    elif word == "clr" and not rest:
        for key in ALL_SLOTS:
            _set_slots(sheet, key, 0)
    elif word in (None, "set", "pact") and change:
        key = f"slot{change[1]}" if change[1].isdecimal() else "pact"
        if word == "set" and not change[2]:
            _set_slots(sheet, key, int(change[3]))
        else:
            _spend_slots(sheet, key, (number(sheet, key) if change[2] else 0) + int(change[2] + change[3]))
    elif word or rest:
        raise change_slots.invalid("change")
    shown = describe_slots(sheet)
    text = sheet.phrase("slots.shown", slots=shown) if shown else sheet.phrase("slots.none")
    data = {key: number(sheet, key) for key in ALL_SLOTS if number(sheet, f"{key}max")}
    return report(ctx, data, text)


def spend_slot(sheet: Character, level: int) -> tuple[int, Text]:
    """Spend a slot of a level, or else a pact slot, and return its level and what is left in words."""
    key = f"slot{level}"
    if number(sheet, "pact") and number(sheet, "pact level") >= level and number(sheet, key) < 1:
        key, level = "pact", number(sheet, "pact level")
    if number(sheet, key) < 1 and (higher := lowest_slot(sheet, level + 1)):
        raise sheet.refusal("slots.higher", level=level, higher=higher)
    _spend_slots(sheet, key, number(sheet, key) - 1)
    return level, say("slots.left", slots=_slot_gauge(sheet, key))


def lowest_slot(sheet: Record, least: int) -> int | None:
    """Return the lowest level, from `least` up, for which a character has a slot left."""
    pact = number(sheet, "pact level") if number(sheet, "pact") > 0 else 0
    has_slot = (
        n for n in range(least, 10) if n <= pact or min(number(sheet, f"slot{n}{m}") for m in ("", "max")) > 0
    )
    return next(has_slot, None)


def describe_slots(sheet: Record) -> Text:
    """Return the slots that a sheet has left at each level, with their maximum."""
    return listed(_slot_gauge(sheet, key) for key in ALL_SLOTS if number(sheet, f"{key}max"))


def refill(sheet: Record, keys: list[str]) -> None:
    """Set each of these values to its maximum, if it has one."""
    for key in keys:
        if most := number(sheet, f"{key}max"):
            put(sheet, key, most)


def _set_slots(sheet: Record, key: str, count: int) -> None:
    if count:
        put(sheet, f"{key}max", count)
        put(sheet, key, count)
    else:
        sheet.discard(key, f"{key}max")


def _spend_slots(sheet: Character, key: str, left: int) -> None:
    most = number(sheet, f"{key}max")
    if not (shown := describe_slots(sheet)):
        raise sheet.refusal("slots.none")
    if left < 0 or not most:
        raise sheet.refusal("slots.short", slot=slot_name(sheet, key), slots=shown)
    put(sheet, key, min(left, most))


def slot_name(sheet: Record, key: str) -> Text:
    """Return what a level of slot, or the pact slots, are called."""
    if key == "pact":
        return say("slots.pact", level=number(sheet, "pact level"))
    return say("slots.level", level=key[-1])


def _slot_gauge(sheet: Record, key: str) -> Text:
    left, most = number(sheet, key), number(sheet, f"{key}max")
    return say("dnd.gauge", name=slot_name(sheet, key), left=left, most=most)


# Rests and hit dice


class ShortRestArgs(Whose):
    """Who rests, and how many hit dice they spend."""

    hit_dice: int = Field(0, ge=0, le=40)


@action(
    "rest short",
    aliases=["短"],
    tool="short_rest",
    system="dnd",
    rank=47,
    traits=Trait.FOLLOWS_RULES | Trait.ACT,
)
def short_rest(ctx: Context, args: ShortRestArgs) -> Result:
    """Take a short rest: pact slots and short-rest counters refill. Only the hit dice spent heal."""
    sheet = ctx.actor(args.user_id)
    if number(sheet, "dead") or (number(sheet, "hpmax") and wounds.is_dying(sheet)):
        raise sheet.refusal("rest.down")
    with ctx.table.ruling():
        if args.hit_dice:
            _spend_hit_dice(ctx, sheet, args.hit_dice)
        refill(sheet, ["pact"])
        _reset_counters(sheet, "short")
        _pass_time(ctx, sheet, hours=1)
    return _rested(ctx, sheet, sheet.phrase("rest.short"))


@action(
    "rest long",
    aliases=["长"],
    tool="long_rest",
    system="dnd",
    traits=Trait.FOLLOWS_RULES | Trait.ACT | Trait.TAKES_A_DAY,
)
def long_rest(ctx: Context, args: Whose) -> Result:
    """Take a long rest: all HP, slots and counters, and half the hit dice, come back. Refused at 0 HP."""
    sheet = ctx.actor(args.user_id)
    if sheet.system.is_down(sheet):
        raise sheet.refusal("rest.down")
    with ctx.table.ruling():
        refill(sheet, ["hp", *ALL_SLOTS])
        if number(sheet, "thp"):
            sheet.delete("thp")
        if level := number(sheet, "level"):
            put(sheet, "hit dice", min(level, number(sheet, "hit dice") + max(1, level // 2)))
        _reset_counters(sheet, "short", "long")
        sheet.effects.break_concentration()  # Nobody concentrates in their sleep.
        _pass_time(ctx, sheet, hours=8)
    has_no_maximum = sheet.has("hp") and sheet.get("hpmax") is MISSING
    return _rested(ctx, sheet, sheet.phrase("rest.long_no_maximum" if has_no_maximum else "rest.long"))


def _spend_hit_dice(ctx: Context, sheet: Character, count: int) -> None:
    left, sides = number(sheet, "hit dice"), number(sheet, "hit die")
    die = formula_of(sheet.get("hit die")) or (f"1d{sides}" if sides else None)
    if sheet.get("hit dice") is MISSING:
        raise sheet.refusal("rest.no_die")
    if not die:
        raise sheet.refusal("rest.no_size")
    if count > left:
        raise sheet.refusal("rest.few_dice", left=left)
    formula = die + as_term(str(modifier(sheet, "con") or ""))
    sheet.add("hp", sum(max(0, ctx.table.roll(formula, sheet).total) for _ in range(count)))
    put(sheet, "hit dice", left - count)


def _pass_time(ctx: Context, sheet: Character, hours: int) -> None:
    """End the effects that no fight is counting, and that would have run out."""
    for effect in sheet.effects.end(lambda each: each.rounds is not None and each.rounds <= 600 * hours):
        ctx.table.announce(sheet.phrase("conditions.ran_out", effect=effect.name))


def _reset_counters(sheet: Character, *rests: str) -> None:
    for name, rule in counter_rules(sheet).items():
        if rule.reset in rests and rule.max is not None and number(sheet, name) != rule.max:
            sheet.set(name, rule.max)


def _rested(ctx: Context, sheet: Character, headline: Text) -> Result:
    on_sheets = [change for change in ctx.table.changes if change.owner]  # Effects announce themselves.
    return report(ctx, {"hp": sheet.calculator.number("hp")}, lines(headline, describe_changes(on_sheets)))
