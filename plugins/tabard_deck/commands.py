"""The commands `/draw`, and `/decks`, which lists what can be drawn, the files and their faults."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import (
    Args,
    Button,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Reply,
    Result,
    Suggest,
    Text,
    Trait,
    TypedOnly,
    action,
    as_reason,
    confided,
    fill,
    lines,
    listed,
    say,
    syntax,
)
from tabard.engine import Draft
from tabard.game import TABLE
from tabard.text import closest, flatten, fold, narrow, one_line
from tabard.wording import Lang
from tabard_deck.dealer import Dealer
from tabard_deck.deck import MAX_NAME_CHARS, Deck, DeckFile
from tabard_deck.folder import Folder, folder_of
from tabard_deck.library import Library

MAX_CARDS = 20
_MAX_COMPARED = 2_000
_COUNT = re.compile(r"[x×*]?([-+]?\d{1,9})[#张張次个個]?")
_LIKE_A_COUNT = re.compile(r"[x×]?\d\S*|[一二两三四五六七八九十]+[张張次个個](?!\S)")

_MAX_NAMES = 80
_MAX_FILES = 20
_MAX_FAULTS = 10
_TIMES = re.compile(r"([0-9]{1,9})\s*#")


def _deck_names(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return (deck.name for deck in folder_of(ctx).library().listed(ctx.table.lang))


class DrawArgs(Args):
    """The deck to draw from, how many cards, and whether in secret."""

    deck: Annotated[str, Field(max_length=2 * MAX_NAME_CHARS), Suggest(_deck_names)]
    count: int | None = None
    hidden: Annotated[bool, Named] = False
    is_bare: Annotated[bool, TypedOnly] = False
    """Whether to give one card and no other words, for another plugin to put in its own text."""


@action("draw", rank=600, traits=Trait.DRAWS)
def draw(ctx: Context, args: DrawArgs) -> Result:
    """Draw cards from a deck."""
    library = folder_of(ctx).library()
    if args.is_bare:
        if not (named := library.find(args.deck)):
            raise _unknown(ctx, library, args.deck)
        return Result(Dealer(ctx, library, named, TABLE).deal())
    deck, count, reason = _read_request(ctx, library, args.deck.strip(), args.count)
    count = 1 if count is None else count
    if not 1 <= count <= MAX_CARDS:
        raise Refusal("draw.bad_count", limit=MAX_CARDS, deck=deck.name)

    dealer = Dealer(ctx, library, deck, ctx.speaker.user if args.hidden else TABLE)
    cards = [dealer.deal() for _ in range(count)]
    player = ctx.table.characters.active().owner
    rows = [say("draw.row", number=number, card=card) for number, card in enumerate(cards, 1)]
    drawn: dict[str, Text] = {
        "name": player,
        "deck": deck.name,
        "cards": lines(*rows) if count > 1 else cards[0],
    }
    result = Result(
        say("draw.drawn_for", reason=reason, **drawn) if reason else say("draw.drawn", **drawn),
        data={"deck": deck.name, "cards": [ctx.worded(card) for card in cards]},
        buttons=[Button(say("draw.again"), draw.call(**args.model_dump(exclude_unset=True)))],
    )
    return confided(result, ctx.table.origin, say("draw.in_secret", name=player)) if args.hidden else result


def _read_request(
    ctx: Context, library: Library, typed: str, count: int | None
) -> tuple[Deck, int | None, str]:
    """Return the deck, count and reason in `Room 101 2 what lies ahead`. The longest deck's name wins."""
    for end in reversed([word.end() for word in re.finditer(r"\S+", typed)]):
        if deck := library.find(typed[:end]):
            first, _, after = (rest := " ".join(typed[end:].split())).partition(" ")
            if count is None and (written := _COUNT.fullmatch(flatten(first))):
                count, rest = int(written[1]), after
            if unclear := _LIKE_A_COUNT.match(flatten(rest)):
                raise Refusal("draw.unclear_count", part=one_line(rest[: unclear.end()], 20), deck=deck.name)
            return deck, count, one_line(as_reason(rest), MAX_NAME_CHARS)
    raise _unknown(ctx, library, re.sub(r"\s+\d{1,9}$", "", typed))


def _unknown(ctx: Context, library: Library, name: str) -> Refusal:
    """Return the refusal for a name that no deck has, with the nearest names."""
    names, typed = [deck.name for deck in library.listed(ctx.table.lang)], fold(name)
    holding = [each for each in names if typed in fold(each)][:5]
    # Comparing is slow, so among very many decks only those that share a character are tried.
    letters = set(typed)
    similar = [each for each in names if not letters.isdisjoint(fold(each))][:_MAX_COMPARED]
    near = [*dict.fromkeys([*holding, *closest(name, similar, 3)])][:5]
    hint = say("draw.near", decks=listed(near)) if near else say("draw.see_list")
    # A player hears only of a broken file that may be what they asked for.
    faulty = [file for file in library.faulty_files if ctx.is_operator or typed in fold(file)]
    return Refusal("draw.unknown", deck=one_line(name, 40), hint=lines(hint, _mention_faults(faulty)))


class DeckSearch(Args):
    """A part of the name of a deck or a file."""

    search: str = ""


@action("decks list", aliases=["keys", "search"], default=True, rank=601)
def list_decks(ctx: Context, args: DeckSearch) -> Result:
    """List the decks that can be drawn."""
    library, word = folder_of(ctx).library(), fold(args.search)
    files = {file for file in library.files if _matches(file, word)}
    names = [d.name for d in library.listed(ctx.table.lang) if d.file in files or word in fold(d.name)]
    if not names:
        raise Refusal("decks.none", search=one_line(args.search, 40))
    shown = say("decks.names", decks=listed(names[:_MAX_NAMES]))
    return _with_faults(ctx, library, Result(lines(shown, _more(len(names) - _MAX_NAMES, "list")), names))


@action("decks files")
def list_files(ctx: Context, args: DeckSearch) -> Result:
    """List the deck files, with their authors and versions."""
    library, lang = folder_of(ctx).library(), ctx.table.lang
    files = [f for f in library.files if f.lang in (None, lang) and _matches(f, fold(args.search))]
    if not files:
        raise Refusal("decks.none", search=one_line(args.search, 40))
    counts = Counter(deck.file for deck in library.listed(lang))
    rows = [_describe(file, counts[file]) for file in files[:_MAX_FILES]]
    return _with_faults(ctx, library, Result(lines(*rows, _more(len(files) - _MAX_FILES, "files"))))


@action("decks check", aliases=["reload"])
def check(ctx: Context, args: Args) -> Result:
    """Read the folder again and list its faults. Anyone may, since a change is noticed in a second anyway."""
    return Result(job=partial(_check, folder_of(ctx), ctx.table.lang))


async def _check(folder: Folder, lang: Lang, draft: Draft) -> Reply:
    library = await folder.cache.reload()
    faults = await asyncio.to_thread(library.all_faults)
    files, unshown = sum(not file.lang for file in library.files), len(faults) - _MAX_FAULTS
    text = lines(
        say("decks.checked", decks=len(library.listed(lang)), files=files),
        *faults[:_MAX_FAULTS] or [say("decks.no_faults")],
        say("decks.more_faults", count=unshown) if unshown > 0 else "",
    )
    return await draft.answer(Result(text))


def _mention_faults(files: list[str]) -> Text:
    """Return a line that names the first few faulty files, or nothing if there are none."""
    return say("decks.has_faults", files=listed([*files[:3], "…" if files[3:] else ""])) if files else ""


def _with_faults(ctx: Context, library: Library, listing: Result) -> Result:
    """Add a warning of broken files.

    Players can mend nothing, so only the operator gets it more than once.
    """
    table = ctx.table.origin.chat.table
    if not library.faults or (table in library.warned and not ctx.is_operator):
        return listing

    async def warn(draft: Draft) -> Reply:
        library.warned.add(table)
        return await draft.answer(
            replace(listing, text=lines(listing.text, _mention_faults(library.faulty_files)))
        )

    return Result(data=listing.data, job=warn)


def _matches(file: DeckFile, word: str) -> bool:
    return word in fold(file.title) or word in fold(file.name.rpartition(".")[0] or file.name)


def _describe(file: DeckFile, count: int) -> Text:
    about = "".join(f" · {part}" for part in (file.author, file.version) if part)
    return say("decks.file", title=file.title or file.name, about=about, count=count)


def _more(count: int, subcommand: str) -> Text:
    return say("decks.more", count=count, subcommand=subcommand) if count > 0 else ""


_LISTINGS = {
    "keys": list_decks,
    "search": list_decks,
    "list": list_files,
    "desc": list_files,
    "reload": check,
}


def read_draw(line: Line, **given: object) -> Call:
    """Parse the forms of Dice! and SealDice: `.draw 牌组`, `.draw 牌组 3`, `.draw 3#牌组`, `.draw keys`."""
    if not line:
        return list_decks.call()
    if flatten(line.peek().split(maxsplit=1)[0]) in _LISTINGS and (word := line.keyword(*_LISTINGS)):
        return fill(_LISTINGS[word], line)
    if times := _TIMES.match(narrow(line.peek())):
        return draw.call(deck=Line(line.rest(), times.end()).phrase(), count=int(times[1]), **given)
    words = [line.word()] if line.peek().startswith(('"', "“")) else []
    return draw.call(deck=" ".join([*words, line.rest()]).strip(), **given)


syntax("draw")(read_draw)
syntax("decks", "deck", only_if=lambda rest: not rest.strip() or bool(Line(rest).keyword(*_LISTINGS)))(
    read_draw
)
syntax("draw", "drawh")(partial(read_draw, hidden=True))
