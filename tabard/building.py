"""What every rule system's `/build` shares: the character's name, the sheet to fill, and earlier answers."""

import re
from typing import Self

from tabard.actions import Context, Result, report, say
from tabard.controls import Input
from tabard.game import (
    MAX_NAME_CHARS,
    Character,
    Document,
    checked_name,
    give_nickname,
    new_character,
    rename_character,
)
from tabard.text import fold, narrow

NAME_WORDS = ("name", "名字", "改名")
"""The words after `/build` that rename a character."""

_NAME = re.compile(
    r"""["“「]([^"”」]+)["”」]|(?:(?<!\S)(?:-?name[d:=]?|called)(?:\s+|(?<=[:=]))|(?:名字|名叫|叫):?\s*)(?!["“「])(\S+)""",
    re.IGNORECASE,
)
_PATIENCE_SECONDS = 15 * 60


class BuildRequest(Document):
    """What a player has asked for so far. A subclass adds its system's fields and names its collection."""

    OWNER, COLLECTION = "campaign", "build_requests"

    name: str = ""
    at: float = 0

    def after_earlier_answers(self, ctx: Context) -> Self:
        """Return the request with its gaps filled from what the speaker said a short while ago."""
        earlier = self.load(ctx.table, ctx.speaker.user)
        if ctx.now - earlier.at > _PATIENCE_SECONDS:
            return self
        return earlier.model_copy(update=self.model_dump(exclude_defaults=True))

    def keep(self, ctx: Context) -> None:
        """Store the request until the speaker's next answer."""
        self.model_copy(update={"at": ctx.now}).save(ctx.table, ctx.speaker.user)


def split_off_name(text: str) -> tuple[str, str]:
    """Return the name that is quoted in a text or follows a word such as `named`, or "", and the rest."""
    if not (named := _NAME.search(narrow(text))):
        return "", text
    name = text[slice(*named.span(1 if named[1] else 2))].strip()
    return name, f"{text[: named.start()]} {text[named.end() :]}"


def is_filled(sheet: Character) -> bool:
    """Whether a sheet has any value of the rules. Coins, things and macros are no obstacle to building."""
    return any((known := sheet.system.attribute(key)) and not known.is_money for key in sheet.read_all())


def sheet_to_fill(ctx: Context, sheet: Character, name: str) -> Character:
    """Return a new character of this name, or the sheet if there is no name or it is empty and so named."""
    if name and (is_filled(sheet) or fold(name) != fold(ctx.table.characters.given_name(sheet) or "")):
        sheet = new_character(ctx.table, ctx.speaker.user, checked_name(name))
        ctx.table.characters.choose(ctx.speaker.user, sheet)
    return sheet


def name_inputs(ctx: Context, sheet: Character) -> list[Input]:
    """Return a build form's input for the name, which a filled sheet needs and another's can't be given."""
    name = Input(
        "name",
        say("controls.name"),
        most=MAX_NAME_CHARS,
        is_required=is_filled(sheet),
        argument="words",
        words='"{}"',
    )
    return [name] if ctx.table.speaks_for(sheet.user) else []


def rename(ctx: Context, sheet: Character, name: str) -> Result:
    """Rename the speaker's named character, or give any other a nickname at this table."""
    characters, before = ctx.table.characters, sheet.owner
    if characters.is_named(sheet) and ctx.table.speaks_for(sheet.user):
        rename_character(ctx.table, sheet, checked_name(name))
        return report(ctx, {"name": sheet.owner})
    give_nickname(ctx.table, sheet, name)
    return report(ctx, {"name": sheet.owner}, sheet.phrase("nickname.changed", before=before))
