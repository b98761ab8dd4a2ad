"""What the speaker may do and see at a table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from tabard.game.cast import NPCS
from tabard.game.collections import SECRETS, Collection
from tabard.game.people import NARRATOR, OPERATOR, Origin, Viewer
from tabard.game.record import Record
from tabard.game.roster import Roster
from tabard.game.saves import Saves
from tabard.store import Address, Transaction
from tabard.wording import Refusal

SEAL = "seal"


class Rights(ABC):
    """The part of `Table` that every guard and filter asks."""

    transaction: Transaction
    origin: Origin
    roster: Roster

    has_read_secret = False
    """Set on any use of a record that is not the whole table's. The reply is then private."""
    reached: tuple[Record, ...] = ()
    """The records that the ruling now being made may use, whoever is speaking."""
    _is_ruling = False

    @property
    @abstractmethod
    def saves(self) -> Saves: ...

    @property
    @abstractmethod
    def options(self) -> Record: ...

    @abstractmethod
    def address(self, collection: str, part: str | None = None) -> Address: ...

    @abstractmethod
    def record(self, collection: Collection, part: str | None = None) -> Record: ...

    @property
    def may_manage(self) -> bool:
        """Whether the speaker may change settings, campaigns and links. A story does not take this away."""
        return self.origin.chat.is_solo or self.roster.is_keeper(self.origin.speaker.user)

    @property
    def is_keeper(self) -> bool:
        """Whether the speaker runs the game, and so sees its secrets and acts for others."""
        if self.origin.speaker.user in (NARRATOR, OPERATOR):
            return True
        return self.may_manage and not self.is_sealed

    @property
    def is_sealed(self) -> bool:
        """True while the narrator has the keeper's seat. The seal is saved and restored with the secrets."""
        return self.transaction.get(self.address(SEAL)) is not None

    def set_seal(self, is_on: bool) -> None:
        self.transaction.put(self.address(SEAL), {"by": NARRATOR} if is_on else None)

    def require_keeper(self) -> None:
        if not self.is_keeper:
            raise Refusal("permission.sealed" if self.is_sealed else "permission.keeper")

    def require_manager(self) -> None:
        if self.origin.speaker.user == NARRATOR or not self.may_manage:
            raise Refusal("permission.admin" if self.is_sealed else "permission.keeper")

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.origin.speaker.user, self.is_keeper)

    @property
    def readers(self) -> Viewer:
        """Who will read this call's result: the whole table, unless the call has used a secret."""
        is_confided = self.has_read_secret and self.origin.speaker.user != NARRATOR
        return self.viewer if is_confided else Viewer()

    @property
    def has_secrets(self) -> bool:
        """Those in snapshots count too, since a keeper can restore them."""
        return bool(self.record(SECRETS).peek_all() or self.record(NPCS).peek_all()) or any(
            save.has_secrets for save in self.saves.own()
        )

    @property
    def is_locked(self) -> bool:
        return self.options.peek("locked") is True

    def require_unlocked(self) -> None:
        if self.is_locked and not self._is_ruling and not self.is_keeper:
            raise Refusal("permission.locked")

    @contextmanager
    def ruling(self, *reached: Record) -> Iterator[None]:
        """Writes made within are the rules' doing, not a player's edit, so locked sheets take them.

        The `reached` records take them from anyone, as an attack's target does, and using them does not
        make the reply private: the caller answers for what it shows.
        """
        before = self._is_ruling, self.reached
        self._is_ruling, self.reached = True, (*self.reached, *reached)
        try:
            yield
        finally:
            self._is_ruling, self.reached = before
