"""Commands with a one-line answer: `.ping`, `.userid`, `.gugu`, `.text` and `.modu`."""

import re
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Role,
    Text,
    Verbatim,
    action,
    fill,
    lines,
    say,
    syntax,
)
from tabard.actions.parsing import is_talk
from tabard.text import one_line
from tabard_extras.lots import unused_face

MAX_TEXT_CHARS = 500
MAX_ROLLS_IN_TEXT = 20

_EXCUSES = 12
_BRACES = re.compile(r"\{([^{}]*)\}")
_PLAYER = ("$t玩家", "$t玩家_RAW", "name")


@action("fun ping", role=Role.ANYONE, only_reads=True)
def ping(ctx: Context, args: Args) -> Result:
    """Show that the bot is listening."""
    return Result(say("fun.pong"), {"pong": True})


@action("fun id", only_reads=True)
def show_ids(ctx: Context, args: Args) -> Result:
    """Show the ids by which an operator names the speaker and the chat."""
    user, chat = ctx.speaker.user, ctx.table.origin.chat
    text = lines(say("fun.user_id", id=user), "" if chat.is_private else say("fun.chat_id", id=chat.id))
    return Result(text, {"user": user, "chat": chat.id})


@action("fun excuse")
def make_excuse(ctx: Context, args: Args) -> Result:
    """Give a reason to miss tonight's game."""
    excuse = say(f"excuse.{unused_face(ctx, _EXCUSES)}")
    return Result(say("fun.excuse", name=ctx.table.character().owner, excuse=excuse), ctx.worded(excuse))


class TextArgs(Args):
    """A text with dice or values in braces."""

    text: Annotated[str, Field(max_length=MAX_TEXT_CHARS), Verbatim]


@action("fun text")
def fill_in_text(ctx: Context, args: TextArgs) -> Result:
    """Repeat a text with its dice rolled. It bears the player's name, so nobody can speak as the bot."""
    name, parts = ctx.table.character().owner, _BRACES.split(one_line(args.text, MAX_TEXT_CHARS))
    if len(parts) // 2 > MAX_ROLLS_IN_TEXT:
        raise Refusal("fun.many_rolls", limit=MAX_ROLLS_IN_TEXT)

    def filled(inside: str) -> Text:
        if inside.strip() in _PLAYER:
            return name
        if "$" in inside or not inside.strip():
            raise Refusal("fun.no_script", part=one_line(inside, 30))
        return ctx.table.total(inside, ctx.record())

    text = [filled(part) if position % 2 else part for position, part in enumerate(parts)]
    return Result(say("fun.text", name=name, text=text), ctx.worded(text))


@syntax("fun", "modu", "cnmods", "魔都")
def read_module_search(line: Line) -> Call:
    """Refuse SealDice's search of a website, and say where to look."""
    raise Refusal("fun.no_modu")


@syntax("fun", "gugu", "咕咕")
def read_excuse(line: Line) -> Call:
    """Parse `.gugu`. SealDice's `来源` asks for an excuse's author, and these have none to name."""
    line.keyword("来源", "from")
    return fill(make_excuse, line)


syntax("fun", "ping", only_if=lambda rest: not rest.strip())(partial(fill, ping))
syntax("fun", "userid")(partial(fill, show_ids))
syntax("fun", "text", only_if=lambda rest: not is_talk(rest))(partial(fill, fill_in_text))
