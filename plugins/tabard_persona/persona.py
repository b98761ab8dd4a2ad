"""Keeps the bot's wording in step with `persona.toml`. A faulty entry is left out, and the others used."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from tabard.actions import Call, Context, Proceed, Result, intercept, say
from tabard.content import ContentFile, ContentKind, Picture, UnreadableFile, log_fault
from tabard.text import nearest, one_line
from tabard.wording import LANGUAGES, Lang, Phrase, Refusal, Style, Variants, catalog, voice, worded
from tabard_persona.templates import read_template

FILE_NAME = "persona.toml"
MAX_FILE_BYTES = 1_000_000
MAX_FAULTS = 50

_WEIGHT = re.compile(r"::([0-9]{1,9})::")


@dataclass
class Persona:
    """The operator's wordings by key and language, and the faults in their file."""

    variants: dict[tuple[str, Lang], Variants] = field(default_factory=dict)
    faults: list[Phrase] = field(default_factory=list)
    pictures: dict[str, Picture] = field(default_factory=dict)
    """The pictures in the wordings, by their codes."""

    def all_faults(self) -> list[Phrase]:
        """Return the file's faults, and those that its pictures have now. This blocks."""
        of_pictures = filter(None, map(Picture.fault, self.pictures.values()))
        return [*self.faults, *(say("persona.fault.picture", fault=fault) for fault in of_pictures)]


def read_persona(text: str) -> Persona:
    """Return the entries in a persona file that can be used, and the faults of the others."""
    try:
        entries = list(_entries(tomllib.loads(text), ()))
    except (ValueError, RecursionError) as error:
        return Persona(faults=[say("persona.fault.syntax", cause=one_line(str(error), 120))])
    persona = Persona()
    # An entry for one language comes later, and so wins over one for both.
    for key, langs, written in sorted(entries, key=lambda entry: -len(entry[1])):
        try:
            if key in catalog:
                variants = _variants(key, written)
                persona.variants.update({(key, lang): variants for lang in langs})
            elif len(persona.faults) < MAX_FAULTS:
                raise _unknown(key)
        except Refusal as fault:
            persona.faults.append(say("persona.fault.in_entry", key=one_line(key, 60), fault=fault.phrase))
    return persona


def _entries(
    table: Mapping[str, Any], path: tuple[str, ...]
) -> Iterator[tuple[str, tuple[Lang, ...], object]]:
    """Yield each entry's key, languages and value. A language may come before the key or after it."""
    for name, value in table.items():
        parts = (*path, *name.split("."))
        if isinstance(value, dict):
            yield from _entries(value, parts)
        elif langs := tuple(lang for lang in LANGUAGES if lang in (parts[0], parts[-1])):
            yield ".".join(parts[1:] if parts[0] in LANGUAGES else parts[:-1]), langs, value
        else:
            yield ".".join(parts), LANGUAGES, value


def _variants(key: str, written: object) -> Variants:
    templates, weights = [], []
    for text in written if isinstance(written, list) else [written]:
        if not isinstance(text, str):
            raise Refusal("persona.fault.not_text")
        weight = _WEIGHT.match(text)
        templates.append(read_template(key, text[weight.end() :] if weight else text))
        weights.append(int(weight[1]) if weight else 1)
    if not any(weights):
        raise Refusal("persona.fault.empty")
    return Variants(tuple(templates), tuple(weights))


def _unknown(key: str) -> Refusal:
    if likely := nearest(key, catalog, 0.75):
        return Refusal("persona.fault.near_key", likely=likely)
    return Refusal("persona.fault.key")


_NO_PERSONA = Persona()


def _read(file: ContentFile[Persona]) -> Persona:
    try:
        persona = read_persona(file.text())
    except UnreadableFile as error:
        fault = say(f"persona.fault.{error.reason}", limit=MAX_FILE_BYTES // 10**6, cause=str(error))
        persona = Persona(faults=[fault])
    pieces = (
        piece for each in persona.variants.values() for template in each.templates for piece in template
    )
    codes = (piece.text for piece in pieces if piece.style is Style.PICTURE)
    persona.pictures = {code: Picture(code, file.path.parent) for code in codes}
    for fault in persona.all_faults():
        log_fault(file.path, worded(fault))
    return persona


PERSONA_FILE = ContentKind(
    FILE_NAME,
    _read,
    MAX_FILE_BYTES,
    faults_in=Persona.all_faults,
    is_empty=lambda persona: not persona.variants,
)


@lru_cache  # Joining and hashing the path would cost more than checking the file does.
def _file_in(data: Path) -> ContentFile[Persona]:
    return PERSONA_FILE.file(data / FILE_NAME)


def current_persona(ctx: Context) -> Persona:
    """Return the persona as its file has it now. With no file, the persona is empty."""
    return _file_in(ctx.settings.data).get(_NO_PERSONA)


@intercept
def apply_persona(ctx: Context, call: Call, proceed: Proceed) -> Result:
    """Have the reply to a call worded by the current persona, so that no door has to check the file."""
    persona = current_persona(ctx)
    voice.variants, voice.pictures = persona.variants, persona.pictures
    return proceed(call)
