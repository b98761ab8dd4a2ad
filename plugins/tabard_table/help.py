"""`/help`, derived from the declared actions."""

import math
import re
from contextlib import suppress

from tabard.actions import (
    Action,
    Args,
    Command,
    Context,
    Line,
    Refusal,
    Result,
    Role,
    Text,
    action,
    lines,
    registry,
    say,
)
from tabard.actions.parsing import PREFIXES
from tabard.game import Table, name_of_system, system_names
from tabard.text import narrow, nearest, one_line
from tabard.wording import LANGUAGES, catalog, plain, render

_SECTIONS = {"dice": 20, "sheet": 39, "play": 600, "extras": 690, "campaign": 900, "table": math.inf}
"""The sections of the index, each with the rank at which it ends. The operator's commands come apart."""
_MAX_FOUND = 10


class HelpArgs(Args):
    """A command, a section's title or a word to search for."""

    command: str = ""


@action("help", aliases=["帮助"], role=Role.ANYONE, rank=1000, only_reads=True)
def show_help(ctx: Context, args: HelpArgs) -> Result:
    """Show the index of commands, or the help for a command, a section or a word."""
    line = Line(narrow(args.command).lower().lstrip(PREFIXES), system=ctx.table.system.name)
    if not line:
        return Result(_index(ctx))
    game, word = name_of_system(line.peek()), line.word()
    game = game if f"{game}.examples.sheet" in catalog else None
    if word not in registry.spellings() or word == game or (game and line):
        if "lookup" in registry and (entry := _in_help_files(ctx, args.command)).text:
            return entry
        if game:
            return Result(_game_page(game, ctx.table))
        found = _about(ctx, f"{word} {line.rest()}".strip())
        return Result(_page(found[0], ctx.table) if len(found) == 1 else _rows(found, ctx.table))
    command = registry.command(word)
    chosen = command.choose(line) if line and "" not in command.actions_for(line.system) else None
    if line:
        raise Refusal("help.near", word=one_line(args.command, 30), likely=chosen.name if chosen else word)
    if chosen:
        return Result(lines(say("help.row", name=chosen.name, about=chosen.about), _examples(chosen)))
    return Result(_page(command, ctx.table))


def _in_help_files(ctx: Context, title: str) -> Result:
    """Return the operator's own entry of that title, as SealDice's `.help` does, or an empty result."""
    with suppress(Refusal):
        return registry["lookup"].call(name=title, is_help_title=True).run_alone(ctx)
    return Result()


def _index(ctx: Context) -> Text:
    offered, rows = _offered(ctx), []
    for section in (*_SECTIONS, "operator") if ctx.is_operator else _SECTIONS:
        names = [say("help.name", name=_name(c, ctx.table)) for c in offered if _section(c) == section]
        if names:
            spaced = [part for name in names for part in (" ", name)][1:]
            rows.append(say("help.index", title=say(f"help.title.{section}"), commands=spaced))
    return lines(*rows, say("help.footer"))


def _about(ctx: Context, word: str) -> list[Command]:
    """Return the commands of the section with a title, or else those whose description has the word."""
    offered = _offered(ctx)
    if word in ("all", "全部"):
        return [command for command in offered if ctx.is_operator or _section(command) != "operator"]
    if found := [c for c in offered if word in _in_each_language(say(f"help.title.{_section(c)}"))]:
        return found
    word = word[:100]  # It becomes a pattern, and a long one is slow to compile.
    whole = re.compile(rf"(?<![a-z]){re.escape(word)}s?(?![a-z])" if word.isascii() else re.escape(word))
    found = [
        c for c in offered if any(map(whole.search, _in_each_language(c.about_for(ctx.table.system.name))))
    ]
    if 0 < len(found) <= _MAX_FOUND:
        return found
    if likely := nearest(word, registry.spellings()):
        raise Refusal("help.near", word=one_line(word, 20), likely=likely)
    raise Refusal("help.unknown", word=one_line(word, 20))


def _offered(ctx: Context) -> list[Command]:
    return [c for c in registry.commands if any(a.is_offered_at(ctx.table) for a in c)]


def _section(command: Command) -> str:
    if all(each.role is Role.OPERATOR for each in command):
        return "operator"
    return next(section for section, end in _SECTIONS.items() if command.rank < end)


def _in_each_language(text: Text) -> list[str]:
    return [plain(render(text, lang)).lower() for lang in LANGUAGES]


def _rows(commands: list[Command], table: Table) -> Text:
    return lines(
        *(say("help.row", name=_name(c, table), about=c.about_for(table.system.name)) for c in commands)
    )


def _name(command: Command, table: Table) -> str:
    """Return a command's name. Chinese tables know the short forms, so they get the one in its examples."""
    first = next(iter(command.actions_for(table.system.name).values()))
    example = re.match(r"\W(\w+)", plain(render(first.examples, table.lang)))
    return example[1] if table.lang == "zh" and example else command.name


def _page(command: Command, table: Table) -> Text:
    words = registry.spellings(command, table.system.name)
    names = " ".join([command.name, *(f".{word}" for word in words if word != command.name)])
    # The order of declaring depends on imports, so the wording file's order is used.
    places = {key: place for place, key in enumerate(catalog)}
    actions = command.actions_for(table.system.name).items()
    sections = [
        lines(say("help.section", about=each.about) if subcommand else "", _examples(each))
        for subcommand, each in sorted(actions, key=lambda pair: places.get(pair[1].examples.key, 0))
    ]
    own = f"{table.system.name}.examples.{command.name}"
    in_this_game = say("help.examples", examples=say(own)) if own in catalog else ""
    heading = say("help.row", name=names, about=command.about_for(table.system.name))
    return lines(heading, in_this_game, *sections)


def _game_page(name: str, table: Table) -> Text:
    """Return how to choose a game, fill in its sheet, make a check and roll its own dice."""
    keys = (f"{name}.{key}" for key in ("examples.sheet", "action.check.examples", "examples.roll"))
    heading = say("help.row", name=f"set {name}", about=system_names()[name].title_in(table.lang))
    return lines(heading, *(say("help.examples", examples=say(key)) for key in keys if key in catalog))


def _examples(action: Action) -> Text:
    return say("help.examples", examples=action.examples)
