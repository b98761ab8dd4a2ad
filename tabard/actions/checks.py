"""`/check` is one action at every door. Each rule system supplies what it means."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from tabard.actions.arguments import Args, Named, Player, Suggest
from tabard.actions.context import Context
from tabard.actions.result import Result


def _skills(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    system = ctx.table.system
    known = (system.label(key, ctx.table.lang) for key in system.rules.values)
    return {system.canonical(name): name for name in (*ctx.record().read_all(), *known)}.values()


Skill = Annotated[str, Field(max_length=500), Suggest(_skills)]


class Check(Args):
    skill: Skill
    hidden: Annotated[bool, Named] = False
    user_id: Player = None


CheckHandler: TypeAlias = Callable[[Context, Check], Result]

check_handlers: dict[str, CheckHandler] = {}


def check_for(system: str) -> Callable[[CheckHandler], CheckHandler]:
    """Declare what `/check` does at the tables of a rule system."""

    def declare(handler: CheckHandler) -> CheckHandler:
        check_handlers[system] = handler
        return handler

    return declare
