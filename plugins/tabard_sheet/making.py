"""The forms that give a player a character under any rules."""

from collections.abc import Iterator
from dataclasses import replace

from tabard.actions import Context, Trait, lines, registry, say
from tabard.building import is_filled
from tabard.controls import MAKE, Form, Input, Link, Option, forms, forms_named, tools
from tabard.game import MAX_NAME_CHARS, Character
from tabard.transfer import sheet_file_hints
from tabard_sheet.characters import new, use
from tabard_sheet.transfer import MAX_FILE_BYTES, import_character


@tools.declare()
def making_tools(ctx: Context, sheet: Character) -> Iterator[Link]:
    """Offer a character for an empty sheet, and another one to whoever looks at their own."""
    if not is_filled(sheet):
        if ctx.table.speaks_for(sheet.user) or forms_named(ctx, sheet, MAKE, ""):
            yield Link(say("controls.make"), MAKE)
    elif ctx.table.speaks_for(sheet.user):
        yield Link(say("controls.another"), MAKE)


@forms(MAKE)
def making_forms(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Start an empty sheet, import a character or play another. Nobody can do these for someone else."""
    if not ctx.table.speaks_for(sheet.user):
        return
    has_builder = any(Trait.BUILDS in each.traits and each.is_offered_at(ctx.table) for each in registry)
    name = Input("name", say("controls.blank_name"), most=MAX_NAME_CHARS, is_required=True)
    about = say("controls.blank_about")
    blank = Form("blank", say("controls.start"), new.call(), [name], say("controls.blank"))
    importing = _import_form(sheet)
    yield from (
        [importing, replace(blank, folded=about)] if has_builder else [replace(blank, about=about), importing]
    )
    yield from _switching(ctx, sheet)


def _import_form(sheet: Character) -> Form:
    return Form(
        "import",
        say("controls.import"),
        import_character.call(),
        [
            Input("file", say("controls.file"), "file", most=MAX_FILE_BYTES, argument="text"),
            Input("replace", say("controls.replace"), "flag", argument="text", words="replace"),
        ],
        title=say("controls.import_title"),
        about=lines(say("controls.import_about"), *sheet_file_hints(sheet.system.name)),
        folded=say("controls.import_folded"),
        stays=True,
    )


def _switching(ctx: Context, sheet: Character) -> Iterator[Form]:
    characters = ctx.table.characters
    names = characters.names(ctx.speaker.user)
    others = [Option(name, name) for id, name in names.items() if id != sheet.id]
    others += [Option("", say("controls.unnamed"))] if characters.is_named(sheet) else []
    if others:
        which = Input("other", say("controls.character"), "one", options=others, argument="name")
        count = say("controls.other_count", count=len(others))
        yield Form("switch", say("controls.play"), use.call(), [which], say("controls.switch"), folded=count)
