"""The stock echo bot, on Milky."""

import os

from nonebot.adapters.milky import Adapter
from nonebot.drivers import URL

from benchmarks.echo_bot import serve

url, token = URL(os.environ["TABARD_MILKY_URL"]), os.environ["TABARD_MILKY_TOKEN"]
serve(
    Adapter,
    driver="~fastapi+~aiohttp",
    milky_clients=[{"host": url.host, "port": url.port, "access_token": token}],
)
