"""The bodies of requests and responses. The models' docstrings are part of the OpenAPI document."""

import base64
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Annotated, Any, NotRequired, cast

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from tabard.actions import MAX_LINE_CHARS, MAX_PICTURES, Action, File, Part, Reply, Trait, as_text, registry
from tabard.game import MAX_NAME_CHARS, MISSING, Json, RollNote, Table
from tabard.wording import Lang, Spans
from tabard_web.pictures import address_of

MAX_INLINE_FILE_BYTES = 2_000_000
MAX_OFFERS = 24
MAX_SECRET_CHARS = 600

Styled = list[tuple[str, str]]
"""Text as runs of `[text, style]`."""


class Body(BaseModel):
    """A request's body, which may have no other fields."""

    model_config = ConfigDict(extra="forbid")


class TypedLine(Body):
    """A line that is typed at the table."""

    text: str = Field(min_length=1, max_length=MAX_LINE_CHARS, description="A command, or ordinary talk")


class LinkCode(Body):
    """The secret of a link or an invitation."""

    code: str = Field(max_length=MAX_SECRET_CHARS, description="What follows `#` in a link")
    name: str = Field("", max_length=MAX_NAME_CHARS, description="An invited friend's name")


class Offer(Body):
    """The call that a button would make."""

    action: str = Field(max_length=100, description="With a space in its name, as a button has it")
    arguments: dict[str, Annotated[str, Field(max_length=200)] | int | None] = Field({}, max_length=8)


class Offers(Body):
    """The buttons to try."""

    calls: list[Offer] = Field(max_length=MAX_OFFERS)


class Subscription(Body):
    """The one message that a client sends over the WebSocket."""

    token: str = Field(max_length=MAX_SECRET_CHARS)
    after: str = Field("", max_length=40, description="The last event's id")


class ShownFile(TypedDict):
    """A file. A large one comes without its content, which `Accept: application/octet-stream` gets."""

    name: str
    size: int
    base64: NotRequired[str]


class ShownPart(TypedDict):
    """What one audience is told. Text is in runs of `[text, style]`, and is never markup.

    `pictures` has an address for each of the text's first runs of the style `picture`.
    """

    audience: str
    text: Styled
    fields: NotRequired[list[tuple[Styled, Styled, bool]]]
    buttons: NotRequired[list[dict[str, Any]]]
    files: NotRequired[list[ShownFile]]
    pictures: NotRequired[list[str]]


class ShownRoll(TypedDict):
    """A roll, with the face of every die.

    A judged roll also has `tested`, the number that was judged, and three flags. `success` is null where
    there was nothing to beat. Some games add a `verdict` of their own, and `facts`.
    """

    expression: str
    total: int
    faces: Sequence[int]
    tested: NotRequired[int]
    success: NotRequired[bool | None]
    critical: NotRequired[bool]
    fumble: NotRequired[bool]
    verdict: NotRequired[str]
    facts: NotRequired[dict[str, bool | int]]


class Answer(TypedDict):
    """All of a reply that the caller may see."""

    ok: bool | None
    text: str
    data: Any
    rolls: list[ShownRoll]
    entry: str | None
    parts: list[ShownPart]
    event: NotRequired[str]
    sequel: NotRequired["Answer"]
    version: NotRequired[str]
    versions: NotRequired[dict[str, str]]
    repeated: NotRequired[bool]


class LinkInfo(TypedDict):
    """Whom a link lets in. An invitation has a `host`, and its friend may have no `name` yet."""

    name: str | None
    host: str | None
    lang: Lang
    is_lang_set: bool


class NewToken(TypedDict):
    """The token that a link was exchanged for."""

    token: str


class NewLink(TypedDict):
    """A link that moves a token's access to another device."""

    link: str


class Failure(TypedDict):
    """A request that was turned away."""

    ok: bool
    error: str
    text: str
    version: NotRequired[str]


@cache
def action_with(trait: Trait) -> Action | None:
    """Return the first action that has a trait. Every plugin is loaded before the first request."""
    return next((action for action in registry if trait in action.traits), None)


@cache
def lapses(action: Action) -> bool:
    """Whether an action's name has the trait `LAPSES` under every rule system that declares it."""
    return all(Trait.LAPSES in each.traits for each in action.by_system.values())


def is_lang_set(table: Table) -> bool:
    """Whether a keeper chose the table's language, which otherwise is only where it started."""
    return table.settings.peek("lang") is not MISSING


def answer(
    ok: bool | None,
    parts: list[Part],
    rolls: Iterable[RollNote] = (),
    data: Json = None,
    entry: str | None = None,
) -> Answer:
    """Return an answer made of parts and rolls that the caller may see."""
    return {
        "ok": ok,
        "text": as_text(parts),
        "data": data,
        "rolls": list(map(_shown_roll, rolls)),
        "entry": entry,
        "parts": [shown_part(part) for part in parts],
    }


def answer_to_speaker(reply: Reply) -> Answer:
    """Return as much of a reply as its speaker may see."""
    own, entry = reply.speaker, reply.entry.id if reply.entry else None
    return answer(reply.ok, own.filter(reply.parts), own.filter(reply.rolls), reply.data, entry)


def shown_part(part: Part, with_files: bool = True) -> ShownPart:
    """Return a part as it is sent to a client."""
    shown: ShownPart = {"audience": part.audience, "text": _styled(part.text)}
    if pictures := [span.picture for span in part.text if span.picture]:
        shown["pictures"] = list(map(address_of, pictures[:MAX_PICTURES]))
    if part.fields:
        shown["fields"] = [(_styled(label), _styled(value), is_wide) for label, value, is_wide in part.fields]
    if part.buttons:
        shown["buttons"] = [
            {"label": label, "action": call.action.name, "arguments": call.arguments}
            | ({"lapses": True} if lapses(call.action) else {})
            for label, call in part.buttons
        ]
    if part.files and with_files:
        shown["files"] = [_shown_file(file) for file in part.files]
    return shown


def _shown_roll(roll: RollNote) -> ShownRoll:
    return cast(
        ShownRoll, {"expression": roll.expression, "total": roll.total, "faces": roll.faces, **roll.judgement}
    )


def _shown_file(file: File) -> ShownFile:
    shown = ShownFile(name=file.name, size=file.size)
    if file.size <= MAX_INLINE_FILE_BYTES:
        shown["base64"] = base64.b64encode(b"".join(file.chunks())).decode()
    return shown


def _styled(spans: Spans) -> Styled:
    return [span[:2] for span in spans]
