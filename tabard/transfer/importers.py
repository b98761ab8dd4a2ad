"""The registered formats of files and of sheets, and the steps that every import and export shares."""

from bisect import insort
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from tabard.content import UnreadableFile
from tabard.game import Json
from tabard.settings import DEFAULT_PLATFORM
from tabard.store import Progress, unreported
from tabard.text import counted, first_lines, one_line
from tabard.transfer.reading import TransferError, UnknownFormat, read_object
from tabard.transfer.work import Work
from tabard.wording import Lang

_MAX_FAULTS = 100

ImportedSheet: TypeAlias = tuple[str | None, dict[str, Json] | None, list[str]]
"""The character's name, the values that replace the sheet's, and lines of `.st` edits to make after that."""

SheetFormat: TypeAlias = Callable[[str], ImportedSheet | None]


class ImportPath(NamedTuple):
    """A file or a folder that an importer is asked to recognise."""

    path: Path
    json: dict[str, Any] | None
    """The file's content, or None if this is a folder or anything but one JSON object."""
    now: float
    platform: str
    """The platform that bare ids in it belong to."""
    progress: Progress
    lang: Lang = "en"
    """The operator's language."""


class Source(Protocol):
    """What an importer has read. It may be sent to the running bot, so declare its classes `portable`."""

    @property
    def title(self) -> str:
        """What it is, to follow the word “Imported”: `a kv.json with 3 users`."""

    async def faults(self, work: Work) -> list[str]:
        """Return a line for each value that is outside a schema or past a limit. Store nothing."""

    async def store(self, work: Work) -> None:
        """Store it, and add a line to `work.done` for each thing that changed."""


@runtime_checkable
class LargeSource(Source, Protocol):
    """A source that is too large for memory, and so reaches the running bot as files."""

    def unpack(self, folder: Path, progress: Progress) -> None:
        """Put what `store` will need in an empty folder, which the bot can read until the import is over.

        It is called first, where the source was read. It may block, and raise `TransferError`.
        """


Importer: TypeAlias = Callable[[ImportPath], Source | None]
Exporter: TypeAlias = Callable[[Work], Awaitable[Any]]

_importers: list[tuple[int, str, Importer]] = []
exporters: dict[str, Exporter] = {}
campaign_formats: list[str] = []
_sheet_formats: list[tuple[int, SheetFormat]] = []


def register_importer(name: str, read: Importer, rank: int = 50) -> None:
    """Let `tabard import` read another kind of file or folder.

    Args:
        name: What such a file is called, for the message that lists what can be imported.
        read: Takes an `ImportPath`, and returns a `Source`, or None if the path is of another kind. It
            raises `TransferError` for one of its own kind that is damaged.
        rank: Importers are asked in this order, lowest first. Those that guess have more than 50.
    """
    insort(_importers, (rank, name, read), key=lambda importer: importer[:2])


def register_exporter(format: str, write: Exporter, takes_campaign: bool = False) -> None:
    """Add a choice to `tabard export --format`.

    Args:
        format: The word that chooses it.
        write: An async function that takes a `Work`, and returns the file's content as JSON data.
        takes_campaign: Whether it exports one campaign, which it reaches with `Work.at_campaign`.
    """
    exporters[format] = write
    if takes_campaign:
        insort(campaign_formats, format)


def read_source(
    path: Path,
    now: float,
    platform: str = DEFAULT_PLATFORM,
    progress: Progress = unreported,
    lang: Lang = "en",
) -> Source:
    """Return what the first importer to recognise a path reads from it, or raise `TransferError`."""
    names = sorted({name for _, name, _ in _importers}, key=str.lower)
    known = f"a {', '.join(names[:-1])} or {names[-1]}"
    content, fault = None, f"{path} is a folder, but no importer knows what it holds. Name a file instead."
    try:
        if not path.is_dir():
            keys = one_line(", ".join(list(content := read_object(path))[:5]), 100)
            fault = f"{path} is JSON, but not {known}. Its keys are: {keys}."
    except TransferError as error:  # It may be in a format that is not JSON.
        fault = str(error)
    try:
        for _, _, read in _importers:
            if (source := read(ImportPath(path, content, now, platform, progress, lang))) is not None:
                return source
    except UnreadableFile as error:
        fault = f"{path} can't be read: {error}."
    raise UnknownFormat(fault)


async def run_import(work: Work, source: Source, keep_invalid: bool = False) -> None:
    """Import a source. All of it is checked before any of it is stored."""
    if faults := await source.faults(work):
        listing = "".join(f"\n  {one_line(fault, 400)}" for fault in first_lines(faults, _MAX_FAULTS))
        if not keep_invalid:
            raise TransferError(
                f"Nothing was imported. Outside the schema or the limits:{listing}\n"
                "Mend the file, or add --keep-invalid to keep such values as they are."
            )
        work.notes.append(f"{counted(len(faults), 'value')} outside the schema or the limits:{listing}")
    await source.store(work)


async def export(work: Work, format: str, campaign: str | None = None, is_whole_store: bool = False) -> Any:
    """Return the content of a file in one of the registered formats, or raise `TransferError`."""
    if campaign and format not in campaign_formats:
        raise TransferError(f"--campaign goes only with --format {' or '.join(campaign_formats)}.")
    return await exporters[format](replace(work, campaign=campaign, is_whole_store=is_whole_store))


def register_sheet_format(read: SheetFormat, rank: int = 50) -> None:
    """Let `/character import` read another kind of text.

    Args:
        read: Takes the text, and returns an `ImportedSheet`, or None if the text is of another kind. It
            raises `Refusal` for a text of its own kind that is faulty.
        rank: Formats are asked in this order, lowest first. Those that guess have more than 50.
    """
    insort(_sheet_formats, (rank, read), key=lambda format: format[0])


def read_sheet(text: str) -> ImportedSheet:
    """Return what the first format to recognise a text reads from it. The last one takes or refuses any."""
    return next(filter(None, (read(text) for _, read in _sheet_formats)))


def is_other_sheet_text(text: str) -> bool:
    """Whether a text is recognised by a format that doesn't guess. That format may raise `Refusal`."""
    return any(read(text) for rank, read in _sheet_formats if rank <= 50)
