"""One pass over a draft's steps, in one transaction."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar, cast

from tabard.actions.calls import Call, Instead, Result
from tabard.actions.context import Context
from tabard.engine.services import Services
from tabard.game import Change, Entry, Origin, RollNote, Table
from tabard.game.quota import Quota
from tabard.game.rolls import KeptDice, StepDice
from tabard.store import Transaction
from tabard.wording import Refusal
from tabard.work import MAX_WORK_STEPS, Budget, OutOfWork

T = TypeVar("T")


class StepOutcome(NamedTuple, Generic[T]):
    """What one step gave, and the table that holds its changes, rolls and notices."""

    value: T
    table: Table
    """The table as this step used it."""


class DraftRun:
    """The steps that have run in one transaction, and what they rolled and changed.

    A commit starts a new run, and so does each retry.
    """

    def __init__(
        self, engine: Services, transaction: Transaction, origin: Origin, entry: str, kept_dice: KeptDice
    ) -> None:
        self.transaction = transaction
        self.outcomes: list[StepOutcome[Any]] = []
        self.calls: list[Call] = []
        self.has_read_secret = False
        """Failed steps count too: a refusal can give a value away."""
        self._engine = engine
        self._origin = origin
        self._mark = engine.mark(entry)
        self._kept_dice = kept_dice
        self.views: list[Table] = []
        self._work_left: float = MAX_WORK_STEPS

    @property
    def tables(self) -> list[Table]:
        """The table of each step that succeeded."""
        return [outcome.table for outcome in self.outcomes]

    @property
    def changes(self) -> list[Change]:
        """What all the steps have changed, in order."""
        return [change for table in self.tables for change in table.changes]

    @property
    def rolls(self) -> list[RollNote]:
        """What all the steps have rolled, in order."""
        return [RollNote.of(roll, audience) for table in self.tables for roll, audience in table.rolls]

    def step(self, work: Callable[[Context], T]) -> StepOutcome[T]:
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

    def _step(self, work: Callable[[Context], T]) -> StepOutcome[T]:
        table, rewind = self.view(), self.transaction.savepoint()
        try:
            value = work(Context(table, self._engine.settings, calls=self.calls))
        except Instead as instead:
            rewind()
            return self._step(cast(Callable[[Context], T], instead.work))
        finally:
            self.has_read_secret |= table.has_read_secret
        if table.has_read_secret and not (isinstance(value, Result) and value.discloses):
            table.rolls = [(roll, self._origin.speaker.user) for roll, _ in table.rolls]
        self.outcomes.append(outcome := StepOutcome(value, table))
        return outcome

    def view(self) -> Table:
        """Return a table for the next step, whose dice go on from the last step's."""
        step_dice = self.tables[-1].step_dice.for_next_step() if self.tables else StepDice(self._kept_dice)
        self.views.append(self._engine.table(self.transaction, self._origin, self._mark, step_dice))
        return self.views[-1]

    def release(self) -> None:
        """End the use of every table that this run has made."""
        for table in self.views:
            table.release()

    def enter_in_ledger(self) -> Entry | None:
        """Write one ledger entry for all the steps, and return it. Rolls alone make none.

        Raises:
            Refusal: If the speaker's quota has no room for what the steps stored.
        """
        entry = None
        if changes := self.changes:
            undone = [entry for table in self.tables for entry in table.undone]
            entry = self.tables[-1].enter(changes, self.rolls, undone)
        if self.outcomes and self.transaction.has_writes:
            Quota(self.tables[-1]).charge(entry)
        return entry
