"""One pass over a transaction: the steps run so far, and what they rolled and changed."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

from tabard.actions.context import Context
from tabard.actions.intercept import Instead
from tabard.actions.result import Result
from tabard.game import Change, Entry, Origin, RollNote, Table
from tabard.game.cells import Mark
from tabard.game.quota import Quota
from tabard.game.rolling import Cup
from tabard.game.tray import Tray
from tabard.store import Transaction
from tabard.wording import Refusal
from tabard.work import MAX_WORK_STEPS, Budget, OutOfWork

if TYPE_CHECKING:
    from tabard.actions.engine import Engine

T = TypeVar("T")


class Outcome(NamedTuple, Generic[T]):
    value: T
    table: Table
    """Holds this one step's changes, rolls and notices."""


class Play:
    def __init__(
        self, engine: "Engine", transaction: Transaction, origin: Origin, entry: str, tray: Tray
    ) -> None:
        self.transaction = transaction
        self.outcomes: list[Outcome[Any]] = []
        self.has_read_secret = False
        """Failed steps count too: a refusal can give a value away."""
        self._engine = engine
        self._origin = origin
        self._mark = Mark(entry, round(engine.clock(), 3))
        self._tray = tray
        self.views: list[Table] = []
        self._work_left: float = MAX_WORK_STEPS

    @property
    def tables(self) -> list[Table]:
        return [outcome.table for outcome in self.outcomes]

    @property
    def changes(self) -> list[Change]:
        return [change for table in self.tables for change in table.changes]

    @property
    def rolls(self) -> list[RollNote]:
        return [
            RollNote(str(roll.expression), roll.total, roll.faces, audience)
            for table in self.tables
            for roll, audience in table.rolls
        ]

    def step(self, work: Callable[[Context], T]) -> Outcome[T]:
        """Run one step. A step that fails uses up no dice, so asking again meets the same ones.

        The steps that succeed share one budget of work, because a commit replays them all at once.
        """
        budget = Budget(self._work_left)
        try:
            with budget:
                outcome = self._step(work)
        except OutOfWork:
            raise Refusal("failure.too_much_work") from None
        self._work_left = budget.left
        return outcome

    def _step(self, work: Callable[[Context], T]) -> Outcome[T]:
        table, rewind = self.view(), self.transaction.savepoint()
        try:
            value = work(Context(table, self._engine.settings))
        except Instead as instead:
            rewind()
            return self._step(cast(Callable[[Context], T], instead.work))
        finally:
            self.has_read_secret |= table.has_read_secret
        if table.has_read_secret and not (isinstance(value, Result) and value.discloses):
            table.rolls = [(roll, self._origin.speaker.user) for roll, _ in table.rolls]
        self.outcomes.append(outcome := Outcome(value, table))
        return outcome

    def view(self) -> Table:
        cup = self.tables[-1].cup.for_next_step() if self.tables else Cup(self._tray)
        present, last_rank = self._engine.present.at(self._origin.chat.table), self._engine.ranks.last
        self.views.append(Table(self.transaction, self._origin, self._mark, cup, present, last_rank))
        return self.views[-1]

    def release(self) -> None:
        for table in self.views:
            table.release()

    def enter_in_ledger(self) -> Entry | None:
        """One entry for all the steps. Rolls alone make none. Refuses if the quota has no room for it all."""
        entry = None
        if changes := self.changes:
            undone = [entry for table in self.tables for entry in table.undone]
            entry = self.tables[-1].enter(changes, self.rolls, undone)
        if self.outcomes and self.transaction.has_writes:
            Quota(self.tables[-1]).charge(entry)
        return entry
