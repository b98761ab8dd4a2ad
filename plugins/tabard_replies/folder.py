"""The replies folder, kept in step with the disk. Reading it blocks, so that runs in a thread."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from tabard.actions import Refusal, say
from tabard.content import (
    CachedRead,
    ContentKind,
    Picture,
    UnreadableFile,
    log_fault,
    read_bytes,
    stamp_of,
    to_text,
)
from tabard.text import one_line
from tabard.wording import Phrase, worded
from tabard_replies.index import Index
from tabard_replies.items import Item
from tabard_replies.patterns import MAX_TOTAL_SIZE
from tabard_replies.reply_file import ReplyFile, read_replies, skipped
from tabard_replies.template import Image

MAX_FILE_BYTES = 5_000_000
MAX_FOLDER_BYTES = 20_000_000
MAX_ITEMS = 20_000
MAX_FILES = 1_000
FRESH_SECONDS = 1.0

_FIRST = "reply.yaml"
_SUFFIXES = (".yaml", ".yml")
_NOT_REPLIES = {"assets", "images", "info.yaml", "readme", "license", "__macosx"}


@dataclass(frozen=True)
class Replies:
    """The items of all the files, and the faults of what was left out."""

    index: Index
    faults: list[Phrase]
    data: Path

    def all_faults(self) -> list[Phrase]:
        """Return those faults, and the ones that the items' pictures have now. This blocks."""
        faults = self.faults[:]
        for item in self.index.items:
            for fault in filter(None, map(Picture.fault, self._pictures_of(item))):
                faults.append(say("replies.fault.picture", file=item.file, number=item.number, fault=fault))
        return faults

    def _pictures_of(self, item: Item) -> list[Picture]:
        templates = (template for answer in item.answers for template in answer.templates)
        pieces = (piece for template in templates for message in template for piece in message)
        # A path with dice in it is known only once they are rolled.
        images = dict.fromkeys(each for each in pieces if isinstance(each, Image) and len(each.code) == 1)
        return [Picture(str(image.code[0]), self.data, image.named_in) for image in images]


class Folder:
    """A replies folder, with all that has been loaded from it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files: dict[tuple[Path, tuple[int, int, int] | None, bool], ReplyFile] = {}
        self._replies = Replies(Index([]), [], path.parent)
        self._stale_at = 0.0
        self._cache = CachedRead(self.read)

    def fresh(self) -> Replies | None:
        """Return the replies as they were at most `FRESH_SECONDS` ago, or None if they must be read."""
        if (now := time.monotonic()) >= self._stale_at:
            if self._files or stamp_of(self._path):
                return None
            self._stale_at = now + FRESH_SECONDS
        return self._replies

    async def reload(self) -> Replies:
        """Return the replies as they are now."""
        return await self._cache.reload()

    def read(self) -> Replies:
        """Return the replies as they are now, and block. Only a file that has changed is parsed again."""
        files, room = {}, MAX_FOLDER_BYTES
        for number, path in enumerate(islice(self._paths(), MAX_FILES + 1)):
            stamp = stamp_of(path)
            size = stamp[2] if stamp and stamp[2] <= MAX_FILE_BYTES else 0
            has_room = size <= room and number < MAX_FILES
            room -= size * has_room
            key = (path, stamp, has_room)
            files[key] = self._files.get(key) or self._load(path, has_room)
        if files.keys() != self._files.keys():
            reported = set(map(worded, self._replies.faults))
            self._replies = self._combined(list(files.values()))
            for fault in map(worded, self._replies.faults):
                if fault not in reported:
                    log_fault(self._path, fault)
        self._files, self._stale_at = files, time.monotonic() + FRESH_SECONDS
        return self._replies

    def _paths(self) -> Iterator[Path]:
        for parent, folders, names in os.walk(self._path):
            folders[:] = sorted(filter(_may_hold_replies, folders))
            for name in sorted(filter(_may_hold_replies, names), key=lambda name: (name != _FIRST, name)):
                # Notepad saves `a.yaml` as `a.yaml.txt`, and Windows hides that.
                is_yaml = name.lower().removesuffix(".txt").endswith(_SUFFIXES)
                if (is_yaml or "." not in name) and (path := Path(parent, name)).is_file():
                    yield path

    def _load(self, path: Path, has_room: bool) -> ReplyFile:
        name = one_line(path.relative_to(self._path).as_posix(), 100)
        try:
            if not has_room:
                raise Refusal("replies.fault.folder_full", limit=MAX_FOLDER_BYTES // 10**6, files=MAX_FILES)
            return read_replies(to_text(read_bytes(path, MAX_FILE_BYTES), MAX_FILE_BYTES), path, name)
        except UnreadableFile as error:
            cause = say(f"replies.fault.{error.reason}", limit=MAX_FILE_BYTES // 10**6, cause=str(error))
        except Refusal as refusal:
            cause = refusal.phrase
        return ReplyFile([], [say("replies.fault.in_file", file=name, cause=cause)])

    def _combined(self, files: list[ReplyFile]) -> Replies:
        """Return the files' items, as far as they fit within the limits that all of them share."""
        items, faults = list[Item](), [fault for file in files for fault in file.faults]
        patterns, room = set[str](), MAX_TOTAL_SIZE
        for file in files:
            for item in file.items:
                if len(items) == MAX_ITEMS:
                    faults.append(
                        skipped(item.file, item.number, say("replies.fault.too_many", limit=MAX_ITEMS))
                    )
                    break
                new = {each.written: each.size for each in item.patterns if each.written not in patterns}
                if (size := sum(new.values())) > room:
                    faults.append(skipped(item.file, item.number, say("replies.fault.patterns_full")))
                else:
                    items.append(item)
                    patterns.update(new)
                    room -= size
        return Replies(Index(items), faults, self._path.parent)


def _may_hold_replies(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _NOT_REPLIES


# The files' items are tried in one order and share limits, so the content of this kind is the whole folder.
REPLIES: ContentKind[Replies] = ContentKind(
    "replies",
    lambda file: Folder(file.path).read(),
    MAX_FILE_BYTES,
    faults_in=Replies.all_faults,
    is_empty=lambda replies: bool(replies.faults) and not replies.index.items,
    holds=_SUFFIXES,
)


@lru_cache
def folder_in(data: Path) -> Folder:
    """Return the replies folder of a data folder."""
    return Folder(data / REPLIES.name)
