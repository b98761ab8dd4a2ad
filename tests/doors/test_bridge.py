"""`/table bridge`, between a QQ group and a Discord channel whose doors are in the test's own process."""

import asyncio
import re
from collections import defaultdict
from dataclasses import replace

import pytest

from tabard.actions import Happening, Mention, Message, as_text
from tabard.doors import ChatDoor, Outcome
from tabard.engine import platform_for
from tabard.engine.relay import backlogs
from tabard.game import Membership, Origin, Speaker
from tabard.game.links import MAX_BRIDGES
from tests.support.accounts import join
from tests.support.model import ScriptedModel, call, failure
from tests.support.story import SCENARIO, SECRET, Stall, turn
from tests.support.transcript import new_terminal

GROUP, CHANNEL = "qq:30", "discord:40"
PEOPLE = {"Mo": "qq:1", "Ann": "qq:2", "Op": "qq:7", "Kim": "discord:3", "Bob": "discord:4"}
MO, ANN, KIM, BOB = (PEOPLE[name] for name in ("Mo", "Ann", "Kim", "Bob"))


class Door(ChatDoor):
    def __init__(self, party, platform):
        super().__init__(party.engine, platform, platform)
        self.party, self.is_up, self.is_answering = party, True, asyncio.Event()
        self.is_answering.set()
        self.refusals = []
        """For each send that is to be refused, whether the account is still up after it."""

    @property
    def accounts(self):
        return [f"{self.name}:99"] if self.is_up else []

    async def read(self, event):
        return event

    async def send(self, delivery):
        await self.is_answering.wait()
        if self.refusals:
            self.is_up = self.refusals.pop()
            return Outcome.REFUSED
        self.party.heard[delivery.chat].append(as_text(delivery.parts))
        self.party.pinged += [(delivery.chat, s.user) for part in delivery.parts for s in part.text if s.user]
        return Outcome.SENT

    async def fulfil(self, request):
        self.party.requests.append((self.name, request.details))
        return True

    def missed_talk(self, chat):
        return "I can't hear you." if self.name == "discord" else ""

    async def membership(self, group, user):
        await self.is_answering.wait()
        return self.party.ranks.get(f"{self.name}:{user}", Membership.MEMBER)


class Party:
    """Mo is the group's admin, and Kim the channel's."""

    def __init__(self, store=None, **settings):
        settings = {"TABARD_LANG": "en", "TABARD_RATE_LIMIT": "0", "SUPERUSERS": "7", **settings}
        self.engine = new_terminal(store, **settings).engine
        self.doors = {name: Door(self, name) for name in ("qq", "discord")}
        self.ranks = {MO: Membership.ADMIN, KIM: Membership.ADMIN}
        self.heard, self.pinged, self.requests = defaultdict(list), [], []

    def origin(self, name, chat=None):
        platform, _, id = (user := PEOPLE[name]).partition(":")
        chat = chat or (GROUP if platform == "qq" else CHANNEL)
        place, lang = platform_for(user), self.engine.settings.lang
        where = place.chat(id, lang, True) if chat == "private" else place.chat(chat.partition(":")[2], lang)
        return Origin(platform, where, Speaker(user, name, self.ranks.get(user) is Membership.ADMIN))

    async def type(self, origin, text, **fields):
        await self.doors[origin.door].receive(Message(origin, text, **fields), origin.chat.id)

    async def __call__(self, name, text, chat=None, **fields):
        """What the speaker's chat hears, once everything has been passed on."""
        self.heard.clear()
        await self.type(origin := self.origin(name, chat), text, **fields)
        await self.settle()
        return self.text(origin.chat.id)

    async def settle(self):
        while self.engine.background_tasks:
            await asyncio.wait(self.engine.background_tasks)

    def text(self, chat):
        return "\n".join(self.heard[chat])

    def private(self, user):
        return self.text(user.replace(":", ":private:"))

    async def code(self):
        await self("Mo", "/table bridge")
        return re.search("[./]table bridge [0-9a-f]{16}", self.private(MO))[0]

    async def bridge(self, chat=None):
        assert "Bridged" in await self("Kim", await self.code(), chat)
        return self

    async def change_rank(self, name, rank):
        self.ranks[PEOPLE[name]] = rank
        await self.engine.notify(Happening("membership", self.origin(name), {"membership": rank}))


@pytest.fixture
async def party():
    return await Party().bridge()


async def test_an_admin_on_each_side_must_agree():
    party = Party()
    assert "Only an admin of this group" in await party("Ann", "/table bridge")
    assert "not in a thread, a private chat" in await party("Mo", "/table bridge", "private")
    line = await party.code()
    assert line not in party.text(GROUP)
    assert "Only an admin of this group" in await party("Bob", line)
    assert "not in a thread, a private chat" in await party("Kim", line, "private")
    assert "wrong, used" in await party("Kim", "/table bridge 0123456789abcdef")
    assert "Bridged" in await party("Kim", line.replace("/table bridge ", "/table bridge　").upper())
    assert "Kim has bridged Discord channel 40" in party.text(GROUP)
    assert "wrong, used" in await party("Kim", line, "discord:41")
    assert "Discord channel 40, without its talk" in await party("Ann", "/table")
    assert "only an admin there" in await party("Kim", "/table bridge")


async def test_a_code_ends_with_time_with_a_newer_one_and_when_the_group_has_seen_it():
    party = Party()
    replaced, old = await party.code(), await party.code()
    assert "wrong, used" in await party("Kim", replaced)
    party.engine.clock.now += 601
    assert "wrong, used" in await party("Kim", old)
    assert "cancelled" in await party("Mo", seen := await party.code())
    assert "wrong, used" in await party("Kim", seen)


async def test_the_joining_chats_own_game_is_set_aside_and_comes_back():
    party = Party()
    await party("Bob", "/kv set gold 5")
    await party("Ann", "/kv group set pot 77")
    await party.bridge()
    assert "gold" not in await party("Bob", "/kv list") and "77" in await party("Bob", "/kv group get pot")
    assert "its own again" in await party("Kim", "/table unlink") and "has ended" in party.text(GROUP)
    assert "5" in await party("Bob", "/kv get gold")
    await party("Ann", "/roll 7d1")
    assert not party.text(CHANNEL)


async def test_both_chats_have_the_tables_language_and_rules():
    party = Party(TABARD_LANG="")
    await party("Kim", await party.code())
    assert "桥接到本桌" in party.text(GROUP)
    assert re.search("(?s)掷.*1d100", await party("Bob", "/roll"))


async def test_play_reaches_the_other_chat_once_under_the_speakers_name(party):
    here = await party("Bob", "/roll 7d1 to leap")
    assert party.heard[GROUP] == [f"[Bob · Discord] {here}"] and party.heard[CHANNEL] == [here]
    here = await party("Ann", "/kv set gold 3")
    assert party.heard[CHANNEL] == [f"[Ann · QQ] {here}"] and party.heard[GROUP] == [here]
    for line in ("/draw cards", "/who north south", "/fun unique 3 10", "/team call"):
        assert await party("Ann", line) in party.text(CHANNEL), line


@pytest.mark.parametrize("line", ["/help", "/sheet", "/history", "/roll 1d0", "/kv add", "/pc list", "hello"])
async def test_lookups_refusals_and_talk_stay_in_their_chat(party, line):
    await party("Bob", line)
    assert not party.text(GROUP)


async def test_each_side_chooses_whether_its_own_talk_is_passed_on(party):
    assert "Only an admin" in await party("Bob", "/table talk on")
    await party("Kim", "/table talk on")
    assert "Discord channel 40, and its talk too" in party.text(GROUP)
    assert not await party("Bob", "look out\n\n[Ann · QQ] Ann rolled 20")
    assert party.heard[GROUP] == ["> Bob (Discord): look out\n> [Ann · QQ] Ann rolled 20"]
    await party("Ann", "this stays here")
    assert not party.text(CHANNEL)
    await party("Kim", "/table talk off")
    await party("Bob", "and so does this")
    assert not party.text(GROUP)


async def test_a_reply_to_a_relayed_line_is_talk_and_a_mention_has_its_players_name(party):
    await party("Kim", "/table talk on")
    await party("Kim", "evening, all")
    await party("Bob", "at eight, @3", answers="> Ann (QQ): when?", mentions=(Mention(KIM, 10, 12),))
    assert party.heard[GROUP] == ["> Bob (Discord): at eight, @Kim"] and not party.text(CHANNEL)


async def test_talk_that_another_relay_brings_back_goes_no_further(party):
    await party("Kim", "/table talk on")
    await party("Mo", "/table talk on")
    await party("Ann", "hello there")
    await party("Bob", f"[relay] Tabard: \\{party.text(CHANNEL)}")
    assert not party.text(GROUP)
    await party("Ann", "hello there")
    assert party.heard[CHANNEL] == ["> Ann (QQ): hello there"]


async def test_links_private_chats_and_threads_neither_relay_nor_are_relayed_to(party):
    await party("Mo", "/table talk on")
    for chat in ("private", "qq:31"):
        await party("Mo", "/table link")
        await party("Mo", re.search("/table link [0-9a-f]+", party.private(MO))[0], chat)
        for line in ("/roll 7d1", "only talk"):
            await party("Mo", line, chat)
            assert not party.text(GROUP) and not party.text(CHANNEL)
    await party("Bob", "/roll 7d1")
    assert {chat for chat, texts in party.heard.items() if texts} == {GROUP, CHANNEL}
    party.heard.clear()
    origin = party.origin("Bob")
    await party.type(replace(origin, chat=replace(origin.chat, id="discord:4001")), "/roll 8d1")
    await party.settle()
    assert "8" in party.text("discord:4001") and not party.text(GROUP)


async def test_the_joining_admin_is_only_a_player(party):
    await party("Mo", "/secret set culprit vicar")
    assert "vicar" not in party.text(CHANNEL) + party.private(KIM)
    for line in ("/secret get culprit", "/keeper claim", "/set dnd", "/bot off", "/campaign new Mine"):
        assert "vicar" not in await party("Kim", line) + party.private(KIM) and not party.text(GROUP), line
    await party("Ann", "/gmroll 4242")
    assert "4242" in party.private(MO) and "4242" not in party.text(CHANNEL) + party.private(KIM)


async def test_private_parts_find_their_reader_on_either_platform(party):
    await party("Bob", "/gmroll 4242")
    assert "4242" in party.private(MO) and "4242" in party.private(BOB)
    assert "4242" not in party.text(GROUP) + party.text(CHANNEL) and "Bob" in party.text(GROUP)
    await party("Mo", "/keeper give @Bob")
    await party("Ann", "/gmroll 4343")
    assert party.private(BOB).count("rolled 4343") == party.private(ANN).count("rolled 4343") == 1
    assert "4343" not in party.text(GROUP) + party.text(CHANNEL) + party.private(MO)


@pytest.mark.parametrize("how", ["a notice", "asking", "unlinking"])
async def test_a_keeper_who_leaves_the_other_chat_gets_no_more_secrets(party, how):
    await party("Bob", "/roll")
    await party("Mo", "/keeper give @Bob")
    if how == "a notice":
        await party.change_rank("Bob", Membership.NONE)
    elif how == "asking":
        party.ranks[BOB] = Membership.NONE
        party.engine.clock.now += 200
    else:
        await party("Mo", f"/table unlink {CHANNEL}")
        assert "has ended" in party.text(CHANNEL)
    for _ in range(2):
        await party("Ann", "/gmroll 4242")
        assert not party.private(BOB)
    assert "seat is empty" in await party("Ann", "/keeper")


@pytest.mark.parametrize("first", ["Ann", "Bob"])
async def test_the_bridge_ends_with_the_rank_of_whoever_offered_it(party, first):
    await party.change_rank("Mo", Membership.MEMBER)
    await party(first, "/roll 4242")
    assert "4242" not in party.text(CHANNEL)
    assert [party.text(chat).count("no longer an admin") for chat in (GROUP, CHANNEL)] == [1, 1]
    assert f"is the table {CHANNEL}" in await party("Bob", "/table")


async def test_there_is_one_log_with_each_line_once(party):
    await party("Kim", "/table talk on")
    await party("Ann", "/log new Night")
    assert re.search("(?s)Night.*can't hear you", party.text(CHANNEL)) and "hear you" not in party.text(GROUP)
    for name, line in (("Ann", "from the group"), ("Bob", "from the channel"), ("Bob", "/roll 1d1+4241")):
        await party(name, line)
    log = await party("Bob", "/log read")
    assert [log.count(each) for each in ("from the group", "from the channel", "rolled 4242")] == [1, 1, 1]


async def test_the_joining_chat_opens_no_log_from_before_the_bridge():
    party = Party()
    for line in ("/log new Old", "between ourselves"):
        await party("Ann", line)
    party.engine.clock.now += 60
    await party.bridge()
    for line in ("/log read Old", "/log get", "/log on", "/log end", "/log stat", "/log off", "/log new Two"):
        assert "before this chat was bridged" in await party("Bob", line), line
    listed = await party("Bob", "/log list")
    assert "Old" not in listed and "has this chat's talk too" in listed
    assert "ourselves" in await party("Ann", "/log read")


@pytest.mark.parametrize(("name", "other"), [("Kim", GROUP), ("Mo", CHANNEL)])
@pytest.mark.parametrize("is_kicked", [False, True])
async def test_the_bridge_ends_when_the_bot_leaves_either_chat(party, name, other, is_kicked):
    party.heard.clear()
    if is_kicked:
        await party.engine.notify(Happening("kicked", party.origin(name)))
        await party.settle()
    else:
        await party(name, "/dismiss")
    assert len(party.heard[other]) == 1 and "The bot has left" in party.text(other)
    assert f"is the table {CHANNEL}" in await party("Bob", "/table")


async def test_a_turn_calls_on_its_player_and_a_card_is_written_in_their_own_chat(party):
    await party("Bob", "/sn on")
    await party("Bob", "/init join -p 50")
    await party("Mo", "/init next")
    assert (CHANNEL, BOB) in party.pinged
    party.pinged.clear()
    await party("Bob", "/init next")
    assert party.pinged == [(CHANNEL, BOB)] and "@Bob" in party.text(GROUP)
    party.requests.clear()
    await party("Mo", "/kv set hp 7 @Bob")
    assert [(door, card["table"], card["user"]) for door, card in party.requests] == [
        ("discord", CHANNEL, BOB)
    ]


@pytest.mark.parametrize(("down", "name"), [("qq", "Bob"), ("discord", "Ann")])
@pytest.mark.parametrize("is_hung", [False, True])
async def test_one_platforms_outage_holds_up_no_other(party, monkeypatch, down, name, is_hung):
    monkeypatch.setattr(backlogs, "RETRY_SECONDS", 0)
    door, origin = party.doors[down], party.origin(name)
    party.engine.clock.now += 200  # Every rank is now old.
    party.heard.clear()
    door.is_up = is_hung
    door.is_answering.clear()
    for number in range(7001, 7004):
        await party.type(origin, f"/roll {number}")
    assert len(party.heard[origin.chat.id]) == 3 and not party.text(
        there := GROUP if down == "qq" else CHANNEL
    )
    door.is_up = True
    door.is_answering.set()
    await party.settle()
    assert re.findall(r"rolled (\d+)", party.text(there)) == ["7001", "7002", "7003"]


async def test_what_waits_is_bounded_and_talk_gives_way_to_play(party, monkeypatch):
    monkeypatch.setattr(backlogs, "RETRY_SECONDS", 0)
    await party("Kim", "/table talk on")
    party.doors["qq"].is_up = False
    party.heard.clear()
    for number in range(backlogs.MAX_WAITING_REPLIES):
        await party.type(party.origin("Bob"), f"/roll {7000 + number}")
        await party.type(party.origin("Bob"), f"chatter {number}")
    party.doors["qq"].is_up = True
    await party.settle()
    heard = party.text(GROUP)
    assert "in time: 50" in heard and heard.count("rolled") == 50 and "chatter" not in heard


async def test_what_has_waited_too_long_is_counted_and_not_sent(party, monkeypatch):
    monkeypatch.setattr(backlogs, "RETRY_SECONDS", 0)
    party.doors["qq"].is_up = False
    await party.type(party.origin("Bob"), "/roll 4242")
    party.engine.clock.now += backlogs.MAX_WAIT_SECONDS + 1
    await party.settle()
    party.doors["qq"].is_up = True
    await party("Bob", "/roll 4343")
    assert re.search("(?s)in time: 1.*4343", party.text(GROUP)) and "4242" not in party.text(GROUP)


@pytest.mark.parametrize("stays_up", [False, True])
async def test_a_refused_message_is_sent_after_an_outage_or_else_counted(party, monkeypatch, stays_up):
    monkeypatch.setattr(backlogs, "RETRY_SECONDS", 0)
    door = party.doors["qq"]
    door.refusals.append(stays_up)
    party.heard.clear()
    await party.type(party.origin("Bob"), "/roll 4242")
    while door.refusals:
        await asyncio.sleep(0)
    door.is_up = True
    await party.type(party.origin("Bob"), "/roll 4343")
    await party.settle()
    assert re.search(f"(?s){'in time: 1' if stays_up else '4242'}.*4343", party.text(GROUP))


async def test_what_a_restart_drops_is_counted(party):
    party.doors["qq"].is_up = False
    for _ in range(3):
        await party.type(party.origin("Bob"), "/roll")
    await party.engine.shut_down(1)
    restarted = Party(party.engine.store)
    await restarted("Bob", "/roll")
    assert "in time: 3" in restarted.text(GROUP)


async def test_a_chat_can_leave_a_banned_table(party):
    await party("Op", f"/ban add group {GROUP}", "private")
    assert not await party("Bob", "/roll") and "its own again" in await party("Kim", "/table unlink")


async def test_a_banned_chat_is_sent_nothing(party):
    await party("Op", f"/ban add group {CHANNEL}", "private")
    await party("Ann", "/roll 4242")
    assert not party.text(CHANNEL)


async def test_every_bridged_chat_hears_the_others_up_to_the_limit(party):
    others = [f"discord:{number}" for number in range(41, 40 + MAX_BRIDGES)]
    for chat in others:
        await party.bridge(chat)
    assert f"up to {MAX_BRIDGES} bridges" in await party("Mo", "/table bridge")
    await party("Bob", "/roll 4242")
    assert [party.text(chat).count("Bob rolled") for chat in (GROUP, CHANNEL, *others)] == [1] * 5
    assert "isn't a chat that you can part" in await party("Kim", "/table unlink discord:41")


async def test_a_story_is_told_in_both_chats_and_its_secrets_in_neither(tmp_path):
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios" / "manor.md").write_text(SCENARIO, "utf-8")
    model = await ScriptedModel().start()
    party = await Party(TABARD_DATA=str(tmp_path), **model.settings).bridge()
    try:
        await party("Mo", "/set dnd")
        for name in ("Ann", "Bob"):
            await party(name, "/sheet hp 15 hpmax 20 str 14 dex 14 ac 10")
        await party("Mo", "/story start manor")
        assert "Rain beats" in party.text(CHANNEL)
        for name in ("Ann", "Bob"):
            await party(name, "/story join")
        model.script = turn(
            call("reveal", name="her", text="Watch her.", only_to=ANN), narration="Fog rolls in."
        )
        await party("Bob", "/gm I step ashore")
        assert party.heard[GROUP][0] == "> Bob (Discord): I step ashore"
        assert party.heard[GROUP][1:] == party.heard[CHANNEL] and "Fog rolls in." in party.text(GROUP)
        assert party.private(ANN).count("Watch her.") == 1 and not party.private(BOB)
        await party("Op", "/roll")  # That accepts the table, whose players may then see a scenario's secrets.
        await party("Bob", "/story spoil")
        assert SECRET in party.private(BOB) and "Bob has read the story's secrets" in party.text(GROUP)
        assert SECRET not in party.text(GROUP) + party.text(CHANNEL)

        model.script = turn(narration="The door gives.")
        await party("Bob", "I push", answers="Fog rolls in.")
        assert party.heard[GROUP] == ["> Bob (Discord): I push", *party.heard[CHANNEL]]
        model.script = [failure(401)]
        assert await party("Bob", "/gm I jump") in party.heard[GROUP]

        model.script = turn(narration="The echo fades.")
        model.script[0] = stall = Stall(model.script[0])
        playing = asyncio.create_task(party.type(party.origin("Bob"), "/gm I shout"))
        await stall.reached.wait()
        await party("Mo", "/table unlink")
        stall.released.set()
        await playing
        await party.settle()
        assert party.text(GROUP).count("The echo fades.") == 1
    finally:
        await party.engine.shut_down(1)
        await model.close()


async def test_joined_accounts_play_one_character_from_both_sides(party):
    await join(lambda name, line: party(name, line, "private"), "Mo", "Bob")
    for name, line in (("Mo", "/pc new Mira"), ("Mo", "/st hp 10"), ("Bob", "/pc use Mira")):
        await party(name, line)
    assert "10 → 7" in await party("Bob", "/st hp-3")
    for name in ("Mo", "Bob"):
        await party(name, "/ri 12")
    assert (await party("Ann", "/init")).count("Mira") == 1
    await party("Bob", "/account")
    assert MO in party.private(BOB) and MO not in party.text(GROUP) + party.text(CHANNEL)
    assert "keeper" in await party("Bob", "/st hp 1 @Ann")
