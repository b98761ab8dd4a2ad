"""The hook through which all outgoing text passes: every `Part` as it is worded, and every group card."""

from collections.abc import Callable
from itertools import accumulate
from typing import TypeAlias

from tabard.actions.attachments import File, Request, SavedFile
from tabard.wording import Spans

TextFilter: TypeAlias = Callable[[str], str]

text_filters: list[TextFilter] = []
"""The filters in force. A plugin adds its own only while that has work to do.

A filter returns text of the same length, so that each character keeps its style. It must not block or raise.
"""

_CARD_IDS = ("table", "user")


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


def filtered_file(file: File) -> File:
    """Return a file under its filtered name."""
    if (name := filtered(file.name)) == file.name:
        return file
    return SavedFile(name, file.path) if isinstance(file, SavedFile) else File(name, file.content)


def filtered_request(request: Request) -> Request:
    """Return a request with the text that people will see filtered. Only a group card has any."""
    if request.kind != "set_card":
        return request
    texts = {key: text for key, text in request.details.items() if isinstance(text, str)}
    shown = {key: filtered(text) for key, text in texts.items() if key not in _CARD_IDS}
    return request._replace(details={**request.details, **shown})
