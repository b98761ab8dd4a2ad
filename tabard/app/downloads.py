"""Where the terminal puts the files in a reply."""

import os
import re
from itertools import count
from pathlib import Path

from tabard.text import one_line

FOLDER = Path("downloads")

_UNSAFE = re.compile(r'[\\/:*?"<>|]|^[. ]+|[. ]+$')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[0-9]|lpt[0-9]) *(?:\.|$)", re.IGNORECASE)
_LONGEST_STEM = 50  # At four bytes a character, still within any file system's 255.
_LONGEST_SUFFIX = 10


def save(name: str, content: bytes) -> Path:
    """Under a name that is safe on any system, whoever chose it. No other file is ever replaced."""
    safe = _UNSAFE.sub("_", one_line(name, len(name))) or "file"
    wanted = Path(f"_{safe}" if _DEVICE.match(safe) else safe)
    stem, suffix = wanted.stem[:_LONGEST_STEM], wanted.suffix[:_LONGEST_SUFFIX]
    FOLDER.mkdir(exist_ok=True)
    paths = (FOLDER.absolute() / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    path = next(path for path in paths if not os.path.lexists(path) or _holds(path, content))
    if not path.exists():
        path.touch(0o600, exist_ok=False)  # It may hold a keeper's secrets.
        try:
            path.write_bytes(content)
        except OSError:
            path.unlink()
            raise
    return path


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
