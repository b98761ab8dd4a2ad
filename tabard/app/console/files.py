"""The console's actions on the operator's own files, for every `ContentKind`."""

import asyncio
import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import Args, Attached, Attachment, Refusal, Result, SavedFile, Text, lines, listed, say
from tabard.console import WrongField, console_action
from tabard.content import ContentKind
from tabard.content.attached import MAX_ATTACHMENT_BYTES
from tabard.content.kinds import content_kinds
from tabard.engine import Draft
from tabard.store.backup import archive, contents
from tabard.store.folder import disk
from tabard.text import fold, is_whole, one_line
from tabard.wording import Lang, Phrase, worded

MAX_LISTED_FILES = 1_000
MAX_LISTED_FAULTS = 50
MAX_NAME_BYTES = 200
_MAX_CAUSES = 3


class KindName(Args):
    """The name of a kind of content, such as `decks`."""

    kind: str = Field(max_length=100)


class FileName(KindName):
    """A file, as it is listed."""

    name: str = Field(max_length=1_000)


class NewFile(KindName):
    """A file to put in the data folder."""

    file: Annotated[Attachment, Attached(MAX_ATTACHMENT_BYTES)]
    subfolder: str = Field("", max_length=100)
    replace: bool = False


@console_action("files list")
async def list_files(draft: Draft, args: Args) -> Result:
    """List each kind of content, with what it takes and the operator's files of it."""

    def describe(kind: ContentKind[Any]) -> dict[str, Any]:
        found = [(name, path.stat()) for name, path in _files(kind, draft.engine.settings.data).items()]
        return {
            "kind": kind.name,
            "suffixes": _suffixes(kind),
            "subfolders": list(kind.subfolders),
            "max_bytes": kind.max_bytes,
            "count": len(found),
            "files": [{"name": n, "size": s.st_size, "at": s.st_mtime} for n, s in found[:MAX_LISTED_FILES]],
        }

    return Result(data=await asyncio.to_thread(lambda: [describe(kind) for kind in content_kinds]))


@console_action("files check")
async def check(draft: Draft, args: KindName) -> Result:
    """List what is wrong with the files of one kind, as the doctor does."""
    faults = await asyncio.to_thread(_kind(args).faults, draft.engine.settings.data)
    text = say("console.faults", count=len(faults)) if faults else say("console.no_faults")
    return Result(text, {"faults": _worded(faults, draft.origin.chat.lang)})


@console_action("files upload")
async def upload(draft: Draft, args: NewFile) -> Result:
    """Read a file as play would, and put it in the data folder unless none of it can be used."""
    kind, data, name = _kind(args), draft.engine.settings.data, args.file.name
    if len(args.file.content) > kind.max_bytes:
        raise Refusal("attachment.too_large", name=name, limit=f"{kind.max_bytes / 1e6:g}")
    place = _place(kind, name, args.subfolder)

    def install() -> list[Phrase]:
        if (rivals := _rivals(kind, data / place)) and not args.replace:
            raise WrongField("replace", "console.file_exists", name=rivals[0].name)
        with archive.scratch(data) as trial:
            (trial / place).parent.mkdir(parents=True, exist_ok=True)
            (trial / place).write_bytes(args.file.content)
            faults = _read_alone(kind, trial, place)
            disk.make_private((data / place).parent)
            disk.sync_files([trial / place])
            disk.retry_while_open((trial / place).replace, data / place)
        for rival in _rivals(kind, data / place):
            if not rival.samefile(data / place):
                disk.delete(rival)
        # A file may name another deck or a picture, so only in its place can it be said what it lacks.
        if _is_one_file(kind):
            return list(kind.faults(data))
        return [each for each in kind.faults(data) if _is_about(each, place)] if kind.holds else faults

    async with draft.engine.queues.turn("console files"):
        faults = await asyncio.to_thread(install)
    text = say("console.uploaded_with_faults" if faults else "console.uploaded", name=name)
    return Result(text, {"faults": _worded(faults, draft.origin.chat.lang)})


@console_action("files download")
async def download(draft: Draft, args: FileName) -> Result:
    """Send one of the files."""
    path = await _find(draft, args)
    return Result(files=[SavedFile(path.name, path)])


@console_action("files remove")
async def remove(draft: Draft, args: FileName) -> Result:
    """Delete one of the files."""
    await asyncio.to_thread(disk.delete, await _find(draft, args))
    return Result(say("console.removed", name=args.name))


def _kind(args: KindName) -> ContentKind[Any]:
    for kind in content_kinds:
        if kind.name == args.kind:
            return kind
    raise Refusal("console.no_file", name=one_line(args.kind, 40))


def _is_one_file(kind: ContentKind[Any]) -> bool:
    return not (kind.suffix or kind.holds)


def _suffixes(kind: ContentKind[Any]) -> list[str]:
    if _is_one_file(kind):
        return [Path(kind.name).suffix]
    return [kind.suffix] if isinstance(kind.suffix, str) else list(kind.suffix or kind.holds)


def _files(kind: ContentKind[Any], data: Path) -> dict[str, Path]:
    """Return the operator's files of a kind, by their paths within its folder."""
    top = data / kind.name
    if _is_one_file(kind):
        return {kind.name: top} if top.is_file() else {}
    paths = sorted(Path(parent, name) for parent, _, names in os.walk(top) for name in names)
    named = {path.relative_to(top).as_posix(): path for path in paths if path.is_file()}
    return {name: path for name, path in named.items() if is_whole(name) and "/." not in f"/{name}"}


async def _find(draft: Draft, args: FileName) -> Path:
    """Return a listed file. The name is compared, and never used as a path."""
    if path := (await asyncio.to_thread(_files, _kind(args), draft.engine.settings.data)).get(args.name):
        return path
    raise Refusal("console.no_file", name=one_line(args.name, 100))


def _place(kind: ContentKind[Any], name: str, subfolder: str) -> PurePosixPath:
    """Return where an uploaded file goes in the data folder, or refuse its name."""
    # Notepad saves `a.json` as `a.json.txt`, and Windows hides that.
    if not name.lower().endswith(suffixes := tuple(_suffixes(kind))):
        if not name.lower().removesuffix(".txt").endswith(suffixes):
            raise Refusal("console.wrong_type", name=name, suffixes=listed(suffixes))
        name = name[: -len(".txt")]
    if _is_one_file(kind):
        return PurePosixPath(kind.name)
    is_portable = contents.portable_names([name])[name] == name and len(name.encode()) <= MAX_NAME_BYTES
    if not is_portable or "/" in name or name.startswith((".", "~")):
        raise Refusal("console.wrong_name", name=name, limit=MAX_NAME_BYTES)
    if subfolder not in (kind.subfolders or [""]):
        raise Refusal("console.no_file", name=one_line(subfolder, 40))
    return PurePosixPath(kind.name, subfolder, name)


def _rivals(kind: ContentKind[Any], path: Path) -> list[Path]:
    """Return the files that play would take for the one at a path: those of its name, in any case or type."""

    def known_as(each: Path) -> str:
        return fold(each.stem if kind.suffix and each.suffix.lower() in _suffixes(kind) else each.name)

    return [each for each in path.parent.glob("*") if known_as(each) == known_as(path) and each.is_file()]


def _is_about(fault: Phrase, place: PurePosixPath) -> bool:
    """Whether a fault of a folder names a file, or something that is packed in it."""
    return place.name in str(fault.values.get("file")).split("/")


def _read_alone(kind: ContentKind[Any], data: Path, place: PurePosixPath) -> list[Phrase]:
    """Return the faults of the only file in a data folder, or refuse it if nothing in it can be used."""
    content = kind.file(data / (place if kind.suffix else kind.name)).check()
    faults = list(kind.faults_in(content))
    if kind.is_empty(content):
        causes: Text = lines(*faults[:_MAX_CAUSES]) or say("console.nothing_in_file")
        raise Refusal("console.unusable", causes=causes)
    return faults


def _worded(faults: Iterable[Phrase], lang: Lang) -> list[Any]:
    return list(dict.fromkeys(worded(fault, lang) for fault in faults))[:MAX_LISTED_FAULTS]
