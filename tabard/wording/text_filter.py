"""The hook through which all outgoing text passes: every `Part` as it is worded, and every group card."""

from collections.abc import Callable
from itertools import accumulate
from typing import TypeAlias

from tabard.wording.spans import Spans

TextFilter: TypeAlias = Callable[[str], str]

text_filters: list[TextFilter] = []
"""The filters in force. A plugin adds its own only while that has work to do.

A filter returns text of the same length, so that each character keeps its style. It must not block or raise.
"""


def filtered(text: str) -> str:
    """Return text as it may be sent. A door needs this only for text that is in no `Part`."""
    for text_filter in text_filters:
        text = text_filter(text)
    return text


def filtered_spans(spans: Spans) -> Spans:
    """Filter spans as one text, since a word may be split between them."""
    texts = [span.text for span in spans]
    if (shown := filtered(whole := "".join(texts))) == whole:
        return spans
    ends = accumulate(map(len, texts))
    return tuple(
        span._replace(text=shown[end - len(span.text) : end]) for span, end in zip(spans, ends, strict=True)
    )
