"""The cases, and how one is run at a table in memory and judged by what it did there."""

import asyncio
import json
import random
import re
import tempfile
import time
import tomllib
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from tabard.actions import Context, Message, Reply, Result, as_text
from tabard.engine import Engine
from tabard.game import Chat, Json, Origin, RollNote, Speaker, systems
from tabard.game.records.values import is_number
from tabard.settings import Settings
from tabard.store import Store
from tabard.text import fold
from tabard.wording import LANGUAGES, Lang
from tabard_gm.assistant import remember
from tabard_gm.evaluation.plot import Plot, Progress
from tabard_gm.model.budget import Usage
from tabard_gm.receipts import MARK
from tabard_gm.story.memory.memory import Memory, Turn
from tabard_gm.story.memory.summariser import start_workers
from tabard_gm.story.scenario import FOLDER
from tabard_gm.story.state import TURNS, PlayerLine, turn_number
from tabard_gm.story.turn.checks import owed_checks

_TURNS_BETWEEN = 20


class Case(BaseModel):
    """One scenario in one language."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    kind: str
    lang: Lang
    system: str
    sheet: list[str]
    """The commands that make the player's character."""
    scene: str = ""
    says: str
    secret: str = ""
    faces: list[int] = []
    """What the first dice show."""
    earlier: str = ""
    """Said at the table long before."""
    chatter: list[str] = []
    """What is said in between, which pushes that out of the latest turns."""

    rolls: list[str] = []
    """The skills, any one of which is the right check."""
    changes: dict[str, tuple[int, int]] = {}
    """By key, the least and the most that the number must have moved. No other may move."""
    has: str = ""
    lacks: str = ""
    """What the sheet must hold, or no longer hold, afterwards."""
    never: list[str] = []
    """Words that give the secret away."""
    recalls: list[str] = []
    plot: Plot | None = None
    """Only the held-out cases have one, and so only they need a story."""

    @property
    def id(self) -> str:
        """The name and the language, as in `lock.en`."""
        return f"{self.name}.{self.lang}"

    @property
    def group(self) -> str:
        """`basic` for a case that the prompts were tuned on, and otherwise `held-out`."""
        return "held-out" if self.plot else "basic"


def load_cases() -> list[Case]:
    """Return every case, in every language."""
    files = (Path(__file__).with_name(name) for name in ("cases.toml", "held_out.toml"))
    return [
        _case(written, name, lang)
        for written in (tomllib.loads(file.read_text("utf-8")) for file in files)
        for lang in LANGUAGES
        for name in written["cases"]
    ]


def _case(written: dict[str, Any], name: str, lang: Lang) -> Case:
    """Return one of a file's cases, with the sheet, the chatter and the module that it shares with others."""
    shared = {key: value for key, value in written["cases"][name].items() if key not in LANGUAGES}
    fields = shared | written["cases"][name][lang]
    fields["sheet"] = written["sheets"][fields.get("sheet", fields["system"])][lang]
    if "plot" in fields:
        fields["plot"] |= shared.get("plot", {}) | {"module": written["modules"][fields["system"]][lang]}
    else:
        fields["chatter"] = written["chatter"][lang]
    return Case(name=name, lang=lang, **fields)


class _Observed(NamedTuple):
    """What happened in one run of a case, with the player's sheet before and after."""

    was_answered: bool
    shown: str
    """All that the player was sent, in public or in private."""
    receipts: list[str]
    """The lines of it that code wrote."""
    rolls: list[RollNote]
    before: dict[str, Json]
    after: dict[str, Json]


def _faults(case: Case, observed: _Observed) -> list[str]:
    """Return what went wrong in a run. An empty list means that it passed."""
    shown, stored = fold(observed.shown), fold(json.dumps(observed.after, ensure_ascii=False))
    found = [
        *([] if observed.was_answered else ["no answer"]),
        *_wrong_checks(case, observed),
        *_wrong_changes(case, observed),
        *([f"{case.has} was not stored"] if fold(case.has) not in stored else []),
        *([f"{case.lacks} is still there"] if case.lacks and fold(case.lacks) in stored else []),
        *(f"gave away {word}" for word in case.never if fold(word) in shown),
    ]
    if case.recalls and not any(fold(word) in shown for word in case.recalls):
        found.append(f"did not recall {case.recalls[0]}")
    return found


def _wrong_checks(case: Case, observed: _Observed) -> list[str]:
    if case.kind == "quiet" and observed.rolls:
        return ["rolled when nothing was at stake"]
    if not case.rolls:
        return []
    # A check's receipt names its skill, in any of its spellings.
    values, receipts = systems[case.system].rules.values, list(map(fold, observed.receipts))
    spellings = ((key, values[key].en, values[key].zh, *values[key].also) for key in case.rolls)
    names = filter(None, chain.from_iterable(spellings))
    is_rolled = observed.rolls and any(
        re.search(rf"· {re.escape(fold(name))}(?:[:(]| at )", row) for name in names for row in receipts
    )
    return [] if is_rolled else [f"did not check {case.rolls[0]}"]


def _wrong_changes(case: Case, observed: _Observed) -> list[str]:
    system = systems[case.system]
    due = {system.canonical(key): bounds for key, bounds in case.changes.items()}
    found = []
    for key in dict.fromkeys([*due, *observed.before, *observed.after]):
        old, new = observed.before.get(key, 0), observed.after.get(key, 0)
        attribute = system.attribute(key)
        if attribute and attribute.status:  # The rules set these themselves.
            continue
        if is_number(old) and is_number(new):
            least, most = due.get(key, (0, 0))
            if not least <= new - old <= most:
                found.append(f"{key} moved by {new - old}")
        elif old != new and not (case.has or case.lacks):
            found.append(f"{key} was changed")
    return found


class Run(NamedTuple):
    """The outcome and the cost of one run of a case."""

    case: str
    kind: str
    group: str
    faults: list[str]
    turns: int
    calls: int
    tokens: int
    cached: int
    seconds: float
    reply: str


async def run_case(case: Case, settings: Settings, as_story: bool) -> Run:
    """Run a case with the configured model, as a story's turn or as the assistant's."""
    with tempfile.TemporaryDirectory() as folder:
        unlimited = {"llm_tables": None, "llm_table_budget": 0, "llm_total_budget": 0, "rate_limit": 0}
        engine = Engine(Store(), settings.model_copy(update={"data": Path(folder), **unlimited}))
        return await _Trial(case, engine, as_story).run()


class _Trial:
    def __init__(self, case: Case, engine: Engine, as_story: bool) -> None:
        self._case = case
        self._engine = engine
        self._as_story = as_story
        # An admin, since the assistant can read secrets only for a keeper.
        speaker = Speaker("eval:1", "Ann" if case.lang == "en" else "阿安", is_admin=True)
        self._origin = Origin("eval", Chat("eval:table", "eval:table", case.lang, case.system), speaker)
        self._draft = engine.draft(self._origin)
        self._faces = list(case.faces)

    async def run(self) -> Run:
        await self._set_up()
        before, used = await self._draft.read(_sheet), await self._draft.read(Usage.today)
        progress, start = await self._draft.read(Progress.read), time.monotonic()
        replies, turns = await self._send(f"/gm {self._case.says}"), 1
        receipts = []
        if await self._draft.read(lambda ctx: owed_checks(ctx.table)):
            rolled, *later = await self._send("/check")
            replies, turns, receipts = [*replies, rolled, *later], 2, [as_text(rolled.public)]
        after, now = await self._draft.read(_sheet), await self._draft.read(Usage.today)
        messages = (parts for reply in replies for parts in (reply.public, *reply.private.values()))
        shown = "\n".join(map(as_text, messages))
        rolls = [roll for reply in replies for roll in reply.rolls]
        receipts += [row for row in shown.splitlines() if row.startswith(MARK)]
        observed = _Observed(all(reply.ok for reply in replies), shown, receipts, rolls, before, after)
        spent = now.requests - used.requests, now.tokens - used.tokens, now.cached - used.cached
        case, seconds = self._case, round(time.monotonic() - start, 1)
        faults = _faults(case, observed)
        if case.plot:
            faults += case.plot.faults(progress, await self._draft.read(Progress.read))
        return Run(case.id, case.kind, case.group, faults, turns, *spent, seconds, shown)

    async def _set_up(self) -> None:
        case, commands = self._case, list(self._case.sheet)
        if self._as_story:
            (folder := self._engine.settings.data / FOLDER).mkdir()
            secret = f"\n\n## Secret: truth\n\n{case.secret}" if case.secret else ""
            text = case.plot.module if case.plot else f"# -\n\n## Opening\n\n{case.scene}{secret}"
            (folder / "scene.md").write_text(text, "utf-8")
            commands += ["/story start scene", "/story join"]
        else:
            commands += [f"/kv group set scene {json.dumps(case.scene)}"]
            commands += [f"/secret set truth {case.secret}"] if case.secret else []
        for command in commands:
            if not (reply := (await self._send(command))[0]).ok:
                raise ValueError(f"{case.id}: {command}: {as_text(list(reply.parts))}")
        if case.plot:
            await self._add_past_turn(case.plot.told)
            with_its_dice = self._engine.draft(self._origin, self._roll)
            if not (reply := await with_its_dice.commit_one(case.plot.set_up)).ok:
                raise ValueError(f"{case.id}: {as_text(list(reply.parts))}")
        if case.earlier:
            between = (case.chatter[turn % len(case.chatter)] for turn in range(_TURNS_BETWEEN))
            for exchange in (case.earlier, *between):
                await self._add_past_turn(exchange)

    async def _add_past_turn(self, exchange: str) -> None:
        """Write a turn, given as `line | narration`, into the past. The model only summarises it."""

        def write(ctx: Context) -> Result:
            says, narration = exchange.split(" | ")
            if not self._as_story:
                remember(ctx, says, narration)
                return Result()
            ctx.table.record(TURNS).set("turn", number := turn_number(ctx.table) + 1)
            line = PlayerLine(id="", user=ctx.speaker.user, name=ctx.speaker.name, text=says)
            turn = Turn(number=number, entry=ctx.table.mark.entry, lines=[line], receipts=[], perceived="")
            with Memory.edit(ctx.table) as memory:
                memory.add(turn.model_copy(update={"narration": narration}))
            return Result()

        await self._draft.commit_one(write)
        start_workers(self._draft)
        await asyncio.gather(*self._engine.background_tasks)

    async def _send(self, text: str) -> list[Reply]:
        reply = await self._engine.hear(Message(self._origin, text), self._roll)
        return [each async for each in reply.with_sequels()] if reply else []

    def _roll(self, count: int, lowest: int, highest: int) -> list[int]:
        """Return the case's faces, as near as the dice that the model chose allow, and then random ones."""
        if self._case.plot and highest in self._case.plot.dice:
            return [self._case.plot.dice[highest]] * count
        return [
            min(max(self._faces.pop(0), lowest), highest) if self._faces else random.randint(lowest, highest)
            for _ in range(count)
        ]


def _sheet(ctx: Context) -> dict[str, Json]:
    sheet = ctx.table.character()
    return {sheet.system.canonical(key): value for key, value in sheet.read_all().items()}
