"""Cuts a module's text into paragraphs, and those into chunks that each fit one request.

Notes are stored by a chunk's digest, so a change to these rules makes the next start pay for a new reading.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from tabard_gm.model.tokens import as_json, tokens_in

MAX_CHUNK_TOKENS = 5_000
"""With the instructions and the longest answer of a thinking model, a request stays within 16,000."""

_MIN_PARAGRAPH_TOKENS = 12
_MAX_PARAGRAPH_TOKENS = 300
_MAX_HEADING_TOKENS = 14
_ENDS_SENTENCE = re.compile(r"[.!?。！？…:：;；,，、][\"'”’」』）)*]*$")
_ENDS_PARAGRAPH = re.compile(r"[.!?。！？…][\"'”’」』）)*]*$")
_SENTENCE_START = re.compile(r"(?<=[。！？])|(?<=[.!?] )")


class Chunk(NamedTuple):
    """Some paragraphs in a row. Each ends with the line breaks that follow it in the text."""

    paragraphs: list[str]

    @property
    def numbered(self) -> str:
        """The paragraphs as the model is shown them, one JSON object a line."""
        return "\n".join(_row(number, text) for number, text in enumerate(self.paragraphs, 1))

    @property
    def digest(self) -> str:
        """What its notes are stored under."""
        return hashlib.sha256(self.numbered.encode()).hexdigest()[:16]


def chunks_of(text: str) -> list[Chunk]:
    """Return a text's chunks. Their paragraphs, joined with nothing between, are the text again."""
    chunks, room = [Chunk([])], MAX_CHUNK_TOKENS
    for paragraph in _paragraphs(text):
        size = tokens_in(_row(100, paragraph))
        # Near its end a chunk stops before a heading, so that fewer scenes are cut in two.
        if size > room or (room < MAX_CHUNK_TOKENS // 8 and starts_with_heading(paragraph)):
            chunks.append(Chunk([]))
            room = MAX_CHUNK_TOKENS
        chunks[-1].paragraphs.append(paragraph)
        room -= size
    return [chunk for chunk in chunks if chunk.paragraphs]


def starts_with_heading(text: str) -> bool:
    """Whether a text's first line is marked as a heading, or is short and no sentence."""
    line = text.strip().partition("\n")[0]
    return line.startswith("#") or (
        tokens_in(line) <= _MAX_HEADING_TOKENS and not _ENDS_SENTENCE.search(line)
    )


def _row(number: int, paragraph: str) -> str:
    return as_json(n=number, text=" ".join(paragraph.split()))


def _paragraphs(text: str) -> Iterator[str]:
    """Yield runs of lines. A PDF breaks a line at the margin, and a heading belongs to what follows it."""
    run: list[str] = []
    size, has_ended = 0, False
    for line in _lines(text):
        if words := line.strip():
            is_whole = bool(_ENDS_PARAGRAPH.search(words))
            if size >= _MIN_PARAGRAPH_TOKENS:
                is_new = has_ended or starts_with_heading(words)
            else:
                is_new = words.startswith("#") or (has_ended and starts_with_heading(words))
            if size and (is_new or size + tokens_in(words) > _MAX_PARAGRAPH_TOKENS):
                yield "".join(run)
                run, size = [], 0
            size, has_ended = size + tokens_in(words), is_whole
        elif size >= _MIN_PARAGRAPH_TOKENS:
            has_ended = True
        run.append(line)
    if run:
        yield "".join(run)


def _lines(text: str) -> Iterator[str]:
    """Yield the lines with their breaks, and a very long one sentence by sentence."""
    for line in text.splitlines(keepends=True):
        is_long = tokens_in(line) > _MAX_PARAGRAPH_TOKENS
        for sentence in _SENTENCE_START.split(line) if is_long else [line]:
            step = _MAX_PARAGRAPH_TOKENS if is_long else len(sentence)
            yield from (sentence[start : start + step] for start in range(0, len(sentence), step))
