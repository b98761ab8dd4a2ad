"""`/help`, derived from the declared actions."""

import re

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
from tabard.text import narrow, nearest, one_line
from tabard.wording import Lang, plain, render


class Topic(Args):
    command: str = ""


@action("help", aliases=["帮助"], role=Role.ANYONE, rank=1000)
def show_help(ctx: Context, args: Topic) -> Result:
    line = Line(narrow(args.command).lower().lstrip("/.。"))
    if not line:
        offered = (
            c for c in registry.commands if any(a.is_offered_at(ctx.table) for a in c.actions.values())
        )
        rows = [
            say("help.row", name=_name(command, ctx.table.lang), about=command.about) for command in offered
        ]
        return Result(lines(*rows, say("help.footer")))
    word = line.word()
    if word not in registry.spellings():
        if likely := nearest(word, registry.spellings()):
            raise Refusal("help.near", word=one_line(word, 20), likely=likely)
        raise Refusal("help.unknown", word=one_line(word, 20))
    command = registry.command(word)
    if line and "" not in command.actions:
        chosen = command.choose(line)
        return Result(lines(say("help.row", name=chosen.name, about=chosen.about), _examples(chosen)))
    return Result(_page(command))


def _name(command: Command, lang: Lang) -> str:
    """Chinese tables know commands by their short forms, so they get the one that the examples use."""
    first = next(iter(command.actions.values()))
    example = re.match(r"\W(\w+)", plain(render(first.examples, lang)))
    return example[1] if lang == "zh" and example else command.name


def _page(command: Command) -> Text:
    names = " ".join(
        [command.name, *(f".{word}" for word in registry.spellings(command) if word != command.name)]
    )
    sections = [
        lines(say("help.section", about=each.about) if subcommand else "", _examples(each))
        for subcommand, each in command.actions.items()
    ]
    return lines(say("help.row", name=names, about=command.about), *sections)


def _examples(action: Action) -> Text:
    return say("help.examples", examples=action.examples)
