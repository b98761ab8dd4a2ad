"""Three friends at a table with a story, and a scripted model behind the real SDK."""

import asyncio
import json

from tabard.app.terminal import as_screen
from tabard_gm.story import prompts
from tests.support.model import call, calls, says, tool_results_in

SECRET = "The butler hid the will in the clock"
PLOT = "Lady Vane is buried under the glasshouse."
SCENARIO = f"""\
# The Manor

## Opening
Rain beats on the manor's door.

## Secret: will
{SECRET}

## Truth
{PLOT} Nobody has noticed.

> The glasshouse smells of turned earth.

## NPC: Ghoul
    /sheet hp 777 hpmax 777 ac 5 str 19 brawl 67 dex 12
    /attack add Claw 9 1d4
"""


KEEP = f"""\
# The Keep

## Opening
Rain beats on the keep's door.

## Secret: will
{SECRET}

## Truth
{PLOT}

## Scene: Hall
Dust lies on a long table.
Clue: Mud — Somebody came in from the garden last night.
Treasure: 300 gp, potion of healing, 300 xp, bag of holding

## Scene: Crypt
Cold steps lead down into the dark.
Clue: Ring — The ring on the slab is the lady's own.
Treasure: 900 gp

## Person: Odo
An old porter who is deep in debt.

## Monster: Skarn
Numbers: like goblin, hp 18, ac 17

## Ending: Peace
The lady is laid to rest at last.
Reward: 60 gp, 100 xp
"""
HOUSE = """\
# 老宅

## 开场
雨打在老宅的门上。

## 真相
管家把夫人埋在了温室下面。

## 场景：门厅
长桌上积满了灰。
线索：泥印——昨夜有人从花园进来过。
宝物：500 美元、手电筒

## 怪物：食尸鬼
数值：hp 12，攻击 50，伤害 1d6

## 结局：安息
夫人终于得以安葬。
奖励：1d6 san
"""
HELD, HELD_ZH, NARRATION = "Not done yet", "尚未生效", "And so it goes."


def act(action, what="", **more):
    return call("act", action=action, what=what, **more)


def give(what, **more):
    return call("give", what=what, **more)


def start_fight(name, count=1, aim="", flees=False, **numbers):
    return call("start_fight", monsters=[{"name": name, "count": count, **numbers}], aim=aim, flees=flees)


def offered(request):
    return {each["function"]["name"] for each in request["tools"]}


class Stall:
    """A step at which the model waits until it is let go."""

    def __init__(self, then):
        self.reached, self.released, self._then = asyncio.Event(), asyncio.Event(), then

    async def __call__(self):
        self.reached.set()
        await self.released.wait()
        return self._then


def turn(*tool_calls, perceived="It is so.", narration="And so it goes."):
    return [*([calls(*tool_calls)] if tool_calls else []), says(perceived), says(narration)]


def sent(request):
    return json.dumps(request["messages"], ensure_ascii=False)


def is_for(request, instructions):
    return request["messages"][0]["content"].startswith(instructions)


class Friends:
    """A is the table's admin."""

    def __init__(self, terminal, model):
        self.terminal, self.model, self.engine = terminal, model, terminal.engine

    async def send(self, who, line, *script, dice=""):
        self.model.script += script
        self.terminal.steer(f":as {who}")
        if dice:
            self.terminal.steer(f":dice {dice}")
        return await self.terminal.send(line)

    async def __call__(self, who, line, *script, dice=""):
        """All that anyone is shown."""
        reply = await self.send(who, line, *script, dice=dice)
        shown = "" if reply is None else ("" if reply.ok else "✗ ") + as_screen(reply)
        assert "fault of its own" not in shown
        return shown

    async def plays(self, who, *tool_calls, dice="", saying="I go on"):
        """Take a turn in which the model makes some calls at once. Its receipts must suit a phone."""
        self.model.otherwise = lambda request: says(NARRATION)
        shown = await self(who, f"/gm {saying}", *([calls(*tool_calls)] if tool_calls else []), dice=dice)
        rows = [row for row in shown.splitlines() if row.startswith("▸")]
        assert len(rows) <= 5 and not any(mark in row for row in rows for mark in ('{"', '["', "['")), shown
        return shown

    async def begin(self, scenario, *lines, players="ABC"):
        """Start a scenario, once each player has typed some lines. The model then narrates unscripted."""
        (self.engine.settings.data / "scenarios" / "manor.md").write_text(scenario, "utf-8")
        for who in players:
            for line in lines:
                assert not (await self(who, line)).startswith("✗")
        await self("A", "/story start manor")
        for who in players:
            await self(who, "/story join")
        self.model.otherwise = lambda request: says(NARRATION)
        return self

    async def values(self, key, players="ABC"):
        return [await self.value(who, key) for who in players]

    async def meanwhile(self, who, line, stall):
        """Start a turn, and come back once the model has stalled in it."""
        playing = asyncio.create_task(self(who, line))
        await asyncio.wait_for(stall.reached.wait(), 20)
        return playing

    async def value(self, who, key):
        return (await self.send(who, "/kv list")).data.get(key)

    async def settle(self):
        await asyncio.gather(*self.engine.background_tasks)

    def configure(self, **settings):
        self.engine.settings = self.engine.settings.model_copy(update=settings)

    @property
    def resolving(self):
        """The last request of a resolving step."""
        return next(each for each in reversed(self.model.requests) if is_for(each, prompts.RESOLVE))

    @property
    def narrating(self):
        return next(each for each in reversed(self.model.requests) if is_for(each, prompts.NARRATE))

    @property
    def tool_results(self):
        return tool_results_in(self.resolving)
