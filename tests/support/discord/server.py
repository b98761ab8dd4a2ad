"""The stand-in as a test uses it: a server with channels, and people who type and press."""

import asyncio
import re

from aiohttp import web

from tests.support.discord import payloads
from tests.support.discord.api import Api, Exchange
from tests.support.discord.gateway import MESSAGE_CONTENT, Gateway
from tests.support.discord.payloads import ANN, BOT, GUILD, Person
from tests.support.files import FileHost

_TYPES = {3: str, 4: int, 5: bool, 6: Person, 10: int | float, 11: dict}


async def until(condition, timeout=30):
    """What `condition` gives, as soon as that is something."""
    async with asyncio.timeout(timeout):
        while not (found := condition()):
            await asyncio.sleep(0.005)
    return found


class Discord:
    def __init__(self):
        self.token = "stand-in.token"
        self.content_is_on = False
        """The portal's switch for the message-content intent."""
        self.channels = {}
        self.members = {person.id: person.member for person in payloads.EVERYBODY}
        """By user id. It follows what people send, and the gateway says nothing of it."""
        self.thread_members = set()
        """Pairs of a private thread's id and a user's."""
        self.can_look_up = True
        """False makes every question about members fail."""
        self.rejections = []
        """What was refused as malformed. A correct bot leaves this empty."""
        self.cdn = FileHost()
        self.api = Api(self)
        self.gateway = Gateway(self)

    async def start(self):
        app = web.Application(client_max_size=25 * 2**20)
        app.add_routes([*self.api.routes(), web.get("/{entrance:gateway|resume}", self.gateway.serve)])
        app.router.add_get("/attachments/{path:.*}", self.cdn.serve)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = self.cdn.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        url = f"http://{self.address}/api/v10"
        self.settings = {"TABARD_DISCORD_TOKEN": self.token, "TABARD_DISCORD_API": url}
        return self

    async def close(self):
        await self._runner.cleanup()

    async def ready(self, registrations=1):
        await until(lambda: self.gateway.socket is not None and len(self.api.registrations) >= registrations)

    def channel(self, parent=None, **fields):
        """A new channel, or with a `parent` a thread, of which the gateway says nothing."""
        place = {"type": 11, "parent_id": parent} if parent else {"type": 0, "parent_id": payloads.CATEGORY}
        id = payloads.snowflake()
        self.channels[id] = {"id": id, "guild_id": GUILD, **place, **fields}
        return id

    def attachment(self, name, content):
        """A file, for a slash command's option or a message's `attachments`."""
        id = payloads.snowflake()
        url = self.cdn.offer(content, f"/attachments/1/{id}/{name}")
        return {"id": id, "filename": name, "size": len(content), "url": url, "proxy_url": url}

    def kick(self, person):
        del self.members[person.id]

    def set_rights(self, person, rights):
        """Their later commands must come from the person that this gives."""
        changed = person._replace(rights=rights)
        self.members[person.id] = changed.member
        return changed

    async def overwrite(self, channel, id, allow=0, deny=0):
        """Set what a channel allows and denies a role or a user."""
        others = [
            each for each in self.channels[channel].get("permission_overwrites", []) if each["id"] != id
        ]
        overwrite = {"id": id, "type": int(id in self.members), "allow": str(allow), "deny": str(deny)}
        self.channels[channel]["permission_overwrites"] = [*others, overwrite]
        await self.gateway.dispatch("CHANNEL_UPDATE", self.as_the_bot_sees(channel))

    def permissions(self, channel, person=BOT):
        """A thread has its parent's, and a private one only for those who are in it."""
        place = self.channels[channel]
        home = self.channels[place["parent_id"]] if place["type"] in (11, 12) else place
        granted = payloads.permissions(person.id, person.member, home)
        is_outside = place["type"] == 12 and (channel, person.id) not in self.thread_members
        return 0 if is_outside and not granted & payloads.MANAGE_THREADS else granted

    def as_the_bot_sees(self, channel):
        place = self.channels[channel]
        return place if place["type"] == 1 or self.permissions(channel) else payloads.obfuscated(place)

    async def hide(self, channel, person):
        await self.overwrite(channel, person.id, deny=payloads.VIEW_CHANNEL)

    def dm(self, user_id):
        return self.channels.setdefault(f"5{user_id}", {"id": f"5{user_id}", "type": 1})["id"]

    def command(self, name, channel, /, by=ANN, typing=None, **values):
        """The event for a registered command. Like Discord's client, it takes only what was registered."""
        node = {"options": self.api.registrations[-1]}
        data = inner = {"options": []}
        for word in name.split():
            node = next(option for option in node["options"] if option["name"] == word)
            inner["options"].append({"name": word, "type": node["type"], "options": []})
            inner = inner["options"][0]
        offered = {option["name"]: option for option in node["options"]}
        assert typing or {n for n, option in offered.items() if option.get("required")} <= set(values)
        assert not typing or offered[typing].get("autocomplete")
        people = [
            p for p in (ANN, payloads.BOB, payloads.KIM) if any(str(p) in str(v) for v in values.values())
        ]
        for option, value in values.items():
            kind = offered[option]["type"]
            assert isinstance(value, _TYPES[kind])
            assert value in [choice["value"] for choice in offered[option].get("choices", [{"value": value}])]
            sent = value.id if kind == 6 else value["id"] if kind == 11 else value
            given = {"name": option, "type": kind, "value": sent}
            inner["options"].append({**given, "focused": True} if option == typing else given)
        data = {**data["options"][0], "id": "800"}
        if people:
            data["resolved"] = {
                "users": {p.id: p.user for p in people},
                "members": {p.id: p.member for p in people},
            }
        if files := {each["id"]: each for each in values.values() if isinstance(each, dict)}:
            data.setdefault("resolved", {})["attachments"] = files
        return self._interaction(4 if typing else 2, data, by, channel)

    def button(self, message, label, by=ANN):
        data = {"component_type": 2, "custom_id": message.buttons[label]}
        return self._interaction(3, data, by, message.channel)

    def _interaction(self, kind, data, by, channel):
        return payloads.interaction(kind, data, by, self.channels[channel], self.permissions(channel, by))

    async def send(self, event):
        if member := event.get("member"):
            self.members[member["user"]["id"]] = member
        exchange = self.api.exchanges.setdefault(event["token"], Exchange(event))
        await self.gateway.dispatch("INTERACTION_CREATE", event)
        return exchange

    async def replies(self, exchange, count):
        """An interaction's messages, once there are that many and none is a placeholder."""
        messages = exchange.messages
        await until(
            lambda: len(messages) >= count and not any(m.is_loading or m.content == "…" for m in messages)
        )
        return messages

    async def reply_to(self, event):
        return (await self.replies(await self.send(event), 1))[0]

    async def slash(self, name, channel, /, by=ANN, **values):
        return await self.reply_to(self.command(name, channel, by, **values))

    async def press(self, message, label, by=ANN):
        return await self.reply_to(self.button(message, label, by))

    async def suggest(self, name, channel, typing, /, by=ANN, **values):
        exchange = await self.send(self.command(name, channel, by, typing, **values))
        answer = await until(lambda: exchange.first_answer)
        return [choice["value"] for choice in answer["data"]["choices"]]

    async def type(self, content, channel, by=ANN, kind="MESSAGE_CREATE", **fields):
        mentions = [person for person in (BOT, ANN, payloads.BOB, payloads.KIM) if str(person) in content]
        is_dm, intents = "guild_id" not in self.channels[channel], self.gateway.intents
        is_readable = is_dm or BOT in mentions or intents & MESSAGE_CONTENT
        event = payloads.message(content if is_readable else "", by, self.channels[channel], mentions)
        event = {**event, "mention_roles": re.findall(r"<@&([0-9]+)>", content), **fields}
        if "webhook_id" in fields:
            event = {**event, "author": {**by.user, "bot": True}, "member": None}
        elif not is_dm:
            self.members[by.id] = by.member
        if intents & (1 << 12 if is_dm else 1 << 9) and self.permissions(channel):
            await self.gateway.dispatch(kind, event)
        return event["id"]

    async def join(self, person, system_channel):
        """Without the privileged members intent, a bot is told only by this notice, which has no text."""
        await self.type("", system_channel, person, type=7)

    async def edit(self, id, content, channel, by=ANN, **fields):
        await self.type(
            content, channel, by, "MESSAGE_UPDATE", id=id, edited_timestamp=payloads.WHEN, **fields
        )

    async def relay(self, content, channel, name):
        """Post by webhook, as PluralKit does."""
        return await self.type(content, channel, Person("600", name), webhook_id="600", application_id="601")

    async def delete(self, id, channel):
        await self.gateway.dispatch("MESSAGE_DELETE", {"id": id, "channel_id": channel, "guild_id": GUILD})

    async def hear(self, channel):
        """The next ordinary message in a channel."""
        message = await until(lambda: next((m for m in self.api.posts if m.channel == channel), None))
        self.api.posts.remove(message)
        return message

    async def say(self, content, channel, by=ANN, **fields):
        await self.type(content, channel, by, **fields)
        return await self.hear(channel)

    def shown_in(self, channel):
        """All that everyone in a channel could ever have read."""
        return repr([m for m in self.api.history if m.channel == channel and not m.is_ephemeral])
