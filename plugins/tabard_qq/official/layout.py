"""Joining pieces into one message, in forms that grow plainer for as long as QQ refuses it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from tabard.actions import Part, Result, Text, as_text, say
from tabard.text import clip, split_text
from tabard.wording import Lang
from tabard_qq.official.faults import Fault
from tabard_qq.official.links import without_dotted_words, without_links
from tabard_qq.official.waiting import Piece

MAX_MESSAGE_BYTES = 2_400  # QQ states no limit. Other bots send up to 2,800, and a note may be added to this.
MAX_BUTTONS = 25

_MIN_MESSAGE_BYTES = 300
_MAX_LABEL_CHARS = 10
_MAX_ROWS = 5
_LATE_MINUTES = 5
_TEXT, _MARKDOWN, _MEDIA = 0, 2, 7
_CALLBACK, _EVERYBODY = 1, 2
_TAG_START = re.compile(r"<(?=[@#/!a-zA-Z])|@(?=everyone)")
_MARKDOWN_SIGN = re.compile(r"[\\*_~`]|(?<=\])\(|^ *(?:[#>]|[+=-](?=[\s=-])|[0-9]+\.(?=\s))", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Form:
    """How a message is written."""

    may_be_markdown: bool
    registered: str | None
    """The bot's own public address, for as long as QQ may take links to it."""
    max_bytes: int = MAX_MESSAGE_BYTES
    may_be_media: bool = True
    hides_dots: bool = False
    is_joined: bool = True
    is_withheld: bool = False
    """Whether only a notice is sent in the text's place."""

    def plainer(self, fault: Fault, refused: "Composed") -> Self | None:
        """Return the form to try after a refusal, or None if not even a notice can be sent."""
        if refused.body["msg_type"] == _MEDIA:
            return replace(self, may_be_media=False)
        if fault is Fault.LINK and self.registered and self.registered in refused.text:
            return replace(self, registered=None)
        if fault is Fault.LINK and not self.hides_dots:
            return replace(self, hides_dots=True)
        if (
            fault is Fault.TOO_LONG
            and (half := min(self.max_bytes, _size(refused.text)) // 2) >= _MIN_MESSAGE_BYTES
        ):
            return replace(self, max_bytes=half)
        if refused.body["msg_type"] == _MARKDOWN:
            return replace(self, may_be_markdown=False)
        if refused.taken > 1:
            return replace(self, is_joined=False)
        return None if self.is_withheld else replace(self, is_withheld=True)


class Composed(NamedTuple):
    """A message, and how much it takes from the front of the pieces."""

    body: dict[str, Any]
    text: str
    taken: int
    rest: list[Piece]
    """What is left of a piece that didn't fit."""


def compose(pieces: Sequence[Piece], form: Form, is_last: bool, has_others: bool) -> Composed:
    """Return a message of as many of the first pieces as fit.

    Args:
        pieces: What is to be sent, in order.
        form: How to write it.
        is_last: Whether no other message can follow for now. It then says if something is left.
        has_others: Whether anything besides `pieces` is left.
    """
    first = pieces[0]
    if first.media and form.may_be_media:
        return Composed({"msg_type": _MEDIA, "media": {"file_info": first.media}}, "", 1, [])
    taken, rest = _take(pieces, form)
    if form.is_withheld:
        taken = [Piece(user=first.user, text=worded(say("qqbot.withheld"), first.lang), lang=first.lang)]
    texts = [
        without_dotted_words(each.text) if form.hides_dots else without_links(each.text, form.registered)
        for each in taken
    ]
    notes = [say("qqbot.link_changed")] if texts != [each.text for each in taken] else []
    if is_last and (rest or has_others or len(taken) < len(pieces)):
        notes.append(say("qqbot.more"))
    ending = [worded(note, first.lang) for note in notes]
    text = "\n".join(["\n\n".join(texts), *ending])
    buttons = next((each.buttons for each in reversed(taken) if each.buttons), [])
    # A mention calls on nobody in plain text. A link is sent plain, so that no escape becomes part of it.
    has_link = form.registered and form.registered in text
    if has_link or not (form.may_be_markdown and (buttons or any(each.mentions for each in taken))):
        return Composed({"msg_type": _TEXT, "content": _literal(text)}, text, len(taken), rest)
    marked = "\n\n".join(_markdown(each, piece.mentions) for each, piece in zip(texts, taken, strict=True))
    body = {"msg_type": _MARKDOWN, "markdown": {"content": "\n".join([marked, *ending])}}
    keyboard = {"keyboard": _keyboard(buttons, first.lang)} if buttons else {}
    return Composed(body | keyboard, text, len(taken), rest)


def with_ages(pieces: Sequence[Piece], now: float) -> list[Piece]:
    """Return the pieces with their age before each that has waited long. It may hold a code that expires."""
    aged, last = [], 0
    for piece in pieces:
        minutes = int(now - piece.at) // 60 if piece.at and not piece.media else 0
        if minutes >= _LATE_MINUTES and minutes != last:
            hours = minutes // 60
            age = say("qqbot.hours_late", hours=hours) if hours > 1 else say("qqbot.late", minutes=minutes)
            aged.append(piece.model_copy(update={"text": f"{worded(age, piece.lang)}\n{piece.text}"}))
        else:
            aged.append(piece)
        last = minutes
    return aged


def worded(text: Text, lang: Lang) -> str:
    """Return one of the door's own sentences as plain text."""
    return as_text([Part.worded(Result(text), lang)])


def _take(pieces: Sequence[Piece], form: Form) -> tuple[list[Piece], list[Piece]]:
    """Return the pieces of one message, and what is left of the first if that alone is too long."""
    first = pieces[0]
    if (room := form.max_bytes - _size(first.text)) < 0:
        fitting = len(first.text.encode()[: form.max_bytes].decode(errors="ignore"))
        head = next(split_text(first.text, fitting))
        tail = first.text[len(head) :].removeprefix("\n")
        rest = [first.model_copy(update={"text": tail})] if tail.strip() else []
        return [first.model_copy(update={"text": head, "buttons": [] if rest else first.buttons})], rest
    taken = [first]
    for piece in pieces[1:] if form.is_joined else ():
        if piece.media or (room := room - _size(piece.text) - len("\n\n")) < 0:
            break
        taken.append(piece)
    return taken, []


def _size(text: str) -> int:
    return len(text.encode())


def _literal(text: str) -> str:
    """Return text in which QQ finds no tag. It has no escape for one, so an invisible space breaks each."""
    return _TAG_START.sub("\\g<0>\u200b", text)


def _markdown(text: str, mentions: dict[str, str]) -> str:
    def escaped(run: str) -> str:
        return _MARKDOWN_SIGN.sub(lambda sign: f"{sign[0][:-1]}\\{sign[0][-1]}", _literal(run))

    if not mentions:
        return escaped(text)
    names = "|".join(map(re.escape, sorted(mentions, key=len, reverse=True)))
    runs = enumerate(re.split(f"({names})", text))
    return "".join(f'<qqbot-at-user id="{mentions[run]}" />' if n % 2 else escaped(run) for n, run in runs)


def _keyboard(buttons: Sequence[tuple[str, str]], lang: Lang) -> dict[str, Any]:
    action = {
        "type": _CALLBACK,
        "permission": {"type": _EVERYBODY},
        "unsupport_tips": worded(say("qqbot.no_buttons"), lang),
    }
    drawn = []
    for number, (label, data) in enumerate(buttons):
        shown = clip(without_dotted_words(label), _MAX_LABEL_CHARS)
        look = {"label": shown, "visited_label": shown, "style": 1}
        drawn.append({"id": str(number), "render_data": look, "action": action | {"data": data}})
    width = max(3, -(-len(drawn) // _MAX_ROWS))  # More than three are hard to read on a phone.
    return {"content": {"rows": [{"buttons": drawn[n : n + width]} for n in range(0, len(drawn), width)]}}
