"""Reading what follows `XdY`, `XaY` and `XcY`, in each dialect's spelling."""

import re
from dataclasses import replace
from typing import Any

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_MODIFIERS
from tabard.dice.modifiers import Clamp, Explode, Modifier, Reroll, Rule, Select, Tally
from tabard.dice.scanner import Scanner, ambiguous
from tabard.dice.syntax import Dice, Percentile, Pool, Size

ADVANTAGE = r"(?:adv(?:antage)?|dis(?:adv(?:antage)?)?)(?![a-z0-9_']|-[a-z]{2})|[优劣優][势勢]"

_TEST = r"(?:[<>]=?|==?|[≥≤])?[0-9]+"
_SUFFIX = re.compile(
    rf"""
      (?P<space>\s*+) (?:
        (?P<advantage>{ADVANTAGE})
      | (?P<counted>k[hl]|k(?![<>=≥≤])|[dp][hl]|[qbp])
            (?: (?P<count>[0-9]+) | (?<=[kd][hl]) \( (?P<sum>[0-9]+(?:[-+][0-9]+)*) \) | (?![a-z]) )
      | (?P<numbered>d|min?|max?|[ta]) (?P<number>[0-9]+)
      | (?P<tested>k|r[ora]?|cs|f|i?e) (?P<test>{_TEST})
      | (?P<bare>i?e|xo?(?!\s*[0-9(])) (?![a-z<>=≥≤])
      )
    | (?P<extreme>max|min) (?![a-z0-9_])
    | (?P<bang>!!|!p(?![hl])|!) (?:(?P<faces>{_TEST})|(?![<>=≥≤]))
    """,
    re.VERBOSE,
)
_POOL_SUFFIX = re.compile(r"\s*([kqm])([0-9]+)")
_SELECTIONS = {
    "k": (True, True),
    "kh": (True, True),
    "kl": (True, False),
    "q": (True, False),
    "dh": (False, True),
    "ph": (False, True),
    "dl": (False, False),
    "pl": (False, False),
}


def with_advantage(dice: Dice, word: str) -> Dice | None:
    """Return two dice for one, keeping the better or the worse. None unless there is one plain die."""
    if dice.count != 1 or any(isinstance(each, Select | Explode) for each in dice.modifiers):
        return None
    keep = Select(keep=True, highest=not word.startswith(("dis", "劣")), count=1)
    return replace(dice, count=2, modifiers=(*dice.modifiers, keep))


def read_suffixes(scanner: Scanner, dice: Dice) -> Dice | Percentile:
    """Read the modifiers that follow some dice."""
    for _ in range(MAX_MODIFIERS + 1):
        match = scanner.peek(_SUFFIX)
        if not match or _starts_a_word(scanner, match):
            return dice
        if match["advantage"] and dice.sides != 20 and (match["space"] or match[0].isascii()):
            return dice  # `1d20+1d4 adv` is about the d20, which the parser goes back for.
        scanner.take(_SUFFIX)
        if match["advantage"] and scanner.folded.startswith("!", scanner.position):
            raise scanner.unexpected()  # `advantage!` is more likely a cheer than an explosion.
        if match["counted"] in ("b", "p"):
            return _percentile(dice, match)
        if not (extended := _extend(dice, match)):
            raise scanner.unexpected(match.start())
        dice = extended
    raise DiceError("too_many_modifiers", limit=MAX_MODIFIERS)


def read_selects(scanner: Scanner) -> tuple[Select, ...]:
    """Read the keeps and drops after a set."""
    selects: list[Select] = []
    while (match := scanner.peek(_SUFFIX)) and not _starts_a_word(scanner, match):
        if match["advantage"]:
            break
        scanner.take(_SUFFIX)
        if not (select := _select(match)):
            raise scanner.unexpected(match.start())
        if len(selects) == MAX_MODIFIERS:
            raise DiceError("too_many_modifiers", limit=MAX_MODIFIERS)
        selects.append(select)
    return tuple(selects)


def read_pool(scanner: Scanner, count: Size, letter: str, again: int) -> Pool:
    """Read what follows the start of a pool, such as `5a10`."""
    sides, success = None, None
    while match := scanner.take(_POOL_SUFFIX):
        if match[1] == "m" and sides is None:
            sides = int(match[2])
        elif match[1] != "m" and letter == "a" and success is None:
            success = Rule(">=" if match[1] == "k" else "<=", int(match[2]))
        else:
            raise scanner.unexpected(match.start())
    success = (success or Rule(">=", 8)) if letter == "a" else None
    return Pool(count, again, 10 if sides is None else sides, success)


def _starts_a_word(scanner: Scanner, match: re.Match[str]) -> bool:
    """Whether a suffix's letter starts a reason, as it does in `1d100 B计划` and may in `1d100 B plan`."""
    if not match["space"] or match["advantage"] or not match[0][-1].isalpha():
        return False
    following = scanner.folded[match.end() :]
    is_one_letter = match[0].strip() in "kqbpe"
    return (following.lstrip() if is_one_letter else following)[:1].isalpha()


def _percentile(dice: Dice, match: re.Match[str]) -> Percentile:
    letter, count = match["counted"], int(match["count"] or 1)
    if dice == Dice(1, 100):
        return Percentile(letter == "b", count)
    if letter == "p":
        raise ambiguous(f"{dice}{match[0]}", f"{dice}dl{count}", f"{dice}dh{count}", f"1d100p{count}")
    raise DiceError("needs_d100")


def _extend(dice: Dice, match: re.Match[str]) -> Dice | None:
    """Return the dice with one more suffix, or None where it makes no sense."""
    letters: Any = match["counted"] or match["numbered"] or match["tested"] or match["bare"] or match["bang"]
    test = match["number"] or match["test"] or match["faces"] or ""
    if not match["counted"]:
        _refuse_if_ambiguous(dice, letters, test)
    if match["advantage"]:
        if better := with_advantage(dice, match["advantage"]):
            return better
        raise DiceError("needs_d20")
    if select := _select(match):
        return _add(dice, select)
    match letters:
        case "t" | "a" | "cs" if not dice.tally:
            return replace(dice, tally=Tally(Rule.read(test, "=" if letters == "cs" else ">=")))
        case "f" if dice.tally and not dice.tally.failure:
            return replace(dice, tally=Tally(dice.tally.success, Rule.read(test, "<=")))
        case "t" | "a" | "cs" | "f":
            return None
        case "mi" | "min" | "ma" | "max":
            return _add(dice, Clamp(letters[:2], int(test)))
        case "ro" | "rr":
            return _add(dice, Reroll(letters, (Rule.read(test),)))
    return _add(dice, _explode(dice, letters, test))


def _explode(dice: Dice, letters: str, test: str) -> Explode:
    style: Any = "!" if letters in ("e", "ie") else letters
    if not test:
        return Explode(style, ())
    rule = Rule.read(test, ">=" if letters == "ie" else "=")
    is_out_of_reach = ">" in rule.comparison and isinstance(dice.sides, int) and not rule.holds(dice.sides)
    if style != "ra" and is_out_of_reach:
        # No face would explode, so the total was probably meant.
        raise ambiguous(f"{dice}{letters}{test}", rule.after(f"{dice}{style} "), f"{dice}{style}")
    return Explode(style, (rule,))


def _refuse_if_ambiguous(dice: Dice, letters: str, test: str) -> None:
    match letters:
        case "r" if test.isdecimal():
            choices = [f"{dice}ro{test}", f"{dice}ro<{int(test) + 1}", f"{dice}rr{test}"]
        case "r":
            choices = [f"{dice}ro{test}", f"{dice}rr{test}"]
        case "k" if test:
            # Avrae keeps the dice that pass the test.
            choices = [f"{dice}kh1{test}", f"{dice}cs{test}"]
        case "x" | "xo":
            choices = [f"{dice}!", f"{dice}*2"]
        case "!" if test.startswith("="):
            choices = [f"{dice}!{test.lstrip('=')}", f"{dice} !={test.lstrip('=')}"]
        case "d" if isinstance(dice.count, int) and int(test) >= dice.count:
            # Nobody drops every die they roll.
            choices = [f"{dice}+1d{test}", f"({dice})d{test}"]
        case _:
            return
    raise ambiguous(f"{dice}{letters}{test}", *choices)


def _select(match: re.Match[str]) -> Select | None:
    if match["extreme"]:
        return Select(keep=True, highest=match["extreme"] == "max", count=1)
    if match["numbered"] == "d":
        return Select(keep=False, highest=False, count=int(match["number"]))
    selection = _SELECTIONS.get(match["counted"])
    count = (
        sum(map(int, re.findall("[-+]?[0-9]+", match["sum"]))) if match["sum"] else int(match["count"] or 1)
    )
    if count < 0:
        raise DiceError("bad_count", count=count)
    return selection and Select(*selection, count)


def _add(dice: Dice, new: Modifier) -> Dice | None:
    modifiers = dice.modifiers
    last = modifiers[-1] if modifiers else None
    # `rr1rr2` is one reroll of two faces: taken in turn, the second could leave a 1.
    if last and isinstance(new, Reroll | Explode) and isinstance(last, type(new)) and last.style == new.style:
        if not (last.rules and new.rules):
            return None
        modifiers, new = modifiers[:-1], replace(new, rules=last.rules + new.rules)
    if isinstance(new, Explode) and any(isinstance(each, Explode) for each in modifiers):
        return None
    return Dice(dice.count, dice.sides, (*modifiers, new), dice.tally)
