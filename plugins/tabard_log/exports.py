"""A log as a text, Markdown or HTML file, which is kept for a day in case it could not be sent.

Each format yields its text in pieces, so a file is written a line at a time, and escapes what players wrote.
"""

import asyncio
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Literal

from tabard.actions import Happening, SavedFile, on, say
from tabard.engine import Engine, Services
from tabard.settings import Settings
from tabard.store import JsonObject, PartitionId, make_private
from tabard.wording import Lang, filtered, plain, render
from tabard_log.storage import ANSWERS, OUT_OF_CHARACTER, Line, Log, with_logs

Format = Literal["text", "markdown", "html"]
Formatter = Callable[[str, Iterable[Line], Lang], Iterator[str]]

_LIKE_A_HEADER = re.compile(r"[0-9]:[0-9]{2}(?: #[0-9]+)?\s*$|^\s*[0-9]{4}[-/][0-9]{1,2}[-/][0-9]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+=-]|^[0-9]+[.)](?=\s|$)")
_GOLDEN_ANGLE = 137.5  # Each new hue falls in the widest gap that is left.
_PAGE = """<!doctype html>
<html lang="{lang}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
<h1>{title}</h1>
<input id="ooc" type="checkbox" checked> <label for="ooc">{switch}</label>
<main>
"""

FOLDER = ".exports"  # The dot keeps it out of backups.
_MAX_AGE_SECONDS = 24 * 3600
_NOT_IN_A_FILE_NAME = re.compile(r'[\\/:*?"<>|]|^\.')
_MAX_STEM_CHARS = 50


def as_text(title: str, lines: Iterable[Line], lang: Lang) -> Iterator[str]:
    """Yield a log as QQ's log painters read it: `Name(id) 2026/01/31 20:15:00`, then the words."""
    for line in lines:
        id = "0" if line.kind in ANSWERS else line.user.partition(":")[2]
        # Between invisible spaces, no row of a message can pass for another speaker's header.
        rows = (f"\u200b{row}\u200b" if _LIKE_A_HEADER.search(row) else row for row in line.text.splitlines())
        yield f"{line.name}({id}) {datetime.fromtimestamp(line.at):%Y/%m/%d %H:%M:%S}\n"
        yield "\n".join(rows) + "\n\n"


def as_markdown(title: str, lines: Iterable[Line], lang: Lang) -> Iterator[str]:
    """Yield a log as Markdown, with a heading for each day and the bot's replies as quotes."""
    yield f"# {_literal(title)}\n\n"
    for day, clock, line in _dated(lines):
        if day:
            yield f"## {day}\n\n"
        rows = [f"**{_literal(line.name)}** {clock}", *filter(None, map(_literal, line.text.splitlines()))]
        margin = "> " if line.kind == "reply" else ""
        yield "  \n".join(margin + row for row in rows) + "\n\n"


def as_html(title: str, lines: Iterable[Line], lang: Lang) -> Iterator[str]:
    """Yield a log as one web page, which runs no script and loads nothing."""
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    switch = escape(plain(render(say("log.show_ooc"), lang)))
    yield _PAGE.format(lang=lang, title=escape(title), style=style, switch=switch)
    hues: dict[str, int] = {}
    for day, clock, line in _dated(lines):
        if day:
            yield f"<h2>{day}</h2>\n"
        kind, colour = "ooc" if line.kind in OUT_OF_CHARACTER else escape(line.kind), ""
        if line.kind not in ANSWERS:
            hue = hues.setdefault(line.user, int(215 + _GOLDEN_ANGLE * len(hues)) % 360)
            colour = f' style="--hue:{hue}"'
        speaker = f"<b dir=auto>{escape(line.name)}</b> <time>{clock}</time>"
        yield f'<article class="{kind}"{colour}>{speaker}<p dir=auto>{escape(line.text)}</p></article>\n'
    yield "</main>\n</html>\n"


FORMATTERS: dict[Format, tuple[str, Formatter]] = {
    "text": (".txt", as_text),
    "markdown": (".md", as_markdown),
    "html": (".html", as_html),
}


def _dated(lines: Iterable[Line]) -> Iterator[tuple[str, str, Line]]:
    """Yield each line with its time, and with its day if it is that day's first."""
    last = ""
    for line in lines:
        day, clock = f"{datetime.fromtimestamp(line.at):%Y-%m-%d %H:%M}".split()
        yield "" if day == last else day, clock, line
        last = day


def _literal(row: str) -> str:
    """Return a row with Markdown's special characters escaped."""
    return _MARKDOWN.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", row.strip())


async def export(
    engine: Services, table: str, log: Log, format: Format, ooc: bool, lang: Lang
) -> tuple[SavedFile, int]:
    """Write a log to a file, and return the file and how many lines it holds."""
    suffix, formatter = FORMATTERS[format]
    path = engine.settings.data.absolute() / FOLDER / f"{log.id}{'' if ooc else '-ic'}{suffix}"
    changes = await with_logs(engine, table, lambda storage: storage.changes(log))
    count = 0

    def wanted(items: Iterator[JsonObject]) -> Iterator[Line]:
        nonlocal count
        for item in filter(None, map(changes.applied_to, items)):
            if ooc or item["kind"] not in OUT_OF_CHARACTER:
                count += 1
                yield Line(**{**item, "name": filtered(item["name"]), "text": filtered(item["text"])})

    def write(items: Iterator[JsonObject]) -> Path:
        make_private(path.parent)
        _remove(path.parent, "*", time.time() - _MAX_AGE_SECONDS)
        # Under another name until it is whole, since the last one may still be on its way to a chat.
        unfinished = path.with_stem(f"{path.stem}_{secrets.token_hex(4)}")
        try:
            with unfinished.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(formatter(filtered(log.name), wanted(items), lang))
        except BaseException:
            unfinished.unlink(missing_ok=True)
            raise
        try:
            return unfinished.replace(path)
        except PermissionError:  # Windows won't replace the last one while the QQ client has it open.
            return unfinished

    written = await engine.store.scan(PartitionId("tables", table), log.stream, write)
    return SavedFile(_NOT_IN_A_FILE_NAME.sub("_", log.name[:_MAX_STEM_CHARS]) + suffix, written), count


async def discard(settings: Settings, log: Log | None = None) -> None:
    """Remove one log's files, or those of every log."""
    await asyncio.to_thread(_remove, settings.data / FOLDER, f"{log.id}*" if log else "*", float("inf"))


@on("forgotten")
async def discard_all(engine: Engine, happening: Happening) -> None:
    """Remove every exported file once a user is forgotten, since any may hold their lines."""
    await discard(engine.settings)


def _remove(folder: Path, pattern: str, written_before: float) -> None:
    for path in folder.glob(pattern):
        with suppress(OSError):
            if path.stat().st_mtime < written_before:
                path.unlink()
