"""The wording that the operator has changed, as lines for `persona.toml`."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from tabard.text import is_whole
from tabard.transfer import content_faults, digest
from tabard_sealdice.backup import Member
from tabard_sealdice.reading.config import read_yaml
from tabard_sealdice.report import Report

FILE = "default/configs/text-template.yaml"
PERSONA = "persona.toml"
MAX_VARIANTS = 200
_MAX_NESTING = 3
_MAX_TEXT_CHARS = 2_000

_PART = re.compile(r"\{%.*?%\}|#\{SPLIT\}|\{[^{}]*\}|[{}]|\[(?:CQ|语音|voice):|\\[nf]|\*\*|`", re.DOTALL)
_PLAIN = {"#{SPLIT}": "\n", "\\n": "\n", "\\f": "\n", "**": "＊＊", "`": "｀"}
"""The last two would be markup in a persona."""
_REASON = re.compile(r"\$t原因句子|\$t原因 *\?.*")
"""Tabard adds a roll's reason itself."""

Entries = dict[str, list[tuple[str, int]]]


def read_phrases(member: Member, folder: Path, report: Report) -> dict[str, str]:
    """Return a line for each phrase whose match in SealDice is not at its default.

    `folder` has the staged files, among which each line is tried out.
    """
    categories = read_yaml(FILE, member, dict[str, dict[str, Any] | None], report) or {}
    entries = {
        f"{name}:{key}": _variants(each)
        for name, keys in categories.items()
        for key, each in (keys or {}).items()
    }
    lines: dict[str, str] = {}
    matches = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    report.unmatched_phrases = len(entries.keys() - matches.keys())
    for name, match in matches.items():
        if not (variants := entries.get(name)) or all(
            digest(text) in match["defaults"] for text, _ in variants
        ):
            continue
        texts = [(_template(text, match.get("values", {}), entries), weight) for text, weight in variants]
        usable = [f"::{weight}::{text}" for text, weight in texts if text]
        found = {key: f'"zh.{key}" = {json.dumps(usable, ensure_ascii=False)}' for key in match["keys"]}
        found = {key: line for key, line in found.items() if _is_accepted(line, folder)}
        if not found or len(usable) < len(variants):
            report.leave_out("phrase", name)
        lines |= found
    return lines


def _variants(stored: object) -> list[tuple[str, int]]:
    """Return an entry's texts with their weights, except those that are never picked."""
    variants = []
    for variant in stored[:MAX_VARIANTS] if isinstance(stored, list) else ():
        match variant:
            case [str(text)]:
                variants.append((text.strip(), 1))
            case [str(text), int() | float() as weight] if 1 <= weight < 10**9:
                variants.append((text.strip(), int(weight)))
    return variants


def _template(text: str, values: dict[str, str], entries: Entries, depth: int = 0) -> str | None:
    """Return a text with Tabard's placeholders, or None if it needs a script or a value that is not known."""

    def converted(match: re.Match[str]) -> str:
        part, inside = match[0], match[0].strip("{%}").strip()
        if part in _PLAIN:
            return _PLAIN[part]
        if (name := inside.removesuffix("_RAW")) in values:
            return f"{{{values[name]}}}"
        if _REASON.fullmatch(inside):
            return ""
        others = entries.get(inside) if depth < _MAX_NESTING else None
        if not others or (other := _template(others[0][0], values, entries, depth + 1)) is None:
            raise LookupError
        return other

    try:
        template = _PART.sub(converted, text) if len(text) <= _MAX_TEXT_CHARS and is_whole(text) else None
    except LookupError:
        return None
    return template if template is not None and len(template) <= _MAX_TEXT_CHARS else None


def _is_accepted(line: str, folder: Path) -> bool:
    """Whether a persona may have this line. Only its own plugin knows which placeholders a phrase takes."""
    folder.mkdir(exist_ok=True)
    (folder / PERSONA).write_text(line, "utf-8")
    return not content_faults(folder, [PERSONA])
