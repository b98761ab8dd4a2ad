"""Which accounts are one person's.

Each account lists the others in its own partition, which its commands read anyway. Two accounts are joined
only while each lists the other, so restoring one user from a backup can't join them to anyone.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product

from tabard.game.people import UserId
from tabard.game.records.document import Document, DocumentPart, Owner
from tabard.store import Address, PartitionId, Transaction
from tabard.wording import Refusal

MAX_ACCOUNTS = 5
HOURS_AFTER_PARTING = 24
"""For so long, accounts that have parted are still `counted_as_one`."""


class OtherAccount(DocumentPart):
    """Another account of the same person."""

    name: str
    """What it was called when it was joined."""
    parted_at: float | None = None

    def counts_at(self, now: float) -> bool:
        """Whether it is joined, or has parted only lately."""
        return self.parted_at is None or now - self.parted_at < 3600 * HOURS_AFTER_PARTING


class OtherAccounts(Document):
    """The accounts that are or were joined to a user's. A user who never joined one has no such document."""

    OWNER, COLLECTION, KEY = "user", "accounts", "others"

    others: dict[UserId, OtherAccount] = {}


def accounts_of(transaction: Transaction, user: UserId) -> list[UserId]:
    """Return a user's own account, and then those that are joined to it."""
    if transaction.get(_address(user)) is None:
        return [user]
    listed = (id for id, other in _others(transaction, user).items() if other.parted_at is None)
    return [user, *(id for id in listed if _lists_as_joined(transaction, id, user))]


def counted_as_one(transaction: Transaction, user: UserId, now: float) -> list[UserId]:
    """Return what `accounts_of` does and the accounts that have lately parted, for a limit or an approval."""
    return [user, *(id for id, other in _others(transaction, user).items() if other.counts_at(now))]


def account_names(transaction: Transaction, user: UserId) -> dict[UserId, str]:
    """Return the names of the accounts that are joined to a user's."""
    others = _others(transaction, user)
    return {id: others[id].name for id in accounts_of(transaction, user)[1:]}


def require_room(transaction: Transaction, users: Iterable[UserId], now: float) -> None:
    """Raise `Refusal` if these accounts, with all that count as theirs, are too many for one person."""
    if len({each for user in users for each in counted_as_one(transaction, user, now)}) > MAX_ACCOUNTS:
        raise Refusal("accounts.too_many", limit=MAX_ACCOUNTS, hours=HOURS_AFTER_PARTING)


def join_accounts(transaction: Transaction, names: Mapping[UserId, str], now: float) -> None:
    """Join accounts, which are given with their names, each to every other. The caller has their consent.

    Raises:
        Refusal: If they are too many.
    """
    require_room(transaction, names, now)
    for user in names:
        for id, other in _others(transaction, user).items():
            if not other.counts_at(now):
                _unlist(transaction, user, id)
    for user, id in product(names, names):
        if user != id:
            _store(transaction, user, id, OtherAccount(name=names[id]))


def part_account(transaction: Transaction, user: UserId, now: float) -> None:
    """Part one account from the others, which stay joined. No character moves, since none ever did."""
    for id, other in _others(transaction, user).items():
        if other.parted_at is None:
            for one, two in ((user, id), (id, user)):
                _store(transaction, one, two, OtherAccount(name="", parted_at=now))


def unlist_account(transaction: Transaction, user: UserId) -> None:
    """Leave no record that an account was ever joined to another."""
    for id in _others(transaction, user):
        _unlist(transaction, user, id)


@lru_cache(maxsize=4096)  # Every command asks.
def _address(user: UserId) -> Address:
    return Address(PartitionId("users", user), OtherAccounts.COLLECTION, OtherAccounts.KEY)


def _others(transaction: Transaction, user: UserId) -> Mapping[UserId, OtherAccount]:
    stored = OtherAccounts.find(Owner(transaction, user))
    return stored.others if stored else {}


def _lists_as_joined(transaction: Transaction, user: UserId, id: UserId) -> bool:
    other = _others(transaction, user).get(id)
    return other is not None and other.parted_at is None


def _unlist(transaction: Transaction, user: UserId, id: UserId) -> None:
    _store(transaction, user, id, None)
    _store(transaction, id, user, None)


def _store(transaction: Transaction, user: UserId, id: UserId, other: OtherAccount | None) -> None:
    changed = {**_others(transaction, user), id: other}
    if others := {each: kept for each, kept in changed.items() if kept}:
        OtherAccounts(others=others).save(Owner(transaction, user))
    else:
        OtherAccounts.delete(Owner(transaction, user))
