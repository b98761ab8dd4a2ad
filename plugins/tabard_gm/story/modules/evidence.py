"""Checks a model's treasure and numbers against the text, since both are used with nobody's approval."""

import re
from typing import Any

from tabard.game import Stack, thing_key
from tabard.text import flatten, fold
from tabard_gm.story.modules.parts import without_each
from tabard_gm.story.outline import MonsterNumbers

_UNITS = {
    "gp": r"gp|gold|金币|金幣|金",
    "sp": r"sp|silver|银币|銀幣",
    "cp": r"cp|copper|铜币|銅幣",
    "ep": r"ep|electrum|银金币",
    "pp": r"pp|platinum|铂金币|白金币",
    "xp": r"xp|exp|experience|经验|經驗",
    "san": r"san|sanity|理智",
    "$": r"\$|£|dollars?|pounds?|美元|美金|英镑|大洋|银元|元",
}
_UNIT = {name: rf"(?<![a-z])(?:{words})(?![a-z])" for name, words in _UNITS.items()}
_AMOUNT = r"\d*d\d+(?:[+-]\d+)?|\d+"
_FILLER = r"(?:\s*(?:pieces?|coins?|points?|of|each|[枚个点块值]|幣|币))*\s*"
_GOODS = re.compile(rf"(?P<before>\D*?){_FILLER}\+?(?P<amount>{_AMOUNT}){_FILLER}(?P<after>.*?){_FILLER}")
_GAIN = re.compile(
    r"gain|recover|reward|restor|award|receiv|earn|回复|恢复|回復|恢復|奖励|獎勵|获得|獲得|增加"
)
_FOR_EACH = re.compile(r"\b(?:each|apiece|per|every)\b|每[人位名个]|各")
_LEVEL = re.compile(r"升?[到至]?(\d{0,2}) ?(?:level|级|等级) ?(\d{0,2})")
_LEVEL_GAINED = re.compile(r"(?:gain|advance|reach|rise)[^.]{0,30}level|level(?:s)? up|升[^。]{0,6}级")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SPACED_SIGN = re.compile(r"(?<=\d)\s*([+-])\s*(?=\d)")

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: number for number, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split(), 1)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    **{word: number for number, word in enumerate("零一二三四五六七八九")},
    "两": 2,
}
_SCALES = {"十": 10, "hundred": 100, "百": 100, "thousand": 1_000, "千": 1_000, "万": 10_000}
_WORD = "|".join(rf"\b{word}\b" if word.isascii() else word for word in (*_VALUES, *_SCALES))
_SPELLED = re.compile(rf"(?:{_WORD})(?:[ -]?(?:and )?(?:{_WORD})){{0,8}}")


def amount_in(goods: str) -> tuple[str, str] | None:
    """Return the amount and the unit of money, experience or sanity, or None if the goods are a thing."""
    if found := _GOODS.fullmatch(_in_digits(goods)):
        word = (found["before"] + found["after"]).strip()
        return next(((found["amount"], name) for name in _UNIT if re.fullmatch(_UNIT[name], word)), None)
    return None


def as_listed(text: str, goods: str) -> str | None:
    """Return goods as a module's treasure is kept, or None if a text does not bear them out."""
    (bare, is_for_each), written = without_each(goods), _in_digits(text)
    if level := _LEVEL.fullmatch(_in_digits(bare)):
        number = level[1] or level[2] or "1"
        return ("1 level" if number == "1" else f"level {number}") if _LEVEL_GAINED.search(written) else None
    if not bears_out(text, bare):
        return None
    return as_awarded(bare) + " each" * bool(is_for_each and _FOR_EACH.search(written))


def as_awarded(goods: str) -> str:
    """Return goods in the form that `/award` reads: `fifty gold pieces` is `50 gp`."""
    if not (found := amount_in(goods)):
        return goods
    amount, unit = found
    return f"${amount}" if unit == "$" else f"{amount} {unit}"


def bears_out(text: str, goods: str) -> bool:
    """Whether a text has the amount beside its unit, or all the words of the thing and its count."""
    written = _in_digits(text)
    if found := amount_in(goods):
        amount, unit = _whole(found[0]), _UNIT[found[1]]
        # Sanity is far more often lost, and a loss is written as `0/1d6`.
        if found[1] == "san" and (not _GAIN.search(written) or f"/{found[0]}" in written):
            return False
        return bool(re.search(rf"{amount}{_FILLER}{unit}|{unit}{_FILLER}[:+]?\s*{amount}", written))
    thing, number = Stack.read(goods)
    if number > 1 and not re.search(_whole(str(number)), written):
        return False
    words = set(thing_key(" ".join(re.findall(r"[a-z0-9]+", fold(text)))).split())
    wanted = set(re.findall(r"[a-z0-9]+|[^\W\x00-\x7f]+", fold(thing))) - {"a", "an", "the", "of"}
    packed = "".join(fold(text).split())
    return bool(wanted) and all(
        thing_key(each) in words if each.isascii() else each in packed for each in wanted
    )


def borne_out(numbers: MonsterNumbers, text: str) -> MonsterNumbers:
    """Return a monster's numbers without those that a text doesn't have."""
    written = _in_digits(text)

    def kept(given: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in given.items()
            if name == "like" or all(re.search(_whole(word), written) for word in str(value).split())
        }

    own = numbers.model_dump(exclude_defaults=True, exclude={"others"})
    return MonsterNumbers(**kept(own), others=kept(numbers.others))


def _whole(amount: str) -> str:
    """Return the pattern of an amount that is no part of a longer number, or of other dice."""
    return rf"(?<![\d])(?<!\dd)(?<!\d\.){re.escape(amount)}(?!\d|d\d|\.\d)"


def _in_digits(text: str) -> str:
    """Return text in lower case and on one line, with every number as plain digits."""
    plain = _SPACED_SIGN.sub(r"\1", _THOUSANDS.sub("", " ".join(flatten(text).split())))
    return _SPELLED.sub(lambda spelled: str(_value(re.findall(_WORD, spelled[0]))), plain)


def _value(words: list[str]) -> int:
    """Return the number that some English or Chinese words spell."""
    terms: list[int] = []
    for word in words:
        if scale := _SCALES.get(word):
            smaller = sum(term for term in terms if term < scale)
            terms = [*(term for term in terms if term >= scale), (smaller or 1) * scale]
        else:
            terms.append(_VALUES[word])
    return sum(terms)
