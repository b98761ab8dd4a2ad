"""Writes the text of the PDF or Word file on standard input to standard output, as JSON.

It is a program of its own, so that a file which takes minutes or gigabytes can be stopped. It imports
nothing of Tabard's.
"""

import io
import json
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

MAX_MEMORY_BYTES = 1_500_000_000
MAX_XML_BYTES = 60_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_PAGES = 2_000

_MIN_LETTERS_A_PAGE = 20
_MAX_STAMP_LETTERS = 150
_MIN_LETTERS_BESIDE_PICTURES = 50
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Word writes each text box twice, and keeps the old place of text that was moved with changes tracked.
_REPEATS = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{_W}moveFrom")
_CHARACTERS = {f"{_W}tab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_NOT_A_LETTER = re.compile(r"[\W\d_]+")


class Unusable(Exception):
    """The file gives no text. The argument is the reason, as the last word of a phrase's key."""


def pdf_text(content: bytes, limit: int) -> str:
    """Return the text of a PDF's pages. One that only forbids copying opens with the empty password."""
    import pypdf

    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            raise Unusable("locked")
    except NotImplementedError:  # It is locked with a certificate, or by a shop's own scheme.
        raise Unusable("locked") from None
    if len(reader.pages) > MAX_PAGES:
        raise Unusable("too_long")
    text = _joined((page.extract_text() for page in reader.pages), limit)
    # A scanner's stamp and the page numbers are the same letters on every page.
    lines, pages = [_NOT_A_LETTER.sub("", line) for line in text.splitlines()], len(reader.pages)
    letters, distinct = sum(map(len, lines)), sum(map(len, set(lines)))
    if letters < _MAX_STAMP_LETTERS * pages and distinct < _MIN_LETTERS_A_PAGE * pages:
        raise Unusable("scan")
    return text


def word_text(content: bytes, limit: int) -> str:
    """Return a Word file's paragraphs and table rows in order, with `#` before each heading."""
    import docx

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sizes = {each.filename: each.file_size for each in archive.infolist()}
    if not any(name.startswith("word/") for name in sizes):
        raise Unusable("wrong_type")
    xml = sum(size for name, size in sizes.items() if name.endswith(".xml"))
    if xml > MAX_XML_BYTES or sum(sizes.values()) > MAX_UNPACKED_BYTES:
        raise Unusable("too_complex")
    document = docx.Document(io.BytesIO(content))
    headings = {
        each.style_id for each in document.styles if (each.name or "").startswith(("Heading", "Title"))
    }
    text = _joined(_blocks(document.element.body, headings), limit)
    has_pictures = any(name.startswith("word/media/") for name in sizes)
    if has_pictures and len(_NOT_A_LETTER.sub("", text)) < _MIN_LETTERS_BESIDE_PICTURES:
        raise Unusable("scan")
    return text


def _blocks(parent: Any, headings: set[str]) -> Iterator[str]:
    """Yield each paragraph and table row. The library's own walk leaves out text boxes and tracked text."""
    for element in parent:
        if element.tag == f"{_W}p":
            if text := "".join(_runs(element, headings)).strip():
                yield f"# {text}" if element.style in headings else text
        elif element.tag == f"{_W}tr":
            if cells := list(filter(None, ("\n".join(_blocks(cell, headings)) for cell in element))):
                yield " | ".join(cells)
        else:
            yield from _blocks(element, headings)


def _runs(parent: Any, headings: set[str]) -> Iterator[str]:
    for element in parent:
        if element.tag == f"{_W}t":
            yield element.text or ""
        elif element.tag in _CHARACTERS:
            yield _CHARACTERS[element.tag]
        elif element.tag == f"{_W}txbxContent":
            yield from (f"\n{block}\n" for block in _blocks(element, headings))
        elif element.tag not in (*_REPEATS, f"{_W}pPr"):
            yield from _runs(element, headings)


def _joined(texts: Iterable[str], limit: int) -> str:
    kept, size = [], 0
    for text in texts:
        kept.append(text)
        if (size := size + len(text)) > limit:
            raise Unusable("too_long")
    return "\n".join(kept)


def main(kind: str, limit: str) -> None:
    """Read a `pdf` or a `docx` of at most `limit` characters, and write its `text` or its `fault`."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    try:
        outcome = {"text": (pdf_text if kind == "pdf" else word_text)(sys.stdin.buffer.read(), int(limit))}
    except Unusable as unusable:
        outcome = {"fault": unusable.args[0]}
    except MemoryError:
        outcome = {"fault": "too_complex"}
    except ImportError:
        raise
    except Exception:  # Neither library says what a broken file may raise.
        outcome = {"fault": "damaged"}
    json.dump(outcome, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
