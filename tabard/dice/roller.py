"""Rolling a syntax tree. Dice fall left to right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tabard.dice.arithmetic import EXACT, FUNCTIONS, ROUNDINGS, WHOLE, Operators, Value, batch_terms, faces_of
from tabard.dice.errors import DiceError
from tabard.dice.judged_terms import judged_terms
from tabard.dice.judging import Judgement, PlainRoll
from tabard.dice.labels import totals_by_label
from tabard.dice.limits import MAX_NUMBER, Budget
from tabard.dice.lines import parse
from tabard.dice.modifiers import COMPARISONS, Rule, Select, Tally
from tabard.dice.names import Definitions, Values, define
from tabard.dice.render import as_text, compared
from tabard.dice.results import Composite, Constant, Formula, Resolved, Rolled, RolledDice, counted_dice
from tabard.dice.sources import Source, system_dice
from tabard.dice.syntax import (
    D66,
    MARKS,
    Batch,
    Brackets,
    Chain,
    Comparison,
    Dice,
    Expression,
    Function,
    Group,
    Judged,
    Labelled,
    Name,
    Notated,
    Number,
    Percentile,
    Pool,
    Signed,
    Size,
    Undecided,
)
from tabard.dice.throws import throw_batch, throw_d66, throw_dice, throw_percentile, throw_pool

_UNJUDGED = frozenset((Chain, Dice))


@dataclass(slots=True)
class Roll:
    """A rolled expression. `str()` gives its working: `4d6kh3 = [~1~, 6, 4, 3] = 13`."""

    expression: Expression
    total: int
    faces: tuple[int, ...]
    """Every die as it fell, the dropped and rerolled included."""
    tree: Rolled
    judgement: Judgement | None = None
    """How it came out, by its comparison or by a game's rules. None for a roll that only gives a number."""

    def judge(self, success: bool | None, *, critical: bool = False, fumble: bool = False) -> None:
        """Note how the roll came out, where a command decides that. Its total is the number judged."""
        self.judgement = Judgement(
            self.total if self.tested is None else self.tested, success, critical, fumble
        )

    @property
    def labels(self) -> dict[str, int]:
        """Each label's share of the total."""
        may_have_one = self.expression.has_names or "[" in self.expression.spelling
        return totals_by_label(self.tree) if may_have_one else {}

    @property
    def tested(self) -> int | None:
        """The number that was judged, such as the left of a comparison, whose own `total` is 1 or 0."""
        return self.judgement.tested if self.judgement else None

    @property
    def comparison(self) -> str | None:
        """The operator of a roll that is a comparison, such as `>=`."""
        sides = compared(self.tree)
        return sides[1] if sides else None

    @property
    def has_own_verdict(self) -> bool:
        """Whether it is judged by more than a plain comparison, whose working already ends in ✓ or ✗."""
        return self.judgement is not None and (isinstance(self.expression, Judged) or not self.comparison)

    @property
    def natural(self) -> int | None:
        """The face of the d20, where exactly one counts."""
        d20s = [
            each for each in counted_dice(self.tree) if isinstance(each.node, Dice) and each.node.sides == 20
        ]
        kept = [value for each in d20s for value in each.kept]
        return kept[0] if len(kept) == 1 and not any(each.notes for each in d20s) else None

    @property
    def is_fumble(self) -> bool:
        """Whether a Double Cross pool came up all ones."""
        dice = counted_dice(self.tree)
        return any(isinstance(each.node, Pool) and not each.node.success and not each.total for each in dice)

    def __str__(self) -> str:
        return as_text(self.tree)


def roll(
    expression: Expression | str,
    values: Values | None = None,
    source: Source = system_dice,
    budget: Budget | None = None,
) -> Roll:
    """Roll an expression, and return the `Roll`.

    Args:
        expression: Dice as they are typed, or already parsed.
        values: The number or formula that each name stands for, as a mapping or a function.
        source: Where the faces come from.
        budget: Limits to share with other rolls.

    Raises:
        DiceError: If the expression can't be read, names something unknown or passes a limit.

    Example:
        `roll("1d20+str", {"str": 3}, Loaded([14])).total` is 17.
    """
    if isinstance(expression, str):
        expression = parse(expression)
    budget = budget or Budget()
    budget.spend_text(len(expression.spelling))
    roller = _Roller(define(expression, values, budget) if expression.has_names else {}, source, budget)
    # Sums and bare dice, the commonest rolls, have nothing to judge.
    tree, judgement = (
        (roller.roll(expression, WHOLE), None) if type(expression) in _UNJUDGED else roller.whole(expression)
    )
    rolled = Roll(expression, tree.total, tuple(roller.faces), tree, judgement)
    if judgement and rolled.is_fumble and not rolled.has_own_verdict:
        rolled.judgement = judgement._replace(fumble=True)
    return rolled


class _Roller:
    __slots__ = ("budget", "definitions", "faces", "source")

    def __init__(self, definitions: Definitions, source: Source, budget: Budget) -> None:
        self.definitions = definitions
        self.source = source
        self.budget = budget
        self.faces: list[int] = []

    def throw(self, count: int, faces: range) -> list[int]:
        self.budget.spend_dice(count)
        thrown = self.source(count, faces.start, faces.stop - 1)
        self.faces += thrown
        return thrown

    def whole(self, node: Expression) -> tuple[Rolled, Judgement | None]:
        """Roll what is no part of another roll, and judge it."""
        match node:
            case Name() if not isinstance(formula := self.definitions[node.name], int):
                inner, judgement = self.whole(formula)
                return Formula(node, inner.total, inner), judgement
            case Notated():
                return self.notated(node)
            case Judged():
                return self.judged(node)
        tree = self.roll(node, WHOLE)
        if sides := compared(tree):
            return tree, Judgement(sides[0].total, bool(tree.total))
        if isinstance(node, Batch) and node.letter == "u" and not node.test:
            handfuls = list(counted_dice(tree))
            bonus = tree.total - sum(each.total for each in handfuls)
            highest = max((value + bonus for each in handfuls for value in each.values), default=0)
            return tree, Judgement(tree.total, facts={"highest": highest})
        return tree, None

    def notated(self, node: Notated) -> tuple[Rolled, Judgement]:
        shown = [value if isinstance(value, str) else self.roll(value, WHOLE) for _, value in node.pieces]
        values = [each if isinstance(each, str) else each.total for each in shown]
        arguments = {name: value for (name, _), value in zip(node.pieces, values, strict=True) if name}
        hand = _Hand(lambda term: self.roll(term, WHOLE))
        judgement = node.resolve(hand, **arguments)
        if abs(judgement.tested) > MAX_NUMBER:
            raise DiceError("too_large", limit=MAX_NUMBER)
        return Resolved(node, judgement.tested, hand.parts, typed=shown), judgement

    def judged(self, node: Judged) -> tuple[Rolled, Judgement | None]:
        tree, judgement = self.whole(node.inner)
        if not (terms := judged_terms(node, self.definitions)):
            return tree, judgement
        natural = next(each.total for each in counted_dice(tree) if each.node is terms.natural)
        sides = compared(tree)
        total, target = (sides[0].total, sides[2].total) if sides else (tree.total, None)
        judgement = node.judge(PlainRoll(natural, total, terms.comparison, target)) or judgement
        if sides and judgement and judgement.success is not None:
            _set_total(tree, int(judgement.success))
        return tree, judgement

    def roll(self, node: Expression, operators: Operators) -> Rolled:
        rolled: Rolled
        # The commonest three go by `type`, which is quicker than a class pattern.
        if type(node) is Number:
            rolled = Constant(node, node.value)
        elif type(node) is Dice:
            rolled = self.dice(node)
        elif type(node) is Chain:
            rolled = self.chain(node, operators)
        else:
            rolled = self.other(node, operators)
        if abs(rolled.total) > MAX_NUMBER:
            raise DiceError("too_large", limit=MAX_NUMBER)
        return rolled

    def other(self, node: Expression, operators: Operators) -> Rolled:
        match node:
            case Brackets():
                inner = self.roll(node.inner, operators)
                return Composite(node, inner.total, ("(", inner, ")"))
            case Name():
                if isinstance(meaning := self.definitions[node.name], int):
                    return Constant(node, meaning)
                inner = self.roll(meaning, WHOLE)
                return Formula(node, inner.total, inner)
            case Signed():
                inner = self.roll(node.inner, operators)
                return Composite(node, operators[node.sign](0, inner.total), (node.sign, inner))
            case Labelled():
                inner = self.roll(node.inner, operators)
                return Composite(node, inner.total, (inner, f"[{node.label}]"))
            case Comparison():
                left, right = [self.roll(member, operators) for member in node.members]
                holds = COMPARISONS[node.operator](left.total, right.total)
                return Composite(node, int(holds), (left, node.operator, right))
            case Function():
                inside = EXACT if node.name in ROUNDINGS else operators
                members = [self.roll(each, inside) for each in node.members]
                total = FUNCTIONS[node.name](*(member.total for member in members))
                return Composite(node, total, (node.name, *_bracketed(members)))
            case Group():
                return self.group(node, operators)
            case Percentile():
                return throw_percentile(node, self.throw)
            case Pool():
                return self.pool(node)
            case D66():
                return throw_d66(node, self.throw)
            case Batch():
                return self.batch(node)
            case Undecided():
                inner = self.roll(node.inner, operators)
                return Composite(node, inner.total, (inner,))
        raise DiceError("stands_alone", dice=str(node))

    def batch(self, node: Batch) -> Composite:
        numbers = {id(child): self.roll(child, WHOLE).total for child in node.children}
        terms, bonus = batch_terms(node, numbers)
        handfuls = throw_batch(node, terms, self.throw)
        parts: list[Rolled | str] = [part for each in handfuls for part in ("+", each)]
        total = sum(each.total for each in handfuls) + bonus
        return Composite(node, total, [*parts[1:], f"{bonus:+}" if bonus else ""])

    def chain(self, node: Chain, operators: Operators) -> Composite:
        first = self.roll(node.members[0], operators)
        total = first.total
        parts: list[Rolled | str] = [first]
        for position, operator in enumerate(node.operators, 1):
            member = self.roll(node.members[position], operators)
            try:
                total = operators[operator](total, member.total)
            except ZeroDivisionError:
                raise DiceError("division_by_zero", divisor=str(member.node)) from None
            parts += ("/", member, MARKS[operator]) if operator in MARKS else (operator, member)
        return Composite(node, 0 if not first.total and node.can_fumble else total, parts)

    def group(self, node: Group, operators: Operators) -> Composite:
        members = [self.roll(member, operators) for member in node.members]
        totals, kept = [member.total for member in members], list(range(len(members)))
        for select in node.selects:
            kept = select.survivors(kept, totals)
        shown = [
            member if position in kept else Composite(member.node, 0, (member,), is_dropped=True)
            for position, member in enumerate(members)
        ]
        return Composite(node, sum(totals[position] for position in kept), _bracketed(shown))

    def dice(self, node: Dice) -> Rolled:
        count, sides = node.count, node.sides
        if type(count) is int and type(sides) is int:
            return throw_dice(node, count, faces_of(node, count, sides), self.throw)
        (shown_count, number), (shown_sides, size) = self.size(count), self.size(sides)
        rolled_dice = throw_dice(node, number, faces_of(node, number, size), self.throw)
        if not node.children:
            return rolled_dice
        return Composite(node, rolled_dice.total, (shown_count, "d", shown_sides, rolled_dice))

    def size(self, size: Size | str) -> tuple[Rolled | str, Value]:
        """Return how a count or a number of sides is shown, and what it comes to."""
        if not isinstance(size, Brackets):
            return str(size), size
        rolled = self.roll(size, WHOLE)
        return rolled, rolled.total

    def pool(self, node: Pool) -> Rolled:
        if isinstance(node.count, int):
            return throw_pool(node, node.count, faces_of(node, node.count, node.sides), self.throw)
        count = self.roll(node.count, WHOLE)
        rounds = throw_pool(node, count.total, faces_of(node, count.total, node.sides), self.throw)
        return Composite(node, rounds.total, (count, f"d{node.sides}(", rounds, ")"))


class _Hand:
    """The `Hand` that throws real dice, and keeps the working."""

    def __init__(self, roll_term: Callable[[Expression], Rolled]) -> None:
        self.roll_term = roll_term
        self.parts: list[Rolled | str] = []

    def shown(self, node: Expression) -> Rolled:
        rolled = self.roll_term(node)
        if not isinstance(rolled, RolledDice) or rolled.values:
            self.parts += ["+", rolled] if self.parts and node.spelling[0] not in "+-" else [rolled]
        return rolled

    def thrown(self, node: Dice) -> list[int]:
        rolled = self.shown(node)
        assert isinstance(rolled, RolledDice)
        return rolled.values

    def total(self, expression: str) -> int:
        define(node := parse(expression), None)
        return int(self.shown(node).total)

    def count(self, count: int, sides: int, *tests: str) -> list[int]:
        rules = list(map(Rule.read, tests))
        faces = self.thrown(Dice(count, sides, tally=Tally(rules[0])))
        return [sum(map(rule.holds, faces)) for rule in rules]

    def faces(self, count: int, sides: int, *, highest: int = 0, lowest: int = 0) -> list[int]:
        keeps = (Select(True, bool(highest), highest or lowest),) if highest or lowest else ()
        return sorted(self.thrown(Dice(count, sides, keeps)))

    def add(self, number: int) -> int:
        if number:
            self.parts.append(f"{number:+}")
        return number


def _set_total(tree: Rolled, total: int) -> None:
    tree.total = total
    if isinstance(tree, Formula):
        _set_total(tree.inner, total)


def _bracketed(members: Sequence[Rolled]) -> list[Rolled | str]:
    parts: list[Rolled | str] = ["("]
    for member in members:
        parts += (member, ", ")
    return [*parts[:-1], ")"]
