"""`/kv`: reading and changing the values of a character or of the whole table, and the rules for them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Context,
    Key,
    Player,
    RecordArgs,
    Refusal,
    Result,
    Role,
    Scope,
    Trait,
    TypedOnly,
    Value,
    action,
    describe_changes,
    describe_time,
    describe_value,
    lines,
    report,
    say,
)
from tabard.actions.belongings import belongings
from tabard.actions.reasons import after_amount, change_reason, holds_a_pair
from tabard.actions.typed_values import Edit, ValueReader, enter_value
from tabard.dice import DiceError, unmarked
from tabard.game import BAG_KEYS, KEY_RULES, MISSING, Bag, Change, Character, Record, Stack, show_value
from tabard.game.records.formulas import parse_dice
from tabard.game.records.key_rules import describe_rule, find_faults
from tabard.text import fold, one_line

_EDITS = Trait.BOOKKEEPING | Trait.VERSIONED
_MAX_ROWS = 60
_MAX_VALUE_CHARS = 60
_OPENS_REASON = re.compile(r"\s+(?:#|[^\W\d])")
_NUMBERED_NAME = re.compile(r"\b[A-Z][a-z]*\d+\b|第\d+")

MAX_RULES = 200


class ScopeArgs(RecordArgs):
    """Whose values to use: a character's or the table's."""

    scope: Scope = "user"
    user_id: Player = None

    def record(self, ctx: Context) -> Record:
        """Return the record that the scope and the player stand for."""
        return ctx.record(self.scope, self.user_id)


class KeyArgs(ScopeArgs):
    """One key in a scope."""

    key: Key

    def edited_key(self) -> str | None:
        """Return the key."""
        return self.key


class ItemArgs(KeyArgs):
    """The key of a list, and one item."""

    value: Value


class SetArgs(KeyArgs):
    """A key and its new value. A typed line may give `more` pairs."""

    as_on_sheet: Annotated[bool, TypedOnly] = False
    """Whether the value is the text of a box on a page, to be read as `/sheet KEY VALUE` reads it."""
    value: Value
    more: Annotated[Sequence[tuple[Key, Value]], TypedOnly] = ()

    @field_validator("value", mode="wrap")
    @classmethod
    def _keep_as_typed(cls, given: Any, read: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        return given if info.data.get("as_on_sheet") else read(given)

    def edited_key(self) -> str | None:
        """Return the key, or None if several are set."""
        return None if self.more else self.key


class AddArgs(KeyArgs):
    """A key, and the number or dice to add to it."""

    delta: str


class ListArgs(ScopeArgs):
    """A scope, and the start of the keys to list."""

    prefix: str = ""


@action("kv set", aliases=["write"], tool="kv_write", rank=30, traits=_EDITS | Trait.EDITS_SHEET)
def write(ctx: Context, args: SetArgs) -> Result:
    """Store a number, text, list or object, replacing the old value. To add or subtract, use kv_update."""
    record = args.record(ctx)
    key = args.key
    with record.in_bulk():
        if args.as_on_sheet and isinstance(args.value, str):
            key = enter_value(ctx, record, key, args.value)
        else:
            record.set(key, args.value)
        for other, value in args.more:
            record.set(other, value)
    value = record.get(key) if record.has(key) else None
    return report(ctx, data={"key": record.spelling(key), "value": value})


@action("kv get", aliases=["read"], tool="kv_read", only_reads=True)
def read(ctx: Context, args: KeyArgs) -> Result:
    """Read one stored value."""
    record = args.record(ctx)
    key, value = record.spelling(args.key), record.require(args.key)
    text = record.phrase("kv.value", key=key, value=describe_value(value))
    if (written := record.written_at(args.key)) is not None:
        text = say("kv.written", value=text, when=describe_time(written, ctx.now))
    return Result(text, data={"key": key, "value": value})


@action("kv add", aliases=["update"], tool="kv_update", traits=Trait.BOOKKEEPING)
def add(ctx: Context, args: AddArgs) -> Result:
    """Add to a stored number; a negative delta subtracts. A missing key counts as 0. Gives the new value."""
    record = args.record(ctx)
    amount, rest = _split_delta(record, args.delta)
    reason = change_reason(record, Edit(args.key, "add", amount), rest)
    change = record.add(args.key, ctx.amount(amount, ctx.table.character(args.user_id)))
    return _changed(ctx, change, reason)


def _split_delta(record: Record, delta: str) -> tuple[str, str]:
    """Return the amount, and the words after it. Text that is dice from end to end is all amount."""
    reader = ValueReader(f"+={delta}", record.system)
    edits = reader.edits_of("")
    if not (edits and _OPENS_REASON.match(reader.folded, reader.position)):
        return delta, ""
    with suppress(DiceError):
        parse_dice(delta)
        return delta, ""
    # Any number but that of `Goblin1` or `第3次` may be a second change, as in `gold 10 and xp 20`.
    prose = unmarked(f" {reader.rest}")
    if re.search(r"\d", _NUMBERED_NAME.sub("", prose)) or holds_a_pair(record, prose):
        raise after_amount(reader.rest)
    return edits[0].text, reader.rest


@action("kv del", aliases=["delete", "rm"], tool="kv_delete", traits=_EDITS, toolset=NOT_IN_STORIES)
def delete(ctx: Context, args: KeyArgs) -> Result:
    """Delete a stored value."""
    change = args.record(ctx).delete(args.key)
    return report(ctx, data={"deleted": change.key})


@action(
    "kv list", aliases=["ls"], tool="kv_list", only_reads=True, traits=Trait.VERSIONED, toolset=NOT_IN_STORIES
)
def list_values(ctx: Context, args: ListArgs) -> Result:
    """Give all stored keys and values, as one object."""
    record = args.record(ctx)
    prefix, synonym = fold(args.prefix), record.system.canonical(args.prefix)
    values = {
        key: value
        for key, value in record.read_all().items()
        if fold(key).startswith(prefix) or record.system.canonical(key) == synonym
    }
    if not values:
        key = "kv.none_match" if prefix else "kv.empty"
        return Result(record.phrase(key, prefix=one_line(args.prefix, 20)), data={})
    rows = [f"{key} = {describe_value(values[key], _MAX_VALUE_CHARS)}" for key in list(values)[:_MAX_ROWS]]
    rest = record.phrase("kv.more", count=len(values) - len(rows)) if len(values) > len(rows) else ""
    return Result(lines(record.phrase("kv.heading"), *rows, rest), data=values)


@action("kv push", tool="kv_push", traits=Trait.EDITS_SHEET | Trait.BOOKKEEPING, toolset=NOT_IN_STORIES)
def push(ctx: Context, args: ItemArgs) -> Result:
    """Add one item to the end of a list, such as an inventory. A missing key starts as an empty list."""
    return _changed(ctx, args.record(ctx).push(args.key, args.value))


@action("kv pull", tool="kv_pull", traits=Trait.BOOKKEEPING, toolset=NOT_IN_STORIES)
def pull(ctx: Context, args: ItemArgs) -> Result:
    """Take one item out of a list."""
    record, name = args.record(ctx), args.value
    if not (isinstance(record, Character) and isinstance(name, str) and fold(args.key) in BAG_KEYS):
        return _changed(ctx, record.pull(args.key, name))
    stack, items = Stack.read(name), record.read(args.key)
    if isinstance(items, list) and name not in items and Bag(record, args.key).count(stack.name):
        Bag(record, args.key).take(*stack)  # One torch out of `torch ×3`.
    else:
        record.pull(args.key, name)
    belongings(ctx.table).after_loss(ctx, record, [stack.name])
    return report(ctx, {"key": record.spelling(args.key), "value": record.require(args.key)})


def _changed(ctx: Context, change: Change, reason: str = "") -> Result:
    value = None if change.after is MISSING else change.after
    return report(ctx, {"key": change.key, "value": value}, reason=reason)


class NewRule(Args):
    """A shared key and the rule for it. Without a rule, the present ones are shown."""

    key: Key | None = None
    rule: str | None = Field(None, max_length=1_000)


@action("kv rule", aliases=["rules"], traits=Trait.BOOKKEEPING)
def rule(ctx: Context, args: NewRule) -> Result:
    """Show the rules for shared keys, or let a keeper set or remove one."""
    if args.key is None or args.rule is None:
        return _show_rules(ctx, args.key)
    ctx.require(Role.KEEPER)
    state, rules = ctx.table.state, ctx.table.record(KEY_RULES)
    existing = next((key for key in state.rules if fold(key) == fold(args.key)), None)
    fixed = state.template_rule(args.key)
    besides = say("kv.template_rule", key=args.key, rule=describe_rule(fixed)) if fixed else ""
    if fold(args.rule) in ("none", "off", "clear", "取消"):
        if existing is None:
            if fixed:
                raise Refusal("kv.template_rule", key=args.key, rule=describe_rule(fixed))
            raise Refusal("kv.no_rule_on", key=args.key)
        change = rules.delete(existing)
        return report(ctx, {"key": existing, "rule": None}, lines(describe_changes([change]), besides))
    if existing is None and len(state.rules) >= MAX_RULES:
        raise Refusal("kv.too_many_rules", limit=MAX_RULES)
    for fault in find_faults({args.key: args.rule}, state.peek_all()):
        key, value = ".".join(fault.path), show_value(fault.value, 40)
        raise Refusal("kv.rule_unmet", key=key, value=value, allowed=fault.allowed)
    change = rules.set_whole(args.key, args.rule)
    return report(ctx, {"key": change.key, "rule": args.rule}, lines(describe_changes([change]), besides))


def _show_rules(ctx: Context, key: str | None) -> Result:
    """List the keeper's rules. A template has too many to list, so its own are shown only under a key."""
    state = ctx.table.state
    every = [*(state.template.rules.items() if key and state.template else ()), *state.rules.items()]
    shown = [(path, text) for path, text in every if not key or fold(f"{path}.").startswith(fold(f"{key}."))]
    rows = [say("rule.row", key=path, rule=describe_rule(text)) for path, text in shown[:_MAX_ROWS]]
    text = lines(*rows, "…" if len(shown) > _MAX_ROWS else "")
    return Result(text or (say("kv.no_rule_for", key=key) if key else say("kv.no_rules")), dict(shown))
