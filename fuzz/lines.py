"""Targets for what players type. They start from the transcripts and from every action's examples."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random

from fuzz import ROOT
from fuzz.mutate import mutate_text, stretch
from fuzz.watch import Watch
from tabard import dice
from tabard.actions import Refusal, registry
from tabard.app.terminal import Terminal, as_screen
from tabard.dice.dialect import PLAIN
from tabard.engine import Engine
from tabard.settings import Settings
from tabard.store import Store
from tabard.wording import LANGUAGES, plain, render
from tests.dice.games import DIALECT, EXAMPLES

MAX_REPLY_BYTES = 200_000

_TYPED = re.compile(r"^> (.*(?:\n\| .*)*)|^(:(?:as .*|qq))", re.MULTILINE)
_COMMAND = re.compile(r"\W?[a-zA-Z]*\s?")


@cache
def sessions() -> list[list[str]]:
    texts = (path.read_text("utf-8") for path in sorted(ROOT.glob("tests/transcripts/*.txt")))
    return [
        [(typed or steering).replace("\n| ", "\n") for typed, steering in _TYPED.findall(t)] for t in texts
    ]


@cache
def examples() -> list[str]:
    texts = (plain(render(action.examples, lang)) for action in registry for lang in LANGUAGES)
    return [line for text in texts for line in text.splitlines()]


@cache
def typed_lines(pattern: str = "") -> list[str]:
    """What follows the pattern, in every line that starts with it."""
    lines = (line for session in (*sessions(), examples()) for line in session if not line.startswith(":"))
    return [line[match.end() :] for line in lines if (match := re.match(pattern, line))]


def new_terminal(random: Random, folder: Path, store: Store | None = None) -> Terminal:
    """With no model and none of the developer's settings, so nothing is dialled. By default, in memory."""
    settings = Settings.read({"TABARD_DATA": str(folder)})
    terminal = Terminal(Engine(store or Store(), settings, lambda: 1_800_000_000.0))
    terminal.lang, terminal.system = random.choice(LANGUAGES), random.choice(["coc", "dnd", "generic"])
    return terminal


async def send(terminal: Terminal, watch: Watch, line: str) -> None:
    if line == ":qq":
        terminal.lang, terminal.system = "zh", "coc"
    elif line.startswith(":"):
        with suppress(Refusal):
            terminal.steer(line)
    else:
        with watch.feeding(line):
            if reply := await terminal.send(line):
                is_export = "export" in line or "导出" in line
                assert is_export or len(as_screen(reply).encode()) < MAX_REPLY_BYTES, "the reply is enormous"


async def dice_text(random: Random, watch: Watch, folder: Path) -> None:
    corpus = [*typed_lines(r"\W(?:roll|r|odds) "), *EXAMPLES * 5]

    def throw(count: int, lowest: int, highest: int) -> list[int]:
        return [random.choice([lowest, highest, random.randint(lowest, highest)]) for _ in range(count)]

    for _ in range(100):
        text = mutate_text(random, random.choice(corpus), corpus, random.choice([450, 450, 49_000]))
        with watch.feeding(text), suppress(dice.DiceError):
            dialect = random.choice([PLAIN, DIALECT])
            for read, _, _ in dice.split_line(text, dialect=dialect):
                expression = dialect.judging(read)
                total = dice.roll(expression, {"str": 3, "db": "1d4", "loop": "loop"}, throw).total
                assert dice.parse(read.spelling, dialect=dialect) == read, "its spelling means something else"
                if random.random() < 0.02:
                    _check_range(dice.odds(expression, seconds=0.1), total)


def _check_range(odds: dice.Odds, total: int) -> None:
    if odds.method != "sampled":  # A sample knows only the ends that it saw.
        assert odds.lowest is None or total >= odds.lowest, "below what the odds allow"
        assert odds.highest is None or total <= odds.highest, "above what the odds allow"


async def sheet_edits(random: Random, watch: Watch, folder: Path) -> None:
    terminal, corpus = new_terminal(random, folder), typed_lines(r"\Wst ?")
    for _ in range(30):
        await send(terminal, watch, ".st " + mutate_text(random, random.choice(corpus), corpus))
    for line in (
        "/sheet",
        ".st export",
        "/character export json",
        ".ra str",
        ".st hp-1",
        "/history",
        "/undo",
    ):
        await send(terminal, watch, line)


async def commands(random: Random, watch: Watch, folder: Path) -> None:
    """A transcript builds up a real game, and damaged lines are slipped into it."""
    terminal, corpus = new_terminal(random, folder), typed_lines()
    for line in random.choice(sessions())[: random.randint(10, 120)]:
        await send(terminal, watch, line)
        line = random.choice([line, line, random.choice(examples()), random.choice(corpus)])
        start = _COMMAND.match(line).end() if random.random() < 0.9 else 0
        await send(terminal, watch, line[:start] + mutate_text(random, line[start:], corpus))


async def long_lines(random: Random, watch: Watch, folder: Path) -> None:
    """Handlers run on the event loop, so one that is slow on a long line holds up every table."""
    terminal = new_terminal(random, folder)
    for line in random.choice(sessions())[: random.randint(5, 40)]:
        await send(terminal, watch, line)
        await send(terminal, watch, stretch(random, random.choice([line, random.choice(examples())])))
