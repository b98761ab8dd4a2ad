"""Has the model read one chunk of a module, and keeps of its answer what fits the text."""

import asyncio
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, get_args

from tabard.game import DocumentPart
from tabard.text import letters
from tabard_gm.model.client import ModelClient
from tabard_gm.model.errors import ModelError
from tabard_gm.model.response import Message, json_within
from tabard_gm.model.tokens import as_json, tokens_in
from tabard_gm.model.tool_formats import constrained_to, object_schema
from tabard_gm.receipts import without_marks
from tabard_gm.story.modules import prompts
from tabard_gm.story.modules.chunks import Chunk
from tabard_gm.story.modules.evidence import as_listed, borne_out
from tabard_gm.story.modules.parts import goods_in, numbers_in, part
from tabard_gm.story.outline import MonsterNumbers, PartKind

SectionKind = Literal["scene", "truth", "ending", "notes"]

_MAX_LISTED = 30
_STAT_BLOCK_PARAGRAPHS = 8
_ANSWER_SHARE = 0.2
_LISTS: dict[str, PartKind] = {
    "people": "person",
    "clues": "clue",
    "monsters": "monster",
    "treasure": "treasure",
}
_ABOUT_THE_TEXT = ("cut_off", "filtered", "declined")
"""Failures that the same chunk would meet again, so that the reading must go on without its notes."""


class Note(DocumentPart):
    """A section's start, or a thing in a chunk."""

    at: int
    """The paragraph's place in the chunk, from 0."""
    kind: PartKind | Literal["notes"]
    name: str
    about: str = ""
    numbers: MonsterNumbers | None = None


class ChunkNotes(DocumentPart):
    """What the model found in one chunk."""

    sections: list[Note] = []
    things: list[Note] = []
    failed_by: str = ""
    """The model whose answer was of no use, if it wasn't. Another model is asked again."""


def likely_tokens(chunk: Chunk) -> int:
    """Estimate what reading a chunk costs."""
    return tokens_in(prompts.READ) + int(tokens_in(chunk.numbered) * (1 + _ANSWER_SHARE))


async def take_notes(chunk: Chunk, previous: str, model: ModelClient) -> ChunkNotes:
    """Read a chunk in one request. `previous` names the section that the last chunk ended in."""
    rows = [*([as_json(previous=previous)] if previous else []), chunk.numbered, prompts.AFTER_TEXT]
    messages = [{"role": "system", "content": prompts.READ}, {"role": "user", "content": "\n".join(rows)}]
    fields = constrained_to(_schema()) if model.settings.llm_mode == "json" else {}
    try:
        written = json_within((await model.ask(messages, fields)).text)
    except ModelError as error:
        if error.kind not in _ABOUT_THE_TEXT:
            raise
        written = {}
    things = await asyncio.to_thread(lambda: list(_things(written, chunk)))
    notes = ChunkNotes(sections=_sections(written, chunk), things=things)
    # A chunk in the middle of a long section may truly have nothing new.
    if not (notes.sections or (previous and (notes.things or written.get("sections") == []))):
        notes.failed_by = model.settings.llm_model or "?"
    return notes


def _schema() -> Message:
    number, text = {"type": "integer"}, {"type": "string"}
    kind = {"type": "string", "enum": list(get_args(SectionKind))}

    def many(**properties: Message) -> Message:
        return {"type": "array", "items": object_schema(**properties), "maxItems": _MAX_LISTED}

    return object_schema(
        sections=many(start=number, kind=kind, name=text, about=text),
        people=many(at=number, name=text, about=text),
        clues=many(at=number, name=text, about=text),
        monsters=many(at=number, name=text, about=text, numbers=text),
        treasure=many(at=number, name=text),
    )


def _sections(written: Message, chunk: Chunk) -> list[Note]:
    starts: dict[int, Note] = {}
    for at, item in _items(written.get("sections"), "start", chunk):
        kind: Any = item.get("kind") if item.get("kind") in get_args(SectionKind) else "scene"
        made = part("truth" if kind == "truth" else "scene", _text(item, "name"), _text(item, "about"), "")
        if at is not None:
            starts.setdefault(at, Note(at=at, kind=kind, name=made.name, about=made.about))
    return [starts[at] for at in sorted(starts)]


def _things(written: Message, chunk: Chunk) -> Iterator[Note]:
    """Yield the people, clues, monsters and treasure, each at the nearest paragraph that has it."""
    paragraphs = chunk.paragraphs
    for field, kind in _LISTS.items():
        for at, item in _items(written.get(field), "at", chunk):
            made = part(kind, _text(item, "name"), _text(item, "about"), "")
            nearest = _nearest_first(at or 0, chunk)
            if kind == "treasure":
                for goods in goods_in(made.name):
                    listed = ((n, as_listed(paragraphs[n], goods)) for n in nearest)
                    yield from islice((Note(at=n, kind=kind, name=name) for n, name in listed if name), 1)
                continue
            if kind != "clue":
                at = next((n for n in nearest if letters(made.name) in letters(paragraphs[n])), at)
            if at is not None and (made.about or kind != "clue"):
                block = "".join(paragraphs[at : at + _STAT_BLOCK_PARAGRAPHS])
                numbers = borne_out(numbers_in(_text(item, "numbers")), block)
                has_numbers = kind == "monster" and numbers != MonsterNumbers()
                yield Note(
                    at=at,
                    kind=kind,
                    name=made.name,
                    about=made.about,
                    numbers=numbers if has_numbers else None,
                )


def _items(listed: Any, field: str, chunk: Chunk) -> Iterator[tuple[int | None, Message]]:
    """Yield each object that has a name, with the place that it points at, or None if there is none such."""
    for item in listed[: 4 * _MAX_LISTED] if isinstance(listed, list) else ():
        if isinstance(item, dict) and letters(_text(item, "name")):
            number = str(item.get(field))[:6]
            is_there = number.isdecimal() and 1 <= int(number) <= len(chunk.paragraphs)
            yield (int(number) - 1 if is_there else None), item


def _nearest_first(at: int, chunk: Chunk) -> list[int]:
    return sorted(range(len(chunk.paragraphs)), key=lambda place: abs(place - at))


def _text(item: Message, field: str) -> str:
    return without_marks(text).strip() if isinstance(text := item.get(field), str) else ""
