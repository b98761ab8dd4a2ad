"""Gets the text out of a module's file, or says why there is none and what to do about it."""

import json
import re
import subprocess
import sys
import unicodedata
from pathlib import Path, PurePosixPath

from tabard.actions import Refusal
from tabard.content import UnreadableFile, to_text

MAX_BYTES = 20_000_000
MAX_CHARS = 500_000
MAX_SECONDS = 60

TEXT_SUFFIXES = (".txt", ".md")
SUFFIXES = (".pdf", ".docx", *TEXT_SUFFIXES)
OTHER_DOCUMENTS = (".doc", ".rtf", ".wps", ".odt", ".pages", ".epub", ".html", ".zip", ".rar", ".7z")
"""What modules also come as. None can be read, but a name that ends so is a file's."""

_MAX_BYTES_A_CHAR = 4
_MAX_UNKNOWN_SHARE = 0.2
_EXTRACTOR = Path(__file__).with_name("extractor.py")
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_UNKNOWN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")
# A PDF's fonts give radicals for some common Chinese characters, and one character for `fi`.
_STAND_INS = re.compile("[\u2f00-\u2fdf\ufb00-\ufb06]")
# Such as the dots in a table of contents. They cost tokens, and slow down every search for a sentence's end.
_LONG_RUN = re.compile(r"(?:[^\w\n]|_){41,}|\n{41,}")


def suffix_of(name: str) -> str:
    """Return the ending of a file's name in lower case, such as `.pdf`."""
    return PurePosixPath(name).suffix.lower()


def text_in(name: str, content: bytes) -> str:
    """Return a file's text. Its first bytes decide its type, and its name only whether it may be plain text.

    It can take a minute, so it is for a thread. A refusal quotes nothing of the file but its name.
    """
    if len(content) > MAX_BYTES:
        raise unusable("too_large", name)
    if content.startswith(_COMPOUND_FILE) and _ENCRYPTED in content:
        raise unusable("locked", name)
    if content.startswith((_COMPOUND_FILE, b"{\\rtf")):
        raise unusable(
            "old_word" if suffix_of(name) in (*SUFFIXES, ".doc", ".rtf", ".wps") else "wrong_type", name
        )
    is_plain = suffix_of(name) in TEXT_SUFFIXES
    if content.startswith(b"%PDF-") or (not is_plain and b"%PDF-" in content[:1024]):
        text = _extracted("pdf", name, content)
    elif content.startswith(b"PK\x03\x04"):
        text = _extracted("docx", name, content)
    elif is_plain or not content:
        text = _decoded(name, content)
    else:
        fault = "damaged" if suffix_of(name) in SUFFIXES else "wrong_type"
        raise unusable("old_word" if suffix_of(name) == ".doc" else fault, name)
    if len(_UNKNOWN.findall(text)) + len(_PRIVATE_USE.findall(text)) > _MAX_UNKNOWN_SHARE * len(text):
        raise unusable("unreadable" if is_plain else "scan", name)
    text = _STAND_INS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    # Text that was copied from a web page has no-break spaces, even in its commands and names.
    text = _INVISIBLE.sub("", _UNKNOWN.sub(" ", text)).replace("\xa0", " ")
    text = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")
    if len(text) > MAX_CHARS:
        raise unusable("too_long", name)
    return _LONG_RUN.sub(lambda run: run[0][:20] + run[0][-20:], text)


def unusable(fault: str, name: str) -> Refusal:
    """Return the refusal for one of the faults that a file can have."""
    return Refusal(
        f"module_file.{fault}", file=name, megabytes=MAX_BYTES // 10**6, characters=f"{MAX_CHARS:,}"
    )


def _decoded(name: str, content: bytes) -> str:
    try:
        return to_text(content, _MAX_BYTES_A_CHAR * MAX_CHARS)
    except UnreadableFile as error:
        raise unusable("too_long" if error.reason == "too_large" else "unreadable", name) from None


def _extracted(kind: str, name: str, content: bytes) -> str:
    """Return what the extractor finds. The libraries' warnings may quote the file, so they go nowhere."""
    # The spaces at the ends of lines are yet to go, so the exact limit is applied later.
    command = [sys.executable, "-P", str(_EXTRACTOR), kind, str(2 * MAX_CHARS)]
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise unusable("too_complex", name) from None
    if done.returncode == 1:  # Only a fault of the installation is raised there.
        raise RuntimeError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    outcome: dict[str, str] = {"fault": "too_complex"} if done.returncode else json.loads(done.stdout)
    if "fault" in outcome:
        raise unusable(outcome["fault"], name)
    return outcome["text"]
