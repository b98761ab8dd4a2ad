"""The entries of all help files, in a temporary SQLite database.

It keeps a large folder out of memory, and other threads run while it searches. Every method blocks.
"""

import re
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tabard.content import name_key
from tabard.text import clip, fold
from tabard_compendium.help_files.formats import MAX_TEXT_CHARS, HelpEntry

MAX_MATCHES = 200
MAX_WORDS = 12
MAX_INCLUDES = 100
MAX_INCLUDE_DEPTH = 8

_INCLUDE = re.compile(r"\\([{}])|\{([^{}\n]{1,200})\}")
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE entries (number INTEGER PRIMARY KEY, title, book, group_key, text);
CREATE TABLE names (key, number, PRIMARY KEY (key, number)) WITHOUT ROWID;
"""
_HITS = "SELECT number, title, book, group_key FROM entries"
_IN_GROUP = "? IN ('', group_key)"


class Hit(NamedTuple):
    """An entry that a search has found."""

    number: int
    title: str
    book: str
    group: str
    """The folded name of its subfolder, or nothing."""


class HelpIndex:
    """Entries by number, name and text. A search takes a folded group, or nothing for all of them."""

    def __init__(self) -> None:
        self.count = 0
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._lock = threading.Lock()
        weakref.finalize(self, self._database.close)

    def add(self, group: str, entry: HelpEntry) -> None:
        """Add an entry, under the next number."""
        self.count += 1
        row = self.count, entry.title, entry.book, group, entry.text
        self._database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", row)
        keys = set(map(_key, (entry.title, *entry.synonyms))) - {""}
        self._database.executemany("INSERT INTO names VALUES (?, ?)", [(key, self.count) for key in keys])

    def numbered(self, number: int) -> list[Hit]:
        """Return the entry that has a number, in a list that is empty if none has."""
        return self._hits("WHERE number = ?", [number])

    def chosen(self, group: str, fraction: float) -> list[Hit]:
        """Return the entry that is so far through a group, in a list."""
        [(count,)] = self._rows(f"SELECT count(*) FROM entries WHERE {_IN_GROUP}", [group])
        return self._hits(f"WHERE {_IN_GROUP} LIMIT 1 OFFSET ?", [group, int(count * fraction)])

    def named(self, group: str, name: str) -> list[Hit]:
        """Return the entries with this title or synonym. Case, spaces and punctuation don't count."""
        clauses = f"JOIN names USING (number) WHERE key = ? AND {_IN_GROUP} ORDER BY number LIMIT ?"
        return self._hits(clauses, [_key(name), group, MAX_MATCHES])

    def in_names(self, group: str, words: str) -> list[Hit]:
        """Return the entries with a name that has all the words, the shortest name first."""
        keys = [_key(word) for word in words.split()]
        tests = " AND ".join(["instr(key, ?)"] * len(keys))
        shortest = f"SELECT number, min(length(key)) AS size FROM names WHERE {tests} GROUP BY number"
        clauses = f"JOIN ({shortest}) USING (number) WHERE {_IN_GROUP} ORDER BY size, number LIMIT ?"
        return self._hits(clauses, [*keys, group, MAX_MATCHES])

    def in_texts(self, group: str, words: str) -> list[Hit]:
        """Return the first entries that have each of the words in their title or their text."""
        patterns = ["%" + re.sub(r"[%_!]", r"!\g<0>", word) + "%" for word in words.split()]
        tests = " AND ".join(["(title LIKE ? ESCAPE '!' OR text LIKE ? ESCAPE '!')"] * len(patterns))
        twice = [pattern for pattern in patterns for _ in range(2)]
        return self._hits(f"WHERE {_IN_GROUP} AND {tests} LIMIT ?", [group, *twice, MAX_MATCHES])

    def text(self, hit: Hit) -> str:
        """Return an entry's text, with the entries that it names in braces put in.

        Braces stay as they are if they name no entry, would make a loop, or are past a limit.
        """
        includes = 0

        def expanded(path: Sequence[Hit]) -> str:
            def included(match: re.Match[str]) -> str:
                nonlocal includes
                if match[1] or includes >= MAX_INCLUDES or len(path) > MAX_INCLUDE_DEPTH:
                    return match[1] or match[0]
                includes += 1
                others = [each for each in self.named("", match[2]) if each not in path]
                own_book = [each for each in others if each.book == path[-1].book]
                return expanded([*path, (own_book or others)[0]]) if others else match[0]

            [(text,)] = self._rows("SELECT text FROM entries WHERE number = ?", [path[-1].number])
            return clip(_INCLUDE.sub(included, text), MAX_TEXT_CHARS)

        return expanded([hit])

    def _hits(self, clauses: str, values: Iterable[object]) -> list[Hit]:
        return [Hit(*row) for row in self._rows(f"{_HITS} {clauses}", values)]

    def _rows(self, query: str, values: Iterable[object]) -> list[Any]:
        with self._lock:
            return self._database.execute(query, tuple(values)).fetchall()


def _key(name: str) -> str:
    """Return the form in which names are compared. One that is all punctuation is compared as it is."""
    return name_key(name) or fold(name).strip()
