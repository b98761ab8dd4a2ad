"""One search of the help files, and its reply: a page of an entry, or of a list of titles."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from tabard.actions import Button, Call, Context, Refusal, Result, Text, lines, listed, say
from tabard.content import PageRow
from tabard.game import Json, name_of_system
from tabard.text import narrow, one_line
from tabard.wording import Span, Style
from tabard_compendium.help_files.default_group import default_group, require_group, some_groups
from tabard_compendium.help_files.folder import HelpLibrary
from tabard_compendium.help_files.index import MAX_MATCHES, MAX_WORDS, Hit
from tabard_compendium.help_files.query import TITLES_ON_A_PAGE, HelpQuery
from tabard_compendium.paging import as_lines, paged

_MAX_OTHERS = 3
_MAX_BUTTONS = 4
_MAX_SHOWN_CHARS = 60
_NUMBER = re.compile(r"[0-9]{1,9}")
_WITH_PAGE = re.compile(r"(.*\S)\s+([1-9][0-9]{0,2})")


class HelpSearch:
    """Finds the entries that a query means, and words them.

    Args:
        ctx: The call's context.
        library: The help files.
        query: What was typed. A number at its end is the page, unless it is a part of a title.
        lookup: Returns the call that looks up a text, for a button.
    """

    def __init__(
        self, ctx: Context, library: HelpLibrary, query: HelpQuery, lookup: Callable[..., Call]
    ) -> None:
        require_group(library, query.group or "")
        self._ctx, self._library, self._lookup = ctx, library, lookup
        self._group = default_group(ctx, library) if query.group is None else query.group
        if (match := _WITH_PAGE.fullmatch(narrow(query.words))) and not self._named(query.words):
            query = replace(query, words=query.words[: match.end(1)], page=int(match[2]))
        self._query = query

    @cached_property
    def exact(self) -> list[Hit]:
        """The entries that have the very name or number. Those in a group for the table's game come first."""
        words, index = self._query.words, self._library.index
        if self._query.is_random:
            # The call's id stays the same when the handler is run again.
            return self._library.ask(
                index.chosen, self._group, random.Random(self._ctx.table.mark.entry).random()
            )
        numbered = self._library.ask(index.numbered, int(words)) if _NUMBER.fullmatch(narrow(words)) else []
        named = sorted(
            self._named(words), key=lambda hit: (self.is_for_another_game(hit), not name_of_system(hit.group))
        )
        return list(dict.fromkeys([*numbered, *named]))

    @cached_property
    def by_name(self) -> list[Hit]:
        """The exact entries, and then those with all the words in one of their names."""
        return list(dict.fromkeys([*self.exact, *self._searched(self._library.index.in_names)]))[:MAX_MATCHES]

    @cached_property
    def matches(self) -> list[Hit]:
        """The entries found by name, and then those with all the words in their text."""
        in_texts = self._searched(self._library.index.in_texts) if len(self.by_name) < MAX_MATCHES else []
        return list(dict.fromkeys([*self.by_name, *in_texts]))[:MAX_MATCHES]

    def is_for_another_game(self, hit: Hit) -> bool:
        """Whether an entry's group is named for a rule system that the table doesn't play."""
        return name_of_system(hit.group) not in (None, self._ctx.table.system.name)

    def answer(self) -> Result:
        """Return the one entry that the query means, or else the list of those that it may mean."""
        query = self._query
        if not (query.words or query.is_random):
            return Result(self.overview(), {"entries": self._library.index.count})
        if query.is_random and query.words:
            raise Refusal("helpdoc.random_with_words")
        if query.is_random or (not query.wants_list and (self.exact or len(self.by_name) == 1)):
            return self._entry(self.by_name[0], self.by_name[1:])
        if not self.matches:
            wording = "helpdoc.nothing_in_group" if self._group else "helpdoc.nothing"
            raise Refusal(wording, words=one_line(query.words, _MAX_SHOWN_CHARS), group=self._group)
        return self._list() if self.matches[1:] or query.wants_list else self._entry(self.matches[0], [])

    def overview(self) -> Text:
        """Return what the help files hold, and how to search them."""
        groups = say("helpdoc.groups", groups=some_groups(self._library)) if self._library.groups else ""
        return lines(say("helpdoc.overview", count=self._library.index.count), groups)

    def mention(self) -> Text:
        """Return a line that names the first matches, to follow the compendium's own answer."""
        if not self.by_name:
            return ""
        return say("helpdoc.also", titles=_titles(self.by_name), words=f"#{self._group} {self._query.words}")

    def _named(self, name: str) -> list[Hit]:
        return self._library.ask(self._library.index.named, self._group, name) if name else []

    def _searched(self, method: Callable[[str, str], list[Hit]]) -> list[Hit]:
        words = self._query.words
        if len(words.split()) > MAX_WORDS and not self.exact:
            raise Refusal("helpdoc.many_words", limit=MAX_WORDS)
        is_number = self.exact and _NUMBER.fullmatch(narrow(words))
        return self._library.ask(method, self._group, words) if words and not is_number else []

    def _entry(self, hit: Hit, others: Sequence[Hit]) -> Result:
        whole, page = self._library.ask(self._library.index.text, hit), self._query.page
        pages = paged([PageRow("", whole)])
        if page > len(pages):
            raise Refusal("lookup.no_page", name=hit.title, count=len(pages))
        place = f" ({page}/{len(pages)})" if pages[1:] else ""
        rows: list[Text] = [
            [Span(hit.title, Style.STRONG), " · ", hit.book, place, as_lines(pages[page - 1])]
        ]
        buttons = []
        if page < len(pages):
            rows.append(say("lookup.more", words=f"{hit.number} {page + 1}"))
            buttons.append(Button(say("lookup.button_more"), self._lookup(name=f"{hit.number} {page + 1}")))
        if page == 1 and others:
            rows.append(say("lookup.others", names=_titles(others)))
            buttons += map(self._button, others[:_MAX_OTHERS])
        data = {"number": hit.number, "name": hit.title, "book": hit.book, "text": pages[page - 1][0].text}
        return Result(lines(*rows), data, buttons=buttons)

    def _list(self) -> Result:
        query, matches = self._query, self.matches
        end, subject = query.size * query.page, one_line(query.words, _MAX_SHOWN_CHARS)
        if not (shown := matches[end - query.size : end]):
            raise Refusal("lookup.no_page", name=subject, count=-(-len(matches) // query.size))
        rows = [say("helpdoc.row", entry=_title(hit), book=hit.book) for hit in shown]
        rows.append(say("helpdoc.open", number=shown[0].number))
        buttons = [*map(self._button, shown)] if len(shown) <= _MAX_BUTTONS else []
        if len(matches) > end:
            size = f" --num={query.size}" if query.size != TITLES_ON_A_PAGE else ""
            words = f"#{self._group} {query.words}{size} --page={query.page + 1}"
            rows.append(say("lookup.more", words=words))
            buttons.append(Button(say("lookup.button_more"), self._lookup(name=words)))
        elif len(matches) == MAX_MATCHES:
            rows.append(say("lookup.narrow", limit=MAX_MATCHES))
        data: Json = {
            "matches": {str(hit.number): hit.title for hit in shown},
            "has_more": len(matches) > end,
        }
        return Result(lines(say("lookup.matches", name=subject), *rows), data, buttons=buttons)

    def _button(self, hit: Hit) -> Button:
        return Button(one_line(hit.title, _MAX_SHOWN_CHARS), self._lookup(name=str(hit.number)))


def _title(hit: Hit) -> Text:
    return say("helpdoc.title", number=hit.number, title=one_line(hit.title, _MAX_SHOWN_CHARS))


def _titles(hits: Sequence[Hit]) -> Text:
    return listed(map(_title, hits[:_MAX_OTHERS]))
