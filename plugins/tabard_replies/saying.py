"""Filling a template in, and making the messages that the engine sends of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from tabard.actions import (
    Action,
    Args,
    Context,
    Refusal,
    Response,
    Result,
    Role,
    Text,
    Trait,
    listed,
    registry,
)
from tabard.content import Picture
from tabard.game import TABLE, Audience, Speaker, platform_of
from tabard.text import one_line
from tabard.wording import Span, Style, joined
from tabard_replies.template import Dice, Draw, Image, Mention, Piece, Template, Variable
from tabard_replies.variables import OF_CALL, OF_PERSON

_MAX_DECK_CHARS = 100


class _Saying(Args):
    """What makes a message."""

    make: Callable[[Context], Result]


def _say(ctx: Context, args: _Saying) -> Result:
    result = args.make(ctx)
    ctx.table.rolls.clear()  # They are no part of the game, so a story's model is not told of them.
    return result


_SAY = Action("reply", _say, Role.ANYONE, traits=Trait.READS_ONLY)


def response(make: Callable[[Context], Result], delay: float = 0) -> Response:
    """Return a message that is made as a call, so that the persona and every other interceptor apply."""
    return Response(_SAY.call(make=make), delay)


@dataclass(frozen=True)
class Occasion:
    """Whom a template answers, and what they said."""

    people: Sequence[Speaker]
    groups: Mapping[str, str] = field(default_factory=dict)
    """The parts of their line, by variable."""

    def responses(self, template: Template, delay: float, audience: Audience = TABLE) -> list[Response]:
        """Return a template's messages, of which the first comes after a delay."""
        return [
            response(partial(self._result, message, audience), 0 if position else delay)
            for position, message in enumerate(template)
        ]

    def _result(self, message: Sequence[Piece], audience: Audience, ctx: Context) -> Result:
        text = self._filled(ctx, message)
        return Result(text if ctx.worded(text).strip() else "", audience=audience)

    def _filled(self, ctx: Context, pieces: Sequence[Piece]) -> list[Text]:
        return [self._text(ctx, piece) for piece in pieces]

    def _text(self, ctx: Context, piece: Piece) -> Text:
        match piece:
            case str():
                return piece
            case Variable(name) if name in self.groups:
                return self.groups[name]
            case Variable(name) if name in OF_PERSON:
                return listed(OF_PERSON[name](ctx, person) for person in self.people)
            case Variable(name):
                return OF_CALL[name](ctx)
            case Dice(written):
                return ctx.table.total(written, ctx.table.state)
            case Draw(deck):
                return _card(ctx, one_line(ctx.worded(self._filled(ctx, deck)), _MAX_DECK_CHARS))
            case Mention(""):
                return joined((Span(each.name, Style.MENTION, each.user) for each in self.people), " ")
            case Mention(number):
                return Span(number, Style.MENTION, f"{platform_of(ctx.table.origin.chat.id)}:{number}")
            case Image(code, named_in):
                return Picture(ctx.worded(self._filled(ctx, code)), ctx.settings.data, named_in).span


def _card(ctx: Context, deck: str) -> Text:
    for action in registry:
        if Trait.DRAWS in action.traits:
            return action.handler(ctx, action.validate({"deck": deck, "is_bare": True})).text
    raise Refusal("template.no_decks")
