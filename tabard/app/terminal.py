"""The terminal as a door: who is speaking, at which table, and with what dice."""

import locale
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabard import dice
from tabard.actions.parsing import Message
from tabard.actions.reply import Reply, as_text
from tabard.content.attached import MAX_ATTACHMENT_BYTES, Attachment, Upload
from tabard.content.files import UnreadableFile, read_bytes
from tabard.engine import Engine, Sign
from tabard.game import Chat, Origin, Speaker
from tabard.game.people import MAX_NAME_CHARS
from tabard.settings import Settings
from tabard.text import flatten, is_one_line, one_line
from tabard.wording import Lang, Refusal, say, worded

ADMIN = "A"
FIRST_TABLE = "main"

_BOT = re.compile(r"\s*@(?:tabard|bot)(?![a-z0-9_])", re.IGNORECASE)
_FACES = re.compile(r"-?[0-9]{1,9}(?:[\s,]+-?[0-9]{1,9})*")
_QUOTED = re.compile(r"""(?:& )?["'“‘](.+)["'”’]""")  # PowerShell puts `& ` before a file that is dragged in.


def system_language() -> Lang:
    """Return the language that the operating system is set to: Chinese, or else English."""
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    # Windows sets none of those, and calls its locale "Chinese (Simplified)_China".
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


class TerminalState:
    """Who is speaking, at which table, and with what dice. Lines that start with a colon set these."""

    def __init__(self, settings: Settings) -> None:
        self.speaker = ADMIN
        self.table = FIRST_TABLE
        self.lang = settings.lang or system_language()
        self.system = "dnd"
        self.is_private = False
        self.attachment: Attachment | None = None
        """The file for the next line."""
        self._faces: list[int] = []

    def steer(self, line: str) -> None:
        """Obey a line that starts with a colon, or raise `Refusal`."""
        command, argument = [*line.split(maxsplit=1), ""][:2]
        argument = argument.strip()
        is_name = 0 < len(argument) <= MAX_NAME_CHARS and is_one_line(argument)
        match flatten(command):
            case ":as" if is_name:
                self.speaker = argument.removeprefix("@")
            case ":at" if is_name:
                self.table = argument
            case ":dice" if _FACES.fullmatch(argument):
                self._faces = [int(face) for face in argument.replace(",", " ").split()]
            case ":attach" if argument:
                self.attachment = None  # If this file is refused, the next line must not get an earlier one.
                self.attachment = _read_file(argument)
            case _:
                raise Refusal("terminal.steering")

    @property
    def origin(self) -> Origin:
        """The origin of the next line."""
        table = f"terminal:{self.table}"
        speaker = Speaker(f"terminal:{self.speaker}", self.speaker, is_admin=self.speaker == ADMIN)
        return Origin("terminal", Chat(table, table, self.lang, self.system, self.is_private), speaker)

    def take_faces(self) -> list[int]:
        """Return the faces that `:dice` has set, which count for one line only."""
        faces, self._faces = self._faces, []
        return faces

    def take_attachment(self) -> Attachment | None:
        """Return the file that `:attach` has read, which counts for one line only."""
        attachment, self.attachment = self.attachment, None
        return attachment


def _read_file(typed: str) -> Attachment:
    """Read the file at a path as it is typed, or as a terminal quotes or escapes one that is dragged in.

    It is read here, since a running bot may have other files in view. Of one that is too large for any
    action, only enough is read for the action to refuse it.
    """
    bare = quoted[1] if (quoted := _QUOTED.fullmatch(typed)) else typed
    spellings = (typed, bare, re.sub(r"\\(.)", r"\1", bare))
    # Unlike Path's methods, these raise nothing for an unknown `~user` or an overlong name.
    found = next(filter(os.path.isfile, map(os.path.expanduser, spellings)), None)
    if found is None:
        raise Refusal("terminal.no_file", path=one_line(bare, 200))
    try:
        return Attachment(Path(found).name, read_bytes(Path(found), MAX_ATTACHMENT_BYTES))
    except UnreadableFile as error:
        raise Refusal("terminal.unreadable_file", path=one_line(bare, 200), cause=str(error)) from None


class Terminal(TerminalState):
    """A terminal table in the engine's own process."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.settings)
        self.engine = engine

    async def send(self, line: str, file: Attachment | None = None) -> Reply | None:
        """Send a line as the current speaker, and return the whole reply, or None for ordinary talk.

        Example:
            `await terminal.send("/character import", Attachment("mira.json", b"{}"))`
        """
        attached = self.take_attachment()
        return await with_sequel(
            await hear(self.engine, self.origin, line, self.take_faces(), file or attached)
        )


async def hear(
    engine: Engine,
    origin: Origin,
    line: str,
    faces: list[int],
    file: Attachment | None = None,
    sign: Sign | None = None,
) -> Reply | None:
    """Give a typed line to the engine, with the faces that its dice must show, and return the reply."""
    bot = _BOT.match(line)
    text = line[bot.end() :] if bot else line
    message = Message(origin, text, addresses_bot=bool(bot), upload=Upload.of(file) if file else None)
    return await engine.hear(message, dice.Loaded(faces), sign=sign)


async def with_sequel(reply: Reply | None) -> Reply | None:
    """Wait for a reply's sequels and return them all as one, since a script gets one answer to each line."""
    while reply and reply.sequel:
        sequel = await reply.sequel
        reply = replace(
            reply,
            lang=reply.lang if reply.parts else sequel.lang,
            parts=reply.parts + sequel.parts,
            rolls=reply.rolls + sequel.rolls,
            keepers=reply.keepers or sequel.keepers,
            sequel=sequel.sequel,
        )
    return reply


def as_json(reply: Reply | None) -> dict[str, Any]:
    """Return a reply as the object that `tabard chat --json` prints."""
    if reply is None:
        return {"ok": None, "text": "", "private": {}, "rolls": []}
    return {
        "ok": reply.ok,
        "text": as_text(reply.public),
        "private": {_name(user): as_text(parts) for user, parts in reply.private.items()},
        "rolls": [
            {"expression": roll.expression, "total": roll.total, **roll.judgement}
            for roll in reply.speaker.filter(reply.rolls)
        ],
    }


def as_screen(reply: Reply) -> str:
    """Return a reply as the terminal shows it: the public text, and then each private one with its reader."""
    private = (
        worded(say("terminal.private", name=_name(user), text=as_text(parts)), reply.lang)
        for user, parts in reply.private.items()
    )
    return "\n".join(filter(None, [as_text(reply.public), *private]))


def _name(user: str) -> str:
    return user.removeprefix("terminal:")
