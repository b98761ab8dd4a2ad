"""A plugin. `.weather` adds a NoneBot matcher that answers once, and `.roster` asks QQ about the group."""

import nonebot

from tabard.actions import Args, Context, Result, action
from tabard.wording import catalog

WORDS = {"en": "For a test", "zh": "用于测试"}
catalog.add({"action": {name: dict.fromkeys(["about", "examples"], WORDS) for name in ("weather", "roster")}})


async def forecast(matcher: nonebot.matcher.Matcher):
    await matcher.send("Sunny")


@action("weather")
def weather(ctx: Context, args: Args) -> Result:
    nonebot.on_fullmatch("forecast", handlers=[forecast], temp=True)
    return Result("Ask.")


@action("roster")
def roster(ctx: Context, args: Args) -> Result:
    async def ask(draft):
        qq, group = draft.engine.platforms["qq"], draft.origin.chat.id
        ranks = [await qq.membership(group, f"qq:{user}") for user in (2, 3, 4)]
        return await draft.answer(Result(f"{(await qq.groups([]))[group]}: {' '.join(ranks)}"))

    return Result(job=ask)
