"""Two whole evenings through `python bot.py` and OneBot, from an uploaded module to its sequel.

The dice are real, so a check is tried until it succeeds, and a fight is played in whatever order they give.
"""

import asyncio
import base64
import json
import re

import pytest

from tabard_gm.receipts import MARK
from tabard_gm.story import prompts
from tests.support.model import call, calls, says
from tests.support.modules import TRUTH, as_docx, as_pdf, is_reading, module_text, reader
from tests.support.onebot import event
from tests.support.story import Stall, is_for, sent

ANN, BEN, GROUP = 20001, 20002, 30001
MAX_TRIES = 60


class Evening:
    """A QQ group, its bot, and a narrator who repeats whatever it is told that the players perceive."""

    def __init__(self, model, start_bot, connect, folder):
        self.model, self._start_bot, self._connect, self._folder = model, start_bot, connect, folder
        self.bot, self._clients, self._steps = None, [], []

    def script(self, opening, fighting, rewritten, epilogue):
        def answer(request):
            if is_for(request, prompts.RESOLVE):
                return self._steps.pop(0)
            if is_for(request, prompts.EPILOGUE):
                return says(epilogue)
            if not is_for(request, prompts.NARRATE):
                return says("-")
            now = request["messages"][1]["content"].partition("NOW\n")[2].split("\n")[:-1]
            fields = {name: each for row in now for name, each in json.loads(row).items()}
            return says(rewritten if "vetoed" in fields else fields.get("perceived", fighting))

        self.model.otherwise = reader(answer, opening)

    async def restart(self):
        if self.bot:
            self.bot.kill()
        self.bot = await self._start_bot(**self.model.settings)
        self.qq = await self._connect(self.bot)
        self.qq.downloads, self.qq.sends_file_content = self._folder, True
        self.qq.members[GROUP] |= {ANN: "admin", BEN: "member"}
        self._clients.append(self.qq)

    async def say(self, user, line, *steps, until=""):
        """Return what the group hears after a line: one message, or all up to one that has some words."""
        self._steps = list(steps)
        await self.qq.post(event(line, user=user, group=GROUP, role="admin" if user == ANN else "member"))
        heard = await self.hear(until)
        assert not self._steps, heard
        return heard

    async def hear(self, until=""):
        heard = await self.qq.hear(GROUP)
        while until not in heard:
            heard += "\n" + await self.qq.hear(GROUP)
        return heard

    async def turn(self, user, line, tool, **arguments):
        return await self.say(user, f"/gm {line}", calls(call(tool, **arguments)))

    async def upload(self, command, name, content):
        """Send a module as the group is told to, and return what the group hears of it."""
        assert "/story upload" in (await self.say(ANN, command)).replace(".story", "/story")
        await self.qq.send_file(name, content, user=ANN)
        assert ("went to the table" in await self.qq.say(command, user=ANN)) == command.isascii()
        return await self.hear()

    async def veto(self, line):
        """Veto in private, and return what the group hears, which has neither the player nor the reason."""
        assert (await self.qq.say(line, user=ANN))[:10].isascii() == line.isascii()
        heard = await self.hear()
        assert str(ANN) not in heard and line.split(maxsplit=2)[2] not in heard
        return heard

    def last(self, instructions):
        return sent(next(each for each in reversed(self.model.requests) if is_for(each, instructions)))

    @property
    def group_calls(self):
        """Every call that the bot has made about the group, before a restart too."""
        return [params for qq in self._clients for _, params in qq.calls if params.get("group_id") == GROUP]

    def has_not_seen(self, *texts):
        """Neither the group nor the narrator has ever had any of the texts, nor the group a file."""
        narrated = [each for each in self.model.requests if is_for(each, prompts.NARRATE)]
        seen = json.dumps([self.group_calls, narrated], ensure_ascii=False)
        assert not [text for text in texts if text in seen]
        assert not any("file" in params for params in self.group_calls)

    async def log(self):
        file = (await self.qq.called("upload_group_file", group_id=GROUP))["file"]
        return base64.b64decode(file.removeprefix("base64://")).decode("utf-8-sig")

    def reads_well(self):
        """No message has had more than five receipts, or any JSON."""
        for params in self.group_calls:
            nodes = [each["data"]["content"] for each in params.get("messages", ())]
            for segments in filter(None, [params.get("message"), *nodes]):
                text = "".join(each["data"].get("text", "") for each in segments)
                assert text.count(MARK) <= 5 and not re.search(r'[{}]|\["|": ', text), text
        assert "Traceback" not in self.bot.log


@pytest.fixture
async def evening(model, start_bot, connect, tmp_path):
    await (evening := Evening(model, start_bot, connect, tmp_path)).restart()
    return evening


def waited_for(heard):
    return int(re.findall(f"{ANN}|{BEN}", heard)[-1])


async def test_an_evening_of_dnd_in_english(evening, model):
    say, turn, epilogue = evening.say, evening.turn, "Mira and Borin are remembered for ringing the bell."
    evening.script("You come at dusk.", "Sparks fly, and blood.", "It is soon over.", epilogue)
    text = module_text(characters=24_000).replace("hp 7, ac 12", "hp 3, attack 0, damage 1")
    clues = [f"the mark on door {n} is fresh" for n in (1, 2, 3)]
    secrets = ["verger drowned", "village is at peace", "Dust lies", "Room 3", "Keeper3", *clues[1:]]
    await say(ANN, "/set lang en")
    await say(ANN, "/set dnd")
    assert "The Belfry" in await evening.upload("/story upload", "The Belfry.docx", as_docx(text))

    # The bot is killed in the second of the reading's two requests.
    answer, stall = model.otherwise, Stall(None)
    model.otherwise = lambda request: stall if len(model.requests) == 2 else answer(request)
    assert "tokens" in await say(ANN, "/story start")
    await asyncio.wait_for(stall.reached.wait(), 30)
    await evening.restart()
    await say(BEN, "/r 1d20", until="You come at dusk.")
    first, second, again = filter(is_reading, model.requests)
    assert sent(first) != sent(second) == sent(again)

    made = await say(
        ANN, "/gm I'm Mira, a half-elf wizard with inky cuffs", says("Keeper1 nods."), until="nods"
    )
    assert "Mira: level 1 Half-Elf Wizard" in made
    borin = {"build": "dwarf fighter", "name": "Borin", "description": "He bears a grudge."}
    made = await turn(BEN, "I want to play someone stout", "make_character", **borin, tell="He stamps in.")
    assert "plays Borin" in made

    assert await say(BEN, "/gm Who did it?", says(TRUTH["en"]), says("He only shrugs.")) == "He only shrugs."
    assert "inky cuffs" in evening.last(prompts.RESOLVE) and "a grudge" in evening.last(prompts.RESOLVE)
    evening.has_not_seen(clues[0], "Room 2", *secrets)
    check = {"skill": "investigation dc 2", "clue": clues[0][:20], "success": "You look closer."}
    assert clues[0] in await turn(ANN, "I study the door", "check", **check)
    assert "Gold 15 → 25" in await turn(BEN, "I lift the boards", "give", what="10 gp", tell="Coins glint.")
    await say(BEN, "/gm We go on", calls(call("end_scene", next="Room 2")), says("Keeper2 looks up."))

    heard = await turn(BEN, "I kick the nest", "start_fight", monsters=[{"name": "Rat2"}], tell="A rat!")
    await evening.restart()
    acts = {
        ANN: {"action": "cast", "what": "magic missile", "target": "Rat2"},
        BEN: {"action": "other", "what": "guards the door"},
    }
    while "Sparks fly" not in heard:
        if "is up" in heard:
            heard = await turn(waited_for(heard), "I do my part", "act", **acts.pop(waited_for(heard)))
        else:
            assert "Shield" in heard
            heard = await say(ANN, "/init react no")
    assert "The fight is over" in heard
    assert "It is soon over." in await evening.veto("/story veto no blood, please")

    rested = await turn(ANN, "We sleep", "act", action="rest long", character="all", tell="Morning comes.")
    assert "1 → 2" in rested
    journal = await say(BEN, "/story journal")
    assert all(each in journal for each in ("Room 2", "Day 2", "Keeper1", "Keeper2", clues[0][:20]))
    evening.has_not_seen("/story approve", *secrets)

    assert "/story approve" in await turn(
        ANN, "We seize him", "end_story", ending="Justice", tell="He yields."
    )
    evening.has_not_seen(*secrets)
    ended = await say(BEN, "/story approve", until=epilogue)
    assert all(each in ended for each in ("100 XP each", TRUTH["en"], *clues[1:]))
    log = await evening.log()
    assert all(each in log for each in ("I lift the boards", "It is soon over.", epilogue, TRUTH["en"]))
    assert "Sparks fly" not in log

    assert "Barley Cross" in await say(BEN, "/story start mill")
    await say(BEN, "/gm We greet the reeve", says("She knows your names."))
    sequel = evening.last(prompts.RESOLVE)
    assert all(each in sequel for each in ("The Belfry", epilogue, "Gold 25")) and "Dust lies" not in sequel
    evening.reads_well()


async def test_an_evening_of_coc_in_chinese(evening):
    say, turn, epilogue = evening.say, evening.turn, "村里人一直记得林默和周岚敲响了那口钟。"
    evening.script("黄昏时分，你们来到村口。", "拳脚齐下，血溅了一地。", "一阵忙乱之后，屋里静了。", epilogue)
    text = module_text(lang="zh").replace("hp 7，护甲 2", "hp 1，攻击 1，伤害 1")
    clues = [f"第{n}扇门上的记号是新的" for n in (1, 2, 3)]
    secrets = ["淹死了敲钟人", "恢复了平静", "房间3", "看守3", clues[2]]
    assert "《钟楼》" in await evening.upload(".story 上传", "钟楼.pdf", as_pdf(text))
    await say(ANN, ".story 开始", until="来到村口")

    assert "林默：记者" in await say(ANN, ".gm 我叫林默，是一名记者", says("看守1点点头。"), until="点点头")
    made = await turn(BEN, "我想玩个会看病的", "make_character", build="医生", name="周岚", tell="她进了门。")
    assert "扮演周岚" in made

    assert await say(BEN, ".gm 凶手是谁？", says(TRUTH["zh"]), says("他只是摇头。")) == "他只是摇头。"
    check = {"skill": "侦查", "clue": clues[0], "success": "你凑近了看。", "failure": "你没看出什么。"}
    for _ in range(MAX_TRIES):
        evening.has_not_seen(*clues, "房间2", *secrets)
        if "你凑近了看" in (heard := await turn(ANN, "我查看那扇门", "check", **check)):
            break
    assert clues[0] in heard
    paid = await turn(BEN, "我掀开地板", "give", what="10美元", tell="下面有钱。")
    before, after = map(int, re.search(r"现金 (\d+) → (\d+)", paid).groups())
    assert after - before == 10
    await say(BEN, ".gm 往里走", calls(call("end_scene", next="房间2")), says("看守2抬起头。"))
    evening.has_not_seen(clues[1])
    assert clues[1] in await turn(ANN, "我请他指给我看", "reveal", name=clues[1], tell="他指了指门。")
    assert "周岚：理智" in await turn(BEN, "我往鼠窝里看", "sanity_check", loss="1/1d2", tell="它在动。")

    heard = await turn(BEN, "我踢开鼠窝", "start_fight", monsters=[{"name": "巨鼠2"}], tell="巨鼠窜了出来。")
    await evening.restart()
    to_act = [ANN, BEN]
    while "血溅了一地" not in heard:
        if "请选择" not in heard:
            to_act.remove(user := waited_for(heard))
            heard = await turn(user, "我抬脚就踩", "act", action="attack", target="巨鼠2")
        else:
            heard = await say(waited_for(heard), ".闪避", until="" if to_act else "血溅了一地")
    assert "屋里静了" in await evening.veto(".story 否决 别那么血腥")
    if "轮到" in heard or "请选择" in heard:
        await turn(ANN, "我们把它轰走", "end_fight", tell="巨鼠钻进了墙洞。")

    await turn(ANN, "我们睡一觉", "act", action="day end", tell="天亮了。")
    journal = await say(BEN, ".story journal")
    assert all(each in journal for each in ("房间2", "第 2 天", "看守1", "看守2", *clues[:2]))
    evening.has_not_seen(".story approve", *secrets)

    assert ".story approve" in await turn(ANN, "抓住司事", "end_story", ending="真相大白", tell="他认了。")
    evening.has_not_seen(*secrets)
    ended = await say(BEN, ".story approve", until=epilogue)
    assert all(each in ended for each in ("周岚：理智", TRUTH["zh"], clues[2]))
    log = await evening.log()
    assert all(each in log for each in ("我掀开地板", "屋里静了", epilogue, TRUTH["zh"]))

    await say(BEN, ".story 开始 lighthouse")
    await say(BEN, ".gm 我们上船", says("船夫认得你们。"))
    sequel = evening.last(prompts.RESOLVE)
    assert all(each in sequel for each in ("钟楼", epilogue, f"现金 {after}")) and "看守3" not in sequel
    evening.reads_well()
