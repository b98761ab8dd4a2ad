"""A result after its commit, worded in the table's language: what a door sends."""

import asyncio
import itertools
import logging
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from tabard.actions.arguments import Spoken, is_marked
from tabard.actions.attachments import File, Request
from tabard.actions.calls import Call, Result
from tabard.content.pictures import MAX_PICTURE_BYTES
from tabard.game import TABLE, Audience, Entry, Json, Origin, RollNote, UserId, Viewer
from tabard.wording import Lang, Refusal, Span, Spans, Text, plain, render, voice
from tabard.wording.text_filter import filtered, filtered_spans, text_filters

log = logging.getLogger(__name__)

MAX_PICTURES = 10

_MAX_ROW_CHARS = 32  # Characters of fields on one line: about a phone's width.
_IDS = map(f"{secrets.token_hex(4)}-{{}}".format, itertools.count())


@dataclass(frozen=True, slots=True)
class Part:
    """The text, fields, files and buttons that one audience is sent."""

    audience: Audience
    text: Spans
    fields: tuple[tuple[Spans, Spans, bool], ...]
    files: tuple[File, ...]
    buttons: tuple[tuple[str, Call], ...]
    off_record: bool = False

    @classmethod
    def worded(cls, result: Result, lang: Lang) -> "Part":
        """Return a result's own part, in a language, with the operator's wording, and filtered."""
        return cls(
            result.audience,
            render(result.text, lang, voice),
            tuple(
                (render(label, lang, voice), render(value, lang, voice), is_wide)
                for label, value, is_wide in result.fields
            ),
            tuple(result.files),
            tuple((plain(render(label, lang, voice)), call) for label, call in result.buttons),
            result.off_record,
        )._filtered()

    def _filtered(self) -> "Part":
        if not text_filters:
            return self
        return replace(
            self,
            text=filtered_spans(self.text),
            fields=tuple((filtered_spans(a), filtered_spans(b), is_wide) for a, b, is_wide in self.fields),
            files=tuple(file.filtered() for file in self.files),
            buttons=tuple((filtered(label), call) for label, call in self.buttons),
        )

    def flowed(self) -> Spans:
        """Return the text and then the fields, a few to a line, for a door with no grids."""
        spans, width = list(self.text), _MAX_ROW_CHARS
        for label, value, is_wide in self.fields:
            cell = (*label, Span(" "), *value)
            length = _MAX_ROW_CHARS if is_wide else len(plain(cell))
            is_new_row = width + length >= _MAX_ROW_CHARS
            spans += [Span("\n" if is_new_row else " | "), *cell] if spans else cell
            width = length if is_new_row else width + len(" | ") + length
        return tuple(spans)


@dataclass(frozen=True, slots=True)
class Reply:
    """What a door sends after a call: its parts for each audience, and its requests to the platform."""

    origin: Origin
    lang: Lang
    parts: tuple[Part, ...]
    ok: bool = True
    """False for a refusal or a failure."""
    data: Json = None
    rolls: tuple[RollNote, ...] = ()
    entry: Entry | None = None
    """The ledger entry that was made, unfiltered. None when nothing changed."""
    requests: tuple[Request, ...] = ()
    speaker: Viewer = field(default_factory=Viewer)
    keepers: tuple[UserId, ...] = ()
    """Who gets a part for the keepers, besides a speaker who is one."""
    sequel: "asyncio.Future[Reply] | None" = None
    """The reply of slow work that this call set off. A door sends it after this one. It may have its own."""
    is_silent: bool = False
    """Whether the caller is banned or flooding. A door that need not answer then sends nothing."""
    id: str = field(default_factory=_IDS.__next__, compare=False)
    """The id by which a recall of its messages will name it."""

    async def with_sequels(self) -> AsyncIterator["Reply"]:
        """Yield this reply, and then each sequel once that is ready."""
        yield (reply := self)
        while reply.sequel:
            yield (reply := await reply.sequel)

    def with_note(self, text: Text) -> "Reply":
        """Return the reply with one of a door's own sentences after its public parts."""
        return replace(self, parts=(*self.parts, Part.worded(Result(text), self.lang)))

    @property
    def wants_talk(self) -> bool:
        """Whether the call has started a log, which a door that can't hear ordinary talk should warn of."""
        return any(request.kind == "hear_talk" for request in self.requests)

    @property
    def public(self) -> list[Part]:
        """The parts that the whole table may see."""
        return Viewer().filter(self.parts)

    @property
    def private(self) -> dict[UserId, list[Part]]:
        """The other parts, by the user who must get them."""
        hidden = [part for part in self.parts if part.audience != TABLE]
        viewers = {part.audience: Viewer(part.audience) for part in hidden if ":" in part.audience}
        viewers.update({user: Viewer(user, is_keeper=True) for user in self.keepers})
        viewers[self.origin.speaker.user] = self.speaker
        seen = {user: viewer.filter(hidden) for user, viewer in viewers.items()}
        return {user: parts for user, parts in seen.items() if parts}


def flowed(parts: list[Part]) -> Spans:
    """Return several parts as one run of spans, each on lines of its own."""
    return tuple(span for part in parts for span in (Span("\n"), *part.flowed()))[1:]


def as_text(parts: list[Part]) -> str:
    """Return several parts as plain text."""
    return plain(flowed(parts))


def read_pictures(spans: Spans) -> dict[int, File]:
    """Return the pictures of one message by their spans' positions. This blocks if there are any.

    One that can't be read is left out, as are those past `MAX_PICTURES` or `MAX_PICTURE_BYTES` in all.
    """
    files, room = dict[int, File](), MAX_PICTURE_BYTES
    sources = ((position, span.picture) for position, span in enumerate(spans) if span.picture)
    for position, source in itertools.islice(sources, MAX_PICTURES):
        try:
            file = File(*source.read())
        except Refusal as refusal:
            log.warning("The picture %s was not sent: %s", source, refusal)
            continue
        if file.size <= room:
            files[position], room = file, room - file.size
    return files


def spoken(call: Call) -> str:
    """Return what a call says aloud: the text of its arguments that are marked `Spoken`."""
    fields = call.action.options
    return "\n".join(str(call.arguments.get(name, "")) for name in fields if is_marked(fields[name], Spoken))
