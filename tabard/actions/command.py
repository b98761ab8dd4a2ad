"""A command: the actions that share a first word, and how a typed line chooses and fills one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tabard.actions.action import Action, Call, is_marked
from tabard.actions.arguments import Verbatim
from tabard.actions.line import Line
from tabard.text import nearest, one_line
from tabard.wording import Phrase, Refusal, say

Reader: TypeAlias = Callable[[Line], Call]


@dataclass(eq=False)
class Command:
    name: str
    rank: int = 100
    """Its place in `/help`: lower comes first."""
    actions: dict[str, Action] = field(default_factory=dict)
    """By subcommand. A command with none has its one action under the empty name."""
    aliases: dict[str, str] = field(default_factory=dict)
    default: Action | None = None

    @property
    def about(self) -> Phrase:
        return self.actions[""].about if "" in self.actions else say(f"command.{self.name}")

    def read(self, line: Line) -> Call:
        """The syntax that every command has unless it declares its own."""
        return fill(self.choose(line), line)

    def subcommand(self, line: Line) -> Action | None:
        word = line.keyword(*filter(None, self.actions), *self.aliases)
        return None if word is None else self.actions[self.aliases.get(word, word)]

    def choose(self, line: Line) -> Action:
        """The action that the line's next word names, or a refusal that offers the likely one."""
        if action := self.actions.get("") or self.subcommand(line) or (None if line else self.default):
            return action
        typed, choices = one_line(line.word(), 20), " | ".join(self.actions)
        if likely := nearest(typed, [*self.actions, *self.aliases]):
            corrected = one_line(f"{self.name} {self.aliases.get(likely, likely)} {line.rest()}", 80)
            raise Refusal("subcommand.near", command=self.name, typed=typed, corrected=corrected)
        raise Refusal("subcommand.unknown", command=self.name, choices=choices)


def fill(action: Action, line: Line, **given: Any) -> Call:
    """Fill an action's positional arguments from a line, after those `given` by a command's own syntax."""
    if "user_id" in action.options and "user_id" not in given:
        given["user_id"] = line.last_mention()
    names = [name for name in action.positional if name not in given]
    for name in names:
        if not line:
            break
        if name != names[-1]:
            given[name] = line.word()
        else:
            given[name] = line.rest() if is_marked(action.positional[name], Verbatim) else line.phrase()
    if line:
        raise Refusal("arguments.left_over", rest=one_line(line.rest(), 20), examples=action.examples)
    return Call(action, given)
