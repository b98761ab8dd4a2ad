"""`/odds`: the chances of a roll. The handler reads the values, and a job calculates in another thread."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, groupby, pairwise
from math import ceil, floor, gcd
from typing import Annotated

from tabard import dice
from tabard.actions import Args, Context, Refusal, Reply, Result, Text, Verbatim, action, lines, listed, say
from tabard.dice import Definitions, define, kept_ranks
from tabard.dice.modifiers import Rule, Select, Tally
from tabard.dice.syntax import Comparison, Dice, Number
from tabard.engine import Draft
from tabard.game import Json, read_formula, refuse_another_games, values_of
from tabard.text import one_line
from tabard.wording import catalog

MAX_QUEUED = 4
_MAX_SHOWN_CHARS = 100
_MAX_BARS = 50
_BARS_TAIL_ONE_IN = 2_000

# Threads of its own, so that the store never waits behind a long sum.
_threads = ThreadPoolExecutor(8, "odds")

_MAX_SINGLE_ROWS = 16
_MAX_GROUPED_ROWS = 10
_BAR_CHARS = 8
_ROWS_TAIL_ONE_IN = 500
"""At each end, the outcomes that together come up once in this many rolls share the last row."""


class OddsArgs(Args):
    """A dice expression."""

    expression: Annotated[str, Verbatim]


@action("odds", aliases=["概率"], rank=12, only_reads=True)
def ask(ctx: Context, args: OddsArgs) -> Result:
    """Show the odds of an expression, with the values of the speaker's character."""
    character, die = ctx.record(), ctx.table.die
    dialect = ctx.table.dialect
    is_notation = dice.notation_in(args.expression, dialect)
    text = (not is_notation and ctx.table.system.check_dice(character, args.expression)) or args.expression
    try:
        expression = dice.parse(text, die, partial(read_formula, character, die), dialect)
        definitions = define(expression, values_of(character, die))
    except (dice.DiceError, Refusal):
        refuse_another_games(args.expression, character, die)
        raise
    return Result(job=partial(_answer, dialect.judging(expression), definitions))


async def _answer(expression: dice.Expression, definitions: Definitions, draft: Draft) -> Reply:
    # One thread at a time for a table, so that none can take them all.
    queues, queue = draft.engine.queues, f"odds {draft.origin.chat.table}"
    if queues.length(queue) >= MAX_QUEUED:
        raise Refusal("odds.queue_full")
    async with queues.turn(queue):
        loop = asyncio.get_running_loop()
        result = await loop.run_in_executor(_threads, _calculate, expression, definitions)
    return await draft.answer(result)


def _calculate(expression: dice.Expression, definitions: Definitions) -> Result:
    odds = dice.odds(expression, definitions)
    totals, spelling = odds.tested or odds, one_line(expression.spelling, _MAX_SHOWN_CHARS)
    is_sampled, mean = odds.method == "sampled", two_places(totals.mean)
    lowest = "-∞" if totals.lowest is None else totals.lowest
    highest = "∞" if totals.highest is None else totals.highest
    wording = "odds.summary_sampled" if is_sampled and not totals.wide_sum else "odds.summary"
    summary = say(wording, mean=mean, lowest=lowest, highest=highest)
    data: dict[str, Json] = {
        "method": odds.method,
        "mean": float(totals.mean),
        "lowest": totals.lowest,
        "highest": totals.highest,
        "bars": _bars(totals),
    }
    verdicts = _verdicts(odds)
    if odds.verdicts:
        data["verdicts"] = {name: float(chance) for name, chance in odds.verdicts.items()}
    if (success := odds.success) is not None:
        shown = percentage(success, odds)
        chance = say("odds.chance", expression=spelling, chance=shown)
        counting = _as_a_count(expression)
        headline = lines(
            chance, verdicts, say("odds.tests_the_sum", counting=counting) if counting else "", summary
        )
        data |= {"chance": float(success), "percentage": shown}
    else:
        headline = lines(spelling, verdicts, summary)
    numbers = [f"{name} = {value}" for name, value in definitions.items() if isinstance(value, int)]
    given = say("odds.given", values=one_line(", ".join(numbers), _MAX_SHOWN_CHARS)) if numbers else ""
    sampling = say("odds.chances_sampled" if totals.wide_sum else "odds.sampled", count=odds.weight)
    return Result(lines(headline, sampling if is_sampled else "", given, *_histogram(totals)), data)


def _verdicts(odds: dice.Odds) -> Text:
    """Return the chance of each of a game's outcomes, other than plain success and failure."""
    return (
        listed(
            say("odds.verdict", verdict=_named(name), chance=percentage(chance, odds))
            for name, chance in odds.verdicts.items()
            if name not in ("success", "failure")
        )
        if odds.verdicts.keys() - {"success", "failure"}
        else ""
    )


def _named(verdict: str) -> Text:
    """Return an outcome's words. One that has a number, such as `2 stress`, has words for any number."""
    general = f"any_verdict.{verdict}"
    return say(general) if general in catalog else say(f"verdict.{verdict}", value="n")


def _bars(odds: dice.Odds) -> list[Json]:
    """Return the chances for a chart, in runs of totals of one width. Each end's bar takes a long tail."""
    weights, totals = odds.weights, list(odds.weights)
    runs = [[total] for total in totals]
    if len(totals) > _MAX_BARS:
        tail = Fraction(odds.weight, _BARS_TAIL_ONE_IN)
        so_far = dict(zip(totals, accumulate(weights.values()), strict=True))
        low = next(total for total in totals if so_far[total] > tail)
        high = next(total for total in totals if odds.weight - so_far[total] < tail)
        runs = _runs(totals, low, high, _MAX_BARS)
    ends = [run[-1] for run in runs]
    if odds.is_banded and odds.highest is not None:  # Each total stands for those up to the next.
        ends = [*(run[0] - 1 for run in runs[1:]), odds.highest]
    return [
        {"from": run[0], "to": end, "chance": sum(weights[total] for total in run) / odds.weight}
        for run, end in zip(runs, ends, strict=True)
    ]


def _as_a_count(expression: dice.Expression) -> str:
    """Return `6d10t8` for `6d10>=8`, which tests the sum, though to Roll20's players it counts dice."""
    match expression:
        case Comparison((Dice(int(count), int(sides), tally=None) as pool, Number(face)), operator):
            kept = kept_ranks(count, (each for each in pool.modifiers if isinstance(each, Select)))
            if len(kept) > 1 and face <= sides and operator != "!=":
                return str(replace(pool, tally=Tally(Rule(operator, face))))
    return ""


def two_places(number: Fraction) -> str:
    """Return a number to two decimal places, rounded as on paper.

    Halves go away from zero, even one that exploding dice miss by a hair.
    """
    hundredths = floor(abs(number) * 100 + Fraction(1, 2) + Fraction(1, 10**9))
    return f"{'-' if number < 0 and hundredths else ''}{hundredths // 100}.{hundredths % 100:02}"


def percentage(chance: Fraction, odds: dice.Odds) -> str:
    """Return a chance as a percentage. Only what is known to be so is 0.00% or 100.00%."""
    text = two_places(chance * 100)
    if text not in ("0.00", "100.00") or (odds.method == "exact" and chance in (0, 1)):
        return f"{text}%"
    # What never came up in n rolls is, with 95% confidence, rarer than 3 in n.
    hundredths = min(ceil(30_000 / odds.weight), 5_000) if odds.method == "sampled" else 1
    margin = Fraction(hundredths, 100)
    return f"<{two_places(margin)}%" if text == "0.00" else f">{two_places(100 - margin)}%"


def _histogram(odds: dice.Odds) -> list[str]:
    """Return the rows of a bar chart. The bar comes first and has one width, so rows line up in any font."""
    groups = _groups(odds)
    weights = [sum(odds.weights.get(total, 0) for total in group) for group in groups]
    rows = []
    for group, weight in zip(groups, weights, strict=True):
        filled = round(Fraction(weight * _BAR_CHARS, max(weights)))
        label = str(group[0]) if len(group) == 1 else f"{group[0]}{'…' if group[0] < 0 else '–'}{group[-1]}"
        if odds.highest is None and group is groups[-1]:
            label = f"≥{group[0]}"
        elif odds.lowest is None and group is groups[0]:
            label = f"≤{group[-1]}"
        share = percentage(Fraction(weight, odds.weight), odds)
        rows.append(f"{'█' * filled}{'░' * (_BAR_CHARS - filled)} {label}: {share}")
    return rows


def _groups(odds: dice.Odds) -> list[list[int]]:
    """Return the totals that each row stands for."""
    totals = list(odds.weights)
    if odds.is_banded and odds.highest is not None:
        return [sorted({start, end - 1}) for start, end in pairwise([*totals, odds.highest + 1])]
    if len(totals) <= _MAX_SINGLE_ROWS:
        return [[total] for total in totals]
    return _runs(totals, _past_tail(odds, totals), _past_tail(odds, totals[::-1]), _MAX_GROUPED_ROWS)


def _runs(totals: list[int], low: int, high: int, most: int) -> list[list[int]]:
    """Split totals into at most `most` runs of one width. Those beyond `low` and `high` join the end runs."""
    step = gcd(*(total - low for total in totals))
    width = step * ((high - low) // step // most + 1)
    return [list(run) for _, run in groupby(totals, lambda t: (min(max(t, low), high) - low) // width)]


def _past_tail(odds: dice.Odds, totals: list[int]) -> int:
    """Return the first of the totals that is not in the rare tail at their start."""
    running, tail = accumulate(odds.weights[total] for total in totals), odds.weight // _ROWS_TAIL_ONE_IN
    return next(total for total, so_far in zip(totals, running, strict=True) if so_far > tail)
