"""The command `/name`, with `.namednd` and `.nnn`."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Text,
    TypedOnly,
    action,
    lines,
    registry,
    say,
    syntax,
)
from tabard.text import flatten, one_line
from tabard_deck.piles import Pile, below

MAX_NAMES = 20

Origin = Literal["cn", "en", "jp", "slavic", "arabic", "elf", "dwarf", "orc", "goblin", "merfolk"]
Sex = Literal["male", "female"]

_FAMILY_FIRST = ("cn", "jp")
_NAME_WORDS = {
    "cn zh chinese shou 中文 中国 受国人": ("origin", "cn"),
    "en us english human 英文 英语 英国 美国 人类": ("origin", "en"),
    "jp ja japanese 日文 日本": ("origin", "jp"),
    "slavic damaran rashemi 斯拉夫 达马拉人 莱瑟曼人": ("origin", "slavic"),
    "arabic calishite 阿拉伯 卡林珊人": ("origin", "arabic"),
    "elf elven 精灵": ("origin", "elf"),
    "dwarf dwarven 矮人": ("origin", "dwarf"),
    "orc 兽人 半兽人": ("origin", "orc"),
    "goblin 地精 哥布林": ("origin", "goblin"),
    "merfolk triton 海族 人鱼": ("origin", "merfolk"),
    "male m 男 男性": ("sex", "male"),
    "female f 女 女性": ("sex", "female"),
}
_NAME_OPTIONS = {word: option for words, option in _NAME_WORDS.items() for word in words.split()}


class Part(NamedTuple):
    """A family name, a given name or a whole name, in both scripts."""

    latin: str
    han: str


_PARTS = {
    (origin, kind): [Part(*entry.split("/")) for entry in entries.split()]
    for origin, kinds in tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8")).items()
    for kind, entries in kinds.items()
}


class NameArgs(Args):
    """Which kind of names to make, and how many."""

    origin: Origin | None = None
    count: int = 5
    sex: Sex | None = None
    is_taken: Annotated[bool, TypedOnly] = False
    """Whether the speaker's character takes the name."""


@action("name", rank=602)
def make_names(ctx: Context, args: NameArgs) -> Result:
    """Make up names, with no given name twice."""
    if not 1 <= args.count <= MAX_NAMES:
        raise Refusal("name.bad_count", limit=MAX_NAMES)
    origin = args.origin or ("cn" if ctx.table.lang == "zh" else "en")
    given = [part for sex in ([args.sex] if args.sex else ["male", "female"]) for part in _PARTS[origin, sex]]
    if args.count > len(given):
        raise Refusal("name.bad_count", limit=len(given))
    families, unused = _PARTS[origin, "family"], Pile([1] * len(given), range(1, len(given) + 1))
    made = [
        _spelt(origin, families[below(ctx, len(families))], given[unused.take(ctx)])
        for _ in range(args.count)
    ]
    if args.is_taken:
        return registry["nickname"].call(name=made[0].han if ctx.table.lang == "zh" else made[0].latin)(ctx)
    names = [_written(ctx, origin, name) for name in made]
    return Result(say("name.made", names=lines(*names)), [ctx.worded(name) for name in names])


@syntax("name")
def read_names(line: Line) -> Call:
    """Parse `.name en 3 女`, whose words may be in any order."""
    return make_names.call(**_read_options(line))


@syntax("name", "namednd")
def read_fantasy_names(line: Line) -> Call:
    """Parse `.namednd 精灵 3`, which must name a people."""
    if "origin" not in (given := _read_options(line)):
        raise Refusal("name.which_people")
    return make_names.call(**given)


@syntax("name", "nnn")
def read_random_nickname(line: Line) -> Call:
    """Parse Dice!'s `.nnn en`, which gives the speaker's character a random name."""
    return make_names.call(**_read_options(line, count=1), is_taken=True)


def _read_options(line: Line, **given: object) -> dict[str, object]:
    for word in re.findall(r"[0-9]+|[^\s0-9]+", flatten(line.rest())):
        name, value = ("count", word) if word.isascii() and word.isdecimal() else _option(word)
        if name in given:
            raise Refusal("arguments.left_over", rest=one_line(word, 20), examples=make_names.examples)
        given[name] = value
    return given


def _option(word: str) -> tuple[str, str]:
    if word not in _NAME_OPTIONS:
        raise Refusal("name.unknown", word=one_line(word, 20))
    return _NAME_OPTIONS[word]


def _spelt(origin: Origin, family: Part, given: Part) -> Part:
    if origin in _FAMILY_FIRST:
        return Part(f"{family.latin} {given.latin}", family.han + given.han)
    return Part(f"{given.latin} {family.latin}", f"{given.han}·{family.han}")


def _written(ctx: Context, origin: Origin, name: Part) -> Text:
    """Return a name in its own script, and then in the table's if that is another."""
    own, other, foreign_to = (name.han, name.latin, "en") if origin in _FAMILY_FIRST else (*name, "zh")
    return say("name.glossed", name=own, gloss=other) if ctx.table.lang == foreign_to else own
