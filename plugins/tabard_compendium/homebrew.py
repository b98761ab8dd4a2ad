"""`/homebrew`: a keeper adds a file's entries to one campaign, lists the files, and removes them."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from pydantic import Field

from tabard.actions import (
    Args,
    Attached,
    Attachment,
    Context,
    Refusal,
    Result,
    Role,
    Suggest,
    Text,
    action,
    lines,
    listed,
    say,
    undo_button,
)
from tabard.content import (
    MAX_COMPENDIUM_BYTES,
    CompendiumRules,
    compendiums,
    kind_name,
    read_entry_file,
    write_entries,
)
from tabard.game import MISSING
from tabard.game.campaign.homebrew import HOMEBREW, HomebrewFile, homebrew_files, store_homebrew
from tabard.text import one_line
from tabard.wording import LANGUAGES, Phrase, catalog
from tabard_compendium.lookup import rules_of

MAX_NAME_CHARS = 40
_MAX_FAULTS = 8
_MAX_NAMES = 10
_SUFFIXES = re.compile(r"(?:\.(?:jsonc?|ya?ml|txt))+$", re.IGNORECASE)
_COPY_NUMBER = re.compile(r" ?\([0-9]+\)$")


class AddArgs(Args):
    name: str = Field("", max_length=MAX_NAME_CHARS)
    file: Annotated[Attachment | None, Attached(MAX_COMPENDIUM_BYTES)] = None


class RemoveArgs(Args):
    name: Annotated[str, Field(max_length=100), Suggest(lambda ctx, _: homebrew_files(ctx.table))]


class _Parsed(NamedTuple):
    file: HomebrewFile
    names: dict[str, list[str]]
    """The first few entries' names, in each language."""
    faults: list[Phrase]


@action("homebrew list", aliases=["列表"], role=Role.KEEPER, default=True, rank=705, only_reads=True)
def list_files(ctx: Context, args: Args) -> Result:
    """List the campaign's homebrew files."""
    if not (files := homebrew_files(ctx.table)):
        return Result(say("homebrew.none"), {"files": {}})
    ctx.table.has_read_secret = True
    rows = (say("homebrew.row", name=name, counts=_counts(file["counts"])) for name, file in files.items())
    return Result(lines(*rows), {"files": {name: file["counts"] for name, file in files.items()}})


@action("homebrew add", aliases=["添加"], role=Role.KEEPER)
def add(ctx: Context, args: AddArgs) -> Result:
    """Add a file's entries to the campaign, in place of any earlier file of the same name."""
    origin = ctx.table.origin
    is_unlinked = origin.chat.is_private and not origin.chat.is_aside
    if is_unlinked and ctx.table.system.name not in compendiums:
        raise Refusal("homebrew.link_first")
    rules = rules_of(ctx)
    if args.file is None:
        raise Refusal("homebrew.no_file")
    ctx.table.has_read_secret = True  # Even a refusal may name a monster.
    # The file may be sound, and meant for a table that plays another system.
    hint = say("homebrew.own_system", system=ctx.table.system_title) if is_unlinked else ""
    try:
        file, names, faults = args.file.parsed(_parse, rules)
    except Refusal as refusal:
        raise Refusal("homebrew.faulty", file=args.file.name, cause=lines(refusal.phrase, hint)) from None
    left_out = [*faults[:_MAX_FAULTS], say("homebrew.more_faults", count=len(faults) - _MAX_FAULTS)]
    left_out = left_out[: len(faults)]
    if not file["counts"]:
        raise Refusal("homebrew.faulty", file=args.file.name, cause=["\n", lines(*left_out, hint)])
    change = store_homebrew(ctx.table, _stored_name(args.name or args.file.name), file)
    is_cut = sum(file["counts"].values()) > _MAX_NAMES
    headline = say(
        "homebrew.added" if change.before is MISSING else "homebrew.replaced",
        name=change.key,
        counts=_counts(file["counts"]),
        names=listed([*names[ctx.table.lang], "…" if is_cut else ""]),
    )
    is_exposed = origin.is_overheard and any(rules.by_kind[kind].is_secret for kind in file["counts"])
    note = say("homebrew.unlinked") if is_unlinked else say("homebrew.exposed") if is_exposed else ""
    data = {"name": change.key, "counts": file["counts"], "left_out": len(faults)}
    return Result(lines(headline, *left_out, note), data, buttons=undo_button(ctx.table))


@action("homebrew remove", aliases=["delete", "del", "rm", "删除"], role=Role.KEEPER)
def remove(ctx: Context, args: RemoveArgs) -> Result:
    """Take one file's entries out of the campaign."""
    record = ctx.table.record(HOMEBREW)
    if not record.has(name := _stored_name(args.name)):
        names = listed(homebrew_files(ctx.table))
        raise Refusal("homebrew.unknown" if names else "homebrew.none", name=name, names=names)
    name = record.delete(name).key
    return Result(say("homebrew.removed", name=name), {"name": name}, buttons=undo_button(ctx.table))


def _parse(attachment: Attachment, rules: CompendiumRules) -> _Parsed:
    entries, faults = read_entry_file(attachment.content, rules)
    counts = dict(Counter(entry.KIND for entry in entries))
    file = HomebrewFile(system=rules.system, counts=counts, entries=write_entries(entries, rules))
    return _Parsed(file, {lang: [e.label(lang) for e in entries[:_MAX_NAMES]] for lang in LANGUAGES}, faults)


def _stored_name(given: str) -> str:
    """Return a file's name without its suffix, or the `(1)` that a second copy gets, and with no dots."""
    bare = _COPY_NUMBER.sub("", _SUFFIXES.sub("", given.strip()))
    return one_line(bare.replace(".", " "), MAX_NAME_CHARS) or "homebrew"


def _counts(counts: Mapping[str, int]) -> Text:
    """Return how many entries there are of each kind. A kind whose system is not loaded has no wording."""
    names = {kind: name if (name := kind_name(kind)).key in catalog else kind for kind in counts}
    return listed([names[kind], " ×", count] for kind, count in counts.items())
