"""An action, one call of it, and the result of that call."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeAlias, get_type_hints

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from tabard.actions.arguments import Args, Attached, Named, Suggest, TypedOnly, is_marked, marks_on
from tabard.actions.attachments import Field, File, Request, Verdict
from tabard.actions.context import Context, Role
from tabard.game import TABLE, Audience, Json, Origin, Table
from tabard.text import is_whole, one_line
from tabard.wording import Phrase, Refusal, Text, catalog, say

Handler: TypeAlias = Callable[[Context, Any], "Result"]
"""The function behind an action. Its second parameter is annotated with the action's `Args` model."""

Step: TypeAlias = Callable[[Context], "Result"]
"""A call, or any other function that the engine can run as one."""

Job: TypeAlias = Callable[[Any], Awaitable[Any]]
"""Slow work: an async function that takes a `tabard.engine.Draft` and returns a `Result` or a `Reply`.

It starts after the commit and holds nobody up. Its reply takes the place of the result's, or follows it
if the result says anything.
"""

Proceed: TypeAlias = Callable[["Call"], "Result"]
"""What an interceptor calls to let a call, or another in its place, go on."""

Interceptor: TypeAlias = Callable[[Context, "Call", Proceed], "Result"]

_interceptors: list[Interceptor] = []


class Trait(Flag):
    """A fact about an action that other plugins act on, so that none of them needs to know its name.

    Example:
        `@action("damage", traits=Trait.ATTACK | Trait.CHECK)`, tested with `Trait.ATTACK in action.traits`.
    """

    NONE = 0
    READS_ONLY = auto()
    """It changes nothing and rolls nothing. It gets a `GET` route, and a page may run it unannounced."""
    EDITS_SHEET = auto()
    """It fills in a sheet, so it may be a line of a scenario's ready-made character."""
    BOOKKEEPING = auto()
    """It is used many times in a row. When that is done on a page, the table's chat sees only the rolls."""
    CHECK = auto()
    """It rolls a character's skill or ability."""
    PLAIN_ROLL = auto()
    """It rolls the dice that were typed, with the values of `user_id`. A d20 among them may be a check."""
    SAVING_ROLL = auto()
    """It rolls to resist something."""
    ATTACK = auto()
    """It rolls to harm a target. In a story's fight, that takes its character's turn."""
    TAKES_TURN = auto()
    """In a story's fight it takes its character's turn, although it is no attack."""
    TAKES_A_DAY = auto()
    """It lasts until the next morning of the game."""
    FOLLOWS_RULES = auto()
    """The rules decide all that it changes, whoever calls it, so a story asks nobody to approve that."""
    ACT = auto()
    """It is something that a character does, so a story's model does it for them with the tool `act`.

    That tool fills in the first argument that takes text, and any that is named `target` or `to`.
    """
    BUILDS = auto()
    """It makes a character on an empty sheet from its `words`, or changes one of a character's choices."""
    ENDS_SCENARIO = auto()
    """With no arguments, it gives the party what the rules do at a scenario's end."""
    MAKES_NPC = auto()
    """It makes an NPC with the given `name`, so a scenario's NPCs can be made with it."""
    RESTORES_SNAPSHOT = auto()
    """It puts the campaign back to the snapshot that its first argument names."""
    BEYOND_TABLE = auto()
    """It reaches further than the table where it is called, so a table's token may not run it."""
    OWN_DATA_ONLY = auto()
    """Beyond the table it reaches only the speaker's own data, of which an invited friend has none."""
    VERSIONED = auto()
    """It lists a record's values or overwrites one, as its `RecordArgs` say. HTTP gives them versions."""
    LAPSES = auto()
    """Its buttons stop working as play goes on. A page may try it unseen, so that must give nothing away."""
    ASKS_GAME_MASTER = auto()
    """It puts the speaker's words to the model. A page offers a game master only if an action does this."""
    ANNOUNCED = auto()
    """The table's chat must hear of it, by whichever door it came and whatever the table has set."""
    LINKS_CHATS = auto()
    """It makes or ends links between chats, so a linked chat can always use it."""
    SWITCHES_BOT = auto()
    """It switches the bot on or off in a chat, so it is heard even where the bot is off."""
    DRAWS = auto()
    """It draws from its `deck`. With `is_bare`, its text is one card and nothing else."""


class Toolset(NamedTuple):
    """A group of tools that the game master is offered only while they are of use."""

    name: str
    is_offered: Callable[[Table], bool]
    hint: str = ""
    """What a model is told, in English, when it calls one of the tools too soon and is refused."""
    cues: Sequence[str] = ()
    """If there are any, the players' lines or the scene must also have one of these lower-case texts."""


NOT_IN_STORIES = Toolset("", lambda table: False)
"""The toolset of a tool that only the assistant and MCP are offered, since a story's own tools do its job."""


class FileArgument(NamedTuple):
    """The argument by which an action takes a file."""

    name: str
    max_bytes: int
    unless: Callable[[Mapping[str, Any]], bool]


@dataclass(frozen=True, eq=False)
class Action:
    """Something that the bot can do. Declare one with the `action` decorator, which explains the fields."""

    name: str
    handler: Handler
    role: Role = Role.PLAYER
    tool: str | None = None
    system: str | None = None
    runs_anywhere: bool = False
    traits: Trait = Trait.NONE
    toolset: Toolset | None = None
    by_system: Mapping[str | None, "Action"] = field(default_factory=dict, repr=False)
    """Every action of this name, by rule system. The one that all systems share is under None."""

    @property
    def command(self) -> str:
        """The first word of the name."""
        return self.name.partition(" ")[0]

    @property
    def only_reads(self) -> bool:
        """Whether the action has the trait `READS_ONLY`."""
        return Trait.READS_ONLY in self.traits

    def for_system(self, system: str | None) -> "Action":
        """Return what the name means under a rule system: its own action, the shared one, or this one."""
        return self.by_system.get(system) or self.by_system.get(None) or self

    def is_offered_at(self, table: Table) -> bool:
        """Whether the action is among a table's help, commands and tools."""
        system = table.system.name
        return self.system in (None, system) and self.for_system(system) is self

    @cached_property
    def args(self) -> type[Args]:
        """The model of the arguments, taken from the handler's annotation."""
        parameter = list(inspect.signature(self.handler).parameters)[1]
        model: type[Args] = get_type_hints(self.handler)[parameter]
        return model

    @cached_property
    def file_argument(self) -> FileArgument | None:
        """The argument that is marked `Attached`, if there is one."""
        marks = ((name, mark) for name, each in self.args.model_fields.items() for mark in marks_on(each))
        files = (FileArgument(name, m.max_bytes, m.unless) for name, m in marks if isinstance(m, Attached))
        return next(files, None)

    @cached_property
    def options(self) -> dict[str, FieldInfo]:
        """The arguments that a tool or a slash command offers. A file is not among them."""
        file = self.file_argument.name if self.file_argument else None
        fields = self.args.model_fields.items()
        return {name: each for name, each in fields if name != file and not is_marked(each, TypedOnly)}

    @cached_property
    def positional(self) -> dict[str, FieldInfo]:
        """The arguments that a typed command fills in order."""
        return {name: each for name, each in self.options.items() if not is_marked(each, Named)}

    @property
    def about(self) -> Phrase:
        """The one line that describes the action in help."""
        return self._phrase_or_name("about")

    @property
    def examples(self) -> Phrase:
        """The typed examples that help and refusals show."""
        return self._phrase_or_name("examples")

    def about_option(self, name: str) -> Phrase:
        """Return an argument's description: the action's own, or else the one that all actions share."""
        own = self._phrase(name)
        return own if own.key in catalog else say(f"argument.{name}")

    def describe_option(self, name: str) -> Text:
        """Return an argument's description, or its name if it has none."""
        about = self.about_option(name)
        return about if about.key in catalog else name

    def suggester(self, name: str) -> Suggest | None:
        """Return what suggests values for an argument while it is typed, if anything does."""
        return next((note for note in marks_on(self.options[name]) if isinstance(note, Suggest)), None)

    def call(self, **arguments: Any) -> "Call":
        """Return a call with these arguments, which are checked when it runs."""
        return Call(self, arguments)

    def missing(self, name: str) -> Refusal:
        """Return the refusal for an argument that was left out."""
        return self.invalid(name, "arguments.missing")

    def invalid(self, name: str, wording: str = "arguments.invalid", **values: Text) -> Refusal:
        """Return the refusal for an argument's value, with its description and the action's examples."""
        return Refusal(wording, name=name, about=self.describe_option(name), examples=self.examples, **values)

    def validate(self, arguments: Mapping[str, Any]) -> Args:
        """Return the arguments as the action's model.

        Raises:
            Refusal: For the first argument that is missing, unknown or wrong.
        """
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
            case "extra_forbidden" if error["loc"][1:]:
                raise Refusal("arguments.unknown_field", name=name, field=one_line(str(error["loc"][-1]), 40))
            case "extra_forbidden":
                raise Refusal("arguments.unknown", name=name, names=", ".join(self.options))
            case "literal_error":
                choices = limits["expected"].replace("'", "").replace(" or ", ", ")
                raise self.invalid(name, "arguments.not_a_choice", choices=choices)
            case "string_too_long":
                raise Refusal("arguments.too_long", name=name, limit=limits["max_length"])
        raise self.invalid(name)

    def own_phrase(self, key: str) -> Phrase | None:
        """Return a phrase as this action's plugin words it, or else as the shared action's does, or None.

        A plugin that has several rule systems puts a system's name before a key to word it for that one.
        """
        if self.system and (for_system := f"{self.system}.{key}") in catalog:
            return say(for_system)
        authors = (self, self.for_system(None))
        plugins = (name for each in authors for name in each.handler.__module__.split("."))
        return next((say(own) for plugin in plugins if (own := catalog.key_from(plugin, key))), None)

    def _phrase_or_name(self, part: str) -> Phrase:
        """Return a phrase of the action, or its name if that is missing, as start-up has reported."""
        own = self._phrase(part)
        return own if own.key in catalog else say("action.unworded", name=self.name)

    def _phrase(self, part: str) -> Phrase:
        """Return a phrase of the action. Where systems share its name, each has its own plugin's words."""
        key = f"action.{self.name}.{part}"
        return (self.own_phrase(key) if len(self.by_system) > 1 else None) or say(key)


@dataclass(frozen=True)
class Call:
    """One use of an action, with its arguments. Every door turns its input into one.

    Call it with a context to run it. The table's rule system decides which action of that name runs.
    """

    action: Action
    arguments: Mapping[str, Any]

    def __call__(self, ctx: Context) -> "Result":
        ctx.calls.append(call := self.at(ctx.table))
        return _proceed(ctx, 0, call)

    def at(self, table: Table) -> Self:
        """Return the call with the action that its name means at a table."""
        if len(self.action.by_system) < 2:
            return self
        action = self.action.for_system(table.system.name)
        return self if action is self.action else replace(self, action=action)

    def redirected(self, step: Step) -> "Call":
        """Return a call that runs a step in this one's place, as for a line that needs the table to parse.

        Gates and doors see this call's action and arguments. Interceptors see the calls that the step makes.
        """
        return _RedirectedCall(self.action, self.arguments, step)

    def run_alone(self, ctx: Context) -> "Result":
        """Run the call without any interceptor.

        Raises:
            Refusal: If the speaker lacks the role, the action is another system's, or an argument is wrong.
        """
        action = self.at(ctx.table).action
        ctx.require(action.role)
        if action.system and not (action.runs_anywhere or action.is_offered_at(ctx.table)):
            having = sorted(filter(None, action.by_system)) or [action.system]
            raise Refusal("system.other", name=action.name, system=" | ".join(having))
        if action.runs_anywhere and (instead := f"{ctx.table.system.name}.refuses.{action.name}") in catalog:
            raise Refusal(instead)  # The table's game has a rule of its own, for which this would be taken.
        arguments = self.arguments
        if ctx.upload and (file := action.file_argument) and not file.unless(arguments):
            arguments = {**arguments, file.name: ctx.upload.get(file.max_bytes)}
        return action.handler(ctx, action.validate(arguments))


@dataclass(frozen=True)
class _RedirectedCall(Call):
    step: Step

    def __call__(self, ctx: Context) -> "Result":
        return self.step(ctx)


class Button(NamedTuple):
    """A call that whoever presses it makes, with their own rights. Doors without buttons leave it out."""

    label: Text
    call: Call


@dataclass(frozen=True, slots=True)
class Result:
    """What a handler returns: text and data for an audience. Nothing in it belongs to one platform.

    Example:
        `Result(describe_roll(roll), data={"total": roll.total})`
    """

    text: Text = ""
    data: Json = None
    """The result for programs and models."""
    audience: Audience = TABLE
    """Who is told: `TABLE`, `KEEPERS` or one user's id."""
    fields: Sequence[Field] = ()
    files: Sequence[File] = ()
    buttons: Sequence[Button] = ()
    requests: Sequence[Request] = ()
    also: Sequence["Result"] = ()
    """What other audiences are told."""
    receipt: Text | None = None
    """What stands for the call's rolls among a model's receipts, where the dice don't tell the outcome."""
    discloses: bool = False
    """Whether it is fit for its audience although secrets went into it. If not, only the speaker gets it."""
    job: Job | None = field(default=None, repr=False)
    """Slow work to start after the commit."""
    off_record: bool = False
    """Whether it, and the line that asked for it, are kept out of logs."""
    checks: Sequence[Verdict] = ()
    """The checks, saving rolls and attack rolls that the call made."""

    def __iter__(self) -> Iterator["Result"]:
        """Yield this result and then all those in `also`."""
        yield self
        for other in self.also:
            yield from other


def confided(result: Result, origin: Origin, cover: Text | None = None) -> Result:
    """Return a public result as one for the speaker alone.

    Args:
        result: What to tell. One that is private already is returned as it is.
        origin: Where the call came from: `ctx.table.origin`.
        cover: What the table is told instead. By default, a table that saw the call hears of an answer.
    """
    if result.audience != TABLE:
        return result
    if not cover and origin.is_overheard:
        cover = say("reply.privately", name=origin.speaker.name)
    onlookers = [Result(cover)] if cover and not origin.chat.is_private else []
    return replace(result, audience=origin.speaker.user, also=[*onlookers, *result.also])


class Instead(Exception):
    """Raised by an interceptor to take back all that a call has rolled and written.

    Args:
        work: What runs in the call's place.
    """

    def __init__(self, work: Step) -> None:
        self.work = work


def intercept(interceptor: Interceptor) -> Interceptor:
    """Declare a function that every call goes through, whichever plugin declared the action.

    It takes the context, the call and `proceed`, and returns a result. It may refuse the call, pass
    another to `proceed`, add to the result, or raise `Instead`.
    """
    _interceptors.append(interceptor)
    return interceptor


def _proceed(ctx: Context, passed: int, call: Call) -> Result:
    if passed == len(_interceptors):
        return call.run_alone(ctx)
    return _interceptors[passed](ctx, call, partial(_proceed, ctx, passed + 1))
