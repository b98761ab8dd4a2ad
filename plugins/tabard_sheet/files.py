"""A character from another program's file: which sheet it goes on, and what the reply says."""

from collections.abc import Sequence

from tabard.actions import Context, Refusal, Result, Text, lines, listed, report, say
from tabard.game import Character, checked_name, give_nickname
from tabard.transfer import FileCharacter
from tabard_sheet.characters import activate
from tabard_sheet.last_import import LastImport

_MAX_CHANGES = 12
_MAX_LEFT_OUT = 25


def import_file(ctx: Context, character: FileCharacter, is_into_active: bool, may_replace: bool) -> Result:
    """Put a character on its sheet, which is made or updated, and play it here."""
    table, name = ctx.table, checked_name(character.name)
    if table.system.name != character.system:
        raise Refusal("file_import.other_system", name=name, system=character.system, here=table.system_title)
    sheet = _sheet_for(ctx, character, is_into_active)
    last = LastImport(table, sheet)
    is_update = last.is_of(character) and not may_replace
    if not is_update and sheet.read_all():
        if not may_replace:
            raise sheet.refusal("file_import.filled", program=character.program)
        sheet.load({})
    if is_into_active and not is_update:
        give_nickname(ctx.table, sheet, name)

    stored = character.store(ctx, sheet, last.remembered() if is_update else None)
    last.remember(character)

    wording = "made" if not is_update else "updated" if stored.changes else "unchanged"
    text = lines(
        sheet.phrase(f"file_import.{wording}", program=character.program),
        stored.summary,
        _some_of("file_import.changes", stored.changes if is_update else (), _MAX_CHANGES),
        _some_of("file_import.unread", stored.unread, _MAX_LEFT_OUT),
        _some_of("file_import.left_out", stored.left_out, _MAX_LEFT_OUT),
        say("import.bring", name=sheet.owner) if table.origin.chat.is_solo and not is_update else "",
    )
    data = {
        "name": sheet.owner,
        "count": len(sheet.read_all()),
        "left_out": [*stored.unread, *stored.left_out],
    }
    return report(ctx, data, text)


def _sheet_for(ctx: Context, character: FileCharacter, is_into_active: bool) -> Character:
    """Play and return the sheet that came from this character, or else the one that has its name."""
    characters, user, active = ctx.table.characters, ctx.speaker.user, ctx.table.character()
    if is_into_active or LastImport(ctx.table, active).is_of(character):
        return active
    for id in characters.names(user):
        if LastImport(ctx.table, sheet := characters.character(user, id)).is_of(character):
            characters.choose(user, sheet)
            return sheet
    name = checked_name(character.name)
    return active if characters.named(user, name) is active else activate(ctx, name)[0]


def _some_of(wording: str, things: Sequence[Text], most: int) -> Text:
    shown: Text = listed(things[:most])
    if len(things) > most:
        shown = say("change.more", shown=shown, count=len(things) - most)
    return say(wording, things=shown) if things else ""
