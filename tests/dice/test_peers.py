"""Agreement with two independent libraries, on what we share with each."""

from fractions import Fraction
from unittest.mock import patch

import d20
import icepool
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icepool import d

from tabard import dice
from tests.dice.support import one_of, run_of, seeded

_MODIFIERS = "kh1 kh3 kl2 ph1 pl1 ro1 ro<3 rr1 rr<3 ra4 e4 e>3 mi2 ma3 ro1kh2 e4kh3 mi2pl1 rr1e4 rr1rr2 e3e4"
_TERM = st.one_of(
    st.integers(0, 9).map(str), run_of(st.integers(1, 5), "d4", one_of(_MODIFIERS)), one_of("d20 3d6")
)
_SHARED = st.recursive(
    _TERM,
    lambda inner: st.one_of(
        run_of(inner, one_of("+ - *"), inner),
        run_of("(", inner, ")//", st.integers(1, 4)),
        run_of("(-(", inner, "))"),
        run_of("(", inner, ")[fire]"),
        run_of("((", inner, ")", one_of("< <= > >= == !="), inner, ")"),
        run_of("(", inner, ",", inner, ")", one_of("kh1 kl1 pl1")),
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(_SHARED, st.integers())
def test_with_the_same_faces_totals_agree_with_d20(text, seed):
    ours = dice.roll(text, source=seeded(seed))
    faces = list(ours.faces)
    with patch("d20.expression.random.randrange", lambda sides: faces.pop(0) - 1):
        assert d20.roll(text).total == ours.total
    assert faces == []


def chances(die):
    return {int(total): Fraction(ways, die.denominator()) for total, ways in die.items() if ways}


@pytest.mark.parametrize(
    ("text", "peer"),
    [
        ("30d20", lambda: 30 @ d(20)),
        ("7d6-9d8+3d100", lambda: 7 @ d(6) - 9 @ d(8) + 3 @ d(100)),
        ("12d12kh5", lambda: d(12).highest(12, 5)),
        ("12d12kl7", lambda: d(12).lowest(12, 7)),
        ("9d10dl2dh3", lambda: d(10).pool(9)[2:-3].sum()),
        ("20d6ro<3", lambda: 20 @ d(6).reroll([1, 2], depth=1)),
        ("8d6rr1kh3", lambda: d(6).reroll([1], depth="inf").highest(8, 3)),
        ("40d10t8f1", lambda: 40 @ d(10).map(lambda face: (face >= 8) - (face == 1))),
        ("(2d6)d8", lambda: (2 @ d(6)) @ d(8)),
        ("10d10>=8d12", lambda: 10 @ d(10) >= 8 @ d(12)),
    ],
)
def test_exact_odds_equal_icepools(text, peer):
    odds = dice.odds(text)
    assert {total: odds.chance(total) for total in odds.weights} == chances(peer())


@pytest.mark.parametrize(
    ("text", "peer"),
    [
        ("5d6!", lambda: 5 @ d(6).explode(depth=18)),
        ("4d6!!kh2", lambda: d(6).explode(depth=18).highest(4, 2)),
        ("4d6!kh3", lambda: d(6).explode_to_pool(4, depth=16).highest(3).sum()),
        ("(1d8!,1d6!)kh1", lambda: icepool.highest(d(8).explode(depth=18), d(6).explode(depth=18))),
        ("7a10", lambda: 7 @ icepool.Die([0] * 7 + [1, 1, 1 + icepool.Again], again_depth=14)),
    ],
)
def test_exploding_odds_match_icepools_to_ten_places(text, peer):
    odds, expected = dice.odds(text), chances(peer())
    assert (
        max(abs(odds.chance(total) - expected.get(total, 0)) for total in {*odds.weights, *expected}) < 1e-10
    )
