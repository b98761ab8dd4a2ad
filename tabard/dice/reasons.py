"""Telling a reason from a part of the roll that has strayed into it.

After a spaced `#` or `!`, anything is a reason. Without one, a reason is prose: it may mention numbers and
dice, but may neither open like more of the expression nor hold something that would change the roll.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from tabard.dice.errors import DiceError
from tabard.dice.notations import read_notation
from tabard.dice.parser import DICE, MARKUP, Parser
from tabard.dice.repairs import INLINE_ROLL, WANTS_NUMBER
from tabard.dice.scanner import fold
from tabard.dice.suffixes import ADVANTAGE
from tabard.dice.syntax import Batch, Comparison, Dice, Expression, Notated, Undecided

_COMMENT_MARK = re.compile(
    rf"(?:^|\s)\s*+(?:#|!(?![<>=!0-9]|p\b|\s*(?:$|[-+*/<>=]+\s*(?:[0-9]|{DICE})|k[hl]?[0-9])))"
)
_LATER_COMMENT = re.compile(r"\s[#!]")
_PAUSE = re.compile(r"[,:](?!\s*(?:[0-9]|d[0-9%]))")

# What some bot reads before a number, and no name is made of. Shorter ones count only next to the dice.
_MODIFIER = r"k[hlm]?|[dp][hl]|r[orag]|ir|irg|ie|cs|m[ia]|min|max|tl?|ds|adv|dis|[优劣優][势勢]"
_AMOUNT = r"[0-9]{1,3}(?![0-9])"  # Not the `1911` of a pistol.
_MISTYPED_MODIFIER = re.compile(rf"\s*[a-z]{{1,2}}{_AMOUNT}")  # In capitals it is a name: `AC15`, `MP5`.
# Dice Maiden applies a game's rules when one of these words follows that game's dice.
_GAME_RULES = re.compile(r"(?:.*d10\S* (?:cpr|wit|c)|.*d6 (?:alien|hs[nkh]|wng)|.* gbs?)")

_MORE_EXPRESSION = re.compile(
    rf"""
      (?!\s*{MARKUP}) (?:
        [!-~]                                                           # Glued on: 2d6kk
      | \s*+ (?:
          [<>=≥≤≠^%;)\[\]}}!] | [?&|$@\\]+\s*(?:[0-9(]|{DICE}) | \$t    # Punctuation of this or another bot
        | [({{]*(?:{DICE}) | {ADVANTAGE}
        | 0[0-9]* \s | [0-9]+ \s+ (?:{ADVANTAGE})                       # A number that counts nothing
        | [0-9]++ (?! \s*[^\W0-9] | [-/.:,][0-9] | % )
        | (?:[a-z]{{1,2}}|{_MODIFIER})[<>=] | (?:[a-fpqrwx]|cf|dn|ex|k[hlk]+){_AMOUNT}   # A modifier: whole,
        | (?:r[ora]?|m[ia]|cs|[dft]) \s+ [<>=0-9] | [kqbpe]\s           # cut in two,
        | (?:k[hlk]*|[dp][hl]|r[or]?|cs|[ls]p) \s*$                     # or unfinished
        | [^\w\s\x00-\x7f] \s* (?:[0-9]+\s*$|{DICE})                    # A look-alike operator
      ))""",
    re.VERBOSE,
)

_TERM = rf"(?:{DICE})[0-9a-z!]*|[0-9]+"
# Whole in themselves, so that an operator inside them joins nothing to the roll: `1d8+3`, `1/2`, an emoji.
_MENTION = re.compile(
    rf"""{MARKUP} | https?://\S+ | (?<![a-z0-9]) (?:
        (?:{DICE})[0-9a-z!]* (?:\s*[-+*/]\s*(?:{_TERM}|[a-z]+))+ | [0-9]+ (?:[-/][0-9]+)+ (?![0-9d])
    )""",
    re.VERBOSE,
)
_STRAY = re.compile(
    rf"""
      (?P<operator> [-+*/≥≤≠] | [<>!=]?= | (?<![-=])[<>] | && | \|\| | (?<![^\s\w])\^ | (?<!\S)%
        | \b(?:plus|minus|times|x(?=\s*[0-9])) )
        \s* (?![0-9]+(?:st|nd|rd|th)\b) (?P<operand> {_TERM} | \([0-9d][^()]*\) )
    | (?P<adding> \+|\bplus\s ) \s* (?P<name> [^\W0-9]\w* )
    | (?P<chinese> [加减乘除] ) \s* (?P<amount> {_TERM} ) (?!\w)
    | (?<![a-z0-9]) (?P<modifier>
        (?:{_MODIFIER}) (?:[<>]=?)? {_AMOUNT} | k[hl] | ds | eadv
      ) (?![a-z0-9])
    | (?<![a-z0-9]) (?P<repeat> [0-9]+\# )
    | (?<!\S) (?P<flag> -[a-z]{{1,3}} ) (?!\S)
    | (?P<first>^)? \b (?P<verb> keep|drop|reroll|explode ) \s+ (?:the\s+)? (?:
        (?P<end> highest|lowest|best|worst ) \s* (?P<many> [0-9]* )
      | (?P<count> [0-9]+ ) s? \b (?(first)|(?!\s*\w))                  # Not `to keep 2 doors shut`
      )
    """,
    re.VERBOSE,
)
_OPERATORS = {"plus": "+", "minus": "-", "times": "*", "加": "+", "减": "-", "乘": "*", "除": "/"}
# After any dice but a d100, `B2` is only a name.
_BONUS = re.compile(r"(?<![a-z0-9])[bp][0-9](?!\w)|(?<!\S)(?P<word>奖励|惩罚)骰(?!\S)")
_BONUS_LETTERS = {"奖励": "b", "惩罚": "p"}
_OPTION = re.compile(r"\bhidden[:=]\S+|\b[a-z]+[:=]\s*(?:true|false)\b")

_LOOSE_ADVANTAGE = re.compile(
    r"(?<!\S)(?:with )?(adv|dis(?:adv)?|(?:^|(?<=with ))(?:dis)?advantage|[优劣優][势勢])(?!\S)"
)
_WORD = re.compile(r"\(?(?P<word>[a-z]++(?:['-][a-z]+)*+(?! of\b)|[优劣優][势勢])\)?")
_TARGET = re.compile(r"(?:[ad]c|tn|vs|难度|目标值?)[\s:]*([0-9]+)")
_LABEL = re.compile(r"\s*\[\s*[^\W0-9][^\[\]]*\]")
_PALETTE_NOTE = re.compile(r"(?<!\S)(?:【[^【】]*】)+")
_MAX_NOTATION_CHARS = 80
_MAX_JUDGED_CHARS = 2_000  # Longer than any reason that a caller accepts.


def read_reason(parser: Parser, expression: Expression) -> tuple[Expression, str]:
    """Return the expression, with any advantage that the rest asks for, and the rest as its reason."""
    if parser.take(_COMMENT_MARK):
        return expression, parser.rest
    is_label = isinstance(expression, Notated | Batch) and parser.peek(_LABEL)
    if parser.position and not (is_label or parser.take(_PAUSE)) and _goes_on(parser):
        raise parser.unexpected()
    reason = parser.rest
    if len(reason) <= len("alien") and _GAME_RULES.fullmatch(f"{expression} {fold(reason)}"):
        raise DiceError("part_in_reason", part=reason, read=str(expression)[:40])
    if word := _LOOSE_ADVANTAGE.search(_prose(reason)):
        expression, reason = parser.advantaged(expression, word[1]), _without(reason, [word])
    prose = _prose(reason)
    if dice := INLINE_ROLL.search(reason[: len(prose)]):
        raise DiceError("dice_in_reason", dice=dice[1])
    if parser.dialect.notations and (own := _notation_in(parser, prose)):
        raise DiceError("dice_in_reason", dice=own)
    if option := _OPTION.search(prose):
        raise DiceError("option_in_reason", option=option[0][:40])
    if strays := list(_STRAY.finditer(prose)):
        # Added to a comparison, they would change its target.
        is_comparison = isinstance(expression, Comparison | Undecided | Batch | Notated)
        is_fixed = is_comparison or any(each["flag"] or each["repeat"] for each in strays)
        moved = "" if is_fixed else "".join(_spellings(reason, strays))
        raise _strayed(expression, reason, strays, moved)
    if expression == Dice(1, 100) and (bonus := _BONUS.search(prose)):
        raise _strayed(expression, reason, [bonus], _BONUS_LETTERS.get(bonus["word"], bonus[0]))
    for word in _WORD.finditer(prose):
        if (meant := _advantage_meant(word["word"])) and _takes(parser, expression, meant):
            raise _strayed(expression, reason, [word], f" {meant}")
    if _is_judged(parser, expression) and (term := option_in(reason, parser.dialect.options)):
        error = DiceError("part_in_reason", part=term, read=str(expression)[:40])
        if (target := _TARGET.fullmatch(fold(term))) and not isinstance(expression, Notated):
            error.details["likely"] = (
                f"{expression}>={target[1]} {reason.replace(term, '', 1).strip()}".strip()
            )
        raise error
    return expression, reason


def option_in(reason: str, options: re.Pattern[str] | None) -> str | None:
    """Return the first of a game's options that a reason holds before any `#`, or None."""
    prose = unmarked(f" {reason[:_MAX_JUDGED_CHARS]}").strip()
    option = options.search(fold(prose)) if options else None
    return option and prose[option.start() : option.end()].strip()[:40]


def split_note(text: str) -> tuple[str, str]:
    """Cut a text where a chat palette's note starts, such as `【STR×5】`, which may hold anything."""
    note = _PALETTE_NOTE.search(unmarked(text))
    return (text[: note.start()].rstrip(), text[note.start() :].strip()) if note else (text, "")


def outside_notes(text: str) -> str:
    """Return a text without its chat palette's notes."""
    return _PALETTE_NOTE.sub("", text).strip()


def _is_judged(parser: Parser, expression: Expression) -> bool:
    """Whether a roll is in the game's notation, or has the dice that it judges and no target yet."""
    if (judged := parser.dialect.judged) and not isinstance(expression, Notated | Comparison | Undecided):
        return bool(re.search(rf"d{judged[1]}(?![0-9])", expression.spelling))
    return isinstance(expression, Notated)


def without_comment_mark(text: str) -> str | None:
    """Return the text after an opening `#` or `!`, which makes a reason of anything, or else None."""
    mark = _COMMENT_MARK.match(fold(text))
    return text[mark.end() :].strip() if mark else None


def unmarked(text: str) -> str:
    """Return the text up to a later `#` or `!` that starts a comment."""
    mark = _LATER_COMMENT.search(fold(text))
    return text[: mark.start()] if mark else text


def stray_part(text: str) -> str | None:
    """Return the first part of a reason that could change a roll, whatever its dice are, or None."""
    prose = _prose(text)
    if _opens_like_a_roll(f" {text[:_MAX_JUDGED_CHARS]}"):
        return text.split()[0]
    found = (pattern.search(prose) for pattern in (_STRAY, _LOOSE_ADVANTAGE, _OPTION, _BONUS))
    advantages = (word for word in _WORD.finditer(prose) if _advantage_meant(word["word"]))
    part = next(filter(None, found), None) or next(advantages, None)
    return part and text[part.start() : part.end()]


def _notation_in(parser: Parser, prose: str) -> str | None:
    """Return the first word that is a roll in the game's notation. One with no number may be a mere word."""
    for word in re.findall(r"[!-~]+", prose):
        is_likely = len(word) <= _MAX_NOTATION_CHARS and re.search("[0-9]", word)
        if is_likely and (own := read_notation(parser.again(word))[0]):
            return own.spelling
    return None


def _goes_on(parser: Parser) -> bool:
    behind, ahead = parser.folded[: parser.position], parser.folded[parser.position :]
    if WANTS_NUMBER.search(behind) and re.match(r"\s+[0-9]+(?![0-9]|[^ -~])", ahead):
        return True
    return _opens_like_a_roll(parser.text[parser.position : parser.position + _MAX_JUDGED_CHARS])


def _opens_like_a_roll(text: str) -> bool:
    ahead = fold(text)
    # `1d²` and `1d六` end in a number, though not in digits.
    is_numeral = re.split(r"\W", ahead, maxsplit=1)[0].isnumeric() or ahead[:1].isdigit()
    return is_numeral or bool(_MORE_EXPRESSION.match(ahead) or _MISTYPED_MODIFIER.match(text))


def _prose(reason: str) -> str:
    """Return the part of a reason that is to be judged, folded, with each character still in its place."""
    text = fold(unmarked(reason[:_MAX_JUDGED_CHARS]))
    # A sum is left as one number, so that an operator before it still has something to join.
    return _MENTION.sub(lambda mention: ("0" if mention[0][0] not in "<h" else "\0") * len(mention[0]), text)


def _spellings(reason: str, strays: list[re.Match[str]]) -> Iterator[str]:
    """Yield each stray part as it would be written in the expression."""
    for stray in strays:
        if verb := stray["verb"]:
            is_high = stray["end"] in ("highest", "best") if stray["end"] else verb == "keep"
            letters = {"reroll": "ro", "explode": "!"}.get(verb) or verb[0] + "lh"[is_high]
            yield f"{letters}{stray['many'] or stray['count'] or 1}"
        else:
            operator = (stray["operator"] or stray["adding"] or stray["chinese"] or "").strip()
            yield _OPERATORS.get(operator, operator) + reason[slice(*stray.span(stray.lastgroup or 0))]


def _advantage_meant(word: str) -> str | None:
    """Return `adv` or `dis` for a word that is one of them, cut short or mistyped."""
    if not word.isascii():
        return word
    for full in ("advantage", "disadvantage"):
        is_cut_short = len(word) >= 3 and full.startswith(word)
        is_jumbled = sorted(word) == sorted(full[:3])
        if word[0] == full[0] and (
            is_cut_short or is_jumbled or SequenceMatcher(None, word, full).ratio() > 0.86
        ):
            return full[:3]
    return None


def _takes(parser: Parser, expression: Expression, advantage: str) -> bool:
    with suppress(DiceError):
        return bool(parser.advantaged(expression, advantage))
    return False


def _without(reason: str, parts: list[re.Match[str]]) -> str:
    for part in reversed(parts):
        reason = f"{reason[: part.start()].rstrip()} {reason[part.end() :].lstrip()}"
    return reason.strip()


def _is_enclosed(reason: str, part: re.Match[str]) -> bool:
    before, after = reason[: part.start()][-1:], reason[part.end() :][:1]
    return fold(before + after) == "()" or (before.isalpha() and (after.isalpha() or before.isupper()))


def _strayed(expression: Expression, reason: str, parts: list[re.Match[str]], moved: str) -> DiceError:
    error = DiceError("part_in_reason", part=reason[slice(*parts[0].span())][:40], read=str(expression)[:40])
    # Taking a part out of brackets or out of the middle of a word would leave nonsense.
    if moved and not any(_is_enclosed(reason, part) for part in parts):
        error.details["likely"] = f"{expression}{moved} {_without(reason, parts)}".strip()
    return error
