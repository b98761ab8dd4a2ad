"""The text that is left of a command's line, which may say why but must not try to change the outcome."""

import re

from tabard.actions.line import TYPED_MENTION
from tabard.dice.reasons import stray_part, unmarked, without_comment_mark
from tabard.text import one_line
from tabard.wording import Refusal

_SCALING = re.compile(
    r"(?:(?<![^\s(（])(?:hal(?:f|ved)|doubled?|resisted|一半)|[减減]半|[翻加双雙]倍)"
    r"(?: damage|伤害)?(?=[)）]?$)",
    re.IGNORECASE,
)


def as_reason(text: str) -> str:
    """The text as a reason. After a `#` it is taken as it is.

    Raises `Refusal` if it holds a modifier, an operator, a count or a mention, which would be passed over.
    """
    if not (text := text.strip()):
        return text
    if (comment := without_comment_mark(text)) is not None:
        return comment
    found = TYPED_MENTION.search(prose := unmarked(text)) or _SCALING.search(prose)
    if part := found[0] if found else stray_part(text):
        raise Refusal("line.part_in_reason", part=one_line(part, 30))
    return text
