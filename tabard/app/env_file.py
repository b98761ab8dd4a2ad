"""Changes settings in `.env`, and leaves its comments and its other lines as they are."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from tabard.app.config import ENV_FILE, file_in_use, file_text, setting_named
from tabard.store.folder import disk

_BARE = re.compile(r"[\w.,:/@%+=*?&~-]+", re.ASCII)
_VALUE = r"""[ \t]*(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|[^\n]*?"""
_LINE = re.compile(rf"(?P<start>[^=]*=)(?:{_VALUE})(?P<end>(?:[ \t]+#.*)?\s*)", re.DOTALL)


def save(changes: Mapping[str, str], env_file: Path = ENV_FILE) -> None:
    """Write settings to the file, which then only its owner may read. An empty text unsets one.

    Raises:
        OSError: If it can't be written. It is then as it was.
    """
    path = file_in_use(env_file).resolve()
    content = with_changes(file_text(env_file), changes).encode()
    temporary = disk.temporary_path(path)
    try:
        temporary.unlink(missing_ok=True)
        temporary.touch(0o600)
        disk.replace_all({path: content})
    finally:
        if temporary.is_file():
            temporary.unlink()


def with_changes(text: str, changes: Mapping[str, str]) -> str:
    """Return a settings file's text with new values. A new line follows its commented-out form, if any."""
    line_break, lines, unplaced = "\r\n" if "\r\n" in text else "\n", [], dict(changes)
    for binding in parse_stream(io.StringIO(text, newline=None)):
        line, name = binding.original.string, setting_named(binding.key or "")
        if name in changes and (parts := _LINE.fullmatch(line)):
            line = f"{parts['start']}{_written(changes[name])}{parts['end']}"
            unplaced.pop(name, None)
        lines.append(line if line.endswith("\n") else f"{line}\n")
    for name, value in unplaced.items():
        if value:
            samples = (at for at, line in enumerate(lines, 1) if re.match(rf"\s*# ?{name}=", line))
            lines.insert(next(samples, len(lines)), f"{name}={_written(value)}\n")
    return "".join(lines).replace("\n", line_break)


def _written(value: str) -> str:
    return value if _BARE.fullmatch(value) else "'{}'".format(re.sub(r"[\\']", r"\\\g<0>", value))
