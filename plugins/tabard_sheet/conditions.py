"""The list of a character's conditions: their effects, and the flags that the rules have set."""

from collections.abc import Iterator

from tabard.actions import Button, Context, Text, listed, registry, say, suggest_entries
from tabard.controls import Form, Input, Item, Link, Listing, forms, lists, options
from tabard.game import Character
from tabard.game.rules.effects import Effect
from tabard_sheet.sheet import delete, edit

# The fight's plugin keeps effects, outside a fight too. Without it, a sheet has only flags.
_ADD, _END = "init effect", "init dispel"
_KIND = "condition"
_MAX_NAME_CHARS = 60
_MAX_ROUNDS = 100_000


@lists.declare()
def condition_list(ctx: Context, sheet: Character) -> Listing | None:
    """List each condition with the button that ends it."""
    end, raised = say("controls.end"), [flag for flag in _flags(sheet) if sheet.get(flag) == 1]
    # One that follows from another value, as from 0 hit points, ends only with that.
    items = [
        Item(flag, controls=[Button(end, delete.call(keys=f'"{flag}"'))] if sheet.has(flag) else [])
        for flag in raised
    ]
    for effect in sheet.effects.all if _END in registry else ():
        ending = registry[_END].call(name=sheet.owner, effect=effect.name)
        items.append(Item(effect.name, _detail(effect), [Button(end, ending)]))
    if _ADD not in registry and not _flags(sheet):
        return None
    add = Link(say("controls.add_condition"), "condition")
    return Listing("conditions", say("controls.conditions"), items, [add], raised, after="state")


@forms("condition")
def condition_forms(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Add an effect by its name, or set one of the rules' flags."""
    add = say("controls.add")
    if _ADD in registry:
        names = suggest_entries(_KIND).names(ctx, {})
        known = options(
            each.label(sheet.lang) for name in names for each in ctx.compendium.named([_KIND], name)
        )
        inputs = [
            Input("effect", say("controls.condition"), options=known, most=_MAX_NAME_CHARS, is_required=True),
            Input("rounds", say("controls.rounds"), "number", least=1, most=_MAX_ROUNDS),
        ]
        yield Form("effect", add, registry[_ADD].call(name=sheet.owner), inputs)
    if flags := [flag for flag in _flags(sheet) if sheet.get(flag) != 1]:
        which = Input("values", say("controls.flag"), "one", options=options(flags), words='"{}":1')
        yield Form("flag", add, edit.call(), [which], say("controls.flags"), folded=listed(flags))


def _flags(sheet: Character) -> list[str]:
    values = sheet.system.rules.values
    return [sheet.system.label(key, sheet.lang) for key, each in values.items() if each.status == "flag"]


def _detail(effect: Effect) -> Text:
    parts = [
        effect.bonus,
        say("controls.concentration") if effect.is_concentration else "",
        say("controls.until", round=effect.until) if effect.until else "",
        say("controls.lasts", count=effect.rounds) if effect.rounds else "",
    ]
    return listed(parts)
