"""Rolls, changes and times in words. Replies, receipts and history all use these, so they agree."""

from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, groupby, pairwise, takewhile

from tabard import dice
from tabard.actions.calls import Button, Result
from tabard.actions.commands import registry
from tabard.actions.context import Context
from tabard.dice.limits import MAX_DICE
from tabard.dice.modifiers import Rule
from tabard.dice.render import as_pieces, compared
from tabard.dice.results import RolledDice
from tabard.dice.syntax import Dice
from tabard.game import BAG_KEYS, MISSING, Change, Json, Kind, Table, show_value
from tabard.game.campaign.character import CHARACTERS, NPC_SHEETS
from tabard.game.collections import collection_named
from tabard.game.records.formulas import formula_of
from tabard.game.records.stored_value import Splice
from tabard.game.records.values import Maybe, is_number, same_value
from tabard.game.rules.offers import loaded_systems
from tabard.game.rules.vocabulary import Attribute
from tabard.text import clip, fold, one_line
from tabard.wording import Phrase, Span, Style, Text, lines, listed, say

_MAX_VALUE_CHARS = 60
_MAX_CHANGES = 12
_OF_ONE_VALUE = (Kind.SET, Kind.ADD, Kind.DELETE, Kind.RESTORE)
_OWNERLESS = {"settings": "record.settings", "options": "record.settings", "secrets": "record.secrets"}


def describe_value(value: Json, limit: int | None = None) -> str:
    """Return a value as it is typed, cut to `limit` characters. A formula is shown as its dice."""
    formula = formula_of(value)
    return show_value(value, limit) if formula is None else one_line(formula, limit or len(formula))


def describe_change(change: Change) -> Text:
    """Return the words for one change, such as `hp 15 → 10`."""
    is_own_wording = change.kind is Kind.NOTE and not change.owner  # It is about nobody's value.
    if change.kind in (Kind.REPLACE, Kind.NOTE) and change.operand is MISSING and not is_own_wording:
        return say("change.as_before")
    if change.kind is Kind.REPLACE:
        return say("change.all")
    if describe := collection_named(change.record.collection).describe:
        return describe(change)
    if any(attribute.is_internal for attribute in _attributes(change)) or _is_saved_entry(change):
        return say("change.internal", key=change.key)
    before = change.operand if change.kind is Kind.ADD else change.before
    after = change.operand if change.kind is Kind.RESTORE and change.after is MISSING else change.after
    match _status(change):
        case "flag" if after in (1, 0, MISSING):
            return say("change.marked" if after == 1 else "change.unmarked", key=change.key)
        case "count":
            before, after = (0 if value is MISSING else value for value in (before, after))
    values = {"key": change.key, "before": _show(before), "after": _show(after)}
    if is_number(before) and isinstance(change.after, str) and not values["after"].startswith('"'):
        values["after"] = f'"{values["after"]}"'  # Or `15 → 15 mp 10` would not show that it became text.
    if change.kind in (Kind.PUSH, Kind.PULL):
        return say(f"change.{change.kind}", item=_show(change.operand), **values)
    is_cut_bag = fold(change.key) in BAG_KEYS and "…" in values["before"] + values["after"]
    if is_cut_bag and isinstance(before, list) and isinstance(after, list):
        values["before"], values["after"] = _differences(before, after), _differences(after, before)
    if after is MISSING:
        return say("change.deleted", **values)
    return say(
        "change.new" if before is MISSING or values["before"] == values["after"] else "change.replaced",
        **values,
    )


def describe_changes(changes: Sequence[Change], most: int | None = _MAX_CHANGES) -> Text:
    """Return a line for each changed record, such as `Ann: hp 15 → 10, gold = 3`.

    Args:
        changes: The changes, in order. Several to one value are shown as one.
        most: How many to spell out. The rest are counted. None spells out all.
    """
    changes = [change for change in changes if collection_named(change.record.collection).is_listed]
    if not (net := _net(changes)) and changes:
        return say("change.row", owner=_owner(changes[0]), changes=say("change.as_before"))
    rows: list[Text] = []
    for _, group in groupby(net[:most], key=_subject):
        own = list(group)
        rows.append(say("change.row", owner=_owner(own[0]), changes=listed(map(describe_change, own))))
    if most is not None and len(net) > most:
        rows[-1] = say("change.more", shown=rows[-1], count=len(net) - most)
    return lines(*rows)


def describe_time(then: float, now: float) -> Text:
    """Return how long before `now` a time was, or its date if that is over a day. Both are in seconds."""
    minutes = int(now - then) // 60
    if minutes < 1:
        return say("time.now")
    if minutes < 60:
        return say("time.minutes", count=minutes)
    if minutes < 24 * 60:
        return say("time.hours", count=minutes // 60)
    return datetime.fromtimestamp(then).strftime("%Y-%m-%d %H:%M")


def _net(changes: Sequence[Change]) -> list[Change]:
    """Join the changes that one value went through into one, in the place of the first."""
    steps: dict[object, list[Change]] = {}
    for position, change in enumerate(changes):
        is_plain = change.kind in _OF_ONE_VALUE or collection_named(change.record.collection).describe
        steps.setdefault((change.record, change.owner, change.path) if is_plain else position, []).append(
            change
        )
    return [change for each in steps.values() for change in (_joined(each) if each[1:] else each)]


def _joined(steps: list[Change]) -> list[Change]:
    """Join one value's changes if each follows on from the last. An undo may list them backwards."""
    if collection_named(steps[0].record.collection).describe:  # Its words say how the value now stands.
        return [steps[0 if steps[0].kind is Kind.RESTORE else -1]]
    for ordered in (steps, steps[::-1]):
        if all(_is_same(one.after, other.before) for one, other in pairwise(ordered)):
            first, last = ordered[0], ordered[-1]
            if _is_same(first.before, last.after) and (last.after is MISSING or last.kind is Kind.RESTORE):
                return []
            whole = first if first.kind is Kind.ADD and last.after is not MISSING else last
            kind = Kind.SET if whole is last and last.kind is Kind.ADD else whole.kind
            return [whole._replace(kind=kind, splice=Splice(first.path[1:], first.before, last.after, {}))]
    return steps


def _is_same(one: Maybe, other: Maybe) -> bool:
    return one is other or same_value(one, other)


def _status(change: Change) -> str | None:
    """Return the kind of status that a changed key is."""
    return next((attribute.status for attribute in _attributes(change) if attribute.status), None)


def _is_saved_entry(change: Change) -> bool:
    """Whether a change stores an object, such as a weapon, in a list of them that a rule system keeps."""
    is_object = change.path[1:] and isinstance(change.after, dict) and not formula_of(change.after)
    return bool(is_object and _attributes(change._replace(path=change.path[:1])))


def _attributes(change: Change) -> list[Attribute]:
    """Return what is known of a changed key. Any system counts, since the table's may have changed."""
    if change.record.collection not in (CHARACTERS.name, NPC_SHEETS.name):
        return []
    return [attribute for system in loaded_systems() if (attribute := system.attribute(change.key))]


def _subject(change: Change) -> object:
    """Return what a change's line is about. A record about a character has a key that ends with its id."""
    return (change.owner, change.record.key.rpartition("/")[2]) if change.owner else change.record


def _owner(change: Change) -> Text:
    return change.owner or say(_OWNERLESS.get(change.record.collection, "record.group"))


def _show(value: Maybe) -> str:
    return "" if value is MISSING else describe_value(value, _MAX_VALUE_CHARS)


def _differences(items: list[Json], other: list[Json]) -> str:
    """Show a long list without the start and the end that it shares with another, as in `[…, "rope", …]`."""

    def shared(one: list[Json], two: list[Json]) -> int:
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, two, strict=False)))

    start = shared(items, other)
    end = len(items) - shared(items[start:][::-1], other[start:][::-1])
    middle = _show(items[start:end]).removeprefix("[").removesuffix("]")
    return f"[{', '.join(filter(None, ('…' * bool(start), middle, '…' * (end < len(items)))))}]".replace(
        "…, …", "…"
    )


_STYLES = {"text": Style.PLAIN, "dropped": Style.STRUCK, "stressed": Style.STRONG}
_MARKUP = len("~~~~")  # What a style may cost on a platform.
_DICE_SHOWN = (MAX_DICE, 30, 8, 0)


def describe_roll(roll: dice.Roll, room: int = 500) -> Text:
    """Return a roll's working, such as `3d6+2 = [6, 5, 3]+2 = 16`.

    Fewer dice are shown if it would take more than `room` characters.
    """
    if not (labels := roll.labels):
        return _with_dice_that_pass(roll, _working(roll, room))
    shares = [f"{label} {total}" for label, total in labels.items()]
    lengths = [length for length in accumulate(len(share) + 2 for share in shares) if length <= room // 2]
    shown = [*shares[: len(lengths)], "…" if len(lengths) < len(shares) else ""]
    working = _working(roll, room - max(lengths, default=0))
    return say("dice.with_labels", working=working, labels=listed(shown))


def describe_judgement(roll: dice.Roll) -> Text:
    """Return how a roll came out, such as `success · special`, or nothing if there is nothing to say.

    A game's verdicts and facts are worded by its phrases under `[verdict]`.
    """
    if not (judgement := roll.judgement):
        return ""
    facts = [say(f"verdict.{name}", value=value) for name, value in judgement.facts.items() if value]
    words = [*(say(f"verdict.{name}") for name in _verdicts(judgement)), *facts]
    return [part for word in words for part in (" · ", word)][1:] or ""


def _verdicts(judgement: dice.Judgement) -> list[str]:
    _, success, critical, fumble, verdict, _ = judgement
    if verdict:
        return [verdict]
    if success and critical and not fumble:
        return ["critical_success"]
    said = {
        "success": success,
        "failure": success is False and not fumble,
        "critical": critical,
        "fumble": fumble,
    }
    return [name for name, is_so in said.items() if is_so]


def describe_dice_error(error: dice.DiceError) -> Phrase:
    """Return the words for a dice error, with the likely correction if there is one."""
    details = {name: one_line(str(value), 200) for name, value in error.details.items()}
    problem = say(f"dice.{error.code}", **details)
    return (
        say("dice.with_repair", problem=problem, likely=details["likely"]) if "likely" in details else problem
    )


def _working(roll: dice.Roll, room: int) -> Text:
    for most_dice in _DICE_SHOWN:
        pieces = as_pieces(roll.tree, most_dice)
        if sum(len(text) + _MARKUP * (role != "text") for text, role in pieces) <= room:
            return [Span(text, _STYLES[role]) for text, role in pieces]
    return [clip(roll.expression.spelling, room // 2), " = ", Span(str(roll.total), Style.STRONG)]


def _with_dice_that_pass(roll: dice.Roll, working: Text) -> Text:
    """Add how many dice pass a comparison. `6d10>=8` tests the total, but Roll20's players want a count."""
    match None if roll.has_own_verdict else compared(roll.tree):
        case (RolledDice(Dice(sides=int(sides), tally=None)) as left, operator, right) if (
            right.total <= sides
        ):
            if len(kept := left.kept) > 1:
                rule = Rule(operator, right.total)
                count, test = sum(map(rule.holds, kept)), f"{operator} {right.total}"
                return say("dice.with_passes", working=working, count=count, of=len(kept), test=test)
    return working


def describe_reason(reason: str) -> Text:
    """Return a reason as it follows a headline, ` · under the desk`, or nothing for an empty one."""
    return f" · {one_line(reason, 500)}" if reason else ""


_MAX_ROLLS = 12


def report(ctx: Context, data: Json = None, headline: Text | None = None, reason: str = "") -> Result:
    """Return the usual result of a change: what changed, the dice behind it, and an Undo button.

    Args:
        ctx: The call's context. A rule system's side effects are among its changes.
        data: The result for programs and models.
        headline: What to say instead of listing the changes.
        reason: The player's reason, which follows the changes.
    """
    table, readers = ctx.table, ctx.table.readers
    rolls = [describe_roll(roll) for roll, audience in table.rolls if readers.sees(audience)]
    changes = headline or describe_changes(readers.filter(table.changes))
    if reason:
        changes = [changes, describe_reason(reason)]
    text = lines(changes, *rolls[:_MAX_ROLLS], "…" if len(rolls) > _MAX_ROLLS else "")
    return Result(text, data, buttons=undo_button(table))


def undo_button(table: Table) -> list[Button]:
    """Return a button that undoes this call, in a list. It is empty if there is nothing to undo."""
    if not table.changes or "undo" not in registry:
        return []
    return [Button(say("button.undo"), registry["undo"].call(entry=table.mark.entry))]
