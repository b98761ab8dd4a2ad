"""What a plugin can add to the operator's console: actions that no chat, token or model can reach."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from tabard.actions import Action, Context, Result, Role
from tabard.wording import Refusal, Text

__all__ = ["WrongField", "console_action"]

console_actions: dict[str, Action] = {}
"""They are not in the `registry`, from which every other door takes its actions."""


class WrongField(Refusal):
    """A refusal that the console shows beside one field of a form.

    It takes the field's name, and then a key and values as `Refusal` does.
    """

    def __init__(self, field: str, key: str, /, **values: Text) -> None:
        super().__init__(key, **values)
        self.field = field


def console_action(name: str) -> Callable[[Callable[..., Any]], Action]:
    """Declare an action of the console. Its draft is never committed, so it enters no ledger and no log.

    The function is a handler, or else a job: an async function that takes a `Draft` in place of the context.
    Either returns a `Result`, whose first file is downloaded.

    Example:
        @console_action("weather list")
        async def list_weather(draft: Draft, args: Args) -> Result: ...
    """

    def declare(work: Callable[..., Any]) -> Action:
        @wraps(work)
        def start(ctx: Context, args: Any) -> Result:
            return Result(job=lambda draft: work(draft, args))

        if name in console_actions:
            raise ValueError(f"The console already has the action {name}")
        console_actions[name] = Action(
            name, start if inspect.iscoroutinefunction(work) else work, Role.OPERATOR
        )
        return console_actions[name]

    return declare
