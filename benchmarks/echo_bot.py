"""The peer: a stock NoneBot bot that answers `/echo`. With `ECHO_QUIET` set, its logger is removed."""

import os

import nonebot
from nonebot.adapters import Message
from nonebot.params import CommandArg


def serve(adapter, **config):
    """Run the bot on an adapter, with NoneBot's settings for that."""
    nonebot.init(**config)
    if os.environ.get("ECHO_QUIET"):
        nonebot.logger.remove()
    nonebot.get_driver().register_adapter(adapter)
    echo = nonebot.on_command("echo")

    @echo.handle()
    async def answer(text: Message = CommandArg()):  # noqa: B008 - NoneBot's way to ask for it
        await echo.finish(text)

    nonebot.run()


if __name__ == "__main__":
    from nonebot.adapters.onebot.v11 import Adapter  # Here, so that it adds to no other peer's memory.

    serve(Adapter)
