"""Splitting a model's words into sentences, and dropping some."""

import re
from collections.abc import Iterable

_SENTENCE = re.compile(r".+?(?:[.!?;]+[\"'”’)]*(?=\s|$)|[。！？；]+[”’」）]*|$)[ \t]*", re.MULTILINE)


def sentences(text: str) -> list[re.Match[str]]:
    return list(_SENTENCE.finditer(text))


def without(text: str, unwanted: Iterable[re.Match[str]]) -> str:
    for sentence in sorted(unwanted, key=lambda match: match.start(), reverse=True):
        before, after = text[: sentence.start()], text[sentence.end() :]
        is_whole_line = before.endswith("\n") and after.startswith("\n")
        text = before + after[is_whole_line:]
    return re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE).strip()
