"""Makes an outline's parts from short texts, whether an author or the model wrote them."""

import re
from collections import Counter
from collections.abc import Iterable

from tabard.game import MAX_NAME_CHARS
from tabard.text import flatten, fold, one_line
from tabard_gm.claims import sentences
from tabard_gm.model.tokens import cut_to
from tabard_gm.story.outline import MonsterNumbers, Part, PartKind
from tabard_gm.story.secrets import without_read_aloud

MAX_ABOUT_TOKENS = 80
MAX_TRUTH_TOKENS = 300
MAX_CLUE_TOKENS = 200

_LINE = re.compile(
    r"^[^\S\n]*(?:[-*+][^\S\n]+)?\**(?:(?P<clue>clue|线索)|(?P<treasure>treasure|rewards?|宝物|奖励)"
    r"|numbers|数值)\**[ \t]*[:：]\**[^\S\n]*(?P<rest>\S.*)\n?",
    re.MULTILINE | re.IGNORECASE,
)
_DASH = re.compile(r"—+|(?<=\s)(?:–|--?)(?=\s)")
# A comma between digits belongs to a number, as in `1,000 gp`.
_COMMA = re.compile(r"(?<!\d),|,(?!\d{3}(?!\d))|[，、;；]")
_EACH = re.compile(r"\s+(?:each|apiece|per (?:character|player|person))$|^(?:每人各?|各)", re.IGNORECASE)
_LIKE = re.compile(r"(?:like\s|仿)\s*(.+)")
_DAMAGE = re.compile(r"(?:damage|伤害)[\s:]*(\d*d\d+(?:\s*[+-]\s*\d*d?\d+)*|\d+)")
_OTHER = re.compile(r"(?P<key>[^\W\d]{1,20})(?:[ :]*(?P<number>\d{1,6})%?|[ :]+(?:to )?(?P<words>\D{1,60}))")
_MAX_OTHERS = 12
_WHOLE = {
    "health": re.compile(r"(?:hp|生命值?|体力)[\s:]*(\d{1,4})(?!\d)"),
    "defence": re.compile(r"(?:ac|armou?r|护甲)[\s:]*(\d{1,3})(?!\d)"),
    "attack": re.compile(r"(?:attack|攻击)[\s:]*([+-]?\d{1,3})(?!\d)"),
}


def part(kind: PartKind, name: str, about: str, section: str) -> Part:
    """Return a part whose name and description are each one line of a fit length."""
    most = {"truth": MAX_TRUTH_TOKENS, "clue": MAX_CLUE_TOKENS}.get(kind, MAX_ABOUT_TOKENS)
    about = cut_to(most, " ".join(about.split()))
    return Part(kind=kind, name=one_line(name, MAX_NAME_CHARS), about=about, section=section)


def headed_part(kind: PartKind, heading: str, text: str) -> Part:
    """Return the part that a whole section is about, described by its first words for the keeper."""
    own = _LINE.sub("", without_read_aloud(text)).strip()
    if kind != "truth":
        ends = [each.end() for each in sentences(own) if not each[0].rstrip().endswith((";", "；"))]
        own = own[: ends[1]] if len(ends) > 1 else own
    return part(kind, heading, own, heading)


def marked_in(text: str, section: str, is_monster: bool) -> tuple[str, list[Part], MonsterNumbers | None]:
    """Return a section's text without its `Clue:` and `Treasure:` lines, their parts, and its `Numbers:`."""
    found: list[Part] = []
    numbers = None
    for line in _LINE.finditer(text):
        if line["clue"]:
            found.append(clue_in(line["rest"], section))
        elif line["treasure"]:
            found += [part("treasure", goods, "", section) for goods in goods_in(line["rest"])]
        elif is_monster:
            numbers = numbers_in(line["rest"])
    rest = _LINE.sub(lambda line: "" if line["clue"] or line["treasure"] else line[0], text)
    return re.sub(r"\n{3,}", "\n\n", rest).strip(), found, numbers


def clue_in(text: str, section: str, unnamed: str = "") -> Part:
    """Read `NAME — TEXT`. Without a dash it is called `unnamed`, or else by its own words."""
    name, *learned = (each.strip(" *") for each in _DASH.split(text, 1))
    return part("clue", name if learned else unnamed or name, "".join(learned) or name, section)


def count_marked(text: str) -> int:
    """Return how many clues and treasures a text marks, without making them."""
    lines = (line for line in _LINE.finditer(text) if line["clue"] or line["treasure"])
    return sum(1 if line["clue"] else len(goods_in(line["rest"])) for line in lines)


def goods_in(listed: str) -> list[str]:
    """Return each kind of goods in a list such as `30 gp, healing potion, 100 xp`."""
    return [goods for each in _COMMA.split(listed) if (goods := each.strip(" \t*.。"))]


def without_each(goods: str) -> tuple[str, bool]:
    """Return goods without the word that gives them to each character, and whether they had one."""
    bare, count = _EACH.subn("", goods.strip())
    return bare.strip(), bool(count)


def numbers_in(listed: str) -> MonsterNumbers:
    """Read a list such as `like goblin, hp 18, ac 15, attack 4, damage 1d6+2`."""
    numbers = MonsterNumbers()
    for item in goods_in(flatten(listed)):
        whole = [(field, found) for field, pattern in _WHOLE.items() if (found := pattern.match(item))]
        if like := _LIKE.match(item):
            numbers.like = one_line(like[1], MAX_NAME_CHARS)
        elif damage := _DAMAGE.match(item):
            numbers.damage = "".join(damage[1].split())[:MAX_NAME_CHARS]
        elif whole:
            setattr(numbers, whole[0][0], int(whole[0][1][1]))
        elif (other := _OTHER.fullmatch(item)) and len(numbers.others) < _MAX_OTHERS:
            numbers.others[other["key"]] = int(other["number"]) if other["number"] else other["words"]
    return numbers


def named_apart(parts: Iterable[Part]) -> list[Part]:
    """Return the parts, with a number after a name that its kind has had before. Treasures may repeat."""
    seen: Counter[tuple[str, str]] = Counter()
    named = []
    for each in parts:
        name = each.name
        while each.kind != "treasure" and seen[each.kind, fold(name)]:
            seen[each.kind, fold(each.name)] += 1
            name = f"{each.name} ({seen[each.kind, fold(each.name)]})"
        seen[each.kind, fold(name)] += 1
        named.append(each.model_copy(update={"name": name}))
    return named
