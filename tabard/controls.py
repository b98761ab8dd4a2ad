"""A sheet's lists, buttons and forms as data, so that a page can draw them and know no game's rules.

A control only makes a call of an action that can also be typed. Its `user_id` is filled in for it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from tabard.actions import Button, Call, Context, Text, load_wording, say
from tabard.game import Character
from tabard.game.targets import targets

load_wording(__file__, "controls.toml")


class Link(NamedTuple):
    """A button that opens the forms which were declared under a name. Its label is their title."""

    label: Text
    forms: str
    subject: str = ""
    """What they are about, such as one spell."""


Control: TypeAlias = Button | Link


@dataclass(frozen=True)
class Item:
    """One line of a list, such as an attack."""

    name: Text
    detail: Text = ""
    controls: Sequence[Control] = ()
    forms: str = ""
    """The forms that a press on its name opens. They get `subject`, or else the name."""
    subject: str = ""
    steps: Sequence[Button] = ()
    """Buttons such as −1, of which each of several quick presses counts."""


@dataclass(frozen=True)
class Listing:
    """A titled list on a sheet."""

    name: str
    title: Text
    items: Sequence[Item]
    controls: Sequence[Control] = ()
    keys: Sequence[str] = ()
    """The values that it shows, which then need no box."""
    after: str = ""
    """The section of the sheet that it follows. With none, it comes last."""
    is_folded: bool = False


class Option(NamedTuple):
    """One thing to pick. Neighbours with the same `group` are shown under it."""

    value: str
    label: Text
    group: Text = ""


@dataclass(frozen=True)
class Input:
    """One question of a form. The answers that go to one argument are joined with spaces, in order."""

    name: str
    label: Text
    kind: Literal["text", "number", "one", "many", "flag", "file"] = "text"
    value: str | int | Sequence[str] = ""
    options: Sequence[Option] = ()
    """What `one` and `many` pick from, or what `text` suggests."""
    least: int = 0
    most: int = 0
    """The highest number, or the most characters, picks or bytes."""
    is_required: bool = False
    hint: Text = ""
    group: Text = ""
    """Neighbours with the same group are folded under it."""
    argument: str = ""
    """The argument that it goes to, if that is not `name`. For `file`, it takes pasted text."""
    words: str = "{}"
    """What is sent, with `{}` for the answer. A ticked flag's answer is `true`."""
    if_changed: bool = False
    """Whether only a change is sent. `many` then sends its new picks, and a dropped one after a minus."""
    costs: Mapping[int, int] = field(default_factory=dict)
    """What each number takes of the form's `budget`, if not itself."""


@dataclass(frozen=True)
class Form:
    """Some inputs, and the call that their answers are added to."""

    name: str
    verb: Text
    call: Call
    inputs: Sequence[Input] = ()
    title: Text = ""
    about: Text = ""
    folded: Text = ""
    """With this, the form starts folded, and shows only this beside its title."""
    buttons: Sequence[Button] = ()
    """Other calls, which take no answers."""
    budget: int = 0
    """The points that its numbers may cost together."""
    then: Link | None = None
    """What opens after a success."""
    stays: bool = False
    """Whether it stays open after a success, to be used again."""


Tools: TypeAlias = Callable[[Context, Character], Iterable[Link]]
Lister: TypeAlias = Callable[[Context, Character], Listing | None]
Forms: TypeAlias = Callable[[Context, Character, str], Iterable[Form]]
_F = TypeVar("_F")


class Declared(list[tuple[str | None, _F]]):
    """Functions that describe controls, each with the rule system that it is for, or None for all."""

    def declare(self, system: str | None = None) -> Callable[[_F], _F]:
        """Return a decorator that adds a function."""

        def add(function: _F) -> _F:
            self.append((system, function))
            return function

        return add

    def at(self, sheet: Character) -> list[_F]:
        """Return the functions for a sheet: its rule system's first, and then the shared ones."""
        return [each for wanted in (sheet.system.name, None) for system, each in self if system == wanted]


tools: Declared[Tools] = Declared()
"""The buttons at the top of a sheet, such as Level up."""
lists: Declared[Lister] = Declared()
"""A sheet's lists. One that is None is left out."""
_forms: dict[str, Declared[Forms]] = {}

MAKE = "make"
"""The forms that give a player a character. A rule system adds the one for its `/build`."""
THING = "thing"
"""The forms about one thing in a bag."""


def forms(name: str, system: str | None = None) -> Callable[[Forms], Forms]:
    """Declare a function that gives some of the forms of a name. It takes a context, a sheet and a subject.

    Example:
        @forms("rest", system="dnd")
        def rests(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
            yield Form("long", say("rest.long"), long_rest.call())
    """
    return _forms.setdefault(name, Declared()).declare(system)


def forms_named(ctx: Context, sheet: Character, name: str, subject: str) -> list[Form]:
    """Return all the forms of a name that a sheet has now."""
    return [form for each in _forms.get(name, Declared()).at(sheet) for form in each(ctx, sheet, subject)]


def options(names: Iterable[str]) -> list[Option]:
    """Return options that are sent just as they are shown."""
    return [Option(name, name) for name in dict.fromkeys(names)]


def target_inputs(ctx: Context, sheet: Character) -> list[Input]:
    """Return the input for an attack's `target`, or none if nobody else is in a scene."""
    others = options(name for name, each in targets(ctx.table) if each is not sheet)
    choices = [Option("", say("controls.nobody")), *others]
    return [Input("target", say("controls.target"), "one", options=choices)] if others else []
