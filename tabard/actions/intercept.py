"""Rules that hold for every action at a table, whichever plugin declared it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from tabard.actions.action import Call
    from tabard.actions.context import Context
    from tabard.actions.result import Result

Proceed: TypeAlias = Callable[["Call"], "Result"]
Interceptor: TypeAlias = Callable[["Context", "Call", Proceed], "Result"]

_interceptors: list[Interceptor] = []


class Instead(Exception):
    """Raise it to take back all that the step has rolled and written, and run other work in its place."""

    def __init__(self, work: Callable[["Context"], "Result"]) -> None:
        self.work = work


def intercept(interceptor: Interceptor) -> Interceptor:
    """Declare what every call goes through. It may refuse the call, swap it or add to its result."""
    _interceptors.append(interceptor)
    return interceptor


def proceed(ctx: "Context", call: "Call", passed: int = 0) -> "Result":
    if passed == len(_interceptors):
        return call.run_alone(ctx)
    return _interceptors[passed](ctx, call, lambda onward: proceed(ctx, onward, passed + 1))
