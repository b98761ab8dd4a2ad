"""`If-Match` and `Idempotency-Key`: what a request can demand of its call, checked in the call's commit."""

import hashlib
import json
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self, cast

from fastapi import Request

from tabard.actions import (
    Action,
    Call,
    Context,
    Instead,
    Part,
    RecordArgs,
    Result,
    Step,
    Trait,
    registry,
    say,
)
from tabard.game import MISSING, Document, Json, Owner, Record, RollNote, SharedValues, Viewer, show_value
from tabard.game.records.values import Maybe
from tabard.store import JsonObject
from tabard_web.errors import Problem
from tabard_web.keys import DAY
from tabard_web.schemas import Answer, answer

MAX_KEY_CHARS = 200
MAX_KEPT_ANSWERS = 256
MAX_KEPT_ANSWER_CHARS = 4_000
MAX_PATHS = 2_000
_MAX_ITEMS_IN_BOX = 16


def digest(*parts: object) -> str:
    """Return a short hash of some JSON values."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=12).hexdigest()


def is_edit(action: Action) -> bool:
    """Whether an action takes `If-Match`."""
    return Trait.VERSIONED in action.traits and not action.only_reads


def record_arguments(ctx: Context, call: Call) -> RecordArgs:
    """Return the checked arguments of a `VERSIONED` call. A speaker who lacks its role is refused."""
    ctx.require(call.action.role)
    return cast(RecordArgs, call.action.validate(call.arguments))


def versions(record: Record) -> dict[str, str]:
    """Return the versions of a record's values, by key and by path.

    Under `""` is the version of whatever is not stored. A value that can't be edited has an empty one.
    """
    values = record.read_all()
    parts = (part for key, value in values.items() for part in _innermost(key, value))
    listed = {**dict(islice(parts, MAX_PATHS)), **values, "": MISSING}
    fixed = record.fixed_paths() if isinstance(record, SharedValues) else []
    return {key: _of_value(record, key, value) for key, value in listed.items()} | dict.fromkeys(fixed, "")


def check_version(ctx: Context, call: Call, expected: str) -> None:
    """Raise a `Problem` unless the value that a call edits still has the expected version."""
    record, key = _edited(ctx, call)
    current = _version(record, key)
    if set(expected.split(".")).isdisjoint(current.split(".")):
        value = record.get(key)
        shown = "" if value is MISSING else show_value(value, 60)
        code = "gone" if value is MISSING else "taken" if expected == _version(record, "") else "stale"
        raise Problem(412, code, current, key=record.system.label(key, ctx.table.lang), value=shown)


def edited_version(ctx: Context, call: Call) -> str:
    """Return the present version of the value that a call edits."""
    return _version(*_edited(ctx, call))


def _edited(ctx: Context, call: Call) -> tuple[Record, str]:
    if is_edit(call.action) and (key := (args := record_arguments(ctx, call)).edited_key()) is not None:
        return args.record(ctx), key
    raise Problem(400, "not_an_edit", names=", ".join(dict.fromkeys(a.name for a in registry if is_edit(a))))


def _version(record: Record, key: str) -> str:
    """Return a version, which changes with the value and with the character or campaign in play.

    A path's version has two halves, its first key's and its own, and holds for as long as either does.
    """
    spelling = key and record.spelling(key)
    first = spelling.partition(".")[0]
    if first == spelling or record.peek(spelling) is not MISSING:
        return _of_value(record, spelling, record.peek(spelling))
    return f"{_of_value(record, first, record.peek(first))}.{_of_value(record, spelling, record.read(key))}"


def _of_value(record: Record, key: str, value: Maybe) -> str:
    return digest(record.address) if value is MISSING else digest(record.address, key, value)


def _innermost(path: str, value: Json) -> Iterator[tuple[str, Json]]:
    """Yield the parts of a value that have their own boxes on a page: single values, and short lists."""
    if not isinstance(value, list | dict):
        return
    for step, part in value.items() if isinstance(value, dict) else enumerate(value):
        inner = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
        if len(inner) <= _MAX_ITEMS_IN_BOX and not any(isinstance(each, list | dict) for each in inner):
            yield f"{path}.{step}", part
        yield from _innermost(f"{path}.{step}", part)


class KeptAnswer(Document):
    """The record that a request with an `Idempotency-Key` was carried out."""

    OWNER, COLLECTION = "user", "web_receipts"

    at: float
    request: str
    answer: Any
    """The `Answer`, or None if it was not fit to be kept."""


class IdempotencyKey(NamedTuple):
    """An `Idempotency-Key`, and a digest of the request that bears it."""

    key: str
    request: str

    def first_answer(self, ctx: Context) -> Answer | None:
        """Return the answer for a repeated request, or None if the request is new.

        Raises:
            Problem: If the key came with another request before.
        """
        kept = KeptAnswer.find(*self._place(ctx))
        if kept is None or kept.at + DAY < ctx.now:
            return None
        if kept.request != self.request:
            raise Problem(409, "key_reused")
        return kept.answer or answer(True, [Part.worded(Result(say("web.repeated")), ctx.table.lang)])

    def run_and_keep(self, step: Step, ctx: Context) -> Result:
        """Run a step, or whatever an interceptor puts in its place, and store the answer under the key."""
        try:
            result = step(ctx)
        except Instead as instead:
            raise Instead(partial(self.run_and_keep, instead.work)) from None
        self._keep(ctx, _answer_to_keep(ctx, result))
        return result

    def use_for_talk(self, ctx: Context) -> bool:
        """Store the key for a line of talk, which has no answer. Return False if the line is a repeat."""
        if is_new := self.first_answer(ctx) is None:
            self._keep(ctx, None)
        return is_new

    def _keep(self, ctx: Context, first: Answer | None) -> None:
        owner, key = self._place(ctx)
        earlier = owner.transaction.addresses(KeptAnswer.address(owner).partition, KeptAnswer.COLLECTION)
        for oldest in earlier[: max(0, len(earlier) + 1 - MAX_KEPT_ANSWERS)]:
            KeptAnswer.delete(owner, oldest.key)
        KeptAnswer(at=ctx.now, request=self.request, answer=first).save(owner, key)

    def _place(self, ctx: Context) -> tuple[Owner, str]:
        return Owner(ctx.table.transaction, ctx.speaker.user), digest(ctx.table.partition, self.key)


def _answer_to_keep(ctx: Context, result: Result) -> Answer | None:
    """Return the answer, unless it is yet to come or large, or holds what only a keeper may see."""
    table = ctx.table
    if result.job or table.has_read_secret or any(each.files for each in result):
        return None
    own = Viewer(ctx.speaker.user)
    parts = [Part.worded(each, table.lang) for each in own.filter(result)]
    rolls = [RollNote.of(roll, whose) for roll, whose in table.rolls]
    first = answer(True, parts, own.filter(rolls), result.data, table.mark.entry if table.changes else None)
    return first if len(json.dumps(first, ensure_ascii=False)) <= MAX_KEPT_ANSWER_CHARS else None


class Preconditions(NamedTuple):
    """What a request's headers demand of its call."""

    key: IdempotencyKey | None
    version: str | None

    @classmethod
    def of(cls, request: Request, body: JsonObject) -> Self:
        """Read them from a request. Raises a `Problem` for a key that is empty or too long."""
        key, version = request.headers.get("idempotency-key"), request.headers.get("if-match")
        if key is not None and not 0 < len(key) <= MAX_KEY_CHARS:
            raise Problem(400, "bad_key", limit=MAX_KEY_CHARS)
        once = IdempotencyKey(key, digest(request.scope["path"], body)) if key else None
        return cls(once, version and version.strip('"'))
