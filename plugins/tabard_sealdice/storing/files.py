"""Putting the staged files and wording in the data folder, over nothing but an earlier import's own."""

import hashlib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tabard.content import read_bytes, to_text
from tabard.transfer import digest, place_files
from tabard_sealdice.reading.files import new_digest
from tabard_sealdice.reading.phrases import PERSONA
from tabard_sealdice.report import Outcome, Report

MAX_PERSONA_BYTES = 1_000_000


class FileImport:
    """Compares what is staged with the data folder. Each of its methods blocks.

    Args:
        imported: The digest of each file and each phrase, as it was last imported.
    """

    def __init__(self, folder: Path, data: Path, imported: Mapping[str, str], report: Report) -> None:
        self._folder, self._data, self._report = folder, data, report
        self.imported = dict(imported)
        self._due: list[str] = []

    def choose_files(self, digests: Mapping[str, str]) -> None:
        """Decide which of the staged files are to be placed."""
        for name, new in digests.items():
            outcome = self._outcome(name, new, self._digest_here(name))
            self._report.note(outcome, name.partition("/")[0], name)
            if outcome == "came":
                self._due.append(name)

    def choose_phrases(self, lines: Mapping[str, str]) -> None:
        """Stage the persona with the lines for those phrases that the operator has not worded here."""
        try:
            path = self._data / PERSONA
            text = to_text(read_bytes(path, MAX_PERSONA_BYTES), MAX_PERSONA_BYTES) if path.exists() else ""
            worded = set(_chinese_keys(tomllib.loads(text)))
            if len("\n".join([text, *lines.values()]).encode()) >= MAX_PERSONA_BYTES:
                raise ValueError
        except (ValueError, RecursionError):
            self._report.leave_out("persona", PERSONA)
            return
        rows, added = text.split("\n"), []
        for key, line in lines.items():
            own = next((row for row in rows if row.startswith(line.partition("=")[0])), None)
            outcome = self._outcome(key, digest(line), digest(own) if key in worded else None)
            self._report.note(outcome, "phrases", key)
            if outcome == "came":
                rows = [row for row in rows if row != own]
                added.append(line)
        if added:  # At the top, where they belong to none of the file's tables.
            (self._folder / PERSONA).write_text("\n".join([*added, *rows]), "utf-8")
            self._due.append(PERSONA)

    def place(self) -> None:
        """Move what was chosen into the data folder."""
        place_files(self._folder, self._data, self._due)

    def _outcome(self, name: str, new: str, here: str | None) -> Outcome:
        last = self.imported.get(name)
        if new not in (here, last) and here != last:
            return "kept"
        self.imported[name] = new
        return "known" if new in (here, last) else "came"

    def _digest_here(self, name: str) -> str | None:
        """Return the digest of a file in the data folder, None if there is none, or "" if it is no file."""
        try:
            with (self._data / name).open("rb") as file:
                return hashlib.file_digest(file, new_digest).hexdigest()
        except FileNotFoundError:
            return None
        except OSError:
            return ""


def _chinese_keys(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield the keys of the phrases that a persona words in Chinese or in every language."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _chinese_keys(value, f"{prefix}{name}.")
        else:
            yield (prefix + name).removeprefix("zh.").removesuffix(".zh")
