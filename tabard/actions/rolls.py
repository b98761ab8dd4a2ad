"""A roll in words. Replies and receipts both use this, so they agree."""

from itertools import groupby

from tabard import dice
from tabard.dice.render import explain
from tabard.wording import Span, Style, Text

_STYLES = {"text": Style.PLAIN, "dropped": Style.STRUCK, "total": Style.STRONG}


def describe_roll(roll: dice.Roll) -> Text:
    """`3d6+2 = [6, 5, 3]+2 = 16`"""
    runs = groupby(explain(roll), key=lambda piece: piece[1])
    return [Span("".join(text for text, _ in pieces), _STYLES[role]) for role, pieces in runs]
