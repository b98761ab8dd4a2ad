"""The declared actions and commands: where plugins add them, and how a typed line finds one."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tabard.actions.arguments import Confirmation, Verbatim, is_marked
from tabard.actions.attachments import Request
from tabard.actions.calls import Action, Call, Handler, Result, Toolset, Trait
from tabard.actions.context import Role
from tabard.actions.parsing import Line, Message, all_mentions
from tabard.dice.dialect import PLAIN
from tabard.dice.lines import is_in_roll
from tabard.game import Change, Table, system_names, systems
from tabard.game.targets import known_names
from tabard.text import flatten, is_whole, narrow, nearest, one_line
from tabard.wording import Phrase, Refusal, catalog, say

T = TypeVar("T")

MAX_LINE_CHARS = 50_000
_MAX_NAME_CHARS = 32

Parser: TypeAlias = Callable[[Line], Call]
Follower: TypeAlias = Callable[[Table, Sequence[Change]], Iterable[Request]]


def _for_system(by_system: Mapping[str | None, T], system: str | None) -> T:
    """Return a system's own entry, or else the shared one, or else another system's."""
    return by_system.get(system) or by_system.get(None) or by_system[_first_system(by_system)]


def _first_system(names: Iterable[str | None]) -> str:
    """Return the system that stands for several: a registered one before any that is only offered."""
    return min(map(str, names), key=lambda name: (name not in systems, name))


@dataclass(eq=False)
class Command:
    """The actions that share a first word, in every rule system."""

    name: str
    rank: int = 100
    """The command's place in `/help`. Lower comes first."""
    declared: dict[str, dict[str | None, Action]] = field(default_factory=dict)
    """The actions by subcommand, and then by system. One with no subcommand is under the empty name."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Other spellings of subcommands."""
    defaults: dict[str | None, str] = field(default_factory=dict)
    """By system, the subcommand that runs when none is typed."""

    traits: Trait = Trait.NONE
    """The traits that all of the command's actions have."""

    def __iter__(self) -> Iterator[Action]:
        return (action for by_system in self.declared.values() for action in by_system.values())

    @property
    def systems(self) -> set[str]:
        """The rule systems that have an action of their own in it."""
        return {action.system for action in self if action.system}

    @property
    def actions(self) -> dict[str, Action]:
        """One action for each subcommand of any system: the shared one, if there is one."""
        return {word: _for_system(by_system, None) for word, by_system in self.declared.items()}

    def actions_for(self, system: str | None) -> dict[str, Action]:
        """Return a rule system's actions and the shared ones, by subcommand.

        With none of either, return another system's, so that a line gets a refusal that names that system.
        """
        found = {word: each.get(system) or each.get(None) for word, each in self.declared.items()}
        offered = {word: action for word, action in found.items() if action}
        return offered or self.actions_for(_first_system(action.system for action in self))

    @property
    def about(self) -> Phrase:
        """The command's line of help where no table's rule system is known."""
        return self.about_for(None)

    def about_for(self, system: str | None) -> Phrase:
        """Return the command's line of help under a system: `command.NAME`, or its first action's."""
        actions, key = self.actions_for(system), f"command.{self.name}"
        first = actions.get("") or next(iter(actions.values()))
        has_one_author = "" not in actions and key in catalog and len({each.system for each in self}) == 1
        return say(key) if has_one_author else first.own_phrase(key) or first.about

    def read(self, line: Line) -> Call:
        """Parse a line in the default way: a subcommand, and then the arguments in order."""
        return fill(self.choose(line), line)

    def subcommand(self, line: Line) -> Action | None:
        """Take a subcommand off the line and return its action. Return None if the next word is none."""
        actions = self.actions_for(line.system)
        word = line.keyword(*filter(None, actions), *(a for a, to in self.aliases.items() if to in actions))
        return None if word is None else actions[self.aliases.get(word, word)]

    def choose(self, line: Line) -> Action:
        """Return the action that a line is for, taking its subcommand off the line.

        Raises:
            Refusal: If the next word is no subcommand. It offers the nearest one.
        """
        actions = self.actions_for(line.system)
        if action := actions.get("") or self.subcommand(line):
            return action
        defaults = [each for word, each in actions.items() if self.defaults.get(each.system) == word]
        if defaults and not line:
            return defaults[-1]
        typed, aliases = one_line(line.word(), 20), [a for a, to in self.aliases.items() if to in actions]
        if likely := nearest(typed, [*actions, *aliases]):
            corrected = one_line(f"{self.name} {self.aliases.get(likely, likely)} {line.rest()}", 80)
            raise Refusal("subcommand.near", command=self.name, typed=typed, corrected=corrected)
        raise Refusal("subcommand.unknown", command=self.name, choices=" | ".join(actions))


def fill(action: Action, line: Line, **given: Any) -> Call:
    """Return a call whose positional arguments are filled from a line, one word each.

    The last argument takes the rest of the line, and a closing mention fills `user_id`.

    Args:
        action: The action to call.
        line: What is left of the typed command.
        given: Arguments that a parser has read already.

    Raises:
        Refusal: If words are left over.
    """
    if "user_id" in action.options and "user_id" not in given:
        given["user_id"] = line.last_mention()
    if action.args is Confirmation:
        given.setdefault("confirm", bool(line.keyword("confirm", "yes", "确认")))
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


class _Spelling(NamedTuple):
    """One word that starts a command, and how what follows it is parsed."""

    command: Command
    system: str | None = None
    parse: Parser | None = None
    glued: Callable[[str], bool] | None = None
    only_if: Callable[[str], bool] | None = None

    def accepts(self, prefix: str, word: str, rest: str) -> bool:
        """Whether a line that opens with a prefix and this word is a command, and not ordinary talk."""
        first = narrow(rest[:1])
        if self.only_if and not self.only_if(rest[:MAX_LINE_CHARS]):
            return False
        if first in (".", "/"):  # `.r.i.p`
            return False
        if prefix == "。" and not word.isascii() and first.strip() and (self.glued or first in ",:!?;"):
            # A sentence may start so: `。施法者是谁`, `。怪物！快跑`. None starts as `。结团1d6` does.
            return first == "@" or (first.isdecimal() and rest.split()[0].isascii())
        is_same_word = first.isalpha() and (first.isascii() or not word.isascii())  # `.really`, `。历史上…`
        if is_same_word or (first == "_" and word.isascii()):
            return self.glued is not None and self.glued(rest)
        return True


class TypedCommand(NamedTuple):
    """A message that is known to be a command, and is not parsed yet."""

    message: Message
    spellings: Mapping[str | None, _Spelling]
    """What the message's first word means, by system."""
    accepting: Mapping[str | None, _Spelling]
    """Those of the spellings that take this message for a command."""
    start: int
    """Where the arguments start in the message's text."""
    answers: str = ""
    """The bot's message that this one replies to, if that alone makes it a command."""

    @property
    def command(self) -> Command:
        """The command that the message is for, however wrong its arguments are."""
        return next(iter(self.spellings.values())).command

    def parse_at(self, table: Table) -> Call:
        """Return what `parse` does, for a table's rule system and the names there."""
        return self.parse(table.system.name, lambda: known_names(table), table)

    def parse(
        self,
        system: str | None = None,
        names: Callable[[], Iterable[str]] = tuple,
        table: Table | None = None,
    ) -> Call:
        """Parse the message as a table of that rule system would. `names` is for `all_mentions`.

        Raises:
            Refusal: If the line is too long or can't be parsed.
        """
        text, command = self.message.text, self.command
        if len(text) > MAX_LINE_CHARS:
            raise Refusal("line.too_long", limit=MAX_LINE_CHARS)
        if not is_whole(text):
            raise Refusal("text.broken")
        # A word that the table's system doesn't define is read as another system's, to refuse it by name.
        spelling = self.spellings.get(system) or self.spellings.get(None) or _for_system(self.accepting, None)
        own = next((each for each in command if system and each.system == system), None)
        is_foreign = own and spelling.system not in (None, system)
        if spelling.system not in self.accepting or (is_foreign and spelling.only_if):
            return next(iter(command)).call().redirected(lambda ctx: Result())  # Here it is only talk.
        if own and is_foreign:  # D&D's `.dmg`, say, may mean something that this system's action doesn't.
            raise Refusal("system.other_word", system=str(spelling.system), examples=own.examples)
        mentions = all_mentions(self.message, names)
        if mentions:
            dialect = table.dialect if table else PLAIN
            mentions = tuple(
                each
                for each in mentions
                if each in self.message.mentions or not is_in_roll(text, each.start, self.start, dialect)
            )
        line = Line(text, self.start, mentions, self.answers, spelling.system or system, table)
        if not self.answers and flatten(line.peek()) in ("help", "帮助") and "help" in registry:
            return registry["help"].call(command=command.name)
        return (spelling.parse or command.read)(line)


class Registry:
    """Holds every declared action. Use the one instance, `registry`.

    Iterating over it gives every action of every rule system. `registry["kv add"]` gives an action by name,
    and a call of that runs whichever action the name means at the table.
    """

    def __init__(self) -> None:
        self._commands: dict[str, Command] = {}
        self._spellings: dict[str, dict[str | None, _Spelling]] = {}
        self._addressed: _Spelling | None = None
        self._pastes: list[tuple[re.Pattern[str], _Spelling]] = []
        self._followers: list[Follower] = []

    @property
    def commands(self) -> list[Command]:
        """Every command, in an order that does not depend on how the plugins were loaded."""
        return sorted(self._commands.values(), key=lambda command: (command.rank, command.name))

    def __iter__(self) -> Iterator[Action]:
        return (action for command in self.commands for action in command)

    def __contains__(self, name: str) -> bool:
        command, _, subcommand = name.partition(" ")
        return command in self._commands and subcommand in self._commands[command].declared

    def __getitem__(self, name: str) -> Action:
        command, _, subcommand = name.partition(" ")
        return _for_system(self._commands[command].declared[subcommand], None)

    def command(self, word: str) -> Command:
        """Return the command that a name or a short form belongs to, or raise `KeyError`."""
        return next(iter(self._spellings[word].values())).command

    def read(self, word: str, line: Line) -> Call:
        """Parse what is left of a line as if it had followed a word, such as `st`, or raise `KeyError`."""
        spelling = _for_system(self._spellings[word], line.system)
        return (spelling.parse or spelling.command.read)(line)

    def traits_of(self, command: str | None) -> Trait:
        """Return the traits that all the actions of a command have. Talk, given as None, has none."""
        return self._commands[command].traits if command in self._commands else Trait.NONE

    def spellings(self, command: Command | None = None, system: str | None = None) -> list[str]:
        """Return the words that start a command, or with None, those of all commands.

        If `system` has its own action in the command, other systems' words are left out.
        """
        words = [word for word in self._spellings if command in (None, self.command(word))]
        is_own = system and any(action.system == system for action in command or ())
        return [word for word in words if self._spellings[word].keys() & {None, system}] if is_own else words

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
        traits: Trait = Trait.NONE,
        toolset: Toolset | None = None,
    ) -> Callable[[Handler], Action]:
        """Declare an action. Its typed command, slash command, route, tool and help all follow from this.

        Args:
            name: What a player types: a command, `roll`, or a command and a subcommand, `kv add`.
            aliases: Other spellings of the name's last word.
            role: Who may run it.
            tool: The name under which a model may call it. The model reads the handler's docstring.
            default: Whether it runs when its command is typed with no subcommand.
            rank: The command's place in `/help`. Lower comes first.
            system: The rule system whose tables have it. There it takes the place of a shared action of the
                same name, and other systems may declare that name too.
            runs_anywhere: Whether other systems' tables can run it all the same.
            only_reads: Short for the trait `READS_ONLY`.
            traits: What other plugins may need to know about it.
            toolset: The group of tools that it belongs to. With none, the tool is always offered.

        Returns:
            A decorator that turns a handler into an `Action`.

        Raises:
            ValueError: If the same system already has an action or a tool of that name.

        Example:
            @action("pay", tool="pay_into_pot")
            def pay(ctx: Context, args: PayArgs) -> Result: ...
        """

        def declare(handler: Handler) -> Action:
            word, _, subcommand = name.partition(" ")
            for other in (each for each in self if each.system == system):
                if other.name == name or (tool and other.tool == tool):
                    raise ValueError(f"The action {name} has the name or the tool of {other.name}")
            command = self._command(word)
            by_system = command.declared.setdefault(subcommand, {})
            every_trait = traits | Trait.READS_ONLY if only_reads else traits
            action = Action(name, handler, role, tool, system, runs_anywhere, every_trait, toolset, by_system)
            by_system[system] = action
            command.traits = reduce(and_, (each.traits for each in command))
            if subcommand:
                command.aliases.update(dict.fromkeys(aliases, subcommand))
            self._spell([word] if subcommand else [word, *aliases], _Spelling(command, system))
            if default:
                command.defaults[system] = subcommand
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
        system: str | None = None,
    ) -> Callable[[Parser], Parser]:
        """Declare a parser for a command: a function that takes a `Line` and returns a `Call`.

        Args:
            command: The command's name.
            words: The words that start the lines which it parses. The default is the command's name.
            glued: Tests whether letters right after the word are an argument: `.rd100`, `.查询火球术`.
                Without it they mean some other word, as in `.really`.
            only_if: Tests the rest of the line, for a word that also starts talk, as in `.i think so`.
            addressed: Whether it also parses any line that mentions the bot first or replies to it.
            system: The rule system that the parser belongs to. Give it whenever the actions have one.

        Raises:
            ValueError: If one of the words belongs to another command.
        """

        def declare(parse: Parser) -> Parser:
            spelling = _Spelling(self._command(command), system, parse, glued, only_if)
            self._spell(words or [command], spelling)
            if addressed:
                self._addressed = spelling
            return parse

        return declare

    def paste(self, command: str, pattern: re.Pattern[str]) -> Callable[[Parser], Parser]:
        """Declare a parser for messages of several lines whose start matches, whatever their first word."""

        def declare(parse: Parser) -> Parser:
            self._pastes.append((pattern, _Spelling(self._command(command), None, parse)))
            return parse

        return declare

    def after_changes(self, follower: Follower) -> Follower:
        """Declare a function that returns requests for the platform after any action's changes."""
        self._followers.append(follower)
        return follower

    def requests_after(self, table: Table, changes: Sequence[Change]) -> list[Request]:
        """Return what the functions declared with `after_changes` ask for."""
        return [request for follower in self._followers for request in follower(table, changes)]

    def faults(self) -> list[str]:
        """Return a sentence for each mistake in the declared actions that would show only in play."""
        found, names = [], system_names()
        for action in self:
            name, is_shared = f"/{action.name} in {action.handler.__module__}", len(action.by_system) > 1
            if action.system and action.system not in names:
                found.append(f"{name} is for the system {action.system}, which is not loaded.")
            if is_shared and not action.own_phrase(f"action.{action.name}.about"):
                found.append(f"{name} has only another system's wording.")
            phrases = {"about": action.about, "examples": action.examples}
            phrases |= {option: action.about_option(option) for option in action.options}
            if missing := [
                part
                for part, phrase in phrases.items()
                if phrase.key not in catalog or phrase.key == "action.unworded"
            ]:
                found.append(f'{name} lacks {", ".join(missing)} under [action."{action.name}"].')
        return found

    def recognise(self, message: Message) -> TypedCommand | None:
        """Return the command in a message, or None if the message is ordinary talk."""
        text = message.text
        start = len(text) - len(text.lstrip())
        for pattern, whole in self._pastes if "\n" in text else ():
            if pattern.match(text, start):
                return TypedCommand(message, {None: whole}, {None: whole}, start)
        head = narrow(text[start : start + _MAX_NAME_CHARS]).lower()
        if head[1:] and head[0] in message.prefixes and (head[1].isalpha() or head[1] in self._spellings):
            for end in range(len(head), 1, -1):
                if spellings := self._spellings.get(word := head[1:end]):
                    rest = text[start + end :]
                    if accepting := {
                        key: each for key, each in spellings.items() if each.accepts(text[start], word, rest)
                    }:
                        return TypedCommand(message, spellings, accepting, start + end)
            if head[0] != "!":  # Ordinary talk may open with an exclamation mark.
                return None
        if (message.addresses_bot or message.answers) and self._addressed and head:
            addressed: dict[str | None, _Spelling] = {None: self._addressed}
            return TypedCommand(message, addressed, addressed, start, message.answers)
        return None

    def command_in(self, message: Message) -> str | None:
        """Return the name of the command that a message is for, or None if the message is ordinary talk."""
        typed = self.recognise(message)
        return typed.command.name if typed else None

    def _command(self, name: str) -> Command:
        return self._commands.setdefault(name, Command(name))

    def _spell(self, words: Sequence[str], spelling: _Spelling) -> None:
        for word in words:
            if word in self._spellings and self.command(word) is not spelling.command:
                raise ValueError(f"/{word} already belongs to another command")
            by_system = self._spellings.setdefault(word, {})
            if spelling.parse or spelling.system not in by_system:
                by_system[spelling.system] = spelling
            if None in by_system and by_system[None].parse:  # A shared parser replaces every default one.
                self._spellings[word] = {system: each for system, each in by_system.items() if each.parse}


registry = Registry()
action = registry.action
syntax = registry.syntax
