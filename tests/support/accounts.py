"""People with accounts on several platforms, straight at the engine."""

import re

from tabard.actions import Message, as_text
from tabard.app.terminal import with_sequel
from tabard.dice import Loaded
from tabard.game import Chat, Origin, Speaker, private_chat_of
from tabard.wording import plain, render
from tests.support.transcript import new_terminal

QQ, DISCORD, OFFICIAL, STRANGER, OPERATOR = "qq:11", "discord:22", "qqbot:A1B2", "qq:33", "qq:7"
GROUP, CHANNEL = "qq:30001", "discord:40001"
NAMES = {QQ: "Ann", DISCORD: "Annie", OFFICIAL: "安", STRANGER: "Bob", OPERATOR: "Host"}


def code_in(text):
    return re.search(r"\w{4}-\w{4}-\w{4}", text)[0]


def number_in(text):
    return re.search(r"(?:confirm|确认) (\d{6})", text)[1]


async def join(say, first, second):
    """Join two accounts, given a function that sends a line in private and returns the answer."""
    await say(second, f"/account join {code_in(await say(first, '/account join'))}")
    for user in (second, first):
        answer = await say(user, f"/account confirm {number_in(await say(user, '/account'))}")
    return answer


class Bot:
    """It is each platform's door too, and keeps what users are told unasked."""

    def __init__(self, store=None, **settings):
        settings = {"SUPERUSERS": OPERATOR, "TABARD_RATE_LIMIT": "0", **settings}
        self.engine, self.told, self.lang = new_terminal(store, **settings).engine, {}, "en"
        self.engine.platforms.update(dict.fromkeys(("qq", "discord", "qqbot"), self))

    async def tell(self, user, text):
        self.told[user] = plain(render(text, self.lang))
        return True

    async def membership(self, chat, user):
        return self.engine.ranks.last(chat, user)

    def origin(self, user, at=None):
        """The operator is the admin of every group."""
        id = at or private_chat_of(user)
        speaker = Speaker(user, NAMES.get(user, "Kit"), is_admin=user == OPERATOR)
        return Origin(id.partition(":")[0], Chat(id, id, self.lang, "dnd", is_private=not at), speaker)

    async def send(self, user, line, at=None, dice=()):
        return await with_sequel(await self.engine.hear(Message(self.origin(user, at), line), Loaded(dice)))

    async def __call__(self, user, line, at=None, dice=()):
        """What the speaker can read, or None if they are ignored."""
        if (reply := await self.send(user, line, at, dice)) is None:
            return None
        shown = as_text([*reply.public, *reply.private.get(user, ())])
        assert "fault of its own" not in shown
        return shown if reply.ok else f"✗ {shown}"

    async def join(self, first=QQ, second=DISCORD):
        assert "now joined" in await join(self, first, second)

    async def joined_to(self, user):
        return re.findall(r"^\d\. (\S+)", await self(user, "/account"), re.MULTILINE)

    async def characters(self, user):
        return (await self.send(user, "/pc list")).data

    async def value(self, user, key, at=None):
        return (await self.send(user, "/kv list", at)).data.get(key)

    def wait(self, minutes):
        self.engine.clock.now += 60 * minutes
