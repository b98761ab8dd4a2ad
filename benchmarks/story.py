"""What a story's turn costs: `python -m benchmarks.story`.

Four players with built characters play a module of 100,000 characters, which the scripted model has read.
Each kind of turn is measured in a game of its own. Tokens are `tokens_in` of all that is sent and answered.
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks import machine
from tabard.app.plugins import import_features
from tabard.fights import turn_order
from tabard_gm.model.tokens import tokens_in
from tabard_gm.story import prompts
from tests.support.model import ScriptedModel, call, calls, says
from tests.support.modules import TRUTH, module_text, reader
from tests.support.story import Friends, is_for
from tests.support.transcript import new_terminal

EARLY, LATE, LAST_TURNS = 5, 200, 12
MODULE_CHARS, SCENE_CHARS, TURNS_A_SCENE, NOTES_A_BATCH = 100_000, 4_000, 10, 6
PLAYERS = "ABCD"

DND = {
    "title": "D&D in English",
    "lang": "en",
    "system": "dnd",
    "builds": ("human fighter 3", "high elf wizard 3", "hill dwarf cleric 3", "lightfoot halfling rogue 3"),
    "description": "/kv set description A weathered traveller from the river towns, who owes money in most.",
    "scene": "Room {}",
    "marker": r"They may fight Rat(\d+)",
    "more": r"Here they meet Widow\1, who wants her late husband's debts forgotten and will lie for that.\n"
    r"They can learn that ledger \1 was altered on the night of the storm, and not by the clerk.\n"
    r"They can learn that boat \1 came back at dawn with wet sacks, and with one man missing.\n\g<0>",
    "truth": " He has sold it piece by piece to a dealer downriver, and means to leave during the fair."
    " The widow saw him at the weir, and he pays for her silence out of the poor box.",
    "sentence": "{} says that the {} was carried to the {} before the rain began. ",
    "words": (
        ("Marta", "Old Hob", "The ferryman", "Sister Agnes", "Tom Reed", "The miller", "A pedlar"),
        ("silver cup", "ledger", "bell rope", "key", "lantern", "letter", "password", "strongbox"),
        ("weir", "vestry", "abbey", "boathouse", "inn", "orchard", "crypt", "market"),
    ),
    "narration": 440,
    "word": 5.5,
    "says": "I look behind the shelves, and ask whether anyone has been here since the storm.",
    "fact": ("The hermit whispers that the abbey's password is Juniper. ", "Juniper"),
    "question": "What password did the hermit give us for the abbey?",
    "skill": "perception dc 12",
    "monster": {"name": "Brute", "count": 2, "hp": 200, "attack": 0, "damage": "1"},
    "attacks": [
        {"action": "attack", "what": "longsword"},
        {"action": "cast", "what": "fire bolt"},
        {"action": "cast", "what": "sacred flame"},
        {"action": "attack", "what": "dagger"},
    ],
}
COC = {
    "title": "CoC in Chinese",
    "lang": "zh",
    "system": "coc",
    "builds": ("医生", "记者", "私家侦探", "教授"),
    "description": ".kv set 描述 从江边小镇来的中年人，满面风霜，在好几个码头都欠着债。",
    "scene": "房间{}",
    "marker": r"他们可能迎战巨鼠(\d+)",
    "more": r"他们在这里遇到寡妇\1，她只想让人忘掉亡夫的债，为此不惜撒谎。\n"
    r"他们可以得知第\1本账簿在暴雨那夜被人改过，笔迹不是账房的。\n"
    r"他们可以得知第\1条船天亮才回来，麻袋是湿的，船上还少了一个人。\n\g<0>",
    "truth": "他把银器一件件卖给了下游的贩子，打算趁庙会逃走。寡妇在水坝边见过他，他拿善款堵她的嘴。",
    "sentence": "{}说，下雨之前有人把{}带到了{}。",
    "words": (
        ("马大姐", "老何", "船夫", "安修女", "小芦", "磨坊主", "货郎"),
        ("银杯", "账簿", "钟绳", "钥匙", "提灯", "那封信", "口令", "钱箱"),
        ("水坝", "祭衣间", "修道院", "船屋", "客栈", "果园", "墓穴", "集市"),
    ),
    "narration": 150,
    "word": 1.7,
    "says": "我看看架子后面，再问问暴雨之后有没有人来过。",
    "fact": ("隐士低声说，修道院的口令是「杜松」。", "杜松"),
    "question": "隐士告诉我们的修道院口令是什么来着？",
    "skill": "侦查",
    "monster": {"name": "打手", "count": 2, "hp": 200, "attack": 1, "damage": "1"},
    "attacks": [{"action": "attack", "what": "斗殴"}] * 4,
}
KINDS = ("check", "check, with no `success`", "change", "change by `kv_update`, with no `tell`")


def module(game, characters):
    """A module with two people, three clues, a monster and some treasure in each scene."""
    scenes, lang = max(1, characters // SCENE_CHARS), game["lang"]
    padded = (module_text(scenes, size, lang) for size in range(characters, 0, -characters // 200))
    fuller = (re.sub(game["marker"], game["more"], text) for text in padded)
    texts = (text.replace(TRUTH[lang], TRUTH[lang] + game["truth"]) for text in fuller)
    return next(text for text in texts if len(text) <= characters)


def texts_of(exchange):
    """The tools, the messages and the answer of one request."""
    request, answer = exchange
    texts = [json.dumps(request["tools"], ensure_ascii=False)] if "tools" in request else []
    for message in (*request["messages"], answer["choices"][0]["message"]):
        made = (each["function"] for each in message.get("tool_calls") or ())
        texts.append(message.get("content") or "")
        texts += [
            each["name"] + json.dumps(json.loads(each["arguments"]), ensure_ascii=False) for each in made
        ]
    return texts


def tokens_of(exchanges):
    return sum(tokens_in(text) for each in exchanges for text in texts_of(each))


def parts_of(exchanges):
    """The tokens of a turn's first request by heading, and of each later request."""
    (request, _), *later = exchanges
    parts = Counter({"Tools": tokens_in(texts_of(exchanges[0])[0])})
    parts[heading := "Instructions"] = tokens_in(request["messages"][0]["content"])
    for row in request["messages"][1]["content"].split("\n"):
        if found := re.match(r"[A-Z]{3,}(?: [A-Z]+)*", row):
            heading = found[0].capitalize()
        parts[heading] += tokens_in(row)
    parts["The narrator's request"] = tokens_of(later[-1:])
    return parts


class Evening:
    """A table at play, and the model behind it."""

    def __init__(self, game, friends):
        self.game, self.friends, self.turn = game, friends, 0
        self.background = []
        """The requests for summaries and notes, with their answers."""
        self._random, self._steps, self._exchanges, self._fact = random.Random(1), [], [], ""

    def prose(self, characters):
        text = ""
        while len(text) < characters - len(self.game["sentence"]) // 2:
            text += self.game["sentence"].format(*map(self._random.choice, self.game["words"]))
        return text.strip()

    def answer(self, request):
        """The summary never has the first turn's fact. The notes have it only if their turns do."""
        text, (fact, word) = request["messages"][1]["content"], self.game["fact"]
        kept = self.background
        if is_for(request, prompts.SUMMARISE):
            answer = says(self.prose(json.loads(text.split("\n")[0])["most_words"] * self.game["word"]))
        elif is_for(request, prompts.TAKE_NOTES):
            notes = [self.prose(len(self.game["sentence"])) for _ in range(NOTES_A_BATCH)]
            answer = says("\n".join([fact] * (word in text) + notes))
        elif is_for(request, prompts.NARRATE):
            answer, kept = says(self._fact + self.prose(self.game["narration"])), self._exchanges
        else:
            answer, kept = self._steps.pop(0) if self._steps else says(self.perceived()), self._exchanges
        kept.append((request, answer))
        return answer

    def perceived(self):
        return self.prose(self.game["narration"] // 2)

    async def say(self, who, text, *made):
        """Play a turn in which the model makes some calls, and return its requests with their answers."""
        self.turn += 1
        self._fact = self.game["fact"][0] if self.turn == 1 else ""
        self._steps, self._exchanges = [calls(*made)] if made else [], []
        shown = await self.friends(who, f"/gm {text}")
        await self.friends.settle()
        results = (each for request, _ in self._exchanges for each in request["messages"][2:])
        errors = [each for each in results if re.search(r'"(error|held)"', each.get("content") or "")]
        assert not shown.startswith("✗") and not errors, (shown, errors)
        self.friends.model.requests.clear()
        return self._exchanges

    async def play(self, kind=None):
        """Play a turn of a kind. With none, the players talk, make a check or go to the next scene."""
        game, check = self.game, {"skill": self.game["skill"]}
        scene, step = divmod(self.turn + 1, TURNS_A_SCENE)
        made = {
            KINDS[0]: call("check", **check, success=self.perceived(), failure=self.perceived()),
            KINDS[1]: call("check", **check),
            KINDS[2]: call("harm", damage="1", tell=self.perceived()),
            KINDS[3]: call("kv_update", key="hp", delta=-1),
            "move": call("end_scene", next=game["scene"].format(scene + 1)),
        }.get(kind or ("move" if step == 7 else KINDS[0] if step % 2 == 0 else ""))
        return await self.say(PLAYERS[self.turn % len(PLAYERS)], game["says"], *filter(None, [made]))

    async def play_until(self, turn):
        while self.turn < turn - 1:
            await self.play()

    async def fight_round(self):
        """Start a fight, and return the requests of its second round, with one action for each player."""
        game, exchanges = self.game, []
        await self.say("A", game["says"], call("start_fight", monsters=[game["monster"]]))
        origin = (await self.friends.send("A", "/init")).origin
        while (turn := await self.friends.engine.draft(origin).read(_fight_turn)).round <= 2:
            who = turn.user[-1].upper()
            if turn.is_reaction:  # A typed answer needs no model, unless it ends the round.
                self._exchanges = []
                shown = await self.friends(who, "/defend dodge" if game is COC else "/init react")
                assert not shown.startswith("✗"), shown
                made = self._exchanges
            else:
                attack = game["attacks"][PLAYERS.index(who)]
                act = call("act", **attack, target=f"{game['monster']['name']} 1")
                made = await self.say(who, game["says"], act)
            exchanges += made if turn.round == 2 else []
        return exchanges


def _fight_turn(ctx):
    return turn_order().turn(ctx.table)


@asynccontextmanager
async def evening_of(game, characters=MODULE_CHARS):
    model = await ScriptedModel().start()
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "scenarios").mkdir()
        (Path(folder) / "scenarios" / "belfry.txt").write_text(module(game, characters), "utf-8")
        friends = Friends(new_terminal(TABARD_DATA=folder, **model.settings), model)
        evening = Evening(game, friends)
        model.otherwise = reader(evening.answer, evening.prose(game["narration"]))
        commands = [("A", f"/set {game['system']}"), ("A", f"/set lang {game['lang']}")]
        for who, build in zip(PLAYERS, game["builds"], strict=True):
            commands += [(who, f"/build {build}"), (who, game["description"])]
        for who, line in [
            *commands,
            ("A", "/story start belfry"),
            *((who, "/story join") for who in PLAYERS),
        ]:
            assert not (shown := await friends(who, line)).startswith("✗"), shown
            await friends.settle()
        try:
            yield evening
        finally:
            await friends.engine.shut_down(1)
            await model.close()


async def measure(game):
    """Print a game's tables, and return the texts that were counted, by row and turn."""
    rows, parts, counted = {}, [], {}

    def add(name, exchanges, turn):
        rows.setdefault(name, []).append(f"{tokens_of(exchanges):,} in {len(exchanges)} requests")
        counted[f"{name}, turn {turn}"] = [text for each in exchanges for text in texts_of(each)]

    def add_tools(name, exchanges, turn):
        tools = max((texts_of(each)[0] for each in exchanges if "tools" in each[0]), key=len)
        rows.setdefault(name, []).append(f"{tokens_in(tools):,}")
        counted[f"{name}, turn {turn}"] = [tools]

    async def add_fight(evening, turn):
        add_tools("Tool schemas in a fight", fought := await evening.fight_round(), turn)
        add("A round of a fight", fought, turn)

    for kind in KINDS:
        async with evening_of(game) as evening:
            await evening.play_until(EARLY)
            early = await evening.play(kind)
            # The prompt grows until a summary is written, so one turn alone may be a lucky one.
            await evening.play_until(LATE - LAST_TURNS + 1)
            last = [await evening.play(kind) for _ in range(LAST_TURNS)]
            for turn, exchanges in ((EARLY, early), (LATE, last[-1])):
                if kind == KINDS[0]:
                    add_tools("Tool schemas in a request", exchanges, turn)
                    parts.append(parts_of(exchanges))
                add(f"A turn with one {kind}", exchanges, turn)
            add(f"A turn with one {kind}", max(last, key=tokens_of), "most")
    for turn in (EARLY, LATE):
        async with evening_of(game) as evening:
            await evening.play_until(turn)
            background = tokens_of(evening.background) // evening.turn
            rows.setdefault("Summaries and notes, on average for each turn", []).append(f"{background:,}")
            (request, _), *_ = await evening.say("A", game["question"])
            is_there = game["fact"][1] in request["messages"][1]["content"]
            rows.setdefault("Turn 1's fact is in the prompt", []).append("yes" if is_there else "no")
            await add_fight(evening, turn)

    print(
        f"\n| {game['title']} | Turn {EARLY} | Turn {LATE} | Most of the last {LAST_TURNS} |\n{'|---' * 4}|"
    )
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join([*cells, ''][:3])} |")
    print(f"\n| Of a turn with one check | Turn {EARLY} | Turn {LATE} |\n|---|---|---|")
    for name in parts[1] | parts[0]:
        print(f"| {name} | {parts[0][name]:,} | {parts[1][name]:,} |")
    return counted


async def milliseconds_a_turn(game, characters):
    """The median CPU time of a turn with one check. The scripted model's own time is in it."""
    async with evening_of(game, characters) as evening:
        times = []
        for _ in range(30):
            start = time.process_time()
            await evening.play(KINDS[0])
            times.append(1000 * (time.process_time() - start))
        return statistics.median(times)


async def main(output):
    print(machine())
    counted = {game["title"]: await measure(game) for game in (DND, COC)}
    print("\n| CPU for a turn | Module of 5,000 characters | Of 500,000 | Ratio |\n|---|---|---|---|")
    for game in (DND, COC):
        small, large = [await milliseconds_a_turn(game, size) for size in (5_000, 500_000)]
        print(f"| {game['title']} | {small:.0f} ms | {large:.0f} ms | {large / small:.1f} |")
    if output:
        output.write_text(json.dumps(counted, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="write the counted texts there, for another tokenizer")
    os.environ["NO_PROXY"] = "127.0.0.1"
    import_features()
    asyncio.run(main(**vars(parser.parse_args())))
