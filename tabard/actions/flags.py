"""Options typed among a command's words: `sword -t goblin adv`."""

import re
from collections.abc import Mapping
from typing import Any

from tabard.actions.line import Line
from tabard.text import flatten, narrow, one_line
from tabard.wording import Refusal

_FLAG = re.compile(r"-[a-z]+")

Switches = Mapping[str, tuple[str, Any]]
"""A word that stands alone, and the argument and value that it gives."""

EDGES: Switches = {
    **dict.fromkeys(["adv", "advantage", "优势", "優勢"], ("edge", "advantage")),
    **dict.fromkeys(["dis", "disadvantage", "劣势", "劣勢"], ("edge", "disadvantage")),
}


def read_flags(
    line: Line, valued: Mapping[str, str], switches: Switches | None = None
) -> tuple[list[str], dict[str, Any]]:
    """The plain words, and the arguments that options give. An unknown option is never taken for a word."""
    switches = switches or {}
    words: list[str] = []
    given: dict[str, Any] = {}
    while line:
        word = line.word()
        if (flag := flatten(word)) in switches:
            name, value = switches[flag]
        elif flag in valued:
            if not line:
                raise Refusal("flags.no_value", flag=flag)
            name, value = valued[flag], line.mention() or line.word()
            value = narrow(value) if value.isdecimal() else value
        elif _FLAG.fullmatch(flag):
            raise Refusal("flags.unknown", flag=one_line(word, 20), flags=" ".join(valued))
        else:
            words.append(word)
            continue
        if name in given:
            raise Refusal("flags.twice", flag=flag)
        given[name] = value
    return words, given
