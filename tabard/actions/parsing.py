"""A typed message, and the tools for reading a command's words, mentions and flags out of it."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tabard.content.attached import Upload
from tabard.game import Origin, Table, UserId
from tabard.game.people import MAX_NAME_CHARS
from tabard.text import flatten, fold, narrow, one_line
from tabard.wording import Refusal
from tabard.work import spend

PREFIXES = "/.。!"
_MAX_MENTIONS = 200  # A parser looks through them for each word that it reads.
_WORD = re.compile(r"""\s*(?:"([^"]*)"(?!\S)|“([^”]*)”(?!\S)|(\S+))""")
# An e-mail address is none.
TYPED_MENTION = re.compile(r"""(?!(?<=\w)@[\w-]+\.\w)[@＠](?:["“]([^"”]{1,64})["”]|([^\s@＠]{1,64})(?!\S))""")
CRITICAL_VALUE = re.compile(r"[@＠]\d{1,3}(?!\w)")
"""What looks like a mention and names nobody, as in BCDice's `2D6@10`."""
_MORE_OF_NAME = re.compile(r"[^\S\n]{1,9}[^\s@＠][^\n@＠]{0,64}")
# A name ends where a word does. Chinese and Japanese have no spaces, so there it may end anywhere.
_NAME_END = re.compile(r"[^\W\u3040-\u9fff]+|\S")


class Mention(NamedTuple):
    """A user whom the message names. `start` and `end` locate their `@name` in its text."""

    user: UserId
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Message:
    """What someone typed in a chat, in a form that belongs to no platform."""

    origin: Origin
    text: str
    mentions: tuple[Mention, ...] = ()
    addresses_bot: bool = False
    """Whether it opened with a mention of the bot, which the door has taken off, and quotes nothing."""
    answers: str = ""
    """The text of the bot's own message that it is a reply to."""
    id: str = ""
    """The door's id for it, by which a recall will name it."""
    prefixes: str = PREFIXES
    """The characters that start a command where it was sent. Their full-width forms do too."""
    upload: Upload | None = None
    """The file that came with it. The engine takes this off before a gate or the feed sees the message."""


def all_mentions(message: Message, names: Callable[[], Iterable[str]] = tuple) -> tuple[Mention, ...]:
    """Return the platform's mentions and any `@name` typed as text, which is how an NPC is named.

    Args:
        message: The message.
        names: Returns the names that the speaker may know. A typed mention takes the longest of them that
            fits, so `@Bandit Captain` needs no quotation marks, and never means the Bandit.

    Raises:
        Refusal: If there are too many.
    """
    real, text = message.mentions, message.text
    matches = TYPED_MENTION.finditer(text)
    typed = [each for each in matches if not any(m.start <= each.start() < m.end for m in real)]
    if len(real) + len(typed) > _MAX_MENTIONS:
        raise Refusal("line.too_many_mentions", limit=_MAX_MENTIONS)
    may_go_on = any(each[2] and _MORE_OF_NAME.match(text, each.end()) for each in typed)
    known = {fold(name) for name in names()} if may_go_on else set()
    return (*real, *(_longest_mention(each, known) for each in typed))


def _longest_mention(match: re.Match[str], known: Container[str]) -> Mention:
    text, start, end = match.string, *match.span()
    found = Mention(match[1] or match[2], start, end)
    more = _MORE_OF_NAME.match(text, end) if match[2] else None
    for part in _NAME_END.finditer(text, *more.span()) if more else ():
        if part.end() - start > 1 + MAX_NAME_CHARS:
            break
        if fold(name := " ".join(text[start + 1 : part.end()].split())) in known:
            found = Mention(name, start, part.end())
    return found


class Line:
    """The unread part of a typed command. Each method takes what it returns off the line, unless it says so.

    A line is false once it is empty.

    Example:
        `Line('sword "big orc"')` gives `sword` and then `big orc` from `word()`.
    """

    def __init__(
        self,
        text: str,
        start: int = 0,
        mentions: tuple[Mention, ...] = (),
        answers: str = "",
        system: str | None = None,
        table: Table | None = None,
    ) -> None:
        self.table = table
        """Where the line will run, if that is known yet. A parser may read it, and must change nothing."""
        self.system = system
        """The rule system whose actions the line's subcommands name."""
        self.answers = answers
        """The bot's message that the line replies to, if that alone is why it is read."""
        self._text = text
        self._start = start
        self._end = len(text.rstrip())
        self._mentions = mentions

    def __bool__(self) -> bool:
        return bool(self.peek())

    def peek(self) -> str:
        """Return the rest of the line, and leave it in place."""
        spend((self._end - self._start) / 1_000)  # A parser may look ahead before each word.
        return self._text[self._start : self._end].strip()

    def rest(self) -> str:
        """Return the rest of the line as it was typed."""
        rest, self._start = self.peek(), self._end
        return rest

    def word(self) -> str:
        """Return the next word, or several in quotation marks.

        At the end of the line, return an empty string.
        """
        spend(5 + len(self._mentions) / 10)
        match = _WORD.match(self._text, self._start, self._end)
        if match is None:
            return ""
        self._start = match.end()
        return match[match.lastindex or 0]

    def phrase(self) -> str:
        """Return the rest of the line, without quotation marks that enclose all of it."""
        match = _WORD.fullmatch(self.peek())
        return self.word() if match else self.rest()

    def keyword(self, *keywords: str) -> str | None:
        """Return the next word if it is one of these, in any case or width, and otherwise None.

        Chinese may follow a Latin keyword with no space.
        """
        self._skip_space()
        ahead = fold(narrow(self._text[self._start : min(self._start + 32, self._end)]))
        for keyword in sorted(keywords, key=len, reverse=True):
            following = ahead[len(keyword) : len(keyword) + 1]
            is_whole = (
                not following.strip() or following == "@" or (keyword.isascii() and not following.isascii())
            )
            if ahead.startswith(keyword) and is_whole:
                self._start += len(keyword)
                return keyword
        return None

    def mention(self) -> UserId | None:
        """Return the user who is mentioned next, or None if a mention is not next."""
        self._skip_space()
        for user, start, end in self._mentions:
            if start == self._start and end <= self._end:
                self._start = end
                return user
        return None

    def last_mention(self) -> UserId | None:
        """Return the user who is mentioned at the very end, or None."""
        for user, start, end in self._mentions:
            if end == self._end and start >= self._start:
                self._end = max(self._start, len(self._text[:start].rstrip()))
                return user
        return None

    def mentions(self) -> list[Mention]:
        """Return the mentions in the rest of the line, and leave them in place.

        Their positions are in the text that `peek` gives.
        """
        self._skip_space()
        ahead = (each for each in self._mentions if each.start >= self._start and each.end <= self._end)
        return [Mention(user, start - self._start, end - self._start) for user, start, end in ahead]

    def sole_mention(self) -> UserId | None:
        """Return the one user who is mentioned anywhere outside a value, or None.

        Raises:
            Refusal: If there are two, so that neither is taken for text.
        """
        users = self.every_mention() if self._mentions else []
        if users[1:]:
            raise Refusal("line.two_mentions")
        return users[0] if users else None

    def every_mention(self) -> list[UserId]:
        """Return the users who are mentioned anywhere outside a value, in the order in which they stand."""
        if not self._mentions:
            return []
        found = [each for each in self._mentions if each.start >= self._start and each.end <= self._end]
        found = [each for each in found if not _is_in_value(self._text[self._start : each.start])]
        for _, start, end in found:
            self._text = f"{self._text[:start]}{' ' * (end - start)}{self._text[end:]}"
        if found:
            self._mentions = ()
        return [each.user for each in sorted(found, key=lambda each: each.start)]

    def copy(self) -> "Line":
        """Return a line that can be read without moving this one."""
        return Line(
            self._text[: self._end], self._start, self._mentions, system=self.system, table=self.table
        )

    def _skip_space(self) -> None:
        while self._start < self._end and self._text[self._start].isspace():
            self._start += 1


def _is_in_value(before: str) -> bool:
    quotes = len(re.findall(r'["“”]', re.sub(r"\\.", "", before)))
    return quotes % 2 == 1 or narrow(before[-1:]) in (":", "=")


class Cursor:
    """A position in a text, moved by matching patterns. It is the base of a parser for a terse form.

    Patterns are matched against the text in narrow lower case, while names and reasons are taken as typed.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = flatten(text)
        self.position = 0

    @property
    def rest(self) -> str:
        """The text after the position, as it was typed."""
        return self.text[self.position :].strip()

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern at the position and move past it. Return None, and stay, if it doesn't match."""
        if match := pattern.match(self.folded, self.position):
            self.position = match.end()
        return match

    def as_typed(self, match: re.Match[str], group: int = 0) -> str:
        """Return a group of a match in its original case and width."""
        return self.text[match.start(group) : match.end(group)]


_MAX_FLAGS_CHARS = 5_000
_FLAG = re.compile(r"-[a-z]+")
_SUMMED = ("-b", "-d", "-sb", "-cb")
_OPERATORS = ("+", "-", "*", "/")
_LOOSE_OPERATOR = re.compile(r"[-+*/](?!\S)")
_NEXT_TERM = re.compile(r"\+|-d?[0-9(]")
_DIGITS = "零一二三四五六七八九"
_SMALL_TALK = re.compile(
    r"\b(?:is|are|was|me|you|us|it|this|that|to|my|your|nothing|something|anything|everyone|please|so)\b"
)

COUNT = r"[0-9]{1,9}|[二三四五六七八九]?十[一二三四五六七八九]?|[零一二两三四五六七八九]"
"""The pattern of what `read_count` reads."""

Switches = Mapping[str, tuple[str, Any]]
"""For each word that stands alone, the argument and the value that it gives."""

EDGES: Switches = {
    **dict.fromkeys(["adv", "advantage", "优势", "優勢"], ("edge", "advantage")),
    **dict.fromkeys(["dis", "disadvantage", "劣势", "劣勢"], ("edge", "disadvantage")),
}
"""The switches for advantage and disadvantage."""


def read_flags(
    line: Line, valued: Mapping[str, str], switches: Switches | None = None, long_targets: bool = False
) -> tuple[list[str], dict[str, Any]]:
    """Read the rest of a line as words and options, such as `sword -t goblin adv`.

    Several `-t` give one list of names, with commas between them.

    Args:
        line: The line, which is used up.
        valued: For each flag that takes a value, the argument that it fills.
        switches: The words that give an argument by themselves.
        long_targets: Whether a `-t` that follows some plain words takes all the words up to the next option.

    Returns:
        The plain words, and the arguments that the options give.

    Raises:
        Refusal: For a flag that is unknown, repeated or lacks its value. None is ever taken for a word.
    """
    if len(line.peek()) > _MAX_FLAGS_CHARS:
        raise Refusal("line.too_long", limit=_MAX_FLAGS_CHARS)
    switches = switches or {}
    words: list[str] = []
    given: dict[str, Any] = {}
    while line:
        word = _read_sum(line)
        if (flag := flatten(word)) in switches:
            name, value = switches[flag]
        elif flag in valued:
            if not line:
                raise Refusal("flags.no_value", flag=flag)
            name, value = valued[flag], line.mention() or _read_sum(line, flag in _SUMMED)
            value = narrow(value) if value.isdecimal() else value
            while long_targets and flag == "-t" and words and _is_name(line.copy().word(), switches):
                value += f", {mention}" if (mention := line.mention()) else f" {line.word()}"
            if flag in _SUMMED and name in given:
                value = given.pop(name) + (value if narrow(value).startswith(("+", "-")) else f"+{value}")
            elif flag == "-t" and name in given:
                value = f"{given.pop(name)}, {value}"
        elif _FLAG.fullmatch(flag):
            raise Refusal("flags.unknown", flag=one_line(word, 20), flags=" ".join(valued))
        else:
            words.append(word)
            continue
        if name in given:
            raise Refusal("flags.twice", flag=flag)
        given[name] = value
    return words, given


def _is_name(word: str, switches: Switches) -> bool:
    return (
        bool(word)
        and flatten(word) not in switches
        and not re.match(rf"[-+]|{COUNT}[环環]?$|lv", flatten(word))
    )


def read_count(text: str) -> int:
    """Return the number in text that matches `COUNT`, such as `3`, `三` or `二十`."""
    if text.isdecimal():
        return int(text)
    tens, ten, units = text.replace("两", "二").rpartition("十")
    return (10 * _DIGITS.index(tens or "一") if ten else 0) + _DIGITS.index(units or "零")


def is_talk(text: str) -> bool:
    """Whether text reads as ordinary English, as the `me on that` of `.cc me on that` does."""
    return bool(re.fullmatch(r"[a-zI\s',.!?]+", text) and _SMALL_TALK.search(text))


def _read_sum(line: Line, takes_signed: bool = False) -> str:
    """Read a word, or a sum typed with spaces: `1d8 + 3`. With `takes_signed`, read `1d8 +3` too."""
    parts = [line.word()]
    while ahead := narrow(line.peek()[:3]):
        is_open = narrow(parts[-1]).endswith(_OPERATORS)
        if not (is_open or _LOOSE_OPERATOR.match(ahead) or (takes_signed and _NEXT_TERM.match(ahead))):
            break
        parts.append(line.word())
    return "".join(parts)
