"""Reading one of SealDice's reply files. An item that can't be used is left out, and the others are kept."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from tabard.actions import Refusal, say
from tabard.content import read_yaml
from tabard.text import one_line
from tabard.wording import Phrase
from tabard_replies.items import LINE_VARIABLES, MAX_LINE_CHARS, Answer, Condition, Item, MatchType, Place
from tabard_replies.patterns import Pattern
from tabard_replies.template import read_template

MIN_INTERVAL_SECONDS = 2
MAX_INTERVAL_SECONDS = 86_400
MAX_DELAY_SECONDS = 60
MAX_CONDITIONS = 20
MAX_RESULTS = 10
MAX_VARIANTS = 1_000
MAX_VALUE_CHARS = 2_000
MAX_FUZZY_CHARS = 100

_HEEDING_CASE = ("matchMulti", "matchRegex")

M = TypeVar("M", bound=BaseModel)


def _as_written(value: object) -> object:
    """Return a word that YAML has taken for a number or a truth value as text again."""
    return json.dumps(value) if isinstance(value, int | float) else value


_Text = Annotated[str, BeforeValidator(_as_written)]
_Variant = Annotated[
    tuple[_Text, Annotated[int, Field(ge=0, le=10**9)]],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value, 1]),
]


class _Written(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, allow_inf_nan=False)


class _TextMatch(_Written):
    cond_type: Literal["textMatch"]
    match_type: MatchType
    value: _Text = Field(max_length=MAX_VALUE_CHARS)


class _LengthLimit(_Written):
    cond_type: Literal["textLenLimit"]
    match_op: str = "ge"
    value: int


class _Script(_Written):
    cond_type: Literal["exprTrue"]
    value: _Text = ""


_Conditions = Annotated[
    list[Annotated[_TextMatch | _LengthLimit | _Script, Field(discriminator="cond_type")]],
    Field(max_length=MAX_CONDITIONS),
]


class _Result(_Written):
    result_type: Place | Literal["runText"]
    delay: float = Field(0, le=MAX_DELAY_SECONDS)
    message: Annotated[
        list[_Variant],
        BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
        Field(max_length=MAX_VARIANTS),
    ]


class _Switched(_Written):
    enable: bool = True


class _Item(_Written):
    conditions: _Conditions = []
    results: list[_Result] = Field([], max_length=MAX_RESULTS)


class _File(_Written):
    interval: float = Field(0, le=MAX_INTERVAL_SECONDS)
    conditions: _Conditions = []
    items: list[Any]


class _Tests(NamedTuple):
    """What a list of conditions comes to."""

    lengths: range = range(1, MAX_LINE_CHARS + 1)
    conditions: tuple[Condition, ...] = ()
    patterns: tuple[Pattern, ...] = ()


class ReplyFile(NamedTuple):
    """The items of a file that are switched on and can be used, and the faults of the others."""

    items: list[Item]
    faults: list[Phrase]


def read_replies(text: str, path: Path, name: str) -> ReplyFile:
    """Return what a reply file holds, or raise `Refusal` if none of it can be used.

    Args:
        text: The file's text.
        path: Where it is, since its pictures may lie beside it.
        name: What its faults call it.
    """
    found = ReplyFile([], [])
    if (content := read_yaml(text)) is None or not _validated(_Switched, content).enable:
        return found
    file = _validated(_File, content)
    common, interval = _with_conditions(_Tests(), file.conditions), max(file.interval, MIN_INTERVAL_SECONDS)
    for number, written in enumerate(file.items, 1):
        try:
            if _validated(_Switched, written).enable:
                item = _validated(_Item, written)
                if not item.conditions:
                    raise Refusal("replies.fault.no_conditions")
                tests = _with_conditions(common, item.conditions)
                found.items.append(Item(name, number, interval, *tests, _answers(item.results, tests, path)))
        except Refusal as refusal:
            found.faults.append(skipped(name, number, refusal.phrase, _keyword(written)))
    return found


def skipped(file: str, number: int, cause: Phrase, keyword: str = "") -> Phrase:
    """Return the fault of an item that is left out."""
    shown = say("replies.fault.keyword", keyword=one_line(keyword, 20)) if keyword else ""
    return say("replies.fault.in_item", file=file, number=number, keyword=shown, cause=cause)


def _keyword(written: Any) -> str:
    """Return the value of an item's first condition, by which its author will know it."""
    match written:
        case {"conditions": [{"value": str() | int() as value}, *_]}:
            return str(value)
    return ""


def _validated(model: type[M], written: object) -> M:
    try:
        return model.model_validate(written)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    names = (part for part in reversed(error["loc"]) if isinstance(part, str) and part.isalpha())
    field, limits = next(names, ""), error.get("ctx", {})
    if error["type"].startswith("union_tag"):
        field = "condType"
    if not field:
        raise Refusal("replies.fault.shape")
    if error["type"] in ("missing", "union_tag_not_found"):
        raise Refusal("replies.fault.missing", field=field)
    if limit := limits.get("le") or limits.get("max_length"):
        raise Refusal("replies.fault.limit", field=field, limit=int(limit))
    raise Refusal(
        "replies.fault.value", field=field, value=one_line(str(limits.get("tag", error["input"])), 30)
    )


def _with_conditions(tests: _Tests, written: Sequence[_TextMatch | _LengthLimit | _Script]) -> _Tests:
    lengths, conditions, patterns = tests
    for each in written:
        if isinstance(each, _Script):
            raise Refusal("template.script", part=one_line(f"exprTrue: {each.value}", 40))
        if isinstance(each, _TextMatch):
            conditions += (condition := _condition(each),)
            patterns += (Pattern(condition.value),) if condition.type == "matchRegex" else ()
        elif each.match_op == "le":
            lengths = range(lengths.start, min(lengths.stop, each.value + 1))
        else:
            lengths = range(max(lengths.start, each.value), lengths.stop)
    if not lengths:
        raise Refusal("replies.fault.lengths", limit=MAX_LINE_CHARS)
    return _Tests(lengths, conditions, patterns)


def _condition(written: _TextMatch) -> Condition:
    value = written.value.strip()
    if written.match_type == "matchFuzzy" and len(value) > MAX_FUZZY_CHARS:
        raise Refusal("replies.fault.limit", field="matchFuzzy", limit=MAX_FUZZY_CHARS)
    return Condition(written.match_type, value if written.match_type in _HEEDING_CASE else value.lower())


def _answers(results: Sequence[_Result], tests: _Tests, path: Path) -> list[Answer]:
    groups = {*LINE_VARIABLES, *(name for pattern in tests.patterns for name in pattern.variables)}
    answers = []
    for result in results:
        if result.result_type == "runText":
            raise Refusal("template.script", part="runText")
        if variants := [(text, weight) for text, weight in result.message if weight]:
            templates = [read_template(text, path, groups) for text, _ in variants]
            weights = [weight for _, weight in variants]
            answers.append(Answer(result.result_type, max(result.delay, 0), templates, weights))
    return answers
