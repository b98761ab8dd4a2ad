"""`/persona`: the operator's view of the file, and the way from a reply's words to its key."""

import asyncio
import json
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated

from pydantic import Field

from tabard.actions import Args, Context, File, Refusal, Reply, Result, Role, action, lines, registry, say
from tabard.console import console_action
from tabard.engine import Draft
from tabard.text import fold, one_line
from tabard.wording import LANGUAGES, Lang, Span, Style, Template, catalog
from tabard_persona.persona import FILE_NAME, Persona, current_persona
from tabard_persona.templates import write_template

DEFAULTS_NAME = "persona.defaults.toml"

_MAX_FAULTS = 10
_MAX_FOUND = 5

_OTHER_LANGUAGE = 0.5
_HEADING = """\
# Every reply, as Tabard words it. Copy a line into persona.toml, under [zh] or [en], and change it there.
# 这里是 Tabard 的全部默认回复。把想改的行复制到 persona.toml 的 [zh] 或 [en] 下面，再修改即可。
"""


class FindArgs(Args):
    """Words from a reply, or a part of its key."""

    words: Annotated[str, Field(min_length=1, max_length=2_000)]


@action("persona check", aliases=["reload"], role=Role.OPERATOR, default=True, rank=950)
def check(ctx: Context, args: Args) -> Result:
    """Show how many replies the persona words, and its faults."""
    persona = current_persona(ctx)
    if not persona.variants and not persona.faults:
        return Result(say("persona.none", file=FILE_NAME))
    unshown = len(persona.faults) - _MAX_FAULTS
    return Result(
        lines(
            say("persona.in_use", file=FILE_NAME, count=len({key for key, _ in persona.variants})),
            say("persona.faults") if persona.faults else "",
            *persona.faults[:_MAX_FAULTS],
            say("persona.more_faults") if unshown > 0 else "",
        )
    )


@action("persona find", role=Role.OPERATOR)
def find_key(ctx: Context, args: FindArgs) -> Result:
    """Show the entries for the replies that have some words, ready to paste into the file."""
    found = find(args.words, ctx.table.lang, current_persona(ctx))
    if not found:
        raise Refusal("persona.not_found", words=one_line(args.words, 40))
    lang = found[0][1]
    keys = [key for key, each in found if each == lang]
    rows = [f"[{lang}]", *(entry_line(key, lang) for key in keys[:_MAX_FOUND])]
    more = say("persona.more_found", count=len(keys) - _MAX_FOUND) if keys[_MAX_FOUND:] else ""
    return Result(lines(Span("\n".join(rows), Style.CODE), more), keys)


@action("persona defaults", role=Role.OPERATOR)
def write_defaults(ctx: Context, args: Args) -> Result:
    """Write every reply's default wording to a file in the data folder."""
    return Result(job=partial(_write, ctx.settings.data / DEFAULTS_NAME))


@console_action("persona template")
async def download_defaults(draft: Draft, args: Args) -> Result:
    """Send every reply's default wording as a file."""
    return Result(files=[File(DEFAULTS_NAME, (await asyncio.to_thread(all_entries)).encode())])


async def _write(path: Path, draft: Draft) -> Reply:
    try:
        await asyncio.to_thread(lambda: path.write_text(all_entries(), "utf-8"))
    except OSError as error:
        raise Refusal("persona.not_written", file=path.name, cause=error.strerror or "?") from None
    return await draft.answer(Result(say("persona.written", file=path.name, own=FILE_NAME)))


def find(words: str, lang: Lang, persona: Persona) -> list[tuple[str, Lang]]:
    """Return the keys that fit a part of a key, a part of a reply or a whole reply, likeliest first."""
    words = fold(words)
    scores = {}
    # Of replies that read alike, the commoner command's comes first, however the plugins were loaded.
    ranks = {command.name: place for place, command in enumerate(registry.commands)}
    for key in sorted(catalog, key=lambda key: (ranks.get(key.partition(".")[0], len(ranks)), key)):
        for each in LANGUAGES:
            own = persona.variants.get((key, each))
            templates = [catalog.template(key, each), *(own.templates if own else ())]
            by_key = len(words) / len(key) if words in key and each == lang else 0
            likeness = max(by_key, *(_likeness(words, template) for template in templates))
            scores[key, each] = likeness * (1 if each == lang else _OTHER_LANGUAGE)
    best: dict[str, Lang] = {}
    for key, each in sorted(filter(scores.__getitem__, scores), key=lambda entry: -scores[entry]):
        best.setdefault(key, each)
    return list(best.items())


def entry_line(key: str, lang: Lang) -> str:
    """Return a reply's default wording as a line of TOML."""
    return f'"{key}" = {json.dumps(write_template(catalog.template(key, lang)), ensure_ascii=False)}'


def all_entries() -> str:
    """Return a persona file that holds every reply's default wording."""
    return "\n".join([_HEADING, *_sections()])


def _sections() -> Iterator[str]:
    for lang in LANGUAGES:
        yield f"[{lang}]"
        for _, keys in groupby(sorted(catalog), key=lambda key: key.partition(".")[0]):
            yield "".join(f"{entry_line(key, lang)}\n" for key in keys)


def _likeness(words: str, template: Template) -> float:
    """Return how much of the longer one the shorter accounts for, or 0 if neither holds the other."""
    fixed = [fold(piece.text) for piece in template if not piece.is_placeholder]
    if words in (whole := "".join(fixed)):
        return len(words) / len(whole)
    position = 0
    for text in fixed:
        if (position := words.find(text, position)) < 0:
            return 0
        position += len(text)
    # In bytes, since a Chinese character says more than a letter does.
    size = sum(len(each.encode()) if each.isalpha() else 0.25 for each in whole if not each.isspace())
    return size / len(words.encode())
