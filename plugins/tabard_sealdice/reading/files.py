"""Copying the databases, and the files that Tabard reads in SealDice's own formats."""

import hashlib
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tabard.transfer import safe_names
from tabard_sealdice.backup import DAMAGE, Member
from tabard_sealdice.report import Report
from tabard_sealdice.staged import FILES, LOGS

MAX_FILE_BYTES = 200_000_000
DATA = "data.db"
DATABASES = {f"default/{name}{log}": name + log for name in (DATA, LOGS) for log in ("", "-wal")}

_FOLDERS = {
    "decks/": "decks/",
    "helpdoc/": "helpdoc/",
    "censor/": "censor/",
    "images/": "images/",
    "default/extensions/reply/": "replies/",
}
_SCRIPT = re.compile(r"default/scripts/(?!_builtin/).*(?<!\.d)\.[jt]s|packages/.*\.sealpack")
_UNMATCHED = re.compile(r"names/.*|[^/]+(?<!^default)/serve\.yaml")
_UNPACKED_DECK = re.compile(r"(decks/(?:.*/)?)_([^/]+\.deck)/.*")
_CLUTTER = re.compile(r".*/(?:\.[^./][^/]*|__MACOSX|Thumbs\.db|desktop\.ini)(?:/.*)?")
_PIECE_BYTES = 1 << 20

new_digest = partial(hashlib.blake2b, digest_size=16)


def choose_files(members: dict[str, Member], report: Report) -> dict[str, str]:
    """Return where in the staged copy each wanted file goes, and report the ones that are left out."""
    wanted = {}
    for name, member in members.items():
        folder = next((each for each in _FOLDERS if name.startswith(each)), None)
        unpacked = _UNPACKED_DECK.fullmatch(name)
        if _CLUTTER.fullmatch(name) or (unpacked and unpacked[1] + unpacked[2] in members):
            continue
        if folder and member.size > MAX_FILE_BYTES:
            report.leave_out("too_large", name)
        elif folder:
            wanted[name] = _FOLDERS[folder] + name.removeprefix(folder)
        elif f"{name}/" in _FOLDERS:  # The folder itself is a link, or can't be read.
            report.leave_out("broken_file", name)
        elif _SCRIPT.fullmatch(name):
            report.leave_out("script", name)
        elif _UNMATCHED.fullmatch(name):
            report.leave_out("no_match", name)
    safe = safe_names(wanted.values())
    for name, place in wanted.items():
        if place not in safe:
            report.leave_out("path", name)
    databases = {name: place for name, place in DATABASES.items() if name in members}
    return databases | {name: f"{FILES}/{safe[place]}" for name, place in wanted.items() if place in safe}


def copy_file(member: Member, target: Path, count: Callable[[int], None]) -> str | None:
    """Copy a file and return its digest, or None if it can't be read. `count` is told each piece's size."""
    digest = new_digest()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with member.open() as source, target.open("wb") as copy:
            while piece := source.read(_PIECE_BYTES):
                copy.write(piece)
                digest.update(piece)
                count(len(piece))
    except DAMAGE:
        if target.is_file():
            is_full = shutil.disk_usage(target).free < _PIECE_BYTES
            target.unlink()
            if is_full:
                raise
        return None
    return digest.hexdigest()
