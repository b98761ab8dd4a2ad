"""Finding an entry by its name, a part of it or a slip, and showing it a page at a time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from tabard.actions import (
    NOT_IN_STORIES,
    Action,
    Args,
    Button,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Result,
    Role,
    Suggest,
    Text,
    TypedOnly,
    action,
    fill,
    lines,
    listed,
    say,
    suggest_entries,
    syntax,
)
from tabard.content import Compendium, CompendiumEntry, CompendiumRules, compendiums, kind_name
from tabard.text import fold, narrow, one_line
from tabard.wording import LANGUAGES, Lang, Span, Style, worded
from tabard_compendium.browsing import MAX_LISTED, credit, list_matches, whole_entry
from tabard_compendium.help_files.default_group import CONFIG, configure
from tabard_compendium.help_files.folder import help_library
from tabard_compendium.help_files.query import read_query
from tabard_compendium.help_files.search import HelpSearch
from tabard_compendium.paging import as_lines, paged

NAMES_ON_A_PAGE = 20
MAX_MATCHES = 200
MAX_PAGE = 999
_MAX_OTHERS = 3
_MAX_BUTTONS = 4
_PAGE_NUMBER = re.compile(r"(?:(.*\S)\s+)?([1-9][0-9]{0,2})", re.DOTALL)

Name = Annotated[str, Field(max_length=200)]
Page = Annotated[int, Field(ge=1, le=MAX_PAGE), Named]


def rules_of(ctx: Context) -> CompendiumRules:
    """Return the rules of the table's compendium, or raise `Refusal` if its system has none."""
    if rules := compendiums.get(ctx.table.system.name):
        return rules
    raise Refusal("lookup.no_compendium", system=ctx.table.system_title, others=" | ".join(compendiums))


def _kind_names(ctx: Context, given: Any) -> list[str]:
    return [ctx.worded(kind_name(kind)) for kind in rules_of(ctx).by_kind]


class LookupArgs(Args):
    name: Annotated[Name, suggest_entries()] = ""
    kind: Annotated[str, Field(max_length=40), Named, Suggest(_kind_names)] = ""
    page: Page = 1
    list_up_to: Annotated[int, Field(ge=0, le=MAX_LISTED), TypedOnly] = 0
    """Set by a page, which gets so many matches as a list, even if there is only one."""
    is_whole: Annotated[bool, TypedOnly] = False
    """Set by a page, which gets all the rows of the entry that has exactly this name."""
    is_help_title: Annotated[bool, TypedOnly] = False
    """Set by `/help`, which gets the help files' entry that has exactly this name, or an empty result."""


@action(
    "lookup",
    aliases=["find"],
    role=Role.ANYONE,
    tool="lookup",
    rank=60,
    only_reads=True,
    toolset=NOT_IN_STORIES,
)
def lookup(ctx: Context, args: LookupArgs) -> Result:
    """Look up a rule, monster, spell, item, skill or other entry by its name or a part of it."""
    if not (args.kind or args.list_up_to or args.is_whole):
        return _in_compendium_and_help(ctx, args)
    words = _kind_words(rules := rules_of(ctx))
    if args.kind and fold(args.kind) not in words:
        raise Refusal("lookup.no_kind", kind=one_line(args.kind, 40), kinds=listed(_kind_names(ctx, None)))
    kind = words.get(fold(args.kind), "")
    if args.list_up_to:
        return list_matches(ctx, rules, kind, args.name, args.list_up_to)
    if args.is_whole:
        return whole_entry(ctx, rules, kind, args.name)
    return Search(ctx, kind).answer(args.name, args.page)


@syntax("lookup", "查询", glued=bool)
@syntax("lookup", "lookup", "find")
def read_lookup(line: Line) -> Call:
    """Parse `/lookup`, and SealDice's `.find config --group=NAME`."""
    if config := CONFIG.fullmatch(narrow(line.peek()[:200])):
        return lookup.call().redirected(partial(configure, "" if config[1] else config[2]))
    return fill(lookup, line)


def _in_compendium_and_help(ctx: Context, args: LookupArgs) -> Result:
    """Return the better of the two answers, with a line that names the other's matches."""
    library, query = help_library(ctx), read_query(args.name, args.page)
    is_for_help = query.group is not None or query.is_random
    if args.is_help_title:
        in_help = HelpSearch(ctx, library, query, lookup.call)
        return in_help.answer() if in_help.exact else Result()
    if not library.index.count:
        if is_for_help:
            raise Refusal("helpdoc.none")
        return Search(ctx, "").answer(query.words, query.page)
    in_help = HelpSearch(ctx, library, query, lookup.call)
    if is_for_help or ctx.table.system.name not in compendiums:
        return in_help.answer()
    search = Search(ctx, "")
    if not query.words:
        return _with_line(search.answer("", 1), in_help.overview())
    entries, is_exact = search.matches(query.words)
    if is_exact:  # The operator's help files are over the shipped entries, as their other files are.
        is_shipped = bool(entries) and not entries[0].source
        prefers_help = (
            is_shipped and bool(in_help.exact) and not in_help.is_for_another_game(in_help.exact[0])
        )
    else:
        prefers_help = bool(in_help.by_name or (not entries and in_help.matches))
    if prefers_help or (query.wants_list and in_help.matches):
        return _with_line(in_help.answer(), search.mention(entries) if is_exact or not in_help.exact else "")
    return _with_line(search.answer(query.words, query.page), in_help.mention())


def _with_line(result: Result, line: Text) -> Result:
    return replace(result, text=lines(result.text, line))


@cache
def _kind_words(rules: CompendiumRules) -> dict[str, str]:
    """Return each kind by every word for it."""
    words = {worded(kind_name(kind), lang): kind for kind in rules.by_kind for lang in LANGUAGES}
    return words | {
        word: name for name, kind in rules.by_kind.items() for word in (name, kind.heading) if word
    }


class _Query(NamedTuple):
    kind: str
    """The one kind to search, or nothing for all."""
    name: str
    page: int = 1


class Search:
    """One search of a table's compendium.

    Args:
        ctx: The call's context.
        kind: The one kind to search, or nothing for all.
        command: The action that searches only that kind, if the call was to one.
    """

    def __init__(self, ctx: Context, kind: str, command: Action | None = None) -> None:
        self._rules = rules_of(ctx)
        self._compendium: Compendium = ctx.compendium
        self._lang: Lang = ctx.table.lang
        self._kind = kind
        self._command = command

    def answer(self, typed: str, page: int) -> Result:
        """Return the entry that a text means, or the entries that it may mean. It may end in a page."""
        compendium, (query, exact) = self._compendium, self._read(typed, page)
        if not query.name:
            return self._every(query) if query.kind else self._overview()
        found = compendium.containing(self._kinds(query), query.name.split())
        if exact:
            others = [each for each in islice(found, _MAX_OTHERS + len(exact)) if each not in exact]
            return self._entry(exact[0], query.page, [*exact[1:], *others][:_MAX_OTHERS])
        matches = list(islice(found, min(NAMES_ON_A_PAGE * query.page + 1, MAX_MATCHES)))
        if len(matches) == 1:
            return self._entry(matches[0], query.page)
        return self._names(query, matches) if matches else self._nearest(query)

    def matches(self, typed: str) -> tuple[list[CompendiumEntry], bool]:
        """Return the first few entries that a text may mean, and whether it is a whole name or a kind."""
        query, exact = self._read(typed, 1)
        if exact or not query.name:
            return exact, True
        found = self._compendium.containing(self._kinds(query), query.name.split())
        return list(islice(found, _MAX_OTHERS)), False

    def mention(self, entries: Sequence[CompendiumEntry]) -> Text:
        """Return a line with what to type for each of these entries that is no secret, or nothing."""
        typed = listed(
            say("helpdoc.to_type", kind=kind_name(each.KIND), name=each.label(self._lang))
            for each in entries
            if not self._compendium.is_secret(each)
        )
        return say("helpdoc.in_compendium", lines=typed) if typed else ""

    def _read(self, typed: str, page: int) -> tuple[_Query, list[CompendiumEntry]]:
        """Return the query in a text, and the entries that have its whole name."""
        compendium, query = self._compendium, _Query(self._kind, typed.strip(), page)
        if not (exact := compendium.named(self._kinds(query), query.name)):
            query = self._without_page(query)
            if not (exact := compendium.named(self._kinds(query), query.name)):
                query = self._without_kind(query)
                exact = compendium.named(self._kinds(query), query.name)
        return query, exact

    def _kinds(self, query: _Query) -> Sequence[str]:
        return [query.kind] if query.kind else list(self._rules.by_kind)

    def _without_page(self, query: _Query) -> _Query:
        match = _PAGE_NUMBER.fullmatch(narrow(query.name))
        if match and (match[1] or query.kind):  # With neither, there is nothing to have pages.
            return _Query(query.kind, match[1] or "", int(match[2]))
        return query

    def _without_kind(self, query: _Query) -> _Query:
        """Take a first word such as `spell` as the kind, unless it is a part of some name: `spell scr`."""
        first, _, rest = narrow(query.name).partition(" ")
        if query.kind or not (kind := _kind_words(self._rules).get(fold(first))):
            return query
        narrowed = _Query(kind, rest.strip(), query.page)
        is_part = rest and not self._has_match(narrowed) and self._has_match(query)
        return query if is_part else narrowed

    def _has_match(self, query: _Query) -> bool:
        return any(self._compendium.containing(self._kinds(query), query.name.split()))

    def _nearest(self, query: _Query) -> Result:
        compendium, shown = self._compendium, one_line(query.name, 60)
        if query.kind and (elsewhere := compendium.named(self._rules.by_kind, query.name)):
            return self._entry(elsewhere[0], query.page)  # `/rule prone` means the condition.
        near, is_certain = compendium.nearest(self._kinds(query), query.name)
        if is_certain:
            return self._entry(near[0], query.page)
        compendium.disclose(near)
        choices = listed(each.label(self._lang) for each in near)
        raise Refusal("compendium.near" if near else "lookup.nothing", name=shown, choices=choices)

    def _entry(self, entry: CompendiumEntry, page: int, others: Sequence[CompendiumEntry] = ()) -> Result:
        """Return one page of an entry. The first page also names the `others`."""
        self._compendium.disclose([entry])
        name, lang = entry.label(self._lang), self._lang
        pages = paged(self._rules.by_kind[entry.KIND].page(entry, lang))
        if page > len(pages):
            raise Refusal("lookup.no_page", name=name, count=len(pages))
        english = f" {entry.name}" if name != entry.name else ""
        place = f" ({page}/{len(pages)})" if pages[1:] else ""
        text: list[Text] = [
            Span(name, Style.STRONG),
            english,
            " · ",
            kind_name(entry.KIND),
            place,
            as_lines(pages[page - 1]),
        ]
        buttons = []
        if page < len(pages):
            more, button = self._more(_Query(entry.KIND, name, page + 1))
            text += ["\n", more]
            buttons.append(button)
        if page == 1 and (others := [each for each in others if not self._compendium.is_secret(each)]):
            text += ["\n", say("lookup.others", names=self._listed(others, entry.KIND))]
            buttons += map(self._button, others)
        text += ["\n", credit(self._rules, entry)]
        data = {"kind": entry.KIND, **entry.model_dump(mode="json", exclude_defaults=True)}
        return Result(text, data, buttons=buttons)

    def _every(self, query: _Query) -> Result:
        if not (entries := self._compendium.all(self._rules.by_kind[query.kind].model)):
            raise Refusal("lookup.none_of_kind", kind=kind_name(query.kind))
        return self._names(query, entries)

    def _names(self, query: _Query, entries: Sequence[CompendiumEntry]) -> Result:
        """Return one page of a list of entries. The list need go only one past that page."""
        end = NAMES_ON_A_PAGE * query.page
        subject = one_line(query.name, 60) or kind_name(query.kind)
        if not (shown := entries[end - NAMES_ON_A_PAGE : end]):
            raise Refusal("lookup.no_page", name=subject, count=-(-len(entries) // NAMES_ON_A_PAGE))
        self._compendium.disclose(shown)
        by_kind: dict[str, list[str]] = {}
        for each in shown:
            by_kind.setdefault(each.KIND, []).append(each.label(self._lang))
        comma = _comma(self._lang)
        rows: list[Text] = [
            say("lookup.row", kind=kind_name(kind), names=comma.join(names))
            for kind, names in by_kind.items()
        ]
        buttons = [*map(self._button, shown)] if len(shown) <= _MAX_BUTTONS else []
        if len(entries) > end:
            more, button = self._more(query._replace(page=query.page + 1))
            rows.append(more)
            buttons.append(button)
        elif query.name and len(entries) == MAX_MATCHES:
            rows.append(say("lookup.narrow", limit=MAX_MATCHES))
        data = {"matches": by_kind, "has_more": len(entries) > end}
        heading = say("lookup.matches", name=subject) if query.name else ""
        return Result(lines(heading, *rows), data, buttons=buttons)

    def _overview(self) -> Result:
        """Return the kinds of entry, with the licence notice."""
        kinds = list(self._rules.by_kind)
        overview = say("lookup.overview", kinds=listed(map(kind_name, kinds)))
        return Result(lines(overview, self._rules.notice), {"kinds": kinds})

    def _listed(self, entries: Sequence[CompendiumEntry], kind: str) -> Text:
        """Return entries' names, each with its kind unless it is this one."""
        return listed(self._label(each, kind) for each in entries)

    def _label(self, entry: CompendiumEntry, kind: str) -> Text:
        name = entry.label(self._lang)
        return name if kind == entry.KIND else say("lookup.of_kind", name=name, kind=kind_name(entry.KIND))

    def _button(self, entry: CompendiumEntry) -> Button:
        return Button(self._label(entry, self._kind), self._call(_Query(entry.KIND, entry.name)))

    def _more(self, query: _Query) -> tuple[Text, Button]:
        """Return the line that says what to type for the next page, and the button for it."""
        words = one_line(f"{query.name} {query.page}", 210)
        if self._command and query.kind == self._kind:
            typed = say("lookup.more_of", command=self._command.name, words=words)
        else:
            typed = say("lookup.more", words=[kind_name(query.kind), " ", words] if query.kind else words)
        return typed, Button(say("lookup.button_more"), self._call(query))

    def _call(self, query: _Query) -> Call:
        return lookup.call(**query._asdict())


@cache
def _comma(lang: Lang) -> str:
    """Return what separates names. Many English ones have a comma in them."""
    return worded(say("lookup.separator"), lang)
