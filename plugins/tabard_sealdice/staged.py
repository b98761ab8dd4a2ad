"""The staged copy of a SealDice bot: a folder that holds no token, and is read a piece at a time."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json, to_json

from tabard.game import Json, UserId
from tabard.transfer.handover import FilterPolicy, Standing
from tabard_sealdice.report import Report

FILES = "files"
"""The subfolder that is laid out like the data folder."""
LOGS = "data-logs.db"
"""SealDice's own database of logs, which is too large to be worth converting twice."""
SUMMARY = "summary.json"

Values = dict[str, Json]


class Summary(BaseModel):
    """What belongs to the whole bot, and what the reading has left out."""

    model_config = ConfigDict(defer_build=True)

    report: Report = Field(default_factory=Report)
    masters: list[UserId] = []
    has_replies_on: bool | None = None
    """None if `serve.yaml` can't be read, or if it is off and there are no reply files."""
    filter_policy: FilterPolicy | None = None
    standings: list[Standing] = []
    last_uses: dict[str, int] = {}
    files: dict[str, str] = {}
    """The digest of each file, by its path in the data folder."""
    phrases: dict[str, str] = {}
    """Lines for `persona.toml`, by their phrases' keys."""

    @property
    def folders(self) -> set[str]:
        """The folders of the data folder that there are files for."""
        return {name.partition("/")[0] for name in self.files}


class Group(NamedTuple):
    """A chat's settings."""

    chat: str
    system: str
    die: int | None
    house_rule: str
    is_off: bool
    accounts: dict[str, bool]
    bots: list[UserId]
    features_off: list[str]
    welcome: str
    is_welcome_on: bool
    teams: dict[str, list[UserId]]
    open_log: str
    is_log_on: bool


class Variables(NamedTuple):
    """What a user or a chat has beside sheets and settings."""

    owner: str
    values: Values
    shortcuts: dict[str, str]
    initiative: list[tuple[str, int, UserId | None]]


class Sheet(NamedTuple):
    """A named sheet, or else a user's own in a `chat`."""

    user: UserId
    id: str
    name: str
    chat: str
    values: Values


class Player(NamedTuple):
    """A user's name and card in a chat."""

    chat: str
    user: UserId
    name: str
    layout: str


class Binding(NamedTuple):
    """Which named sheet a user plays in a chat."""

    chat: str
    user: UserId
    sheet: str


class StagedLog(NamedTuple):
    """A log, whose lines are still in `LOGS`."""

    chat: str
    id: int
    name: str
    started: int
    rows: int
    last_row: int


Row = TypeVar("Row", Group, Variables, Sheet, Player, Binding, StagedLog)


class Rows(Generic[Row]):
    """The rows of one kind, which are looked up by their first field."""

    def __init__(self, connection: sqlite3.Connection, name: str, kind: type[Row]) -> None:
        self._connection, self._name = connection, name
        self._kind: type[Row] = kind
        connection.execute(f"CREATE TABLE IF NOT EXISTS {name} (owner TEXT, fields BLOB)")
        connection.execute(f"CREATE INDEX IF NOT EXISTS {name}_owner ON {name} (owner)")

    def add(self, row: Row) -> None:
        self._connection.execute(f"INSERT INTO {self._name} VALUES (?, ?)", (row[0], to_json(row)))

    def of(self, owner: str) -> list[Row]:
        found = self._select(f"fields FROM {self._name} WHERE owner = ? ORDER BY rowid", owner)
        return [self._kind(*from_json(fields)) for fields in found]

    def __iter__(self) -> Iterator[Row]:
        return (
            self._kind(*from_json(fields))
            for fields in self._select(f"fields FROM {self._name} ORDER BY rowid")
        )

    def owners(self) -> set[str]:
        return set(self._select(f"DISTINCT owner FROM {self._name}"))

    def _select(self, query: str, *values: str) -> Iterable[Any]:
        return (value for (value,) in self._connection.execute(f"SELECT {query}", values))


class Staged:
    """The rows in a staged copy. Only one thread may use them at a time."""

    def __init__(self, folder: Path) -> None:
        self._connection = connection = sqlite3.connect(folder / "staged.db", check_same_thread=False)
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        self.groups = Rows(connection, "groups", Group)
        self.chat_variables = Rows(connection, "chat_variables", Variables)
        self.user_variables = Rows(connection, "user_variables", Variables)
        self.sheets = Rows(connection, "sheets", Sheet)
        self.players = Rows(connection, "players", Player)
        self.bindings = Rows(connection, "bindings", Binding)
        self.logs = Rows(connection, "logs", StagedLog)

    def close(self) -> None:
        self._connection.commit()
        self._connection.close()
