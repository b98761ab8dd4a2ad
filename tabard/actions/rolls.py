"""A roll, or its refusal, in words. Replies and receipts both use these, so they agree."""

from itertools import accumulate

from tabard import dice
from tabard.dice.limits import MAX_DICE
from tabard.dice.modifiers import Rule
from tabard.dice.render import as_pieces, compared
from tabard.dice.results import Handful
from tabard.dice.syntax import Dice
from tabard.text import clip, one_line
from tabard.wording import Phrase, Span, Style, Text, listed, say

_STYLES = {"text": Style.PLAIN, "dropped": Style.STRUCK, "stressed": Style.STRONG}
_MARKUP = len("~~~~")  # What a style may cost on a platform.
_DICE_SHOWN = (MAX_DICE, 30, 8, 0)


def describe_roll(roll: dice.Roll, room: int = 500) -> Text:
    """`3d6+2 = [6, 5, 3]+2 = 16`, with fewer dice shown if it would take more than `room` characters."""
    if not (labels := roll.labels):
        return _with_dice_that_pass(roll, _working(roll, room))
    shares = [f"{label} {total}" for label, total in labels.items()]
    lengths = [length for length in accumulate(len(share) + 2 for share in shares) if length <= room // 2]
    shown = [*shares[: len(lengths)], "…" if len(lengths) < len(shares) else ""]
    working = _working(roll, room - max(lengths, default=0))
    return say("dice.with_labels", working=working, labels=listed(shown))


def describe_dice_error(error: dice.DiceError) -> Phrase:
    details = {name: one_line(str(value), 200) for name, value in error.details.items()}
    problem = say(f"dice.{error.code}", **details)
    return (
        say("dice.with_repair", problem=problem, likely=details["likely"]) if "likely" in details else problem
    )


def _working(roll: dice.Roll, room: int) -> Text:
    for most_dice in _DICE_SHOWN:
        pieces = as_pieces(roll.tree, most_dice)
        if sum(len(text) + _MARKUP * (role != "text") for text, role in pieces) <= room:
            return [Span(text, _STYLES[role]) for text, role in pieces]
    return [clip(roll.expression.spelling, room // 2), " = ", Span(str(roll.total), Style.STRONG)]


def _with_dice_that_pass(roll: dice.Roll, working: Text) -> Text:
    """`6d10>=8` tests the total, but Roll20's players are asking how many dice reach 8."""
    match compared(roll.tree):
        case (Handful(Dice(sides=int(sides), tally=None)) as left, operator, right) if right.total <= sides:
            if len(kept := left.kept) > 1:
                rule = Rule(operator, right.total)
                count, test = sum(map(rule.holds, kept)), f"{operator} {right.total}"
                return say("dice.with_passes", working=working, count=count, of=len(kept), test=test)
    return working


def describe_reason(reason: str) -> Text:
    """What follows a check's headline: ` · under the desk`, or nothing."""
    return f" · {one_line(reason, 500)}" if reason else ""
