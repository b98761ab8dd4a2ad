"""An action, and one call of it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from tabard.actions.arguments import Args, Named, Suggest, TypedOnly
from tabard.actions.intercept import proceed
from tabard.game import Table
from tabard.text import is_whole, one_line
from tabard.wording import Phrase, Refusal, Text, catalog, say

if TYPE_CHECKING:
    from tabard.actions.context import Context
    from tabard.actions.result import Result

Handler = Callable[["Context", Any], "Result"]


class Role(Enum):
    """Who may run an action. Whose values it may change is checked on every write besides."""

    ANYONE = "anyone"
    PLAYER = "player"  # Anyone but an anonymous sender.
    KEEPER = "keeper"  # Nobody at the table, while the narrator has the seat.
    MANAGER = "manager"  # A keeper, or whoever would be one but for the narrator. Never the narrator.
    OPERATOR = "operator"


def is_marked(field: FieldInfo, marker: type) -> bool:
    return any(isinstance(note, type) and issubclass(note, marker) for note in field.metadata)


@dataclass(frozen=True, eq=False)
class Action:
    name: str
    """The words that a player types: `roll`, or a command and a subcommand, `kv add`."""
    handler: Handler
    role: Role = Role.PLAYER
    tool: str | None = None
    """The name under which a model may call it. The handler's docstring is what the model reads."""

    system: str | None = None
    """Only the tables of this rule system see it in help and among the tools, or can run it."""
    runs_anywhere: bool = False
    """Other tables can run it all the same, since it needs nothing of theirs."""
    only_reads: bool = False
    """It changes nothing and rolls nothing, so a door may run it without the table hearing of it."""

    def is_offered_at(self, table: Table) -> bool:
        return self.system is None or self.system == table.system.name

    @cached_property
    def args(self) -> type[Args]:
        parameter = list(inspect.signature(self.handler).parameters)[1]
        model: type[Args] = get_type_hints(self.handler)[parameter]
        return model

    @cached_property
    def options(self) -> dict[str, FieldInfo]:
        """The arguments that a tool or a slash command offers."""
        return {
            name: field for name, field in self.args.model_fields.items() if not is_marked(field, TypedOnly)
        }

    @cached_property
    def positional(self) -> dict[str, FieldInfo]:
        return {name: field for name, field in self.options.items() if not is_marked(field, Named)}

    @property
    def about(self) -> Phrase:
        return say(f"action.{self.name}.about")

    @property
    def examples(self) -> Phrase:
        return say(f"action.{self.name}.examples")

    def about_option(self, name: str) -> Phrase:
        """An argument's description: the action's own, else the one that all actions share."""
        own = f"action.{self.name}.{name}"
        return say(own if own in catalog else f"argument.{name}")

    def suggester(self, name: str) -> Suggest | None:
        field = self.options[name]
        # An optional argument carries its marks on the type inside the union.
        notes = [*field.metadata, *(note for part in get_args(field.annotation) for note in get_args(part))]
        return next((note for note in notes if isinstance(note, Suggest)), None)

    def call(self, **arguments: Any) -> "Call":
        return Call(self, arguments)

    def missing(self, name: str) -> Refusal:
        return Refusal("arguments.missing", name=name, about=self._about(name), examples=self.examples)

    def invalid(self, name: str, wording: str = "arguments.invalid", **values: Text) -> Refusal:
        return Refusal(wording, name=name, about=self._about(name), examples=self.examples, **values)

    def _about(self, name: str) -> Text:
        about = self.about_option(name)
        return about if about.key in catalog else name

    def validate(self, arguments: Mapping[str, Any]) -> Args:
        if not all(is_whole(text) for text in (*arguments, *arguments.values()) if isinstance(text, str)):
            raise Refusal("text.broken")
        try:
            return self.args.model_validate(arguments)
        except ValidationError as invalid:
            error = invalid.errors()[0]
        name, limits = one_line(str(error["loc"][0]), 40), error.get("ctx", {})
        match error["type"]:
            case "missing":
                raise self.missing(name)
            case "extra_forbidden":
                raise Refusal("arguments.unknown", name=name, names=", ".join(self.options))
            case "literal_error":
                choices = limits["expected"].replace("'", "").replace(" or ", ", ")
                raise self.invalid(name, "arguments.not_a_choice", choices=choices)
            case "string_too_long":
                raise Refusal("arguments.too_long", name=name, limit=limits["max_length"])
        raise self.invalid(name)


@dataclass(frozen=True)
class Call:
    """What every door turns its input into."""

    action: Action
    arguments: Mapping[str, Any]

    def __call__(self, ctx: "Context") -> "Result":
        return proceed(ctx, self)

    def run_alone(self, ctx: "Context") -> "Result":
        """Past every interceptor."""
        ctx.require(self.action.role)
        if not (self.action.runs_anywhere or self.action.is_offered_at(ctx.table)):
            raise Refusal("system.other", name=self.action.name, system=str(self.action.system))
        return self.action.handler(ctx, self.action.validate(self.arguments))
