"""Laying out one part of a reply as messages, each within Discord's limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tabard.actions import File, Part, Text, as_text, read_pictures, say
from tabard.text import one_line
from tabard.wording import Lang, Span, Spans, render, voice
from tabard_discord.commands import Json
from tabard_discord.markup import mentioned, pages, size

MAX_MESSAGE_CHARS = 2_000
MAX_MESSAGES = 4
MAX_FILE_BYTES = 10 * 2**20
_MAX_EMBEDS_CHARS = 6_000
_MAX_EMBEDS = 10
_MAX_FIELDS = 25
_MAX_FIELD_NAME_CHARS = 256
_MAX_FIELD_VALUE_CHARS = 1_024
_BUTTONS_IN_A_ROW = 5
_MAX_BUTTONS = 25
_MAX_BUTTON_CHARS = 40  # Discord's 80, even if all are emoji.
_BLANK = "\u200b"


@dataclass(slots=True)
class OutgoingMessage:
    """One message, ready to send."""

    content: str = ""
    embeds: list[Json] = field(default_factory=list)
    components: list[Json] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    pings: Sequence[str] = ()
    """The only users whom a mention in it may notify."""
    instead: list["OutgoingMessage"] = field(default_factory=list)
    """What is sent in its place if Discord refuses its file."""

    @property
    def body(self) -> Json:
        """The message as Discord's JSON."""
        attachments = [{"id": number, "filename": file.name} for number, file in enumerate(self.files)]
        filled = {"embeds": self.embeds, "components": self.components, "attachments": attachments}
        pings = [id for id in self.pings if f"<@{id}>" in self.content]
        return {
            "content": self.content,
            "allowed_mentions": {"parse": [], **({"users": pings} if pings else {})},
            **{name: value for name, value in filled.items() if value},
        }


def messages_for(
    part: Part, lang: Lang, buttons: Sequence[tuple[str, str]] = (), heading: Sequence[str] = ()
) -> list[OutgoingMessage]:
    """Return the messages that carry a part.

    Args:
        part: What to send.
        lang: The language of the door's own remarks.
        buttons: Labels and ids. They go on the last message, under all that they refer to.
        heading: Rows of Markdown to put first.
    """
    pictures = read_pictures(part.text)
    text = tuple(span for position, span in enumerate(part.text) if position not in pictures)
    files = list(pictures.values())
    for file in part.files:
        if file.size <= MAX_FILE_BYTES:
            files.append(file)
        else:
            too_large = file.unsent(say("discord.file_too_large", name=file.name))
            text += (Span("\n"), *render(too_large, lang, voice))
    pings = list(dict.fromkeys(filter(None, map(mentioned, text))))
    contents = pages(text, MAX_MESSAGE_CHARS, heading)
    messages = [OutgoingMessage(page, pings=pings) for page in contents] or [OutgoingMessage()]
    for number, embeds in enumerate(_embeds(part.fields)):
        if number:
            messages.append(OutgoingMessage())
        messages[-1].embeds = embeds
    if len(messages) > MAX_MESSAGES + sum(map(size, heading)) // MAX_MESSAGE_CHARS:
        opening = [*heading, *pages(text, MAX_MESSAGE_CHARS // 2)[:1]]
        *first, last = pages(render(say("discord.attached"), lang, voice), MAX_MESSAGE_CHARS, opening)
        whole = File("reply.txt", as_text([part]).encode(errors="replace")[:MAX_FILE_BYTES])
        messages = [*map(OutgoingMessage, first), OutgoingMessage(last, files=[whole], instead=messages)]
    for file in files:
        if messages[-1].files:
            messages.append(OutgoingMessage())
        apology = notice(file.unsent(say("discord.file_refused", name=file.name)), lang)
        without = [messages[-1], apology] if messages[-1] != OutgoingMessage() else [apology]
        messages[-1] = replace(messages[-1], files=[file], instead=without)
    for message in (messages[-1], *messages[-1].instead[-1:]):
        message.components = _rows(buttons[:_MAX_BUTTONS])
    return [message for message in messages if message != OutgoingMessage()]


def notice(text: Text, lang: Lang) -> OutgoingMessage:
    """Return a message of one short sentence. A mention in it shows a name and notifies nobody."""
    return OutgoingMessage(pages(render(text, lang, voice), MAX_MESSAGE_CHARS)[0])


def _embeds(fields: Sequence[tuple[Spans, Spans, bool]]) -> Iterator[list[Json]]:
    """Yield the embeds of each message that the fields need."""
    cells: list[Json] = []
    total = 0
    for label, value, is_wide in fields:
        name = next(iter(pages(label, _MAX_FIELD_NAME_CHARS)), _BLANK)
        values = pages(value, _MAX_FIELD_VALUE_CHARS) or [_BLANK]
        for page in values:
            total += size(name) + size(page)
            if total > _MAX_EMBEDS_CHARS or len(cells) == _MAX_EMBEDS * _MAX_FIELDS:
                yield _grids(cells)
                cells, total = [], size(name) + size(page)
            is_inline = not is_wide and len(values) == 1 and "\n" not in page
            cells.append({"name": name, "value": page, "inline": is_inline})
            name = _BLANK
    if cells:
        yield _grids(cells)


def _grids(cells: list[Json]) -> list[Json]:
    return [{"fields": cells[start : start + _MAX_FIELDS]} for start in range(0, len(cells), _MAX_FIELDS)]


def _rows(buttons: Sequence[tuple[str, str]]) -> list[Json]:
    # By id, since Discord refuses two buttons with the same one.
    grey = {id: {"type": 2, "style": 2, "label": one_line(label, _MAX_BUTTON_CHARS)} for label, id in buttons}
    cells = [{**button, "custom_id": id} for id, button in grey.items()]
    return [
        {"type": 1, "components": cells[start : start + _BUTTONS_IN_A_ROW]}
        for start in range(0, len(cells), _BUTTONS_IN_A_ROW)
    ]
