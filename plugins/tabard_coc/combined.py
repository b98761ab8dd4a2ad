"""Combined checks: one roll against several skills, as in `侦查|聆听` or `climb and jump`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tabard.actions import Context, Refusal, Text, lines, listed, say
from tabard.dice import unmarked
from tabard.game import MISSING, TABLE, Audience, Character, Json
from tabard.text import flatten
from tabard.wording import about
from tabard_coc.attempt import Attempt, attempt
from tabard_coc.parsing import CheckReader, CheckRequest, require_skill
from tabard_coc.skills import is_skill

MAX_SKILLS = 5

JOINER = re.compile(
    r"""(?P<sign>[&＆|｜])
      | (?P<word>(?<=\s)(?:and|or)(?=\s)|[和且与與或])
      | (?P<mark>[/／+＋、](?=\s*[^\W0-9]))""",
    re.IGNORECASE | re.VERBOSE,
)
"""What may stand between two skills. A word or a mark may also belong to a name, a sum or a reason."""
_ANY = ("|", "or", "或", "/")
_LISTING = "、"
"""It joins as the rest of the list does, and by itself means `or`."""


class Combination(NamedTuple):
    """The skills that one roll is compared with. A plain check is a combination of one."""

    requests: Sequence[CheckRequest]
    needs_all: bool = False


class CombinedAttempt(NamedTuple):
    """One rolled d100, as it was judged against each skill."""

    attempts: Sequence[Attempt]
    needs_all: bool = False

    @property
    def deciding(self) -> Attempt:
        """The attempt that the outcome rests on: the worst if all must succeed, and otherwise the best."""
        return (min if self.needs_all else max)(self.attempts, key=lambda each: (each.level, each.target))

    def describe(self, remark: Text = "") -> Text:
        """Return the outcome with a remark after it, then each skill's if there are several, and the dice."""
        deciding = self.deciding
        if len(self.attempts) == 1:
            return about(deciding.character.owner, lines([deciding.line, remark], deciding.working))
        heading = deciding.character.phrase(
            "combined.all" if self.needs_all else "combined.any",
            level=deciding.level.phrase,
            roll=deciding.roll.total,
        )
        each = (
            say("combined.skill", skill=one.label, target=one.target, level=one.level.phrase)
            for one in self.attempts
        )
        return about(deciding.character.owner, lines([heading, remark], listed(each), deciding.working))

    @property
    def receipt(self) -> Text:
        """The receipt for a story, which has none of an NPC's numbers."""
        return self.deciding.receipt if self.deciding.character.is_secret else self.describe()

    @property
    def data(self) -> dict[str, Json]:
        """The outcome as data. Its `skill` is the first, so that it doesn't depend on the dice."""
        each: list[Json] = [one.data for one in self.attempts]
        return {**self.deciding.data, "skill": self.attempts[0].skill, "skills": each}


def roll_combination(
    ctx: Context, character: Character, asked: Combination, audience: Audience = TABLE
) -> CombinedAttempt:
    """Roll once, with the first request's bonus or penalty dice, and judge that roll against each skill."""
    first = attempt(ctx, character, asked.requests[0], audience)
    others = (attempt(ctx, character, each, audience, first.roll) for each in asked.requests[1:])
    combined = CombinedAttempt([first, *others], asked.needs_all)
    combined.deciding.settled()
    return combined


def read_combination(text: str, character: Character) -> tuple[Combination, str] | None:
    """Return the combined check that a text asks for and its reason, or None if it joins no skills.

    Raises:
        Refusal: If the skills are repeated, too many, or joined in both ways.
    """
    requests, joiners, start = list[CheckRequest](), list[str](), 0
    for joiner in JOINER.finditer(unmarked(text)):
        before = text[start : joiner.start()]
        if _known_name(text[start:], character) > len(before.strip()):  # As in `艺术与手艺`.
            continue
        request, after = _whole_check(before, character), text[joiner.end() :]
        if joiner["mark"] and not (request and _is_joining(flatten(joiner[0]), request, after, character)):
            continue
        is_joined = request and (joiner["sign"] or _opens_with_skill(after, character))
        if not (request and is_joined):
            break
        requests.append(request)
        joiners.append(flatten(joiner[0]))
        start = joiner.end()
        if len(requests) >= MAX_SKILLS:
            raise Refusal("combined.unreadable", limit=MAX_SKILLS)
    if not requests:
        return None
    if not (reader := CheckReader(text[start:])).rest:
        raise Refusal("combined.unreadable", limit=MAX_SKILLS)
    requests.append(last := reader.check(character))
    if not last.target:
        require_skill(character, last.skill, last.rest)
    ways = {joiner in _ANY for joiner in joiners if joiner != _LISTING}
    if len(ways) > 1 or any(each.repeats or not each.skill for each in requests):
        raise Refusal("combined.unreadable", limit=MAX_SKILLS)
    requests[0].extra_dice = sum(each.extra_dice for each in requests)
    return Combination(requests, needs_all=ways == {False}), reader.check_reason(character, last)


def _is_joining(mark: str, first: CheckRequest, after: str, character: Character) -> bool:
    """Whether a mark joins a check to the text after it. `力量+体型` and `侦查/体格` are arithmetic."""
    following = JOINER.search(after)
    reader = CheckReader(
        after if _known_name(after, character) or not following else after[: following.start()]
    )
    reader.flags(CheckRequest())
    if not (second := reader.skill(character)) or character.get(second) is MISSING:
        return False
    if mark == "+":
        return is_skill(first.skill) and is_skill(second)
    if mark == _LISTING:
        return not first.repeats
    attribute = character.system.attribute(second)
    return not attribute or attribute.group != "state"


def _known_name(text: str, character: Character) -> int:
    """Return how far into a text the name of its first skill reaches, or 0 if the sheet lacks that skill."""
    reader = CheckReader(text.strip())
    reader.flags(CheckRequest())
    skill = reader.skill(character)
    return reader.position if skill and character.get(skill) is not MISSING else 0


def _whole_check(text: str, character: Character) -> CheckRequest | None:
    """Return the check that is all of a text, if it has a skill that the sheet has or a typed target."""
    try:
        request = CheckReader(text).check(character)
    except Refusal:
        return None
    is_known = request.skill and (request.target or character.get(request.skill) is not MISSING)
    return request if is_known and not request.rest else None


def _opens_with_skill(text: str, character: Character) -> bool:
    following = JOINER.search(text)
    return bool(
        _known_name(text, character) or (following and _whole_check(text[: following.start()], character))
    )
