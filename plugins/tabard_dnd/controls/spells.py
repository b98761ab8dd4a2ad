"""The list of slots and spells, and the forms that cast, add and remove a spell."""

from collections.abc import Iterator

from tabard.actions import Context, Text, lines, listed, say
from tabard.controls import Form, Input, Item, Link, Listing, Option, forms, lists, options
from tabard.game import Character
from tabard.game.targets import MAX_TARGETS, targets
from tabard.text import clip
from tabard.wording import joined
from tabard_dnd.casting import Spellcast, cast, is_harmful
from tabard_dnd.compendium.spells import Spell
from tabard_dnd.controls.attacks import edge_input
from tabard_dnd.controls.names import MAX_LISTED, MAX_TEXT_CHARS, adding_form, is_plain_list, removing_buttons
from tabard_dnd.controls.resources import slot_items
from tabard_dnd.resources import ALL_SLOTS, lowest_slot
from tabard_dnd.training import names_in

_LEVELS = range(10)
_SLOT_KEYS = (*ALL_SLOTS, *(f"{key}max" for key in ALL_SLOTS), "pact level")


@lists.declare("dnd")
def spell_list(ctx: Context, sheet: Character) -> Listing:
    """List the slots, and then the spells by level."""
    spells = {name: ctx.compendium.get(Spell, name) for name in names_in(sheet, "spells")[:MAX_LISTED]}
    in_order = sorted(spells.items(), key=lambda each: each[1].level if each[1] else len(_LEVELS))
    verb = say("dnd_controls.cast")
    items = [
        Item(name, _detail(spell) if spell else "", [Link(verb, "spell", name)], "spell")
        for name, spell in in_order
    ]
    is_kept = is_plain_list(sheet, "spells")
    controls = [
        *[Link(say("dnd_controls.prepare"), "choices", "spell")] * (bool(spells) and sheet.has("class")),
        *[Link(say("dnd_controls.add_spell"), "new spell")] * is_kept,
        Link(say("dnd_controls.set_slots"), "slots"),
    ]
    keys = [*_SLOT_KEYS, *["spells"] * is_kept]
    return Listing(
        "spells", say("dnd_controls.spells"), [*slot_items(sheet), *items], controls, keys, "abilities"
    )


def level_name(level: int) -> Text:
    """Return what a spell's level is called."""
    return say("dnd_controls.level", level=level) if level else say("dnd_controls.cantrip")


def _detail(spell: Spell) -> Text:
    marks = [say(f"dnd_controls.{each}") for each in ("concentration", "ritual") if getattr(spell, each)]
    return listed([level_name(spell.level), *marks])


@forms("spell", "dnd")
def spell_form(ctx: Context, sheet: Character, name: str) -> Iterator[Form]:
    """Cast or remove a spell. One that the compendium lacks only spends its slot."""
    if spell := ctx.compendium.get(Spell, name):
        facts = joined([_detail(spell), spell.casting_time, spell.range, spell.duration], " · ")
        about = lines(facts, clip(spell.text, MAX_TEXT_CHARS))
        inputs = [*_cost_inputs(ctx, sheet, spell), *_aim_inputs(ctx, sheet, spell)]
    else:
        levels = [Option(str(level), level_name(level)) for level in _LEVELS]
        about, inputs = lines(), [Input("level", say("dnd_controls.slot_level"), "one", options=levels)]
    remove = removing_buttons(sheet, "spells", name)
    yield Form("cast", say("dnd_controls.cast"), cast.call(spell=name), inputs, about=about, buttons=remove)


def _cost_inputs(ctx: Context, sheet: Character, spell: Spell) -> Iterator[Input]:
    if not spell.level:
        return
    usable = dict.fromkeys(filter(None, (lowest_slot(sheet, level) for level in _LEVELS[spell.level :])))
    levels = [Option(str(level), level_name(level)) for level in usable or [spell.level]]
    again = [Option("", say("dnd_controls.again"))] if Spellcast(ctx, sheet, spell).lasting_level else []
    yield Input("level", say("dnd_controls.slot_level"), "one", options=[*again, *levels])
    free = "ritual" if spell.ritual else "no_slot"
    yield Input(free, say(f"dnd_controls.as_{free}"), "flag")


def _aim_inputs(ctx: Context, sheet: Character, spell: Spell) -> Iterator[Input]:
    if not (casting := spell.casting) or casting.targets == 0:
        return
    table = ctx.table
    names = [name for name, each in targets(table) if each]
    if not is_harmful(casting):
        present = filter(table.members.includes, table.roster.players)
        names += [sheet.owner, *(table.characters.active(user).owner for user in present)]
    if aims := options(names):
        yield Input("target", say("controls.target"), "many", (), aims, most=min(len(aims), MAX_TARGETS))
        if casting.attack:
            yield edge_input()


@forms("new spell", "dnd")
def new_spell(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Add any spell by its name, as when one is copied into a spellbook."""
    if is_plain_list(sheet, "spells"):
        yield adding_form(sheet, "spells", (each.label(sheet.lang) for each in ctx.compendium.all(Spell)))
