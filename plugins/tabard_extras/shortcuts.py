"""`/shortcut` and `.&name`: a player's own names for command lines, and a group's."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import (
    MAX_LINE_CHARS,
    Args,
    Call,
    Context,
    Knock,
    Line,
    Message,
    Named,
    Refusal,
    Result,
    Suggest,
    Text,
    Trait,
    Verbatim,
    action,
    fill,
    gate,
    gates,
    lines,
    listed,
    registry,
    say,
    syntax,
)
from tabard.engine import Engine
from tabard.game import Owner, Table
from tabard.store import Transaction
from tabard.text import fold, is_one_line, narrow, one_line
from tabard_extras.expansion import COMMAND, call_for, written_out
from tabard_extras.shortcut_store import (
    GroupShortcuts,
    OwnShortcuts,
    Shortcut,
    command_line,
    find_shortcut,
    speaker_at,
)

MAX_NAME_CHARS = 32
MAX_SHORTCUT_CHARS = 500
MAX_SHORTCUTS = 100
MAX_OF_ONE_PLAYER = 20
"""Of a group's shortcuts, so that one player can't take them all. Keepers have no such limit."""

_MAX_SHOWN_CHARS = 60
_OWN = Trait.BEYOND_TABLE | Trait.OWN_DATA_ONLY


def _names(ctx: Context, given: Any) -> list[str]:
    both = {**GroupShortcuts.load(ctx.table).by_name, **OwnShortcuts.load(speaker_at(ctx.table)).by_name}
    return [each.name for each in both.values()]


Name = Annotated[str, Field(max_length=MAX_NAME_CHARS), Suggest(_names)]


class ShortcutName(Args):
    """A shortcut, and whether it is the speaker's own. In a private chat it always is."""

    name: Name
    mine: Annotated[bool, Named] = False


class NewShortcut(ShortcutName):
    """A shortcut and the line that it is to stand for."""

    line: Annotated[str, Field(max_length=MAX_SHORTCUT_CHARS), Verbatim]


class ShortcutUse(Args):
    """A shortcut, and the words to put after its line."""

    name: Name
    words: Annotated[str, Field(max_length=MAX_LINE_CHARS), Verbatim] = ""


@action("shortcut list", aliases=["show", "ls"], default=True, rank=610, traits=_OWN)
def list_shortcuts(ctx: Context, args: Args) -> Result:
    """List the shortcuts. A player's own lines may hold secrets, so a group is shown only their names."""
    own = OwnShortcuts.load(speaker_at(ctx.table)).by_name.values()
    shared = GroupShortcuts.load(ctx.table).by_name.values()
    if not (own or shared):
        return Result(say("shortcut.none"), {"own": [], "group": []})
    is_private = ctx.table.origin.chat.is_private
    mine = lines(*map(_row, own)) if is_private else listed(each.name for each in own)
    return Result(
        lines(
            say("shortcut.of_group", rows=lines(*map(_row, shared))) if shared else "",
            say("shortcut.own", rows=mine) if own else "",
        ),
        {"own": [each.name for each in own], "group": [each.name for each in shared]},
    )


@action("shortcut set", aliases=["add"], traits=_OWN)
def save(ctx: Context, args: NewShortcut) -> Result:
    """Store a shortcut. The line stays out of logs, as it would if it set a secret."""
    table, user = ctx.table, ctx.speaker.user
    if not (args.name[:1].isalnum() and is_one_line(args.name) and len(args.name.split()) == 1):
        raise save.invalid("name")
    line = command_line(args.line)
    if not is_one_line(line) or registry.command_in(Message(table.origin, line)) in (None, COMMAND):
        raise Refusal("shortcut.no_command", line=one_line(line, _MAX_SHOWN_CHARS))
    stored, place = _stored(table, args)
    others = [each for name, each in stored.by_name.items() if name != fold(args.name)]
    if len(others) >= MAX_SHORTCUTS:
        raise Refusal("shortcut.too_many", limit=MAX_SHORTCUTS)
    if is_shared := isinstance(stored, GroupShortcuts):
        _require_author(table, stored.by_name.get(fold(args.name)))
        if "@" in narrow(line):  # A keeper who used it would act for that character.
            raise Refusal("shortcut.no_mentions", name=args.name)
        if sum(each.author == user for each in others) >= MAX_OF_ONE_PLAYER and not table.may_manage:
            raise Refusal("shortcut.too_many", limit=MAX_OF_ONE_PLAYER)
    stored.by_name[fold(args.name)] = Shortcut(name=args.name, line=line, author=user)
    stored.save(place)
    text = say("shortcut.saved_for_group" if is_shared else "shortcut.saved", name=args.name)
    return Result(text, {"name": args.name, "mine": not is_shared}, off_record=True)


@action("shortcut del", aliases=["delete", "rm"], traits=_OWN)
def delete(ctx: Context, args: ShortcutName) -> Result:
    """Delete a shortcut: the group's, or the speaker's own if the group has none of that name."""
    stored, place = _stored(ctx.table, args)
    if fold(args.name) not in stored.by_name:
        stored, place = OwnShortcuts.load(speaker_at(ctx.table)), speaker_at(ctx.table)
    if not (shortcut := stored.by_name.pop(fold(args.name), None)):
        raise Refusal("shortcut.unknown", name=one_line(args.name, MAX_NAME_CHARS))
    _require_author(ctx.table, shortcut)
    stored.save(place)
    return Result(say("shortcut.deleted", name=shortcut.name), {"deleted": shortcut.name})


@action("shortcut use", aliases=["run"], traits=Trait.BEYOND_TABLE)
def use(ctx: Context, args: ShortcutUse) -> Result:
    """Run a shortcut's line. A typed one never gets here, since its parser gives that line's own call."""
    return call_for(ctx.table, args.name, args.words)(ctx)


@syntax(COMMAND, "&", glued=bool, only_if=lambda rest: rest.lstrip()[:1].isalnum())
def read_use(line: Line) -> Call:
    """Parse `.&name words`."""
    if line.table is None or not line:
        return fill(use, line)
    name, mentions = line.word(), line.mentions()
    return call_for(line.table, name, line.rest(), mentions)


@syntax(COMMAND, COMMAND, "快捷指令")
def read_shortcut(line: Line) -> Call:
    """Parse `/shortcut`. As in SealDice, `set` may be left out, and `--my` marks the speaker's own."""
    is_mine = bool(line.keyword("--my"))
    chosen = registry.command(COMMAND).subcommand(line) or (save if line else list_shortcuts)
    is_mine |= bool(line.keyword("--my"))
    if chosen is use:
        return read_use(line)
    if chosen is list_shortcuts:
        return fill(chosen, line)
    if not line:
        raise chosen.missing("name")
    name = line.word()
    return fill(chosen, line, name=name, mine=is_mine | bool(line.keyword("--my")))


@gate
def gate_the_line_too(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Put the line that a typed shortcut stands for through every gate."""
    if knock.command != COMMAND or not knock.message or not (typed := registry.recognise(knock.message)):
        return False
    given = {}
    with suppress(Refusal):  # The call will give that refusal itself.
        given = dict(call.arguments) if (call := typed.parse()).action is use else {}
    table = engine.view(transaction, knock.origin)
    if "name" in given and (shortcut := find_shortcut(table, given["name"])):
        message = written_out(table, shortcut, given.get("words", ""))
        if (command := registry.command_in(message)) not in (None, COMMAND):
            for check in gates:
                check(engine, transaction, Knock(knock.origin, command, message))
    return False


def _stored(table: Table, args: ShortcutName) -> tuple[OwnShortcuts | GroupShortcuts, Owner | Table]:
    """Return the shortcuts that a call is about, and where they are saved."""
    if args.mine or table.origin.chat.is_private:
        return OwnShortcuts.load(speaker_at(table)), speaker_at(table)
    return GroupShortcuts.load(table), table


def _require_author(table: Table, shortcut: Shortcut | None) -> None:
    if shortcut and shortcut.author != table.origin.speaker.user and not table.may_manage:
        raise Refusal("shortcut.someone_elses", name=shortcut.name)


def _row(shortcut: Shortcut) -> Text:
    return say("shortcut.row", name=shortcut.name, line=one_line(shortcut.line, _MAX_SHOWN_CHARS))
