"""A compendium as data for a door that draws it: the matches for what is being typed, and a whole entry."""

from itertools import islice

from tabard.actions import Context, Refusal, Result, Text, listed, say
from tabard.content import CompendiumEntry, CompendiumRules, kind_name
from tabard.fights import fight_rules
from tabard.game import Json
from tabard.game.campaign.homebrew import HOMEBREW_SOURCE
from tabard.text import one_line

MAX_LISTED = 1_000


def list_matches(ctx: Context, rules: CompendiumRules, kind: str, typed: str, limit: int) -> Result:
    """Return the first entries that a text may mean, or else the nearest. With no text, list the kind."""
    compendium, kinds = ctx.compendium, [kind] if kind else list(rules.by_kind)
    if typed.strip():
        exact = compendium.named(kinds, typed)
        others = (each for each in compendium.containing(kinds, typed.split()) if each not in exact)
        found = [*exact, *islice(others, limit + 1)]
    else:
        found = compendium.all(rules.by_kind[kind].model) if kind else []
    shown = found[:limit] or (compendium.nearest(kinds, typed)[0] if typed.strip() else [])
    compendium.disclose(shown)
    data: Json = {
        "kinds": {each: ctx.worded(kind_name(each)) for each in rules.by_kind},
        "matches": [_names(ctx, each) for each in shown],
        "is_near": bool(shown) and not found,
        "has_more": len(found) > limit,
        "notice": ctx.worded(rules.notice),
    }
    return Result(listed(each.label(ctx.table.lang) for each in shown), data)


def whole_entry(ctx: Context, rules: CompendiumRules, kind: str, name: str) -> Result:
    """Return every row of the entry that has a whole name, and whether the speaker may put it in a fight."""
    table = ctx.table
    if not (found := ctx.compendium.named([kind] if kind else rules.by_kind, name)):
        raise Refusal("lookup.nothing", name=one_line(name, 60))
    ctx.compendium.disclose([entry := found[0]])
    rows = rules.by_kind[entry.KIND].page(entry, table.lang)
    data: Json = {
        **_names(ctx, entry),
        "rows": [{"label": ctx.worded(label), "text": text} for label, text in rows],
        "credit": ctx.worded(credit(rules, entry)),
        "may_add": entry.KIND == "monster" and table.is_keeper and fight_rules(table).has_monsters,
    }
    return Result(entry.label(table.lang), data)


def credit(rules: CompendiumRules, entry: CompendiumEntry) -> Text:
    """Return the words that say where an entry is from."""
    if entry.source == HOMEBREW_SOURCE:
        return say("lookup.homebrew")
    return one_line(entry.source, 200) or rules.credit


def _names(ctx: Context, entry: CompendiumEntry) -> dict[str, Json]:
    names: dict[str, Json] = {"kind": entry.KIND, "name": entry.name, "label": entry.label(ctx.table.lang)}
    return {**names, "is_secret": ctx.compendium.is_secret(entry)}
