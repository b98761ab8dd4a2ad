"""Seeded dice, and generators of expressions as people might type them."""

import random

from hypothesis import strategies as st

VALUES = {"str": 3, "力量": -1, "sword": "1d4+str"}


def seeded(seed):
    generator = random.Random(seed)
    return lambda count, lowest, highest: [generator.randint(lowest, highest) for _ in range(count)]


def run_of(*parts):
    return st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts)).map(
        lambda drawn: "".join(map(str, drawn))
    )


def one_of(words):
    return st.sampled_from(words.split())


def suffixes(words, most):
    return st.lists(one_of(words), max_size=most).map("".join)


_SUFFIXES = "kh2 kl1 k1 q2 d1 dh1 pl1 ro1 ro<3 rr1 rr>=4 ra2 ! !! !p !>3 e2 ie4 mi2 ma3 t3 cs<2 t4f1 a2"
_SUFFIXES += " max MIN kh(3-1)"
_TERMS = st.one_of(
    run_of(one_of("1 2 3 4 (1d3)"), one_of("d4 D6 d20 dF d(1d2+3)"), suffixes(_SUFFIXES, 3)),
    one_of("0 1 2 7 d d% f d20优势 1d100b2 d100p 3a8 2a6k4m9 2a9q3 3c8 2c5m6 (1d2)a9 str 力量 sword"),
    one_of("d66n D66S 5/2U 1d6/-2r 1d9/(1d2)C"),
)


def _compounds(inner):
    return st.one_of(
        run_of(inner, st.sampled_from(["+", "-", "*", "/", "//", " + ", "×", "－"]), inner),
        run_of("(", inner, ")", st.sampled_from(["", "[fire]", "[冷]"])),
        run_of("-(", inner, ")"),
        run_of("(", inner, " ", one_of("< <= > >= = == != <> ≥"), inner, ")"),
        run_of("(", inner, ",", inner, ")", suffixes("kh1 kl1 dl1", 1)),
        run_of(one_of("floor ceil round abs"), "(", inner, ")"),
        run_of(one_of("min max"), "(", inner, ", ", inner, ")"),
    )


expressions = st.recursive(_TERMS, _compounds, max_leaves=5)
