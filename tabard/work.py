"""The budget of work that keeps one command from holding up every other table.

Code whose cost a user can multiply calls `spend`. A step is about a microsecond of a modest server's CPU,
but it is counted and not timed, so a command gets the same answer on every machine and at every rerun.
"""

import threading
from collections.abc import Hashable

MAX_WORK_STEPS = 60_000


class OutOfWork(BaseException):
    """Raised by `spend` when the budget is used up. The engine turns it into a refusal.

    It is no `Exception`, so that code which expects a bad formula or a missing value cannot swallow it.
    """


class Budget:
    """The steps that are left. Within `with budget:`, which must not span an `await`, `spend` draws on it."""

    __slots__ = ("_outer", "left", "paid")

    def __init__(self, steps: float = MAX_WORK_STEPS) -> None:
        self.left = steps
        self.paid: set[Hashable] = set()

    def __enter__(self) -> None:
        self._outer, _thread.budget = _thread.budget, self

    def __exit__(self, *_: object) -> None:
        _thread.budget = self._outer


class _Thread(threading.local):
    budget: Budget | None = None


_thread = _Thread()


def spend(steps: float) -> None:
    """Count work against the running command. Outside a command, as in an import, work has no limit."""
    if budget := _thread.budget:
        budget.left -= steps
        if budget.left < 0:
            raise OutOfWork


def spend_once(key: Hashable, steps: float) -> None:
    """Count work whose result is cached. Each command pays once, whatever the cache holds."""
    if (budget := _thread.budget) and key not in budget.paid:
        budget.paid.add(key)
        spend(steps)
