"""Another NoneBot plugin, whose matcher is there only from `.weather` until it has answered once."""

import nonebot

from tabard.actions import Args, Context, Result, action
from tabard.wording import catalog

WORDS = {"en": "For a test", "zh": "用于测试"}
catalog.add({"action": {"weather": dict.fromkeys(["about", "examples"], WORDS)}})


async def forecast(matcher: nonebot.matcher.Matcher):
    await matcher.send("Sunny")


@action("weather")
def weather(ctx: Context, args: Args) -> Result:
    nonebot.on_fullmatch("forecast", handlers=[forecast], temp=True)
    return Result("Ask.")
