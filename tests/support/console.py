"""A program that uses the operator's console."""

import time

from tabard.app.console import ConsoleKeys
from tabard.settings import Settings


def new_link(bot):
    """What `tabard console` prints, without the second that starting it takes."""
    secret = ConsoleKeys(Settings(data=bot.folder / "data"), time.time()).new_link()
    return f"http://127.0.0.1:{bot.port}/tabard/console#{secret}"


class Operator:
    def __init__(self, bot, http, token=""):
        self.bot, self.http, self.token = bot, http, token

    async def sign_in(self, link=None):
        code = (link or new_link(self.bot)).partition("#")[2]
        self.token = (await self.post("sign-in", json={"code": code})).get("token")
        return self

    async def post(self, path, headers=None, **options):
        """The answer with its HTTP status added, or the bytes of a download."""
        address = f"http://127.0.0.1:{self.bot.port}/api/console/{path}"
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        async with self.http.post(address, headers=headers, **options) as response:
            if "Content-Disposition" in response.headers:
                return await response.read()
            return {"status": response.status, **await response.json()}

    async def run(self, action, headers=None, /, **arguments):
        return await self.post(f"actions/{action.replace(' ', '/')}", headers, json=arguments)

    async def data(self, action, /, **arguments):
        answer = await self.run(action, **arguments)
        assert answer["ok"], answer
        return answer["data"]

    async def save(self, test="", **values):
        return await self.run("settings save", values=values, test=test)

    async def send(self, action, name, content, **arguments):
        path = f"actions/{action.replace(' ', '/')}"
        return await self.post(path, params={"file": name, **arguments}, data=content)
