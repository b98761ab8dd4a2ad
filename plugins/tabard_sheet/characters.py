"""`/character` and `.nn`: named characters, which their owner can carry from table to table."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Member,
    Refusal,
    Result,
    Suggest,
    Text,
    action,
    fill,
    lines,
    listed,
    registry,
    report,
    say,
    syntax,
)
from tabard.game import Character, checked_name, give_nickname, new_character, rename_character
from tabard.text import fold, narrow, one_line
from tabard_sheet.last_import import LastImport

# Finding the character that has a name

_CLEARING = ("clr", "clear", "reset", "del", "delete", "rm", "remove", "删除", "刪除", "清除", "清空", "重置")


def clears_name(typed: str) -> bool:
    """Whether a word clears a nickname, as in `.nn del`. With a capital, `Del` is a name."""
    word, *rest = typed.split()
    if fold(word) not in _CLEARING or word == "Del":
        return False
    if rest and not word.istitle():
        raise Refusal("nickname.clear_alone", word=word)
    return not rest


def _own_characters(ctx: Context, given: object) -> Iterable[str]:
    return ctx.table.characters.names(ctx.speaker.user).values()


Name = Annotated[str, AfterValidator(checked_name)]
OwnName = Annotated[Name, Suggest(_own_characters)]


def _find_own(ctx: Context, name: str) -> Character:
    """Return one of the speaker's characters by its name or its number in `/character list`, or refuse."""
    characters, user = ctx.table.characters, ctx.speaker.user
    names = characters.names(user)
    numbered = {str(number): id for number, id in enumerate(names, 1)}
    if character := characters.named(user, name):
        return character
    if id := numbered.get(narrow(name)):
        return characters.character(user, id)
    if not names:
        raise Refusal("character.none")
    known = listed(one_line(each, 20) for each in [*names.values()][:10])
    raise Refusal("character.unknown", name=name, names=known)


def _find_or_make(ctx: Context, name: str) -> tuple[Character, bool]:
    """Return the speaker's character of this name, and whether it had to be made."""
    found = ctx.table.characters.named(ctx.speaker.user, name)
    return found or new_character(ctx.table, ctx.speaker.user, name), found is None


def activate(ctx: Context, name: str) -> tuple[Character, bool]:
    """Play the speaker's character of this name here, and return what `find_or_make` does."""
    character, is_new = _find_or_make(ctx, name)
    ctx.table.characters.choose(ctx.speaker.user, character)
    return character, is_new


# The commands


class NewCharacter(Args):
    """The name of a new character."""

    name: Name


class CharacterName(Args):
    """The name or number of one of the speaker's characters."""

    name: OwnName


class OptionalCharacterName(Args):
    """The name or number of one of the speaker's characters, which may be left out."""

    name: OwnName | None = None


class CharacterRename(Args):
    """A new name, and the character that it is for. The default is the active one."""

    new_name: Name
    name: OwnName | None = None


class NicknameArgs(Args):
    """A nickname, and whose it is."""

    name: Name | None = None
    user_id: Member = None


@action("character list", aliases=["ls", "show"], default=True, rank=22)
def list_characters(ctx: Context, args: Args) -> Result:
    """List the speaker's named characters, and say which is active."""
    characters, user = ctx.table.characters, ctx.speaker.user
    names, active = characters.names(user), characters.active()
    rows = []
    for number, (id, name) in enumerate(names.items(), 1):
        nickname = characters.nickname(characters.character(user, id))
        shown = say("character.alias", name=name, nickname=nickname) if nickname else name
        wording = "character.row_active" if id == active.id else "character.row"
        rows.append(say(wording, number=number, name=shown))
    heading = _playing(active.owner, characters.is_named(active))
    return Result(lines(heading, *(rows or [say("character.none")])), list(names.values()))


def _playing(name: str, is_named: bool) -> Text:
    return say("character.playing" if is_named else "character.playing_own", name=name)


@action("character new")
def new(ctx: Context, args: NewCharacter) -> Result:
    """Make a named character with an empty sheet, and play it here."""
    ctx.table.characters.choose(ctx.speaker.user, new_character(ctx.table, ctx.speaker.user, args.name))
    return report(ctx, {"name": args.name}, say("character.made", name=args.name))


@action("character use", aliases=["tag"])
def use(ctx: Context, args: OptionalCharacterName) -> Result:
    """Play a named character here, or with no name, the table's own."""
    characters = ctx.table.characters
    characters.choose(ctx.speaker.user, _find_own(ctx, args.name) if args.name else None)
    name = ctx.table.character().owner
    return report(ctx, {"name": name}, _playing(name, bool(args.name)))


@action("character rename", aliases=["nn"])
def rename(ctx: Context, args: CharacterRename) -> Result:
    """Rename one of the speaker's named characters."""
    characters = ctx.table.characters
    character = _find_own(ctx, args.name) if args.name else characters.active()
    if not characters.is_named(character):
        raise Refusal("character.unnamed", name=args.new_name)
    rename_character(ctx.table, character, args.new_name)
    return report(ctx, {"name": args.new_name})


@action("character copy", aliases=["cpy"])
def copy(ctx: Context, args: CharacterRename) -> Result:
    """Make a named character with another's values."""
    original = _find_own(ctx, args.name) if args.name else ctx.table.character()
    new_character(ctx.table, ctx.speaker.user, args.new_name).load(original.read_all())
    return report(ctx, {"name": args.new_name}, original.phrase("character.copied", name=args.new_name))


@action("character save")
def save(ctx: Context, args: OptionalCharacterName) -> Result:
    """Copy the active character's values to a named character, which is made if need be."""
    active = ctx.table.character()
    name = args.name or active.owner
    # A joined account's character may be listed with a number, while its plain name means another.
    is_itself = not args.name and name == ctx.table.characters.given_name(active)
    saved, is_new = (active, False) if is_itself else _find_or_make(ctx, name)
    if saved is active:
        return Result(say("character.always_saved", name=name))
    saved.load(active.read_all())
    wording = "character.copied" if is_new else "character.saved_over"
    return report(ctx, {"name": name}, active.phrase(wording, name=name))


@action("character load")
def load(ctx: Context, args: CharacterName) -> Result:
    """Copy a named character's values to the active character."""
    saved, active = _find_own(ctx, args.name), ctx.table.character()
    name = str(ctx.table.characters.given_name(saved))
    if saved is active:
        return Result(say("character.always_saved", name=name))
    active.load(saved.read_all())
    if not ctx.table.characters.is_named(active):
        give_nickname(ctx.table, active, name)
    return report(ctx, {"name": name}, say("character.loaded", name=name, count=len(active.read_all())))


@action("character del", aliases=["delete", "rm"])
def delete(ctx: Context, args: CharacterName) -> Result:
    """Delete one of the speaker's named characters."""
    character, characters = _find_own(ctx, args.name), ctx.table.characters
    name = str(characters.given_name(character))
    if character is characters.active():
        ctx.table.require_unlocked()
    character.load({})
    LastImport(ctx.table, character).forget()
    characters.library(character.maker).delete(character.id)
    return report(ctx, {"deleted": name}, say("character.deleted", name=name))


@action("nickname", rank=23)
def nickname(ctx: Context, args: NicknameArgs) -> Result:
    """Show, set or clear the name that a character has at this table."""
    character = ctx.table.character(args.user_id)
    if args.name is None:
        return Result(character.phrase("nickname.shown"), {"name": character.owner})
    before = character.owner
    give_nickname(ctx.table, character, None if clears_name(args.name) else args.name)
    return report(ctx, {"name": character.owner}, character.phrase("nickname.changed", before=before))


@syntax("nickname", "nickname", "nn", glued=lambda rest: rest.strip() in ("del", "clr"))
def read_nickname(line: Line) -> Call:
    """Parse `/nickname` and `.nn`."""
    return fill(nickname, line, user_id=line.sole_mention())


@syntax("character", "ch", only_if=lambda rest: _subcommand(Line(rest)))
@syntax("character", "character", "pc", glued=lambda rest: _subcommand(Line(rest)))
def read_character(line: Line) -> Call:
    """Parse `/character` and `.pc`."""
    if line.keyword("untagall"):
        raise Refusal("character.no_untag_all")
    if line.keyword("untag"):
        return fill(use, line, name=None)
    chosen = registry.command("character").choose(line)
    if chosen in (rename, copy):  # The old name comes first, and may be left out.
        first = line.word() or None
        return fill(chosen, line, name=first) if line or not first else chosen.call(new_name=first)
    return fill(chosen, line)


@syntax("character", "char", glued=lambda rest: _subcommand(Line(rest)))
def read_switch(line: Line) -> Call:
    """Parse `.char`, where a bare name switches character, as Avrae's players expect."""
    return fill(use, line) if line and not _subcommand(line.copy()) else read_character(line)


def _subcommand(line: Line) -> bool:
    return registry.command("character").subcommand(line) is not None
