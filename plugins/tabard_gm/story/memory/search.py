"""Finding the texts that have most to do with some words."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from tabard.text import fold

_TERM = re.compile(r"[a-z0-9]{3,}|(?=([^\x00-\x7f\W]{2}))")
_MAX_QUERY_CHARS = 2_000
_MAX_TERMS = 200


def scores(texts: Sequence[str], query: str) -> list[float]:
    """Return a score for each text, which is higher the more and the rarer the words it shares with a query.

    Chinese is matched by pairs of characters.
    """
    found = (match[1] or match[0] for match in _TERM.finditer(fold(query[:_MAX_QUERY_CHARS])))
    wanted = list(dict.fromkeys(found))[:_MAX_TERMS]
    shared = [{term for term in wanted if term in folded} for folded in map(str.casefold, texts)]
    frequency = Counter(term for terms in shared for term in terms)
    return [sum(math.log(1 + len(texts) / frequency[term]) for term in terms) for terms in shared]


def by_relevance(texts: Sequence[str], query: str) -> list[str]:
    """Return all the texts, the best match first. Of two that match as well, the later comes first."""
    ranked = sorted(zip(scores(texts, query), range(len(texts)), strict=True), reverse=True)
    return [texts[position] for _, position in ranked]


def best_matches(texts: Sequence[str], query: str) -> list[str]:
    """Return the texts that match a query at all, the best first."""
    ranked = sorted(zip(scores(texts, query), texts, strict=True), key=lambda pair: -pair[0])
    return [text for score, text in ranked if score]
