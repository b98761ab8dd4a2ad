"""Answering a poke, in words that the persona can change."""

from collections.abc import Sequence

from tabard.actions import Context, Happening, Response, Result, responder, say
from tabard.engine import Engine
from tabard_replies.cooldowns import Cooldowns
from tabard_replies.saying import response
from tabard_replies.switches import is_answered
from tabard_replies.variables import bot_name

INTERVAL_SECONDS = 10

_cooldowns = Cooldowns()


@responder("poked")
async def answer_poke(engine: Engine, happening: Happening) -> Sequence[Response]:
    """Return the answer to a poke, unless those are off or cooling down."""
    origin = happening.origin
    if not (
        _cooldowns.is_ready(engine, origin, INTERVAL_SECONDS) and await is_answered(engine, origin, "pokes")
    ):
        return ()
    _cooldowns.note(engine, origin)
    return [response(_answer)]


def _answer(ctx: Context) -> Result:
    name = ctx.table.characters.active().owner
    return Result(say("poke.reply", name=name, bot=bot_name()), off_record=True)
