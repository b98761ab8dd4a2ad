"""Kinds of content, such as scenarios: which files each has, and what is made of them."""

import logging
from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from tabard.content.files import CachedRead, Stamp, read_bytes, stamp_of, to_text
from tabard.text import fold, is_whole, one_line
from tabard.wording import LANGUAGES, Lang, Phrase, Refusal

log = logging.getLogger(__name__)

T = TypeVar("T")

content_kinds: list["ContentKind[Any]"] = []
_is_checking = ContextVar("is_checking", default=False)


class ContentFile(Generic[T]):
    """One file of some kind of content, with what was last made of it. Get one from its `ContentKind`."""

    def __init__(self, kind: "ContentKind[T]", path: Path) -> None:
        self.path = path
        self.is_shipped = path.parent in kind.shipped
        self._kind = kind
        self._name = str(path)  # Quicker to check than a `Path`.
        self._cache = CachedRead(self._stamp_and_read)

    def text(self) -> str:
        """Return the file's text, or raise `UnreadableFile`. This is for the kind's `parse` function."""
        if self.is_shipped:  # It is UTF-8, and the detector of encodings would take 30 MB.
            return self.path.read_text("utf-8")
        return to_text(read_bytes(self.path, self._kind.max_bytes), self._kind.max_bytes)

    def get(self, if_missing: T | None = None) -> T:
        """Return the file's content to a handler. Every caller gets the same object, so don't change it.

        It costs one system call while the file is unchanged. Otherwise the handler is interrupted, the file
        is parsed in a thread, and the handler is run again.

        Raises:
            Refusal: If the file can't be used.
        """
        stamp = stamp_of(self._name)
        if stamp is None and if_missing is not None:
            return if_missing
        _, content = self._cache.get(lambda latest: latest[0] == stamp)
        if isinstance(content, Refusal):
            raise content.with_traceback(None)
        return content

    def read(self) -> T:
        """Parse the file at once, with no cache, and return its content. Raise `Refusal` if it is faulty."""
        try:
            return self._kind.parse(self)
        except ValueError as error:
            raise Refusal("content.faulty", file=self.path.name, cause=one_line(str(error), 200)) from None

    def check(self) -> T:
        """Do what `read` does, for a caller that reports the faults itself, so that none is logged."""
        token = _is_checking.set(True)
        try:
            return self.read()
        finally:
            _is_checking.reset(token)

    def _stamp_and_read(self) -> tuple[Stamp, T | Refusal]:
        stamp = stamp_of(self.path)
        try:
            return stamp, self.read()
        except Refusal as refusal:
            return stamp, refusal


_cached_file = lru_cache(maxsize=1_000)(ContentFile)


@dataclass(eq=False)
class ContentKind(Generic[T]):
    """A kind of file that the operator may put in the data folder, by hand or in the console.

    Example:
        LORE = ContentKind("lore", ContentFile.text, max_bytes=100_000, suffix=".md")
        text = LORE.find(ctx.settings.data, "dragons").get()
    """

    name: str
    """The name of the folder in the data folder. With no `suffix`, that of the kind's only file."""
    parse: Callable[[ContentFile[T]], T]
    """Makes the content of a file. It runs in a thread, and raises `Refusal` or `ValueError` for a fault."""
    max_bytes: int
    suffix: str | tuple[str, ...] | None = None
    """One suffix, or several. Of two files that differ only in that, the later in the alphabet is used."""
    shipped: list[Path] = field(default_factory=list)
    """Folders that come with plugins. An operator's file takes the place of theirs of the same name."""
    faults_in: Callable[[T], Iterable[Phrase]] = lambda content: ()
    """Lists the faults in content that can be used all the same."""
    is_empty: Callable[[T], bool] = lambda content: False
    """Whether its faults have left nothing to use. The console turns such a file away."""
    holds: tuple[str, ...] = ()
    """For a kind whose one "file" is a whole folder: the suffixes of the files in there."""
    subfolders: Collection[str] = ()
    """The folders within that one, of which each uploaded file is to go in one."""

    def __post_init__(self) -> None:
        content_kinds.append(self)

    def file(self, path: Path) -> ContentFile[T]:
        """Return the file at a path. Never pass a path that a player has typed: use `find`."""
        return _cached_file(self, path)

    def files(self, data: Path, lang: Lang | None = None) -> dict[str, ContentFile[T]]:
        """Return the shipped files and the operator's, by name without the suffix.

        Args:
            data: The data folder.
            lang: With a language, `x.zh.md` is also named `x`, and the file in that language wins.
        """
        if self.suffix is None:
            return {self.name: self.file(data / self.name)}
        found, suffixes = {}, (self.suffix,) if isinstance(self.suffix, str) else self.suffix
        for folder in (*self.shipped, data / self.name):
            paths = [path for path in folder.glob("*") if path.suffix.lower() in suffixes]
            for path in sorted(paths, key=lambda path: (path.stem.endswith(f".{lang}"), path)):
                name, _, ending = path.stem.rpartition(".")
                if is_whole(path.stem) and not path.is_dir():  # A link that leads nowhere is reported.
                    found[name if lang and ending in LANGUAGES else path.stem] = self.file(path)
        return found

    def find(self, data: Path, name: str, lang: Lang | None = None) -> ContentFile[T] | None:
        """Return the file of a name, however that is cased, or None if there is none."""
        return {fold(each): file for each, file in self.files(data, lang).items()}.get(fold(name))

    def faults(self, data: Path) -> list[Phrase]:
        """Read all of the operator's files, and return what is wrong with them."""
        found: list[Phrase] = []
        for file in self.files(data).values():
            try:
                found += () if file.is_shipped else self.faults_in(file.check())
            except Refusal as refusal:
                found.append(refusal.phrase)
        return found


def log_fault(place: Path, fault: str) -> None:
    """Log a fault that a kind's `parse` has met in a file or a folder, unless that is only being checked."""
    if not _is_checking.get():
        log.warning("In %s, %s", place, fault)
