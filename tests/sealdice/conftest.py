"""A Tabard to import into, in this process, and SealDice bots to import."""

import json
from itertools import count

import pytest

from tabard.app.terminal import as_screen, hear
from tabard.engine import platform_for
from tabard.game import Origin, Speaker
from tabard.store import BOT, Address, unreported
from tabard.transfer import Work, handover, read_source, run_import
from tests.support.sealdice import SealDice, small_bot
from tests.support.transcript import new_terminal

OTHERS = (
    handover.Welcome,
    handover.CardLayout,
    handover.KeywordReplies,
    handover.FilterPolicy,
    handover.CommandShortcut,
)


class Host:
    def __init__(self, folder, store=None, **settings):
        self.folder, self.data, self._runs = folder, folder / "data", count()
        self.engine = new_terminal(
            store, TABARD_DATA=str(self.data), TABARD_RATE_LIMIT="0", **settings
        ).engine

    async def bring(self, path, is_dry_run=False, lang="en", progress=unreported):
        """Import, and return the report without its heading, as text."""
        source = read_source(path, 0, lang=lang)
        (scratch := self.folder / f"scratch{next(self._runs)}").mkdir(parents=True)
        source.unpack(scratch, progress)
        await run_import(work := Work(self.engine, "terminal:main", "qq", is_dry_run, progress), source)
        return "\n".join("\n  ".join([heading, *lines]) for heading, lines in work.report[1:]) + "\n"

    async def say(self, group, user, line, *faces, is_admin=False, platform="qq"):
        """The reply to a line in a group, or with None in private."""
        chat = platform_for(platform).chat(str(group or user), is_private=not group)
        origin = Origin("test", chat, Speaker(f"{platform}:{user}", f"user{user}", is_admin))
        reply = await hear(self.engine, origin, line, list(faces))
        return reply and as_screen(reply)

    def stored(self):
        """Every document and the size of every stream in a store that is in memory."""
        partitions = (each for each in self.engine.store._partitions.values() if each.revision)
        return {
            each.id: (each.snapshot().tables, {name: each.stream_size(name) for name in each.streams()})
            for each in partitions
        }


@pytest.fixture
def new_host(tmp_path):
    return lambda name, store=None, **settings: Host(tmp_path / name, store, **settings)


@pytest.fixture
def host(new_host, handed):
    return new_host("tabard")


@pytest.fixture
def handed(monkeypatch):
    """What other plugins are given. A stand-in stores each kind that no plugin receives."""
    things = []

    def stand_in(table, thing):
        key = repr(
            [table.partition.owner, type(thing), getattr(thing, "user", ""), getattr(thing, "name", "")]
        )
        table.transaction.put(Address(BOT, "stand-in", key), {"is": json.dumps(thing, default=sorted)})

    for kind in OTHERS:

        def receive(table, thing, store=handover._receivers.get(kind, stand_in)):  # noqa: B008
            things.append(thing)
            store(table, thing)

        monkeypatch.setitem(handover._receivers, kind, receive)
    return things


@pytest.fixture
def new_bot(tmp_path):
    """Makes an empty SealDice bot, or with `is_small` one that has some of everything."""
    made = []

    def make(is_small=False, **options):
        made.append((small_bot if is_small else SealDice)(tmp_path / f"sealdice{len(made)}", **options))
        return made[-1]

    yield make
    for bot in made:
        bot.close()


@pytest.fixture
def bot(new_bot):
    return new_bot(is_small=True)
