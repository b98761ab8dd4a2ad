"""Finding the dice that a game judges in a plain roll. Rolls and odds both go by this."""

from collections.abc import Iterator
from typing import NamedTuple

from tabard.dice.modifiers import Explode, Select, kept_ranks
from tabard.dice.names import Definitions, resolved
from tabard.dice.syntax import (
    Brackets,
    Chain,
    Comparison,
    Dice,
    Expression,
    Judged,
    Labelled,
    Number,
    Undecided,
)


class JudgedTerms(NamedTuple):
    """A plain roll, taken apart: `natural + rest`, and what that is compared with."""

    natural: Dice
    rest: Expression
    comparison: str | None
    target: Expression | None


def judged_terms(node: Judged, definitions: Definitions) -> JudgedTerms | None:
    """Return the parts of a roll, or None unless it adds the dice that its game judges."""
    whole = resolved(node.inner, definitions)
    comparison = whole.operator if isinstance(whole, Comparison | Undecided) else None
    tested, target = (*whole.children, None)[:2] if comparison else (whole, None)
    assert tested
    terms = list(_terms(tested, definitions))
    for position, (sign, term) in enumerate(terms):
        if sign == "+" and isinstance(term, Dice) and (_kept(term), term.sides) == (node.count, node.sides):
            signs, others = zip(("+", Number(0)), *terms[:position], *terms[position + 1 :], strict=True)
            return JudgedTerms(term, Chain((Number(0), *others), signs), comparison, target)
    return None


def _terms(node: Expression, definitions: Definitions) -> Iterator[tuple[str, Expression]]:
    """Yield the terms of a sum with their signs, and the terms of any sum that it adds."""
    match resolved(node, definitions):
        case Brackets(inner) | Labelled(inner):
            yield from _terms(inner, definitions)
        case Chain(members, operators) as chain if operators[0] in "+-" and not chain.can_fumble:
            for sign, member in zip(("+", *operators), members, strict=True):
                yield from _terms(member, definitions) if sign == "+" else [(sign, member)]
        case term:
            yield "+", term


def _kept(dice: Dice) -> int | None:
    """Return how many dice a term adds up, or None if that depends on how they fall."""
    if dice.tally or not isinstance(dice.count, int) or any(isinstance(m, Explode) for m in dice.modifiers):
        return None
    return len(kept_ranks(dice.count, (each for each in dice.modifiers if isinstance(each, Select))))
