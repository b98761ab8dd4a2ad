"""How much a table, one of its members and a user may store.

A table has two pools. Its values are in memory while it plays. Its history, which is the ledger and the
snapshots, is on disk. Logs, and documents that the bot keeps for itself, have limits of their own.

Each call is charged to its speaker once its work is done, so no handler needs to know of the quota.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from tabard.game.accounts import accounts_of, counted_as_one
from tabard.game.collections import is_record
from tabard.game.history.changes import Entry, Kind
from tabard.game.history.ledger import LEDGER
from tabard.game.history.snapshots import SNAPSHOTS, STREAM_PREFIX
from tabard.game.people import OPERATOR, UserId, user_of_chat
from tabard.game.step import CAMPAIGNS, derived_id
from tabard.game.table import Table
from tabard.store import Address, JsonObject, PartitionId
from tabard.wording import Refusal

Pool: TypeAlias = Literal["values", "history"]

USAGE = "usage"
MAX_USER_BYTES = 2_000_000
MAX_TABLE_BYTES: dict[Pool, int] = {"values": 20_000_000, "history": 500_000_000}
"""A restore encodes the values in one step, so their quota bounds how long it holds up other tables."""
MEMBER_SHARE = 0.1
KEEPER_SHARE = 0.4
PRIVATE_SHARES: dict[Pool, float] = {"values": 0.05, "history": MEMBER_SHARE}
"""The shares at a private table. They are the smallest, since anyone can open one and be its keeper."""

_SLACK_BYTES = 24
"""Values that grow by no more than this have only been changed, since any new one counts for more."""
_STEP_BYTES = 1 << 14
"""A member's use is noted only when the table's passes a multiple of this, so few writes add a document."""


class Use(NamedTuple):
    """How many bytes are in use, and how many are allowed."""

    used: int
    limit: int


class Quota:
    """The speaker's quotas at one table. Each `Use` is as it was before this call."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._transaction = table.transaction
        self._address = Address(table.partition, USAGE, "members")
        self._member = self._key(table.origin.player)

    def of_user(self, user: UserId) -> Use:
        """Return the use of a user's own values, such as their characters, with their joined accounts'."""
        accounts = accounts_of(self._transaction, user)
        return Use(sum(self._values_in(PartitionId("users", each)) for each in accounts), MAX_USER_BYTES)

    def of_table(self, pool: Pool) -> Use:
        """Return the whole table's use of a pool."""
        partition = self._table.partition
        if pool == "values":
            return Use(self._values_in(partition), MAX_TABLE_BYTES[pool])
        return Use(_history_among(self._transaction.stream_sizes(partition)), MAX_TABLE_BYTES[pool])

    def of_member(self, pool: Pool, total: int) -> Use:
        """Return the player's use of their share of a pool. `total` is the table's use."""
        share = KEEPER_SHARE if self._table.may_manage else MEMBER_SHARE
        is_private = user_of_chat(self._table.partition.owner) is not None
        limit = int(MAX_TABLE_BYTES[pool] * (PRIVATE_SHARES[pool] if is_private else share))
        members = self._members(pool, total)
        accounts = counted_as_one(self._transaction, self._table.origin.player, self._table.mark.at)
        return Use(sum(members.get(self._key(each), 0) for each in accounts), limit)

    def charge(self, entry: Entry | None) -> None:
        """Note what this call has stored, or refuse it if there is no room. `entry` is its ledger entry."""
        partition, transaction = self._table.partition, self._transaction
        documents = {at: n for at, n in transaction.document_growth().items() if _is_value(at.collection)}
        values: dict[PartitionId, int] = defaultdict(int)
        for address, size in documents.items():
            values[address.partition] += size
        history = _history_among(transaction.stream_growth(partition))
        # With no entry and no campaign or snapshot, it is a roll's or a read's bookkeeping.
        new_collections = (at.collection for at in documents if transaction.is_new(at))
        is_write = entry or not {CAMPAIGNS, SNAPSHOTS}.isdisjoint(new_collections)
        is_deleting = self._is_deleting(entry, documents)
        is_limited = is_write and not (entry and entry.undoes) and self._table.origin.speaker.user != OPERATOR
        for id, growth in values.items():
            is_growing = bool(is_limited and not is_deleting and growth > _SLACK_BYTES)
            if id == partition:
                self._add("values", growth, is_growing)
            elif is_growing:
                name = self._table.characters.library(id.owner).owner
                _require(self.of_user(id.owner), growth, "quota.user", name=name)
        is_spared = is_deleting or bool(entry and entry.rolls)
        if is_limited and is_spared and history > 0:
            # Deleting and undoing by turns could otherwise grow the ledger without end.
            used, limit = self.of_member("history", self.of_table("history").used)
            _require(Use(used, 2 * limit), 0, "quota.member_history")
        self._add("history", history, bool(is_limited and not is_spared))

    def _add(self, pool: Pool, growth: int, may_refuse: bool) -> None:
        """Note a pool's growth against the player, or refuse it if `may_refuse` and there is no room."""
        if not growth:
            return
        table = self.of_table(pool)
        # Most tables are smaller than one share, and then nobody's own use need be worked out.
        if may_refuse and growth > 0 and table.used + growth > PRIVATE_SHARES[pool] * table.limit:
            _require(table, growth, f"quota.table_{pool}")
            _require(self.of_member(pool, table.used), growth, f"quota.member_{pool}")
        if steps := (table.used + growth) // _STEP_BYTES - table.used // _STEP_BYTES:
            members = dict(self._members(pool, table.used))
            members[self._member] = members.get(self._member, 0) + steps * _STEP_BYTES
            noted = {member: used for member, used in members.items() if used > 0}
            self._transaction.put(self._address, {**self._usage(), pool: noted})

    def _members(self, pool: Pool, total: int) -> Mapping[str, int]:
        """Return what each member has added, less a proportional part of what has been deleted since."""
        noted: Mapping[str, int] = self._usage().get(pool, {})
        if (added := sum(noted.values())) <= total:
            return noted
        return {member: used * total // added for member, used in noted.items()}

    def _key(self, user: UserId) -> str:
        """Return a member's key. It is not their id, which `/forget me` takes out while their values stay."""
        return derived_id(USAGE, self._table.partition.owner, user)

    def _usage(self) -> JsonObject:
        return self._transaction.get(self._address) or {}

    def _is_deleting(self, entry: Entry | None, documents: Mapping[Address, int]) -> bool:
        if entry:
            is_shrinking = sum(documents.values()) < -_SLACK_BYTES
            return is_shrinking or all(change.kind in (Kind.DELETE, Kind.PULL) for change in entry.changes)
        return any(at.collection == CAMPAIGNS and self._transaction.get(at) is None for at in documents)

    def _values_in(self, partition: PartitionId) -> int:
        sizes = self._transaction.collection_sizes(partition)
        return sum(size for collection, size in sizes.items() if _is_value(collection))


def megabytes(size: int) -> str:
    """Return a number of bytes as megabytes for a reply, such as `1.5`."""
    return f"{size / 1e6:,.1f}".removesuffix(".0")


def _require(use: Use, growth: int, wording: str, **values: str) -> None:
    if use.used + growth > use.limit:
        raise Refusal(wording, limit=megabytes(use.limit), **values)


def _is_value(collection: str) -> bool:
    return is_record(collection) or collection in (CAMPAIGNS, SNAPSHOTS)


def _history_among(streams: Mapping[str, int]) -> int:
    return sum(size for name, size in streams.items() if name == LEDGER or name.startswith(STREAM_PREFIX))
