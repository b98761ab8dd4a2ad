"""Reading what a check asks for: `3#b2 困难侦查+10 门后`, or `spot hidden hard +10 bonus`."""

import re
from dataclasses import dataclass

from tabard.actions import Cursor, Refusal, listed
from tabard.game import MISSING, Character
from tabard.text import closest, fold, one_line

MOST_REPEATS = 10
MOST_EXTRA_DICE = 9

_REPEATS = re.compile(r"\s*([0-9]{1,4})\s*#")
_EXTRA_DICE = re.compile(
    r"""\s*(?:
        (?:with\ )?(?:an?\ |(?P<before>[0-9])\ ?个?)?(?P<word>bonus|penalty|奖励骰?|惩罚骰?)(?:\ di(?:e|ce))?
        (?:\s*(?P<after>[0-9])(?![0-9]))?
      | (?P<letter>[bp])(?:(?P<glued>[0-9]{1,2})|\s+(?P<spaced>[0-9])(?=\s+[^\W0-9]))?
    )(?![a-z0-9])""",
    re.VERBOSE,
)
_DIFFICULTY = re.compile(r"\s*(困难|困難|极难|極難|(?:hard|extreme|regular)(?![a-z]))")
_DIVISORS = {"困难": 2, "困難": 2, "hard": 2, "极难": 5, "極難": 5, "extreme": 5, "regular": 1}
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[^\W0-9](?:[^\s0-9+\-*×#=()]|\([^\W0-9]+\))*")
_NEXT_WORD = re.compile(r" ([a-z]+)")
_TERM = r"(?:[0-9]*d[0-9]+|[0-9]+|\([^()]*\))"
# After a space, a number that runs on into words starts the reason, as in `2楼的房间`.
_TARGET = re.compile(rf"(?!\s+[0-9]+[^\x00-\x7f×])[\s=:]*({_TERM})(?![0-9a-z.])")
_ARITHMETIC = re.compile(rf"(?:\s*(?:[-+*/×]|x(?=[0-9]))\s*(?:{_TERM}|[^\W0-9]+))+")
_NOT_A_REASON = re.compile(
    r"""
      [a-z] | \s*[-+*/×#<>=().] | \s*[0-9]++(?![^\x00-\x7f])
    | .*?(?:\b(?:bonus|penalty)\b|奖励骰|惩罚骰) | \s*(?:hidden|secret(?:ly)?|暗骰)\s*$
    """,
    re.VERBOSE,
)


@dataclass
class Request:
    skill: str = ""
    """Empty for a bare number."""
    target: str = ""
    """A number or dice that stands in for the stored value."""
    arithmetic: str = ""
    divisor: int = 1
    extra_dice: int = 0
    """Bonus dice less penalty dice."""
    repeats: int = 1
    rest: str = ""

    @property
    def dice(self) -> str:
        return "1d100" + (
            f"{'b' if self.extra_dice > 0 else 'p'}{abs(self.extra_dice)}" if self.extra_dice else ""
        )


class Reader(Cursor):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.request = Request()

    def check(self, character: Character) -> Request:
        request = self.request
        self.flags()
        request.skill = self.skill(character)
        self.flags(only_after_space=request.skill.isascii())
        if target := self.take(_TARGET):
            request.target = target[1]
        if arithmetic := self.take(_ARITHMETIC):
            request.arithmetic = arithmetic[0]
        self.flags(only_after_space=True)
        if _NOT_A_REASON.match(self.folded, self.position) or not (request.skill or request.target):
            raise Refusal("coc.unreadable", rest=one_line(self.rest or self.text, 20))
        request.rest = self.rest
        return request

    def flags(self, only_after_space: bool = False) -> None:
        request = self.request
        while not only_after_space or self.folded[self.position : self.position + 1].isspace():
            if repeats := self.take(_REPEATS):
                request.repeats = int(repeats[1])
            elif extra := self.take(_EXTRA_DICE):
                count = int(next(filter(None, extra.group("before", "after", "glued", "spaced")), 1))
                request.extra_dice += count if (extra["word"] or extra["letter"])[0] in "b奖" else -count
            elif difficulty := self.take(_DIFFICULTY):
                request.divisor = _DIVISORS[difficulty[1]]
            else:
                break
        if not 1 <= request.repeats <= MOST_REPEATS or abs(request.extra_dice) > MOST_EXTRA_DICE:
            raise Refusal("coc.too_many", repeats=MOST_REPEATS, dice=MOST_EXTRA_DICE)

    def skill(self, character: Character) -> str:
        """The longest name that the system or the sheet has, else the next word."""
        self.take(_SPACE)
        start, system = self.position, character.system
        stored = {system.canonical(key): key for key in character.peek_all()}
        known = system.known_prefix(self.folded[start:], stored)
        word = (match[0] if (match := self.take(_WORD)) else "").rstrip(":")
        if known and (len(known) >= len(word) or word[len(known)] == "/"):
            word = known
        elif word[-1:] in ("b", "p") and not word[:-1].isascii():  # 侦查b2
            word = word[:-1]
        self.position = start + len(word)
        name = self.text[start : self.position]

        # A branch may be named after its skill, as in `language latin`, or alone, as in `英语`.
        attribute, following = system.attribute(name), _NEXT_WORD.match(self.folded, self.position)
        if attribute and attribute.has_branches and following:  # noqa: SIM102
            if branch := stored.get(system.canonical(f"{name}:{following[1]}")):
                self.position = following.end()
                return branch
        branches = [key for canonical, key in stored.items() if canonical.endswith(f":{word}")]
        return branches[0] if len(branches) == 1 and not known else name


def require_skill(character: Character, name: str, following: str = "") -> None:
    """Refuse an unknown skill with the nearest names, so that nothing is ever rolled against 0."""
    system = character.system
    if character.get(name) is not MISSING:
        return
    if system.knows(name):
        raise character.refusal("coc.not_set", skill=name)
    names, longer = [*character.read_all(), *system.spellings()], " ".join([name, *following.split()[:1]])
    if following and (near := closest(longer, names, count=1, cutoff=0.8)):  # spot hiden
        name = longer
    else:
        near = [each for each in names if fold(each).startswith(fold(name))][:3]
        near = near or closest(name, names, count=3, cutoff=0.6 if name.isascii() else 0.5)
    wording = "coc.unknown_near" if near else "coc.unknown"
    raise character.refusal(wording, skill=one_line(name, 20), near=listed(near))
