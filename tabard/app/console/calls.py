"""Running one of the console's calls."""

import importlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from tabard.actions import Part, Refusal, Reply, Result, Role, Upload, registry
from tabard.console import WrongField, console_actions
from tabard.engine import Engine, explain_failure
from tabard.game.people import console_origin
from tabard.store import StoreError
from tabard.text import one_line
from tabard.wording import Lang, say

_OWN_ACTIONS = ("backups", "files", "imports", "settings", "status")


async def call_console(
    engine: Engine, name: str, arguments: Mapping[str, Any], lang: Lang, upload: Upload | None = None
) -> Reply:
    """Run an action of the console, or one of the operator's chat commands. The door vouches for the caller.

    A failure is a reply whose `ok` is false. Its `data` has the `field` that is wrong, if one is.
    """
    _load_actions()
    origin = console_origin(lang)
    if name not in console_actions and name in registry and registry[name].role is Role.OPERATOR:
        return await engine.run(origin, registry[name].call(**arguments))
    is_done, draft = False, engine.draft(origin)
    try:
        if name not in console_actions:
            raise Refusal("console.no_action", name=one_line(name, 40))
        call = console_actions[name].call(**arguments)
        result = (await draft.run(lambda ctx: call.run_alone(replace(ctx, upload=upload)))).value
        result, is_done = await result.job(draft.restart()) if result.job else result, True
    except (StoreError, OSError) as error:  # Unlike a table, the operator is told of paths and causes.
        result = Result(say("console.failed", cause=str(error)))
    except Exception as error:
        result = Result(
            explain_failure(error), {"field": error.field} if isinstance(error, WrongField) else None
        )
    return Reply(origin, lang, (Part.worded(result, lang),), is_done, result.data)


@cache
def _load_actions() -> None:
    """Declare the library's own actions. A bot whose console is never opened doesn't load them."""
    for name in _OWN_ACTIONS:
        importlib.import_module(f"{__package__}.{name}")
