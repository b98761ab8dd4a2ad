"""Chance without repeats: shuffling words, rolling different numbers, and drawing lots one at a time."""

import re
from collections.abc import Collection
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Action,
    Args,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Result,
    action,
    as_reason,
    confided,
    describe_reason,
    listed,
    say,
    syntax,
)
from tabard.actions.parsing import is_talk
from tabard.actions.reasons import MAX_REASON_CHARS
from tabard.dice import MAX_SIDES
from tabard.dice.syntax import Dice
from tabard.game import Document
from tabard.text import flatten, one_line

MAX_LOTS = 100

_MAX_WORDS_CHARS = 1_000
_COUNT, _SIDES = r"(?P<count>[0-9]{1,9})\s*#", "(?P<sides>[0-9]{1,9})"
_COUNT_AND_SIDES = re.compile(rf"{_COUNT}\s*d?{_SIDES}?(?![0-9a-z+*/-])")
_SIDES_AND_COUNT = re.compile(rf"d?{_SIDES}\s+{_COUNT}")


def unused_face(ctx: Context, sides: int, used: Collection[int] = ()) -> int:
    """Return a face of a die that is not among those used. It is no player's roll, so none is shown."""
    left = sides - len(used)
    face = ctx.table.step_dice.roll(Dice(1, left), ctx.table.state, left).total if left > 1 else 1
    for gone in sorted(used):
        face += gone <= face
    return face


def _different_faces(ctx: Context, count: int, sides: int) -> list[int]:
    faces: list[int] = []
    for _ in range(count):
        faces.append(unused_face(ctx, sides, faces))
    return faces


class Words(Args):
    """The things to shuffle, with spaces or commas between them."""

    words: Annotated[str, Field(max_length=_MAX_WORDS_CHARS)]


@action("who", rank=604)
def shuffle(ctx: Context, args: Words) -> Result:
    """Put words in a random order. Where there are commas, only they divide."""
    parts = re.split("[,，、\n]", args.words)
    words = [word for part in parts if (word := one_line(part, _MAX_WORDS_CHARS))]
    words = words if words[1:] else list(iter(Line(" ".join(words)).word, ""))
    if not 2 <= len(words) <= MAX_LOTS:
        raise Refusal("who.how_many", limit=MAX_LOTS)
    order = [words[face - 1] for face in _different_faces(ctx, len(words), len(words))]
    return Result(say("who.shuffled", words=listed(order)), list(order))


@syntax("who", only_if=lambda rest: not is_talk(rest))
def read_words(line: Line) -> Call:
    """Parse `/who`, but not `.who is there`."""
    return shuffle.call(words=line.rest())


class Numbers(Args):
    """How many different numbers, from a die of how many sides. The default is the table's die."""

    count: int = Field(ge=1, le=MAX_LOTS)
    sides: int | None = Field(None, ge=1, le=MAX_SIDES)
    reason: str = Field("", max_length=MAX_REASON_CHARS)

    def die(self, ctx: Context) -> int:
        """Return the sides, or raise `Refusal` if they are too few."""
        if (sides := self.sides or ctx.table.die) < self.count:
            raise Refusal("lots.too_few_sides", sides=sides, count=self.count)
        return sides


@action("fun unique", rank=605)
def roll_unique(ctx: Context, args: Numbers) -> Result:
    """Roll a die several times, with no number twice."""
    faces, name = _different_faces(ctx, args.count, sides := args.die(ctx)), ctx.table.character().owner
    text = say("lots.unique", name=name, sides=sides, numbers=listed(faces))
    return Result([text, describe_reason(as_reason(args.reason))], list(faces))


class Lots(Document):
    """A table's lots. Each is chosen only as it is drawn, so nobody can know the next."""

    OWNER, COLLECTION, KEY = "table", "lots", "lots"

    count: int
    sides: int
    drawn: list[int] = []


@action("fun lots")
def make_lots(ctx: Context, args: Numbers) -> Result:
    """Make lots to draw, in place of any that are left."""
    Lots(count=args.count, sides=(sides := args.die(ctx))).save(ctx.table)
    text = [say("lots.made", count=args.count, sides=sides), describe_reason(as_reason(args.reason))]
    return Result(text, {"left": args.count})


class LotArgs(Args):
    """Why a lot is drawn, and whether in secret."""

    reason: str = Field("", max_length=MAX_REASON_CHARS)
    hidden: Annotated[bool, Named] = False


@action("fun lot")
def draw_lot(ctx: Context, args: LotArgs) -> Result:
    """Draw one of the table's lots."""
    if not (lots := Lots.find(ctx.table)) or len(lots.drawn) >= lots.count:
        raise Refusal("lots.none")
    lots.drawn.append(face := unused_face(ctx, lots.sides, lots.drawn))
    lots.save(ctx.table)
    name, left = ctx.table.character().owner, lots.count - len(lots.drawn)
    drawn = say("lots.drawn", name=name, number=face, sides=lots.sides, left=left)
    result = Result([drawn, describe_reason(as_reason(args.reason))], {"number": face, "left": left})
    cover = say("lots.in_secret", name=name, left=left)
    return confided(result, ctx.table.origin, cover) if args.hidden else result


def _read_numbers(chosen: Action, line: Line) -> Call:
    """Parse SealDice's `5# 100 reason`, or `100 5# reason`."""
    typed = flatten(text := line.rest())
    if not (match := _COUNT_AND_SIDES.match(typed) or _SIDES_AND_COUNT.match(typed)):
        raise Refusal("lots.unreadable", examples=chosen.examples)
    return chosen.call(**match.groupdict(), reason=text[match.end() :].strip())


def _read_lot(line: Line, hidden: bool = False) -> Call:
    if line.keyword("new"):
        return _read_numbers(make_lots, line)
    return draw_lot.call(reason=line.rest(), hidden=hidden)


syntax("fun", "jsr")(partial(_read_numbers, roll_unique))
syntax("fun", "drl")(_read_lot)
syntax("fun", "drlh")(partial(_read_lot, hidden=True))
