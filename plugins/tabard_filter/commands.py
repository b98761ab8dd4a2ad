"""`/admin filter`: the operator's view of the filter, and its switches."""

import re
from collections import Counter

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, Role, Text, action, confided, lines, listed, say
from tabard.game import Json
from tabard.text import fold, one_line
from tabard_filter.hits import describe_word
from tabard_filter.lists import FOLDER, LEVEL_NAMES, lists_in
from tabard_filter.matching import LEVELS, Level
from tabard_filter.policy import MAX_ALLOWED, MEASURES, Checks, Measure, Policy, Rule

_MAX_LISTED = 10
_MAX_FAULTS = 3
_MEASURE_NAMES: dict[str, Measure] = {
    **{measure: measure for measure in MEASURES},
    **dict(zip(("警告", "通知", "拉黑", "拉黑群"), MEASURES, strict=True)),
    "ban": "ban_user",
}
_NO_MEASURE = ("none", "无")


class Sample(Args):
    """A text to try the lists on."""

    text: str = Field(max_length=2_000)


class CheckedText(Args):
    """Which of a user's messages can count as hits."""

    messages: Checks


class NewRule(Args):
    """A level, how many hits pass at it, and what is done about the next."""

    level: str = Field(max_length=20)
    allowed: int = Field(ge=0, le=MAX_ALLOWED)
    measures: str = Field(max_length=100)


@action("admin filter show", aliases=["filter", "censor", "敏感词"], role=Role.OPERATOR)
def show(ctx: Context, args: Args) -> Result:
    """Tell the operator in private of the lists, their faults and the policy."""
    policy, (matcher, faults) = Policy.load(ctx.table), lists_in(ctx.settings.data)
    counts = Counter(word.level for word in matcher.words) if matcher else Counter[Level]()
    rows = [say("filter.row", rule=_describe(policy, level), count=counts[level]) for level in LEVELS]
    text = lines(
        _describe_state(ctx, policy),
        *([say(f"filter.checks.{policy.checks}"), *rows] if matcher else []),
        *faults[:_MAX_FAULTS],
        say("filter.more_faults") if faults[_MAX_FAULTS:] else "",
    )
    data: Json = {"on": bool(matcher) and policy.is_on, "words": {level: counts[level] for level in LEVELS}}
    return confided(Result(text, data), ctx.table.origin)


@action("admin filter on", role=Role.OPERATOR)
def switch_on(ctx: Context, args: Args) -> Result:
    """Switch the filter on."""
    return _switch(ctx, is_on=True)


@action("admin filter off", role=Role.OPERATOR)
def switch_off(ctx: Context, args: Args) -> Result:
    """Switch the filter off."""
    return _switch(ctx, is_on=False)


@action("admin filter test", role=Role.OPERATOR)
def test(ctx: Context, args: Sample) -> Result:
    """Tell the operator in private where the words in a text are listed, without repeating them."""
    if not (matcher := lists_in(ctx.settings.data).matcher):
        raise Refusal("filter.no_list", folder=FOLDER)
    words = list(dict.fromkeys(match.word for match in matcher.find(args.text)))
    shown = listed([*map(describe_word, words[:_MAX_LISTED]), "…" if words[_MAX_LISTED:] else ""])
    text = say("filter.found", words=shown) if words else say("filter.clean")
    return confided(Result(text, {"found": len(words)}, off_record=True), ctx.table.origin)


@action("admin filter check", role=Role.OPERATOR)
def set_checks(ctx: Context, args: CheckedText) -> Result:
    """Set which of a user's messages can count as hits."""
    with Policy.edit(ctx.table) as policy:
        policy.checks = args.messages
    return Result(say(f"filter.checks.{args.messages}"), {"checks": args.messages}, off_record=True)


@action("admin filter set", role=Role.OPERATOR)
def set_rule(ctx: Context, args: NewRule) -> Result:
    """Set what is done about hits at one level."""
    if not (level := LEVEL_NAMES.get(fold(args.level))):
        raise set_rule.invalid("level")
    names = [name for name in re.findall(r"[^\s,、]+", fold(args.measures)) if name not in _NO_MEASURE]
    if unknown := next((name for name in names if name not in _MEASURE_NAMES), None):
        raise Refusal("filter.no_measure", typed=one_line(unknown, 20))
    chosen = {_MEASURE_NAMES[name] for name in names}
    with Policy.edit(ctx.table) as policy:
        policy.rules[level] = Rule(allowed=args.allowed, measures=[m for m in MEASURES if m in chosen])
    return Result(_describe(policy, level), policy.rule(level).model_dump(), off_record=True)


def _switch(ctx: Context, is_on: bool) -> Result:
    with Policy.edit(ctx.table) as policy:
        policy.is_on = is_on
    return Result(_describe_state(ctx, policy), {"on": is_on}, off_record=True)


def _describe_state(ctx: Context, policy: Policy) -> Text:
    if not policy.is_on:
        return say("filter.is_off")
    matcher = lists_in(ctx.settings.data).matcher
    return say("filter.is_on", count=len(matcher.words)) if matcher else say("filter.no_list", folder=FOLDER)


def _describe(policy: Policy, level: Level) -> Text:
    rule, name = policy.rule(level), say(f"filter.level.{level}")
    if not rule.measures:
        return say("filter.only_hidden", level=name)
    measures = listed(say(f"filter.measure.{each}") for each in rule.measures)
    return say("filter.rule", level=name, count=rule.allowed + 1, measures=measures)
