"""The `/gm` command, which speaks to the story if one is running, and otherwise to the assistant."""

import re
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Action,
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Role,
    Spoken,
    Trait,
    action,
    syntax,
)
from tabard.game import Document
from tabard.text import letters
from tabard_gm.assistant import assist
from tabard_gm.model.budget import require_model
from tabard_gm.story.commands.speak import is_narration, is_running, speak

MAX_TEXT_CHARS = 4_000

_THANKS = re.compile(
    "(?:(?:thanks|thankyou|thx|ty|cheers|nice|cool|great|lol|ha|多?谢[了啦你]?|感谢|辛苦了?|哈|666++|好耶)"
    "(?:alot|somuch|again|bot|gm)?){0,20}"
)


class GmArgs(Args):
    """The arguments of `/gm`."""

    text: Annotated[str, Spoken] = Field(max_length=MAX_TEXT_CHARS)


class ReplyArgs(Args):
    """A reply to one of the bot's messages: what was said, and the message that it quotes."""

    text: Annotated[str, Spoken]
    quoted: str


@action("gm", rank=40, traits=Trait.ASKS_GAME_MASTER)
def ask(ctx: Context, args: GmArgs) -> Result:
    """Pass what the speaker says to the story or to the assistant."""
    require_model(ctx)
    if not args.text.strip():
        raise Refusal("gm.nothing_said", examples=ask.examples)
    if _repeats_thanks(ctx, args.text):
        return Result()
    return speak(ctx, args.text) if is_running(ctx.table) else assist(ctx, args.text)


class _Thanks(Document):
    """It is stored while the last thing that a table said to the model was only thanks or laughter."""

    OWNER, COLLECTION = "table", "gm_thanks"


def _repeats_thanks(ctx: Context, text: str) -> bool:
    """Whether a line is only thanks, as the last one was. The first may be said to someone in the story."""
    is_thanks, was_thanks = bool(_THANKS.fullmatch(letters(text))), _Thanks.exists(ctx.table)
    if is_thanks and not was_thanks:
        _Thanks().save(ctx.table)
    elif was_thanks and not is_thanks:
        _Thanks.delete(ctx.table)
    return is_thanks and was_thanks


def _reply_to_bot(ctx: Context, args: ReplyArgs) -> Result:
    """Treat a reply to a narration as `/gm`. A reply to any other of the bot's messages is ignored."""
    is_to_us = is_running(ctx.table) and is_narration(ctx.table, args.quoted) and not ctx.speaker.is_anonymous
    return ask.call(text=args.text).run_alone(ctx) if is_to_us else Result()


_REPLY_TO_BOT = Action("gm", _reply_to_bot, Role.ANYONE)


@syntax("gm", addressed=True)
def read_gm(line: Line) -> Call:
    """Parse `/gm`, a line that mentions the bot first, or a reply to the bot."""
    text = line.rest()
    return _REPLY_TO_BOT.call(text=text, quoted=line.answers) if line.answers else ask.call(text=text)
