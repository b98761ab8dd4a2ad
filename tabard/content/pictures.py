"""The operator's pictures: how their files name one, and reading it from the data folder only."""

import os
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from tabard.content.files import read_bytes
from tabard.content.kinds import ContentFile, ContentKind
from tabard.text import one_line
from tabard.wording import Phrase, Refusal, Span, Style, say

MAX_PICTURE_BYTES = 10_000_000

PICTURE_CODE = re.compile(r"\[(?:(?:图|img):|CQ:image,)[^\[\]]*+\]")
"""How a text shows a picture. Never look for it in what a player has typed."""

_CQ_FILE = re.compile(r",file=([^,\]]*)")
_CQ_ESCAPES = {"&#44;": ",", "&#91;": "[", "&#93;": "]", "&amp;": "&"}
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)"
    rb"|(?P<bmp>BM.{4}\0{4})",
    re.DOTALL,
)
_SIGNATURE_BYTES = 12


@dataclass(frozen=True, slots=True)
class Picture:
    """A picture that one of the operator's files names. It is looked for each time that it is sent.

    Example:
        `Result(["Behold: ", Picture("[img:images/map.png]", ctx.settings.data).span])`
    """

    code: str
    """A match of `PICTURE_CODE`."""
    data: Path
    """The data folder."""
    named_in: Path | None = None
    """The file that names it, beside which it is looked for first."""
    member: str | None = None
    """If that file is an archive, the member that names it."""

    def __str__(self) -> str:
        return one_line(self.path, 80)

    @property
    def span(self) -> Span:
        """The picture as a part of a text."""
        return Span("", Style.PICTURE, picture=self)

    @property
    def path(self) -> str:
        """The path as it was written, with forward slashes."""
        if not self.code.startswith("[CQ:"):
            return self.code[:-1].partition(":")[2].strip().replace("\\", "/")
        path = found[1] if (found := _CQ_FILE.search(self.code)) else ""
        for escape, character in _CQ_ESCAPES.items():
            path = path.replace(escape, character)
        return path.strip().replace("\\", "/")

    def read(self, max_bytes: int = MAX_PICTURE_BYTES) -> tuple[str, bytes]:
        """Return a name for the picture, and up to `max_bytes` of its content. This blocks.

        Raises:
            Refusal: If it is missing, outside the data folder, too large or no picture.
        """
        path = self.path
        # Asking Windows about `//host/share` would already reach that host.
        if ":" in path or PureWindowsPath(path).anchor:
            raise Refusal("picture.outside")
        if not path.lower().endswith(_SUFFIXES):
            raise Refusal("picture.wrong_type")
        try:
            size, content = self._from_archive(max_bytes) or self._from_folder(max_bytes)
        except (OSError, ValueError, RuntimeError):
            raise Refusal("picture.missing") from None
        if size > MAX_PICTURE_BYTES:
            raise Refusal("picture.too_large", limit=MAX_PICTURE_BYTES // 10**6)
        if not (signature := _SIGNATURE.match(content)):
            raise Refusal("picture.wrong_type")
        return f"{PurePosixPath(path).stem}.{signature.lastgroup}", content

    def fault(self) -> Phrase | None:
        """Return why the picture can't be sent, or None if it can. This blocks."""
        try:
            self.read(_SIGNATURE_BYTES)
        except Refusal as refusal:
            return say("picture.fault", path=str(self), cause=refusal.phrase)
        return None

    def _from_folder(self, max_bytes: int) -> tuple[int, bytes]:
        for place in self._places():
            if (real := self._inside(place)) and real.is_file():
                return real.stat().st_size, read_bytes(real, max_bytes)
        is_outside = not self._inside(self.data / self.path.removeprefix("./").removeprefix("data/"))
        raise Refusal("picture.outside" if is_outside else "picture.missing")

    def _places(self) -> Iterator[Path]:
        if self.named_in:
            yield self.named_in.parent / self.path
        # SealDice's paths start in the folder that holds `data`.
        yield self.data / self.path.removeprefix("./").removeprefix("data/")
        yield self.data / PICTURES.name / self.path

    def _inside(self, path: Path) -> Path | None:
        """Return where a path really leads, or None if that is outside the data folder."""
        return real if (real := path.resolve()).is_relative_to(self.data.resolve()) else None

    def _from_archive(self, max_bytes: int) -> tuple[int, bytes] | None:
        if self.member is None or not (self.named_in and self._inside(self.named_in)):
            return None
        # Chinese Windows packs names as GBK, which `zipfile` reads as code page 437.
        paths = (self.path, self.path.encode("gbk", "replace").decode("cp437"))
        folders = (posixpath.dirname(self.member), "")
        names = [posixpath.normpath(posixpath.join(folder, path)) for folder in folders for path in paths]
        try:
            with zipfile.ZipFile(self.named_in) as archive:
                for member in map(archive.getinfo, filter(set(archive.namelist()).__contains__, names)):
                    # Python unpacks the other kinds whole, however little is asked for.
                    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        with archive.open(member) as packed:
                            return member.file_size, packed.read(max_bytes)
        except Exception:  # `zipfile` raises half a dozen unrelated errors for a damaged or locked archive.
            raise Refusal("picture.missing") from None
        return None


def _check_folder(folder: ContentFile[dict[str, Phrase | None]]) -> dict[str, Phrase | None]:
    """Return each picture's fault, or None for one that can be sent."""
    data, found = folder.path.parent, dict[str, Phrase | None]()
    for parent, _, names in os.walk(folder.path):
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                path = Path(parent, name).relative_to(data).as_posix()
                fault = Picture(f"[img:{path}]", data).fault()
                found[path] = fault and say("picture.faulty_file", file=path, cause=fault.values["cause"])
    return found


PICTURES: ContentKind[dict[str, Phrase | None]] = ContentKind(
    "images",
    _check_folder,
    MAX_PICTURE_BYTES,
    faults_in=lambda found: filter(None, found.values()),
    is_empty=lambda found: all(found.values()),
    holds=_SUFFIXES,
)
