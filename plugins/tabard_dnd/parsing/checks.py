"""Reading a check or a save: `优势 运动+2`, `ste adv -b 1d4 dc 15 past the guard`."""

import re
from dataclasses import dataclass, field

from tabard import dice
from tabard.actions import Refusal, as_reason
from tabard.actions.checks import DIS_IN_NAME
from tabard.actions.parsing import EDGES
from tabard.actions.reasons import LIKE_A_UNIT, UNIT
from tabard.dice import unmarked
from tabard.game import Record, Vocabulary
from tabard.game.rules.effects import as_term, split_term
from tabard.game.targets import matching, pick, some_of
from tabard.text import flatten, nearest, one_line
from tabard_dnd.scores import ABILITIES, SAVES, SKILLS, TRAINED

MAX_REPEATS = 20

_EDGE = re.compile(r"优势|優勢|劣势|劣勢|(?<![^\s])(?:adv|dis|advantage|disadvantage)(?![^\s])")
_OPTION = re.compile(
    r"(?<!\S)-(dc|b|mc|rr)\s+(\S+)|(?<![a-z-])(?:(?:vs\.?|against)\s+)?(dc|难度)\s*[:=]?\s*([0-9]+)"
)
_UNKNOWN_OPTION = re.compile(r"(?<!\S)-[a-z]+(?!\S)")
_REPEATS = re.compile(r"\s*([0-9]+)\s*#")
_WORD = re.compile(r"[^\s+\-0-9]*")
_NUMBER = re.compile(r"[0-9]{1,4}(?!\S)")
_DC = re.compile(r"(?:^|(?<!\S)(?P<versus>vs\.?|versus|against|对抗)\s*)(?P<number>[0-9]{1,4})(?!\S)")
_EMPTY_BRACKETS = re.compile(r"[(（]\s*[)）]")
_EASIEST_DC = 5
_ELVEN_ACCURACY = re.compile(r"(?<!\S)(?:ea|eadv)(?!\S)")
_LIKE_BONUS_DICE = re.compile(r"(?<=\s[bpBP])(?=[0-9](?!\w))")
_SEPARATOR = "\ue000"
SPECIAL_SAVES = {"death": "death", "死亡": "death", "死亡豁免": "death"} | dict.fromkeys(
    ["concentration", "conc", "专注", "专注豁免"], "concentration"
)


@dataclass
class CheckRequest:
    """A parsed check or saving throw."""

    key: str = ""
    """An ability, a skill, a save, one of `SPECIAL_SAVES`, or a value of the character's own."""
    ability: str | None = None
    terms: str = ""
    edges: list[str | None] = field(default_factory=list)
    dc: int | None = None
    lowest: int | None = None
    repeats: int = 1
    reason: str = ""


def names(system: Vocabulary, keys: list[str]) -> list[tuple[str, str]]:
    """Return each key after its longest English name, of which a player may type a part."""
    return [(system.rules.values[key].also[0] if key in ABILITIES else key, key) for key in keys]


def comment_start(text: str) -> int:
    """Return where a `#` comment starts, or else the text's length. An opening `3 #` starts none."""
    start = repeats.end() if (repeats := _REPEATS.match(flatten(text))) else 0
    return start + len(unmarked(text[start:]))


def read_request(text: str, sheet: Record, is_save: bool) -> CheckRequest:
    """Parse a check or a save, and refuse any part that would be ignored."""
    request, given = CheckRequest(), set[str]()
    text, comment = text[: (end := comment_start(text))], text[end:]
    if repeats := _REPEATS.match(flatten(text)):
        request.repeats, text, given = int(repeats[1]), text[repeats.end() :], {"rr"}
    text = _take_options(text, request, given).strip()
    refuse_elven_accuracy(text)
    text = _take_name(text, sheet, request, is_save).strip()
    text = _take_pairing(text, sheet.system, request).strip()
    if flatten(text).startswith(("+", "-")) or (not request.key and text):
        term, text = split_term(text if flatten(text).startswith(("+", "-")) else f"+{text}")
        request.terms += term
    if dice.starts_with_dice(text):
        raise Refusal("dnd.unsigned", dice=one_line(text.split()[0], 30))
    text = _take_dc(text, request).strip()
    if not 1 <= request.repeats <= MAX_REPEATS:
        raise Refusal("dnd.repeats", limit=MAX_REPEATS)
    if is_save and sheet.system.canonical(text) in (*ABILITIES, *SAVES):
        raise Refusal("line.part_in_reason", part=one_line(text, 30))  # As in `/save dex con`.
    # A d20 has no bonus dice, so the `B2` of `room B2` is only a name.
    reason = as_reason(_LIKE_BONUS_DICE.sub(_SEPARATOR, text)).replace(_SEPARATOR, "")
    request.reason = " ".join(f"{reason} {as_reason(comment)}".split())
    return request


def refuse_elven_accuracy(text: str) -> None:
    """Refuse Avrae's word for the best of three d20, which would be taken for a reason."""
    if word := _ELVEN_ACCURACY.search(flatten(text)):
        raise Refusal("dnd.three_dice", word=word[0])


def _take_pairing(text: str, system: Vocabulary, request: CheckRequest) -> str:
    """Take a skill's other ability: `intimidation str`, or `str intimidation` if no word follows."""
    end = word.end() if (word := _WORD.match(text)) else 0
    other, rest = system.canonical(text[:end]), text[end:]
    if request.key in SKILLS and other in ABILITIES:
        request.ability = other
    elif request.key in ABILITIES and other in SKILLS and not rest.strip()[:1].isalpha():
        request.key, request.ability = other, request.key
    else:
        return text
    return rest


def _take_dc(text: str, request: CheckRequest) -> str:
    """Take a number that opens the text or follows `vs`, unless it counts something: `2 doors`, `10 ft`."""
    for found in _DC.finditer(folded := flatten(text)):
        rest, number = folded[found.end() :], int(found["number"])
        is_plural = found["versus"] and re.match(r"\s+[a-z]+[^\Ws]s\b", rest)
        is_count = number < _EASIEST_DC and rest.strip() and not dice.starts_with_dice(rest)
        if UNIT.match(rest) or is_plural or is_count:
            continue
        if request.dc is None:
            if LIKE_A_UNIT.match(rest):
                if _DC.search(folded, found.end()):  # `20 foot climb vs 15`
                    continue
                words = one_line(as_reason(text[found.end() :]), 100)
                raise Refusal("dnd.dc_or_reason", number=number, words=words)
            request.dc = number
            return _take_dc(f"{text[: found.start()]} {text[found.end() :]}", request)
        if found["versus"]:
            raise Refusal("flags.twice", flag="-dc")
    return text


def _take_options(text: str, request: CheckRequest, given: set[str]) -> str:
    while option := _OPTION.search(flatten(text)):
        flag, value = option[1] or "dc", option[2] or option[4]
        if flag == "b":
            request.terms += as_term(value)
        elif flag in given:
            raise Refusal("flags.twice", flag=f"-{flag}")
        elif _NUMBER.fullmatch(value):
            given.add(flag)
            setattr(request, {"dc": "dc", "mc": "lowest", "rr": "repeats"}[flag], int(value))
        else:
            raise Refusal("flags.no_value", flag=f"-{flag}")
        text = f"{text[: option.start()]} {text[option.end() :]}"
    if unknown := _UNKNOWN_OPTION.search(flatten(text)):
        raise Refusal("flags.unknown", flag=one_line(unknown[0], 20), flags="-dc 15, -b 1d4, -mc 10, -rr 3")
    while edge := _EDGE.search(flatten(DIS_IN_NAME.sub(lambda name: "_" * len(name[0]), text))):
        request.edges.append(EDGES[edge[0]][1])
        text = f"{text[: edge.start()]} {text[edge.end() :]}"
    return _EMPTY_BRACKETS.sub(" ", text)


def _take_name(text: str, sheet: Record, request: CheckRequest, is_save: bool) -> str:
    system, folded = sheet.system, flatten(text)
    own = {} if is_save else dict.fromkeys(map(system.canonical, sheet.peek_all()))
    typed = system.known_prefix(folded, own) or (word[0] if (word := _WORD.match(folded)) else "")
    if not typed:
        return text
    key = SPECIAL_SAVES.get(typed) or system.canonical(typed.removesuffix("检定"))
    if not (key in TRAINED or key in ABILITIES or typed in SPECIAL_SAVES or key in own):
        choices = names(system, [*ABILITIES] if is_save else [*ABILITIES, *SKILLS])
        if not matching(typed, choices):
            labels = [system.label(key, "en" if typed.isascii() else "zh") for _, key in choices]
            likely = nearest(typed, labels)
            name = one_line(text[: len(typed)], 30)
            wording = "dnd.near" if likely else "dnd.unknown"
            raise Refusal(wording, name=name, choices=likely or some_of(labels))
        key = pick(typed, choices)
    request.key = f"{key} save" if is_save and key in ABILITIES else key
    if is_save and request.key not in (*SAVES, *SPECIAL_SAVES.values()):
        raise Refusal("dnd.not_a_save", name=one_line(typed, 30))
    return text[len(typed) :]
