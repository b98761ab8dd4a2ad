"""Text → syntax tree, by recursive descent.

    whole      = comparison, with an advantage allowed after either sum, or "?" for the second
    comparison = sum [("=" | "!=" | "<" | "<=" | ">" | ">=") sum]
    sum        = product (("+" | "-") product)*
    product    = signed (("*" | "//") signed | "/" signed ["u" | "c" | "r" | "f"])*
    signed     = ("+" | "-") signed | term ["[" label "]"]
    term       = dice | pool | number | name | function list | list select*
    dice       = [size] "d" [size | "%" | "f"] suffix* | "d66" ["n" | "a" | "s" | "d"]
    pool       = size ("a" | "c") number (("k" | "q" | "m") number)*
    size       = number | "(" comparison ")"
    list       = "(" comparison ("," comparison)* ")"

Whatever is not understood is an error. It is never taken for a comment and left unrolled.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from tabard.dice.arithmetic import FUNCTIONS, ROUNDINGS
from tabard.dice.dialect import PLAIN, Dialect
from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_DEPTH, MAX_EXPRESSION_CHARS
from tabard.dice.scanner import Scanner, ambiguous, fold, standard
from tabard.dice.suffixes import ADVANTAGE, read_pool, read_selects, read_suffixes, with_advantage
from tabard.dice.syntax import (
    D66,
    FATE,
    Brackets,
    Chain,
    Comparison,
    Dice,
    Expression,
    Function,
    Group,
    Labelled,
    Name,
    Number,
    Percentile,
    Signed,
    Size,
    Undecided,
)

Formulas: TypeAlias = Callable[[str], Expression | None]
"""The formula that a name stands for, if it stands for one."""

_END = r"(?![a-z0-9_])"
_UNCOUNTED_DICE = rf"d(?![a-z_])|d?f{_END}"
DICE = r"[0-9]*d[0-9%]|[0-9]+(?:d(?![a-z])|d?f(?![a-z])|[abcru][0-9])"
NAME = r"[^\W0-9]\w*(?:\.\w+)*"
MARKUP = r"<(?:a?:\w+:|@[!&]?|\#|t:)[0-9]+(?::[a-z])?>"  # Discord's emoji, mentions and times.
_BONUS = re.compile(rf"\s*([bp])([0-9]*){_END}")

_STARTS_WITH_DICE = re.compile(rf"\s*(?:{_UNCOUNTED_DICE}|{DICE}|{_BONUS.pattern})")
_TERM = re.compile(
    rf"""\s*(?:
        (?P<number>[0-9]+)
      | (?P<dice>(?={_UNCOUNTED_DICE}))
      | (?P<function>{"|".join(FUNCTIONS)})\(
      | (?P<misprint>ld[0-9])
      | (?P<name>{NAME})
      | (?P<sign>[-+])
      | (?P<open>[({{])
    )""",
    re.VERBOSE,
)
_KIND = re.compile(
    rf"(?P<fate>df|f{_END})|d(?P<sides>[0-9]+|[%(]|x(?:[0-9]+|\([^()]*\))?(?![a-z])|a[0-9]+|(?=max|min)|(?!is|[a-z]{{3}}))|(?P<pool>[ac])(?P<again>[0-9]+)",
)
_UNTOLD = re.compile(r"\s*\?")
COMPARE = re.compile(rf"\s*(?!{MARKUP})([<>!=]=|<>|[<>=≥≤≠])")
ADD = re.compile(r"\s*([-+])")
_MULTIPLY = re.compile(r"\s*(//|[*/]|x(?=\s*[0-9(]))")
_ROUNDING_MARK = re.compile(r"[ucr](?![a-z0-9_])")
_FLOOR_MARK = re.compile(r"\s*([-+]?[0-9]+|\(.*\))f")  # BCDice's, which reads as Fate dice too.
_THOUSANDS = re.compile(r"(?<![0-9a-z])[0-9]{1,3}(?:,[0-9]{3})+(?![0-9a-z])")
_COMMA = re.compile(r"\s*,")
_CLOSE = {"(": re.compile(r"\s*\)"), "{": re.compile(r"\s*}")}
_LABEL = re.compile(r"\s*\[ *([^\[\]\s][^\[\]]*)\]")
_ADVANTAGE = re.compile(rf"\s*({ADVANTAGE})")


def starts_with_dice(text: str) -> bool:
    """Whether text starts with dice: true for `d100`, `d+5` and `b2`, and false for `dice`."""
    return _STARTS_WITH_DICE.match(fold(text[:MAX_EXPRESSION_CHARS])) is not None


def no_formulas(name: str) -> None:
    """Say that no name stands for a formula."""
    return


def formula_name(word: str, formulas: Formulas) -> str | None:
    """Return the formula that a word names.

    Chinese needs no space before advantage, so that may end the word.
    """
    return next((name for name in (word, re.sub("(?<=\\w)[优劣]势$", "", word)) if formulas(name)), None)


def _unsigned(node: Expression) -> Expression:
    return _unsigned(node.inner) if isinstance(node, Signed) else node


class Parser(Scanner):
    """Reads an expression, with a method for each rule of the grammar above."""

    d66_order = re.compile(r"[nasd](?![a-z0-9_])")

    def __init__(self, text: str, default_sides: int, formulas: Formulas, dialect: Dialect = PLAIN) -> None:
        super().__init__(text)
        self.default_sides = default_sides
        self.formulas = formulas
        self.dialect = dialect
        self.depth = 0
        self.has_labels = "[" in self.folded
        self.rounds_down = dialect.is_bcdice

    def again(self, text: str | None = None) -> "Parser":
        """Return a parser for the same table, at the start of this text or another."""
        return Parser(text or self.text, self.default_sides, self.formulas, self.dialect)

    def whole(self) -> Expression:
        node = self.with_advantage(self.sum())
        if not (match := self.take(COMPARE)):
            return node
        operator = standard(match[1])
        is_untold = self.take(_UNTOLD)
        return self.with_advantage(
            Undecided(node, operator) if is_untold else Comparison((node, self.sum()), operator)
        )

    def with_advantage(self, node: Expression) -> Expression:
        word = self.take(_ADVANTAGE)
        return self.advantaged(node, word[1]) if word else node

    def comparison(self) -> Expression:
        left = self.sum()
        if operator := self.take(COMPARE):
            return Comparison((left, self.sum()), standard(operator[1]))
        return left

    def sum(self) -> Expression:
        return self.chain(ADD, self.product)

    def product(self) -> Expression:
        return self.chain(_MULTIPLY, self.signed)

    def chain(
        self, pattern: re.Pattern[str], member: Callable[[], Expression], first: Expression | None = None
    ) -> Expression:
        members, operators = [first or member()], []
        while operator := self.take(pattern):
            operators.append(standard(operator[1]))
            members.append(member())
            if "/" in operator[1]:
                operators[-1], members[-1] = self.division(operator, members[-1])
        return Chain(tuple(members), tuple(operators)) if operators else members[0]

    def division(self, operator: re.Match[str], divisor: Expression) -> tuple[str, Expression]:
        """Return the operator that says how a division rounds, and its divisor without a rounding mark."""
        if floored := _FLOOR_MARK.fullmatch(self.folded, operator.end(), self.position):
            text = self.as_typed(floored, 1)
            if not self.dialect.is_bcdice:
                raise ambiguous(f"/{text}F", f"//{text}", f"/{text}dF")
            return "//", self.before_fate(divisor)
        # After dice, a letter would be a modifier that lacks its number.
        is_number = self.folded[self.position - 1] == ")" or isinstance(_unsigned(divisor), Number)
        if operator[1] == "/" and is_number and (mark := self.take(_ROUNDING_MARK)):
            return "/r" if mark[0] == "r" else "/u", divisor
        return "//" if self.rounds_down else operator[1], divisor

    def before_fate(self, node: Expression) -> Expression:
        """Return the number that was taken for a count of Fate dice."""
        match node:
            case Signed():
                return replace(node, inner=self.before_fate(node.inner))
            case Dice(count, "F", (), None):
                return Number(count) if isinstance(count, int) else count
        raise self.unexpected(self.position - 1)

    def signed(self) -> Expression:
        node = self.term()
        if self.has_labels and not isinstance(node, Signed) and (match := self.take(_LABEL)):
            if not (label := self.as_typed(match, 1).strip()).isprintable():
                raise self.unexpected(match.start())
            return Labelled(node, label)
        return node

    def term(self) -> Expression:
        # Only at the start: after an operator, `b` and `p` are likelier to be somebody's values.
        if self.position == 0 and (match := self.take(_BONUS)):
            return Percentile(match[1] == "b", int(match[2] or 1))
        if not (match := self.take(_TERM)):
            raise self.unexpected()
        match match.lastgroup:
            case "number":
                return self.dice(number := int(match["number"])) or Number(number)
            case "dice" if dice := self.dice(None):
                return dice
            case "dice" | "misprint":
                raise self.unexpected(match.start())
            case "name":
                name = self.as_typed(match, "name")
                if name.endswith("势"):
                    name = formula_name(name, self.formulas) or name
                self.position = match.start("name") + len(name)
                return Name(name)
            case "sign":
                self.descend()
                node = Signed(self.signed(), match["sign"])
                self.depth -= 1
                return node
            case "function":
                return self.function(match["function"])
        if len(members := self.members(match["open"])) > 1:
            return self.group(members, match.end())
        brackets = Brackets(members[0])
        if match["open"] == "{" and (kind := self.peek(_KIND)):
            # After braces, Roll20 reads a modifier of the dice inside them.
            raise ambiguous(f"{{{members[0]}}}{kind[0]}", f"{members[0]}{kind[0]}", f"{brackets}{kind[0]}")
        return self.dice(brackets) or brackets

    def group(self, members: tuple[Expression, ...], start: int) -> Group:
        """Read the keeps and drops after the set whose members began at `start`."""
        number, selects = _THOUSANDS.search(self.folded, start, self.position), read_selects(self)
        if number and (not selects or ",0" in number[0]):
            raise ambiguous(number[0], number[0].replace(",", ""), number[0].replace(",", ", "))
        return Group(members, selects)

    def function(self, name: str) -> Function:
        rounded_down, self.rounds_down = self.rounds_down, self.rounds_down and name not in ROUNDINGS
        try:
            members, picks = self.members("("), name in ("min", "max")
        finally:
            self.rounds_down = rounded_down
        if picks and len(members) == 1:
            # `max(4d6)` would be the sum, where the highest die is meant.
            raise DiceError("one_argument", function=name, keep="kh1" if name == "max" else "kl1")
        if not picks and len(members) > 1:
            raise DiceError("bad_arguments", function=name)
        return Function(members, name)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise DiceError("too_deep", limit=MAX_DEPTH)

    def members(self, bracket: str, several: bool = True) -> tuple[Expression, ...]:
        self.descend()
        members = [self.comparison()]
        while several and self.take(_COMMA):
            members.append(self.comparison())
        if not self.take(_CLOSE[bracket]):
            raise self.unexpected()
        self.depth -= 1
        return tuple(members)

    def dice(self, count: Size | None) -> Expression | None:
        """Read the dice that `count` is the count of, if any follow."""
        if not (kind := self.take(_KIND)):
            return None
        if kind["fate"]:
            return read_suffixes(self, Dice(4 if count is None else count, FATE))
        if count is None and kind[0] == "d66":
            return self.d66()
        usual_sides = (count is not None and self.dialect.sides) or self.default_sides
        count = 1 if count is None else count
        if kind["pool"]:
            return read_pool(self, count, kind["pool"], int(kind["again"]))
        sides: Size
        match written := kind["sides"]:
            case "":
                sides = usual_sides
            case "%":
                sides = 100
            case "(":
                sides = Brackets(self.members("(", several=False)[0])
            case _ if written.startswith("x"):
                critical = written[1:] if written[1:].isdecimal() else "10"
                raise ambiguous(f"{count}d{written}", f"{count}c{critical}", f"{count}d*{written[1:] or 2}")
            case _ if written.startswith("a"):  # Emoklore's check, in BCDice.
                counted = f"{count}d{self.default_sides}t{written[1:]}"
                raise ambiguous(f"{count}d{written}", counted, f"{count}d10cs<={written[1:]}")
            case _:
                sides = int(written)
        return read_suffixes(self, Dice(count, sides))

    def d66(self) -> D66:
        if order := self.take(self.d66_order):
            return D66("a" if order[0] == "s" else order[0])
        if not self.dialect.is_bcdice:
            raise ambiguous("d66", "d66n", "1d66")
        return D66(self.dialect.d66)

    def advantaged(self, node: Expression, word: str) -> Expression:
        """Return the expression with advantage or disadvantage on its first d20, even one in a formula."""
        opened: set[str] = set()

        def search(node: Expression, depth: int) -> Expression | None:
            if depth > 4 * MAX_DEPTH:
                raise DiceError("too_deep", limit=MAX_DEPTH)
            match node:
                case Dice(sides=sides) if sides == 20 or (depth == 0 and not word.isascii()):
                    return with_advantage(node, word)
                case Name(name) if name not in opened and len(opened) < 4 * MAX_DEPTH:
                    opened.add(name)
                    formula = self.formulas(name)
                    found = formula and search(formula, depth + 1)
                    return Brackets(found) if found and depth else found
                case Signed() | Brackets() | Labelled() | Undecided():
                    found = search(node.inner, depth + 1)
                    return found and replace(node, inner=found)
                case Chain(members) | Comparison(members) | Group(members) | Function(members):
                    for at, member in enumerate(members):
                        if found := search(member, depth + 1):
                            return replace(node, members=(*members[:at], found, *members[at + 1 :]))
            return None

        if changed := search(node, 0):
            return changed
        raise DiceError("needs_d20")
