"""A table as one speaker finds it during one call: its campaign, its people, its records and its dice."""

import hashlib
from collections.abc import Mapping
from functools import cached_property

from tabard import dice
from tabard.game.cells import Mark
from tabard.game.changes import Change, Entry, RollNote
from tabard.game.ledger import Ledger
from tabard.game.people import TABLE, Audience, Origin, Speaker, UserId, Viewer
from tabard.game.record import Record
from tabard.game.rolling import Cup
from tabard.game.stream import Stream
from tabard.game.systems import GENERIC, RuleSystem, systems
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
        cup: Cup,
        present: Mapping[UserId, Speaker],
    ) -> None:
        self.transaction = transaction
        self.origin = origin
        self.mark = mark
        self.cup = cup
        self.changes: list[Change] = []
        self.rolls: list[tuple[dice.Roll, Audience]] = []
        self.notices: list[Text] = []
        self.undone: list[str] = []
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
    def keepers(self) -> list[UserId]:
        """Whom a word for the keepers reaches: the one in the seat, else the admins who have played here."""
        seat = self._campaign["seat"]
        return [seat] if seat else [user for user in self.players if self._is_admin(user)]

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.origin.speaker.user, self.is_keeper)

    def _is_admin(self, user: UserId) -> bool:
        """As of the last time they were heard from."""
        speaker = self.origin.speaker if user == self.origin.speaker.user else self._present.get(user)
        return speaker.is_admin if speaker else self._campaign["roster"].get(user, {}).get("admin", False)

    def name_of(self, user: UserId) -> str:
        if user == self.origin.speaker.user:
            return self.origin.speaker.name
        if user in self._present:
            return self._present[user].name
        return str(self._campaign["roster"].get(user, {}).get("name", user))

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
            raise Refusal(
                "player.ambiguous" if named else "player.unknown",
                name=one_line(wanted.rpartition(":")[2], 64),
            )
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

    @property
    def die(self) -> int:
        """The sides of a die that is written without any."""
        chosen = self.settings.get("die")
        return chosen if isinstance(chosen, int) else self.system.die

    def roll(
        self, expression: dice.Expression | str, character: Record | None = None, audience: Audience = TABLE
    ) -> dice.Roll:
        """Roll with a character's values, by default the speaker's."""
        if isinstance(expression, str):
            expression = dice.parse(expression, self.die)
        roll = self.cup.roll(expression, character or self.character(), self.die)
        self.rolls.append((roll, audience))
        return roll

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
            user: {
                "character": self.character(user).address.key,
                "name": self.name_of(user),
                "admin": self._is_admin(user),
            }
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
