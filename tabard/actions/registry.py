"""Where plugins declare their actions, and where doors find them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tabard.actions.action import Action, Call, Handler, Role
from tabard.actions.command import Command, Reader
from tabard.actions.line import Line, Message, all_mentions
from tabard.actions.result import Request
from tabard.game import Change, Table
from tabard.text import flatten, is_whole, narrow
from tabard.wording import Refusal

MAX_LINE_LENGTH = 50_000
_LONGEST_NAME = 32

Follower = Callable[[Table, Sequence[Change]], Iterable[Request]]


class Spelling(NamedTuple):
    """One word that starts a command, and how what follows it is read."""

    command: Command
    read: Reader
    glued: Callable[[str], bool] | None = None
    only_if: Callable[[str], bool] | None = None


class Registry:
    def __init__(self) -> None:
        self._commands: dict[str, Command] = {}
        self._spellings: dict[str, Spelling] = {}
        self._addressed: Spelling | None = None
        self._pastes: list[tuple[re.Pattern[str], Spelling]] = []
        self._followers: list[Follower] = []

    @property
    def commands(self) -> list[Command]:
        """In an order that does not depend on how the plugins were loaded."""
        return sorted(self._commands.values(), key=lambda command: (command.rank, command.name))

    def __iter__(self) -> Iterator[Action]:
        return (action for command in self.commands for action in command.actions.values())

    def __getitem__(self, name: str) -> Action:
        command, _, subcommand = name.partition(" ")
        return self._commands[command].actions[subcommand]

    def command(self, word: str) -> Command:
        """The command that a name or a short form belongs to."""
        return self._spellings[word].command

    def spellings(self, command: Command | None = None) -> list[str]:
        return [word for word, spelling in self._spellings.items() if command in (None, spelling.command)]

    def action(
        self,
        name: str,
        *,
        aliases: Sequence[str] = (),
        role: Role = Role.PLAYER,
        tool: str | None = None,
        default: bool = False,
        rank: int | None = None,
        system: str | None = None,
        runs_anywhere: bool = False,
        only_reads: bool = False,
    ) -> Callable[[Handler], Action]:
        """Declare an action. Its typed command, tool and help follow from the handler and its wording.

        `aliases` are other spellings of the name's last word. The `default` action of a command runs
        when no subcommand is typed. `rank` is the command's place in `/help`.
        """

        def declare(handler: Handler) -> Action:
            word, _, subcommand = name.partition(" ")
            command = self._command(word)
            action = Action(name, handler, role, tool, system, runs_anywhere, only_reads)
            if subcommand in command.actions:
                raise ValueError(f"The action {name} is declared twice")
            command.actions[subcommand] = action
            if subcommand:
                command.aliases.update(dict.fromkeys(aliases, subcommand))
            else:
                self._spell(aliases, Spelling(command, command.read))
            if default:
                command.default = action
            if rank is not None:
                command.rank = rank
            return action

        return declare

    def syntax(
        self,
        command: str,
        *words: str,
        glued: Callable[[str], bool] | None = None,
        only_if: Callable[[str], bool] | None = None,
        addressed: bool = False,
    ) -> Callable[[Reader], Reader]:
        """Give a command a parser of its own, for lines that start with `words` (by default, its name).

        A Latin letter right after the word usually means some other word, as in `.really`; `glued` says
        when it is an argument instead, as in `.rd100`. The `addressed` syntax also reads any line that
        opens with a mention of the bot or replies to it. A word that also starts ordinary talk, as in
        `.i think so`, is a command `only_if` the rest of the line passes that test.
        """

        def declare(read: Reader) -> Reader:
            spelling = Spelling(self._command(command), read, glued, only_if)
            self._spell(words or [command], spelling)
            if addressed:
                self._addressed = spelling
            return read

        return declare

    def paste(self, command: str, pattern: re.Pattern[str]) -> Callable[[Reader], Reader]:
        """Give a command the messages of several lines whose start matches, whatever their first word."""

        def declare(read: Reader) -> Reader:
            self._pastes.append((pattern, Spelling(self._command(command), read)))
            return read

        return declare

    def after_changes(self, follower: Follower) -> Follower:
        """Declare what the platform is to be asked for after a change, whichever action made it."""
        self._followers.append(follower)
        return follower

    def requests_after(self, table: Table, changes: Sequence[Change]) -> list[Request]:
        return [request for follower in self._followers for request in follower(table, changes)]

    def recognise(self, message: Message) -> Callable[[], Call] | None:
        """How to read a message as a call, or None when it is no command of ours."""
        found = self._find(message)
        return partial(self._read, message, *found) if found else None

    def command_in(self, message: Message) -> str | None:
        """The name of the command that a message is for, however wrong its arguments are."""
        found = self._find(message)
        return found[0].command.name if found else None

    def _find(self, message: Message) -> tuple[Spelling, int, str] | None:
        """The spelling, where its arguments start, and the message answered if that is why it is read."""
        text = message.text
        start = len(text) - len(text.lstrip())
        for pattern, whole in self._pastes if "\n" in text else ():
            if pattern.match(text, start):
                return whole, start, ""
        head = narrow(text[start : start + _LONGEST_NAME]).lower()
        if head[1:2].isalpha() and head[0] in message.prefixes:
            for end in range(len(head), 1, -1):
                spelling = self._spellings.get(head[1:end])
                if spelling and _is_ours(head[1:end], spelling, text[start + end :]):
                    return spelling, start + end, ""
            if head[0] != "!":  # Ordinary talk may open with an exclamation mark.
                return None
        if (message.addresses_bot or message.answers) and self._addressed and head:
            return self._addressed, start, message.answers
        return None

    def _read(self, message: Message, spelling: Spelling, start: int, answers: str) -> Call:
        if len(message.text) > MAX_LINE_LENGTH:
            raise Refusal("line.too_long", limit=MAX_LINE_LENGTH)
        if not is_whole(message.text):
            raise Refusal("text.broken")
        line = Line(message.text, start, all_mentions(message), answers)
        if not answers and flatten(line.peek()) in ("help", "帮助") and "help" in self._commands:
            return self["help"].call(command=spelling.command.name)
        return spelling.read(line)

    def _command(self, name: str) -> Command:
        if name not in self._commands:
            command = self._commands[name] = Command(name)
            self._spell([name], Spelling(command, command.read))
        return self._commands[name]

    def _spell(self, words: Sequence[str], spelling: Spelling) -> None:
        for word in words:
            if word in self._spellings and self.command(word) is not spelling.command:
                raise ValueError(f"/{word} already belongs to another command")
            self._spellings[word] = spelling


def _is_ours(word: str, spelling: Spelling, rest: str) -> bool:
    first = narrow(rest[:1])
    if spelling.only_if and not spelling.only_if(rest[:MAX_LINE_LENGTH]):
        return False
    if first in (".", "/") or (first.isalpha() and not word.isascii()):  # `.r.i.p`, `。历史上…`
        return False
    if first.isascii() and (first.isalpha() or first == "_"):
        return spelling.glued is not None and spelling.glued(rest)
    return True


registry = Registry()
action = registry.action
syntax = registry.syntax
