"""Declaring a story's tool."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import Action, Handler, Role, Toolset, Trait
from tabard.fights import turn_order
from tabard_gm.story.approval.requests import UNLISTED_PREFIX, register_unlisted

STORY_TOOLS: dict[str, Action] = {}

OUTSIDE_FIGHTS = Toolset("scene", lambda table: not turn_order().is_open(table))

Name = Annotated[str, Field(max_length=100)]


def about(description: str, default: Any = "", **limits: Any) -> Any:
    """Return the field of an optional argument, with what the model is told of it."""
    return Field(default, description=description, **limits)


def story_tool(toolset: Toolset | None = None, traits: Trait = Trait.NONE) -> Callable[[Handler], Action]:
    """Declare a handler as a tool of its own name. No door offers it, but a call of it can be held."""

    def declare(handler: Handler) -> Action:
        name = handler.__name__
        action = Action(UNLISTED_PREFIX + name, handler, Role.KEEPER, name, traits=traits, toolset=toolset)
        STORY_TOOLS[name] = register_unlisted(action)
        return action

    return declare
