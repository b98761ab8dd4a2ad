"""The text that is left of a command's line, which may say why but must not try to change the outcome."""

import re

from tabard.actions.line import TYPED_MENTION
from tabard.dice.reasons import stray_part, unmarked, without_comment_mark
from tabard.text import one_line
from tabard.wording import Refusal

MAX_REASON_LENGTH = 500
SCALING = r"(?:hal(?:f|ved)|doubled?|[减減一]半|[翻加双雙]倍)(?: damage|伤害)?"
"""The pattern of a word that would halve or double a result."""

# A last word, or one set apart in brackets, is likelier an instruction than prose.
_INSTRUCTION = re.compile(
    rf"(?<!\S){SCALING}$|(?<=[(（])(?:{SCALING}|hidden|secret(?:ly)?|暗骰)(?=[,，)）])", re.IGNORECASE
)


def as_reason(text: str) -> str:
    """The text as a reason. After a `#` it is taken as it is.

    Raises `Refusal` if it holds a modifier, an operator, a count or a mention, which would be passed over.
    """
    if not (text := text.strip()):
        return text
    if (comment := without_comment_mark(text)) is not None:
        return comment
    found = TYPED_MENTION.search(prose := unmarked(text)) or _INSTRUCTION.search(prose)
    if part := found[0] if found else stray_part(text):
        raise Refusal("line.part_in_reason", part=one_line(part, 30))
    return text
