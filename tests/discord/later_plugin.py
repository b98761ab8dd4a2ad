"""The real bot with one more plugin, which knows nothing of Discord and makes every kind of result."""

import asyncio
from typing import Annotated, Literal

from pydantic import Field as Limits

from tabard.actions import (
    Args,
    Button,
    Context,
    Field,
    File,
    Player,
    Refusal,
    Request,
    Result,
    Role,
    Suggest,
    action,
    on,
    syntax,
)
from tabard.app.cli import main
from tabard.wording import Span, Style, catalog

WORDS = {"en": "For a test", "zh": "用于测试"}


def declare(name, role=Role.PLAYER):
    def decorate(handler):
        declared = action(f"probe {name}", role=role)(handler)
        words = dict.fromkeys(["about", "examples", *declared.options], WORDS)
        catalog.add({"action": {declared.name: words}, "command": {"probe": WORDS}})
        return declared

    return decorate


class Typed(Args):
    flag: bool = False
    count: int = Limits(ge=1, le=9)
    ratio: float | None = None
    mood: Literal["calm", "wild"] | None = None
    skill: Literal[tuple(f"skill{number}" for number in range(40))] | None = None
    target: Player = None


class Numbers(Args):
    numbers: list[int]
    user_id: Player = None


class Telling(Args):
    text: str = "psst"
    times: int = 1
    seconds: float = 0
    ahead: str = ""
    how: Literal["openly", "secretly", "both", "refusal", "file"] = "openly"
    user_id: Player = None


@declare("types")
def types(ctx: Context, args: Typed) -> Result:
    return Result(repr(args.model_dump(exclude_defaults=True)))


@declare("sum")
def add_up(ctx: Context, args: Numbers) -> Result:
    return Result(f"{sum(args.numbers)} for {args.user_id}")


@syntax("probe")
def read_probe(line):
    line.keyword("sum")
    user, words = line.last_mention(), line.rest().split()
    if not all(word.isdigit() for word in words):
        raise Refusal("arguments.missing", name="numbers", about="", examples="")
    return add_up.call(numbers=[int(word) for word in words], user_id=user)


@declare("tell")
def tell(ctx: Context, args: Telling) -> Result:
    text, listener = args.text * args.times, args.user_id or ctx.speaker.user

    def told(steps=None):
        if args.how == "refusal":
            raise Refusal("arguments.missing", name=text, about="", examples="")
        return {
            "openly": Result(text, requests=[Request("no such kind", {})]),
            "secretly": Result(text, audience=listener),
            "both": Result(text, audience=listener, also=[Result("Something was told.")]),
            "file": Result("Here.", files=[File("notes.txt", text.encode()), File("图.txt", b"more")]),
        }[args.how]

    async def slowly(draft):
        await asyncio.sleep(args.seconds)
        return await draft.commit(told)

    return Result(args.ahead, job=slowly) if args.seconds else told()


@declare("turn next")
def next_turn(ctx: Context, args: Telling) -> Result:
    return Result([Span("Someone", Style.MENTION, args.user_id), " is up. ", args.text])


class Ending(Args):
    villain: Annotated[str, Suggest(lambda ctx, given: ["the butler"])] = ""


@declare("turn end", Role.KEEPER)
def end(ctx: Context, args: Ending) -> Result:
    return Result("Ended.", buttons=[Button("End again", end.call())])


@declare("grid")
def grid(ctx: Context, args: Telling) -> Result:
    return Result("Grid", fields=[Field(f"key{number}", args.text) for number in range(args.times)])


@declare("where")
def where(ctx: Context, args: Args) -> Result:
    table = ctx.table
    return Result(f"{table.lang} {table.system.name}")


class Asking(Args):
    chat: str
    user: str


@declare("member")
def member(ctx: Context, args: Asking) -> Result:
    async def ask(draft):
        platform = draft.engine.platforms[args.chat.partition(":")[0]]
        return await draft.answer(Result(str(await platform.membership(args.chat, args.user))))

    return Result(job=ask)


@on("membership")
async def announce(engine, happening):
    news = f"{happening.origin.chat.id} {happening.details['membership']}"
    await engine.platforms["qq"].tell(happening.origin.speaker.user, news)


if __name__ == "__main__":
    raise SystemExit(main(["serve"]))
