"""Server CPU, throughput, latency and memory by QQ's official API, beside a stock echo on the same adapter.

It is the OneBot benchmark's roll and write, with a stand-in for the API. Tabard's replies carry buttons.
"""

from benchmarks.milky import run
from tests.support.qq_official import OfficialQQ, Person


class Client(OfficialQQ):
    """The stand-in, spoken to as the OneBot benchmark speaks to its own."""

    @property
    def calls(self):
        return self.api.requests

    async def say(self, line, user, group, timeout):
        await self.post(chat := f"{group:032X}", line, by=Person(f"F{user:031X}", f"Player {user}"))
        return (await self.hear(chat, timeout)).text


if __name__ == "__main__":
    run(__doc__, Client, "qq_official_echo_bot.py")
