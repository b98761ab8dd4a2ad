"""The door of QQ's official API, for a bot that may write to nobody first and hears only its mentions."""

from tests.doors.harness.base import ANN, BOB, KIM, Harness, Heard, Person
from tests.support import qq_official
from tests.support.qq_official import OfficialQQ

_PEOPLE = {ANN: qq_official.ANN, BOB: qq_official.BOB, KIM: qq_official.KIM}


def _own(chat_or_part):
    return _PEOPLE[chat_or_part] if isinstance(chat_or_part, Person) else chat_or_part


class OfficialHarness(Harness):
    ping_markup = "@everyone&lt;@B0B&gt;&lt;@!B0B&gt;"
    max_chars = 2_400

    async def start(self):
        self.qq = await OfficialQQ().start()
        self.secrets = (self.qq.settings["TABARD_QQ_SECRET"], "stand-in-token")
        return self.qq.settings

    async def connect(self, bot):
        await self.qq.ready()

    async def close(self):
        await self.qq.close()

    @property
    def rejections(self):
        return self.qq.api.rejections

    def new_group(self):
        return self.qq.group()

    async def post(self, chat, *parts, by=ANN):
        return await self.qq.post(_own(chat), *map(_own, parts), by=_own(by))

    async def resend(self, event):
        await self.qq.gateway.dispatch(*event)

    async def post_sparse(self, group, text):
        _, whole = self.qq.message(group, f'{text}<faceType=1,faceId="5",ext="e30=">')
        sparse = {name: whole[name] for name in ("id", "content", "group_openid")}
        more = {
            "author": {"member_openid": qq_official.ANN.id},
            "attachments": [{"hologram": 1}],
            "mentions": 5,
        }
        await self.qq.gateway.dispatch("GROUP_AT_MESSAGE_CREATE", sparse | more)

    async def post_garbage(self, words):
        gateway = self.qq.gateway
        await gateway.dispatch("ECLIPSE_CREATE", {"content": words})
        await gateway.dispatch("GROUP_AT_MESSAGE_CREATE", {"content": words})
        await gateway.dispatch("INTERACTION_CREATE", None)
        for frame in (words, "[]", '{"op": 99}', '{"op": 0, "t": [], "s": "x"}'):
            await gateway.socket.send_str(frame)

    async def hear(self, chat):
        sent = await self.qq.hear(_own(chat))
        return Heard(sent.text, sent.pings)

    async def hear_hidden(self, person):
        await self.post(person, "Anything for me?")
        return (await self.hear(person)).text

    async def hear_file(self, group):
        while not (file := (await self.qq.hear(group)).file):
            pass
        return file[1]

    def shown_to(self, chat):
        return self.qq.shown_to(_own(chat))

    async def reconnect(self):
        await self.qq.gateway.drop()
        await self.qq.ready()
