"""Properties that hold for every expression, and for text that is none."""

import re
import subprocess
import sys
from contextlib import suppress
from itertools import cycle

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from tabard import dice
from tabard.dice.errors import MESSAGES
from tabard.wording import catalog
from tests.dice.support import VALUES, expressions, one_of, run_of, seeded, suffixes
from tests.support.process import ROOT

_FRAGMENTS = """1 2 6 20 100 0 d d f k h l q r o a c s t m i e p b x ! < > = + - * / ( ) { } [ ] , ; # % . adv
    dis 优势 攻击 str sword floor( max( keep plus avd <:a:1> ｄ ２ （ ² ٣ \0 \x01 \ud800
    99999999999999999999"""
_NEAR_MISSES = st.lists(st.sampled_from([*_FRAGMENTS.split(), " ", "\n"]), max_size=12).map("".join)


def rolled_or_none(expression, seed):
    with suppress(dice.DiceError):
        return dice.roll(expression, VALUES, seeded(seed))


@settings(max_examples=600)
@given(st.one_of(expressions, _NEAR_MISSES))
@example("3d6! >=5")
@example("3d6!p >2")
@example("3d6 !=5")
@example("6d10t8!")
@example("3d6ie7")
def test_printing_and_reparsing_keeps_the_meaning(text):
    with suppress(dice.DiceError):
        text = dice.parse(text)
    if not isinstance(text, str):
        assert dice.parse(str(text), default_sides=7) == text


@settings(max_examples=1500)
@given(st.one_of(_NEAR_MISSES, st.text(max_size=30)))
@example("(1,2)k" + "9" * 5000)
@example("1d6r" + "9" * 5000)
@example("9" * 5000 + "#d")
@example("-" * 400 + "1")
@example("1" + "+1" * 249)
def test_any_text_raises_only_our_own_error(text):
    for attempt in (
        lambda: str(dice.roll(text, VALUES, seeded(0))),
        lambda: [dice.roll(order.expression, VALUES, seeded(0)).labels for order in dice.split_line(text)],
        lambda: dice.odds(text, VALUES, seeded(0), seconds=0.02).mean,
    ):
        try:
            attempt()
        except dice.DiceError as error:
            assert str(error).endswith((".", "?"))


_SHOWN = run_of(
    st.integers(1, 6),
    one_of("d4 d6 d20"),
    suffixes("kh2 kl1 dl1 dh1 ro1 rr<3 ra2 mi2 ma3", 2),
    st.sampled_from(["", "!", "!!", "!p", "!>3"]),
    suffixes("kh3 dl1 ro2", 1),
)


@given(st.lists(run_of(one_of("+ -"), st.one_of(_SHOWN, one_of("1d100b2 d%p 3"))), min_size=1), st.integers())
def test_the_dice_shown_add_up_to_the_total(terms, seed):
    rolled = rolled_or_none("1d4" + "".join(terms[:5]), seed)
    assume(rolled)
    _, working, total = str(rolled).split(" = ")
    # Read it as a player would: struck dice are out, `!` is only a mark, and `1→2` counts as 2.
    working = re.sub(r"[0-9!+-]+→", "", re.sub(r"~[^~]*~", "0", working)).replace("!", "")
    sum_shown = working.replace("[", "(").replace("]", ")").replace(", ", "+")
    assert eval(sum_shown) == int(total) == rolled.total


@given(st.one_of(one_of("5a8 4a6k4m9 3a10q3"), run_of(_SHOWN, one_of("t3 t4f1 cs<3"))), st.integers())
def test_the_marks_shown_add_up_to_a_count(text, seed):
    rolled = rolled_or_none(text, seed)
    assume(rolled and str(rolled).count(" = ") == 2)
    assert str(rolled).count("✓") - str(rolled).count("✗") == rolled.total


@given(expressions, st.integers())
def test_a_rolls_faces_replay_it(text, seed):
    rolled = rolled_or_none(text, seed)
    assume(rolled)
    assert str(dice.roll(text, VALUES, dice.Loaded(rolled.faces))) == str(rolled)


@pytest.mark.parametrize("value", [1.5, [1], {"formula": "1"}])
def test_a_value_that_is_no_whole_number_is_our_own_error(value):
    for work in (dice.roll, dice.odds):
        with pytest.raises(dice.DiceError, match="neither a whole number"):
            work("1d6+x", {"x": value})


def test_formulas_that_balloon_or_nest_too_deeply_are_refused():
    doubling = {f"v{n}": "+".join([f"v{n + 1}"] * 50) for n in range(10)} | {"v10": 1}
    nested = {f"v{n}": "1+2*(" * 15 + f"v{n + 1}" + ")" * 15 for n in range(10)} | {"v10": 1}
    for values, code in ((doubling, "too_much"), (nested, "too_deep")):
        for work in (dice.roll, dice.odds):
            with pytest.raises(dice.DiceError) as refusal:
                work("v0", values)
            assert refusal.value.code == code


def test_an_error_reads_as_english_and_keeps_its_particulars():
    with pytest.raises(dice.DiceError) as refusal:
        dice.roll("2d6kk")
    assert str(refusal.value) == "Can't read 'kk' after '2d6'. Did you mean '2d6k'?"
    assert refusal.value.details == {"read": "2d6", "rest": "kk", "likely": "2d6k"}


def test_the_bot_has_wording_for_every_error():
    assert [code for code in MESSAGES if f"dice.{code}" not in catalog] == []


@pytest.mark.parametrize("sides", [1, 3, 6, 20, 100, 129, 256])
def test_every_face_gets_an_equal_share_of_the_generators_bytes(sides, monkeypatch):
    noise = cycle(range(255, -1, -1))
    monkeypatch.setattr("os.urandom", lambda count: bytes(next(noise) for _ in range(count)))
    each = 256 // sides * 2
    assert sorted(dice.system_dice(each * sides, 1, sides)) == sorted([*range(1, sides + 1)] * each)


def test_a_big_die_throws_away_the_draws_that_would_bias_it(monkeypatch):
    draws = iter([2**64 - 1, 1299])
    monkeypatch.setattr("os.urandom", lambda count: next(draws).to_bytes(count, sys.byteorder))
    assert dice.system_dice(1, 1, 1000) == [300]


def test_the_library_imports_nothing_of_the_bot():
    code = "import sys, tabard.dice; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert [name for name in loaded if re.match(r"tabard(?!$|\.dice)|nonebot|pydantic", name)] == []
