"""The lists of counters and spell slots, and the forms for them and for rests."""

from collections.abc import Iterator

from tabard.actions import Button, Context, Text, registry, say
from tabard.building import is_filled
from tabard.controls import Form, Input, Item, Link, Listing, Option, forms, lists, tools
from tabard.game import Character, coins
from tabard_dnd.resources import (
    ALL_SLOTS,
    CounterRule,
    change_counter,
    change_slots,
    counter_rules,
    create_counter,
    delete_counter,
    long_rest,
    short_rest,
    slot_name,
)
from tabard_dnd.scores import number

_STEPS = {"−": "-1", "+": "+1"}
_MAX_SLOTS = 99
_MAX_COUNT = 1_000_000
_MAX_HIT_DICE = 40


@lists.declare("dnd")
def counter_list(ctx: Context, sheet: Character) -> Listing:
    """List each counter with what is left of it."""
    rules = counter_rules(sheet)
    items = [
        Item(
            name,
            _left(sheet, name, rule),
            [Link(say("dnd_controls.use"), "counter", name)] if rule.uses else [],
            "counter",
            steps=[Button(sign, change_counter.call(name=name, amount=by)) for sign, by in _STEPS.items()],
        )
        for name, rule in rules.items()
    ]
    keys = ["counters", *(name for name in rules if not coins.holds_coins(name))]
    new = Link(say("dnd_controls.add_counter"), "new counter")
    return Listing("counters", say("dnd_controls.counters"), items, [new], keys, after="abilities")


def _left(sheet: Character, name: str, rule: CounterRule) -> str:
    return f"{number(sheet, name)}" if rule.max is None else f"{number(sheet, name)}/{rule.max}"


@forms("counter", "dnd")
def counter_form(ctx: Context, sheet: Character, name: str) -> Iterator[Form]:
    """Use the feature that a counter limits, or else set the counter. Either form can remove it."""
    if not (rule := counter_rules(sheet).get(name)):
        return
    about: Text = [_left(sheet, name, rule), " · ", say(f"dnd_controls.reset.{rule.reset}")]
    remove = [Button(say("controls.remove"), delete_counter.call(name=name))]
    if rule.uses and "use" in registry:
        label = say("dnd_controls.uses")
        uses = Input("uses", label, "number", 1, least=1, most=rule.uses, argument="what")
        call = registry["use"].call(what=name)
        yield Form(
            "use", say("dnd_controls.use"), call, [uses] * (rule.uses > 1), about=about, buttons=remove
        )
    else:
        most = _MAX_COUNT if rule.max is None else rule.max
        left = Input(
            "amount",
            say("dnd_controls.left"),
            "number",
            number(sheet, name),
            least=rule.min,
            most=most,
            is_required=True,
        )
        call = change_counter.call(name=name, amount="set")
        yield Form("set", say("controls.save"), call, [left], about=about, buttons=remove)


@forms("new counter", "dnd")
def new_counter(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Create a counter."""
    resets = [Option(each, say(f"dnd_controls.reset.{each}")) for each in ("long", "short", "none")]
    inputs = [
        Input("name", say("dnd_controls.name"), most=40, is_required=True),
        Input("max", say("dnd_controls.uses"), "number", 1, least=1, most=_MAX_COUNT, is_required=True),
        Input("reset", say("dnd_controls.refill"), "one", options=resets),
    ]
    yield Form("add", say("controls.add"), create_counter.call(), inputs)


def slot_items(sheet: Character) -> list[Item]:
    """Return a line for each level of spell slot that a sheet has."""
    return [
        Item(
            say("dnd_controls.slot", level=slot_name(sheet, key)),
            f"{number(sheet, key)}/{most}",
            steps=[
                Button(sign, change_slots.call(change=f"{key.removeprefix('slot')} {step}"))
                for sign, step in _STEPS.items()
            ],
        )
        for key in ALL_SLOTS
        if (most := number(sheet, f"{key}max"))
    ]


@forms("slots", "dnd")
def slot_forms(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Set how many slots a sheet has."""

    def count(key: str, label: Text, least: int = 0, most: int = _MAX_SLOTS) -> Input:
        held = max(least, number(sheet, key))
        return Input(key, label, "number", held, least=least, most=most, is_required=True, argument="change")

    save, about = say("controls.save"), say("dnd_controls.slots_about")
    levels = [count(f"{key}max", slot_name(sheet, key)) for key in ALL_SLOTS if key != "pact"]
    yield Form("levels", save, change_slots.call(change="init"), levels, about=about)
    pact = [
        count("pactmax", say("dnd_controls.slots")),
        count("pact level", say("dnd_controls.slot_level"), 1, 9),
    ]
    title, held = say("dnd_controls.pact"), str(number(sheet, "pactmax"))
    yield Form("pact", save, change_slots.call(change="pact"), pact, title, folded=held)


@tools.declare("dnd")
def rest_tool(ctx: Context, sheet: Character) -> Iterator[Link]:
    """Offer rests."""
    if is_filled(sheet):
        yield Link(say("dnd_controls.rest"), "rest")


@forms("rest", "dnd")
def rest_forms(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Take a short or a long rest."""
    left = min(number(sheet, "hit dice"), _MAX_HIT_DICE)
    dice = [Input("hit_dice", say("dnd_controls.hit_dice", left=left), "number", 0, most=left)] * (left > 0)
    yield Form(
        "short", say("dnd_controls.short"), short_rest.call(), dice, about=say("dnd_controls.short_about")
    )
    yield Form("long", say("dnd_controls.long"), long_rest.call(), about=say("dnd_controls.long_about"))
