"""The stock echo bot, on QQ's official API."""

import os

from nonebot.adapters.qq import Adapter
from nonebot.adapters.qq.config import Intents

from benchmarks.echo_bot import serve

api = os.environ["TABARD_QQ_API"]
intent = dict.fromkeys(Intents.model_fields, False) | {"c2c_group_at_messages": True}
account = {"id": os.environ["TABARD_QQ_APP_ID"], "secret": os.environ["TABARD_QQ_SECRET"], "intent": intent}
serve(
    Adapter,
    driver="~fastapi+~aiohttp",
    qq_bots=[account],
    qq_api_base=api,
    qq_auth_base=f"{api}/app/getAppAccessToken",
)
