"""Reads a JSON file from outside, and refuses what no store could hold."""

import hashlib
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from tabard.text import decode, is_whole, one_line

MAX_FILE_BYTES = 100_000_000
_MAX_DEPTH = 100


class TransferError(Exception):
    """An import or export cannot go ahead, and nothing was changed. The message is for the operator."""


class UnknownFormat(TransferError):
    """No importer has recognised a file or a folder."""


def read_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file or a pipe, or raise `TransferError` with what is wrong."""
    try:
        with path.open("rb") as file:
            if file.peek(4).startswith(b"PK\3\4"):
                raise TransferError(
                    f"{path} is a zip archive. Unpack it, or for a backup use `tabard restore`."
                )
            # A pipe states no size, so it is measured by what comes out of it.
            size = path.stat().st_size
            data = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TransferError(f"{path} can't be read: {error.strerror}.") from None
    refuse_oversized(path, max(size, len(data)))
    return parse_object(data, str(path))


def refuse_oversized(path: Path, size: int) -> None:
    """Raise `TransferError` if a file or a folder of this many bytes is too large to import."""
    if size > MAX_FILE_BYTES:
        raise TransferError(f"{path} is too large: the limit is {MAX_FILE_BYTES // 10**6} MB.")


def parse_object(data: bytes, name: str) -> dict[str, Any]:
    """Return the JSON object in some bytes, or raise `TransferError` about the file called `name`."""
    try:
        content = json.loads(decode(data), object_pairs_hook=_without_repeated_keys)
    except UnicodeDecodeError as error:
        if error.end == len(error.object):
            raise TransferError(f"{name} is cut short.") from None
        raise TransferError(f"{name} is no text in UTF-8, UTF-16 or GBK. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise TransferError(f"{name} {_syntax_fault(error)}.") from None
    except RecursionError:
        raise TransferError(f"{name} is nested more than {_MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise TransferError(f"{name} can't be read: {one_line(str(error), 100)}.") from None
    if not isinstance(content, dict):
        raise TransferError(f"{name} is no file of Tabard's formats, each of which is one JSON object.")
    if fault := _unstorable(content, _MAX_DEPTH):
        raise TransferError(f"{name}: {one_line('.'.join(fault[:-1]), 100)} {fault[-1]}.")
    return content


def digest(content: object) -> str:
    """Return a short hash of JSON data, which is the same however its file was saved."""
    return hashlib.blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=8).hexdigest()


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"one object has the key “{repeated}” twice, and one value would be lost")
    return fields


def _syntax_fault(error: json.JSONDecodeError) -> str:
    text, rest = error.doc.strip(), error.doc[error.pos :].strip()
    if not text:
        return "is empty"
    if not text.startswith(("{", "[")):
        return f"is not JSON: it starts with “{one_line(text, 20)}”, not with {{"
    if not rest or error.msg.startswith("Unterminated") or not text.endswith(("}", "]")):
        return f"is cut short or damaged: its JSON breaks off at line {error.lineno}"
    return f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"


def _unstorable(value: object, levels_left: int) -> list[str] | None:
    """Return the path to the first thing that no store can hold, and then what is wrong with it."""
    if isinstance(value, dict | list):
        if not levels_left:
            return [f"is nested more than {_MAX_DEPTH} levels deep"]
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if fault := _unstorable(key, 0) or _unstorable(part, levels_left - 1):
                return [str(key), *fault]
    elif isinstance(value, float) and not math.isfinite(value):
        return ["is not a finite number"]
    elif isinstance(value, str) and not is_whole(value):
        return ["holds a broken character (a lone surrogate)"]
    return None
