"""What the suite needs of a door's stand-in. A door that differs overrides the method concerned."""

from abc import ABC, abstractmethod
from typing import NamedTuple


class Person(NamedTuple):
    number: int
    """What a harness makes the platform's id from."""
    name: str
    is_admin: bool = False


ANN, BOB, KIM = Person(101, "Ann"), Person(102, "Bob"), Person(103, "Kim", is_admin=True)


class Heard(NamedTuple):
    """One message of the bot's."""

    text: str
    """As a reader sees it, without the platform's markup."""
    pings: frozenset = frozenset()
    """Whoever is notified."""


class Harness(ABC):
    """A chat is what `new_group` gives, or a `Person` for their private chat with the bot."""

    ping_markup: str
    """Text that would notify somebody if the service were left to parse it."""
    secrets: tuple[str, ...]
    """What must never reach the log."""
    max_chars: int
    """The longest message that the door may send."""

    @abstractmethod
    async def start(self):
        """Start whatever the bot dials, and give the settings that turn the door on."""

    @abstractmethod
    async def connect(self, bot):
        """Return once the started bot can be spoken to."""

    @abstractmethod
    async def close(self):
        """Stop the stand-in."""

    @property
    @abstractmethod
    def rejections(self):
        """The list of what the stand-in has refused as malformed or past a limit."""

    @abstractmethod
    def new_group(self):
        """A group that no test has used, with the three people in it."""

    @abstractmethod
    async def post(self, chat, *parts, by=ANN):
        """Write to the bot, and give the event. Each part is text, or a `Person` to mention."""

    @abstractmethod
    async def resend(self, event):
        """Deliver an event again, as the service may."""

    @abstractmethod
    async def post_sparse(self, group, text):
        """Write in an event with an unknown part, and without the fields that the bot can do without."""

    @abstractmethod
    async def post_garbage(self, words):
        """Send events that are of unknown kinds or can't be read. Some hold the `words`."""

    @abstractmethod
    async def hear(self, chat):
        """The next message in a chat, as a `Heard`."""

    @abstractmethod
    async def hear_file(self, group):
        """The content of the next file in a group. The text around it may be skipped."""

    @abstractmethod
    def shown_to(self, chat):
        """All that was ever sent to a chat, as one string."""

    @abstractmethod
    async def reconnect(self):
        """Drop the connection, and return once there is a new one."""

    async def say(self, chat, *parts, by=ANN):
        """Write, and give the text of the next message there."""
        await self.post(chat, *parts, by=chat if isinstance(chat, Person) else by)
        return (await self.hear(chat)).text

    async def hear_hidden(self, person):
        """The text of a hidden result. Where the bot can't write first, its reader has to."""
        return (await self.hear(person)).text
