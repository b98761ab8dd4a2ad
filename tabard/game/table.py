"""A table as one speaker finds it during one call: its campaign, its people, its records and its dice."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from tabard import dice
from tabard.game.cells import Mark
from tabard.game.changes import Change, Entry, RollNote
from tabard.game.ledger import Ledger
from tabard.game.people import TABLE, Audience, Origin, UserId, Viewer
from tabard.game.record import Record
from tabard.game.stream import Stream
from tabard.game.systems import GENERIC, RuleSystem, systems
from tabard.game.tray import Tray
from tabard.game.values import MISSING, is_number, show_value
from tabard.store import Address, Document, PartitionId, Transaction
from tabard.text import fold, one_line
from tabard.wording import LANGUAGES, Lang, Refusal, Text


def _first_id(*parents: str) -> str:
    """The permanent id of what exists with no set-up. It is derived, so reading it writes nothing."""
    return hashlib.blake2b("\n".join(parents).encode(), digest_size=8).hexdigest()


class Table:
    def __init__(
        self,
        transaction: Transaction,
        origin: Origin,
        mark: Mark,
        tray: Tray,
        times_rolled: Counter[tuple[str, str]],
        present: Mapping[UserId, str],
    ) -> None:
        self.transaction = transaction
        self.origin = origin
        self.mark = mark
        self.times_rolled = times_rolled
        self.changes: list[Change] = []
        self.rolls: list[tuple[dice.Roll, Audience]] = []
        self.notices: list[Text] = []
        self.undone: list[str] = []
        self._tray = tray
        self._present = present
        self._partition = PartitionId("tables", origin.chat.table)
        self._records: dict[Address, Record] = {}

    # The campaign and its people

    @cached_property
    def campaign_id(self) -> str:
        table = self.transaction.get(self._address("table", "table"))
        return str(table["campaign"]) if table else _first_id(self._partition.owner)

    @property
    def system(self) -> RuleSystem:
        return systems.get(self._campaign["system"], GENERIC)

    @property
    def lang(self) -> Lang:
        chosen = self.settings.get("lang")
        return next((lang for lang in LANGUAGES if lang == chosen), self.origin.chat.lang)

    @property
    def is_keeper(self) -> bool:
        speaker, chat = self.origin.speaker, self.origin.chat
        is_alone = chat.is_private and chat.table == chat.id
        return speaker.is_admin or is_alone or self._campaign["seat"] == speaker.user

    @property
    def viewers(self) -> tuple[Viewer, ...]:
        """The speaker, then the holder of the keeper's seat if there is one."""
        speaker, seat = Viewer(self.origin.speaker.user, self.is_keeper), self._campaign["seat"]
        return (speaker,) if seat in (None, speaker.user) else (speaker, Viewer(seat, is_keeper=True))

    def name_of(self, user: UserId) -> str:
        if user == self.origin.speaker.user:
            return self.origin.speaker.name
        return self._present.get(user) or str(self._campaign["roster"].get(user, {}).get("name", user))

    @property
    def players(self) -> list[UserId]:
        """Whoever has played here, the speaker included."""
        return sorted({self.origin.speaker.user, *self._campaign["roster"], *self._present})

    def player(self, reference: str) -> UserId:
        """The player known as `qq:123`, `123` or by name."""
        speaker, users = self.origin.speaker.user, self.players
        wanted = reference.removeprefix("@")
        for user in (wanted, f"{speaker.partition(':')[0]}:{wanted}"):
            if user in users:
                return user
        named = [user for user in users if fold(self.name_of(user)) == fold(wanted)]
        if len(named) != 1:
            raise Refusal("player.ambiguous" if named else "player.unknown", name=one_line(wanted, 64))
        return named[0]

    # Records

    @property
    def settings(self) -> Record:
        return self._record(self._address("settings", "settings"))

    @property
    def state(self) -> Record:
        """The active campaign's shared values: the `group` scope."""
        return self._record(self._address("state", self.campaign_id))

    def character(self, user: UserId | None = None) -> Record:
        """A user's active character here, by default the speaker's: the `user` scope."""
        user = user or self.origin.speaker.user
        if user == self.origin.speaker.user and self.origin.speaker.is_anonymous:
            raise Refusal("permission.anonymous")
        seated = self._campaign["roster"].get(user)
        character_id = seated["character"] if seated else _first_id(self.campaign_id, user)
        return self._record(Address(PartitionId("users", user), "characters", character_id))

    def authorise(self, record: Record) -> None:
        """Refuse unless the speaker may change this record."""
        if self.origin.speaker.is_anonymous:
            raise Refusal("permission.anonymous")
        if record.address.collection == "settings" and not self.is_keeper:
            raise Refusal("permission.keeper")
        if record.user not in (None, self.origin.speaker.user) and not self.is_keeper:
            raise Refusal("permission.other_character", owner=record.owner)

    # Dice

    def roll(
        self, expression: dice.Expression | str, character: UserId | None = None, audience: Audience = TABLE
    ) -> dice.Roll:
        """Roll with a character's values, by default the speaker's."""
        user = character or self.origin.speaker.user
        if isinstance(expression, str):
            expression = dice.parse(expression, self.system.die)
        spelling = fold(str(expression))
        source = self._tray.dice_for(user, spelling, self.times_rolled[user, spelling])
        self.times_rolled[user, spelling] += 1
        roll = dice.roll(expression, lambda name: self._number(user, name), source)
        self.rolls.append((roll, audience))
        return roll

    def _number(self, user: UserId, name: str) -> int:
        record = self.character(user)
        value = record.get(name)
        if value is MISSING:
            raise record.missing(name)
        if not is_number(value) or value != int(value):
            raise record.refusal("value.not_whole", key=record.spelling(name), value=show_value(value, 40))
        return int(value)

    # What only grows

    def stream(self, name: str) -> Stream:
        return Stream(self.transaction, self._partition, name, self.campaign_id)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.stream("ledger"))

    def undo(self, entry: Entry) -> list[Change]:
        self.undone.append(entry.id)
        reverted = [
            self._record(change.record).revert(change, entry.id) for change in reversed(entry.changes)
        ]
        return reverted[::-1]

    def enter(self, changes: list[Change], rolls: list[RollNote], undone: list[str]) -> Entry:
        """Write the ledger entry that this table's mark stands for, and seat everyone it involves."""
        speaker = self.origin.speaker
        entry = Entry(
            *self.mark,
            speaker.user,
            speaker.name,
            self.origin.door,
            self.campaign_id,
            tuple(rolls),
            tuple(changes),
            tuple(undone),
        )
        self.ledger.append(entry)
        owners = {
            change.record.partition.owner for change in changes if change.record.partition.kind == "users"
        }
        self._seat(sorted({speaker.user, *owners}))
        return entry

    def _seat(self, users: list[UserId]) -> None:
        if self.transaction.get(table := self._address("table", "table")) is None:
            self.transaction.put(table, {"campaign": self.campaign_id})
        campaign = self._campaign
        seats = {
            user: {"character": self.character(user).address.key, "name": self.name_of(user)}
            for user in users
        }
        if any(campaign["roster"].get(user) != seat for user, seat in seats.items()):
            roster = {**campaign["roster"], **seats}
            self.transaction.put(self._address("campaigns", self.campaign_id), {**campaign, "roster": roster})

    @property
    def _campaign(self) -> Document:
        stored = self.transaction.get(self._address("campaigns", self.campaign_id))
        return stored or {"name": "default", "system": self.origin.chat.system, "seat": None, "roster": {}}

    def _address(self, collection: str, key: str) -> Address:
        return Address(self._partition, collection, key)

    def _record(self, address: Address) -> Record:
        if address not in self._records:
            is_character = address.partition.kind == "users"
            self._records[address] = (
                Record(self, address, address.partition.owner, self.system)
                if is_character
                else Record(self, address)
            )
        return self._records[address]
