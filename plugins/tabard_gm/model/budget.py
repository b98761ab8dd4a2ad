"""Decides which tables may use the model, and counts their tokens against the daily budgets."""

import logging
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import ClassVar, Literal, NamedTuple, Self, TypeVar

from tabard.actions import Context, Refusal, Text, say
from tabard.engine import Draft, is_accepted
from tabard.game import Document, Owner, UserId, accounts_of, private_chat_of, user_of_chat
from tabard.store import StoreError
from tabard_gm.model.errors import ModelError

log = logging.getLogger(__name__)

T = TypeVar("T")

GUESTS_SHARE = 0.25
"""The share of the bot's budget that the tables which are not accepted may use between them."""

DAYS_KEPT = 30
MAX_TABLES_A_DAY = 500

_WARNING_SHARE = 0.8


class Usage(Document):
    """What a table has used of its budget on one day.

    It is in no campaign, so no restore gives tokens back.
    """

    OWNER: ClassVar[Literal["table", "bot"]] = "table"
    COLLECTION, KEY, OUTLIVES_USERS = "gm_usage", "today", True

    day: str = ""
    tokens: int = 0
    cached: int = 0
    requests: int = 0
    warned: bool = False
    """Whether it has been said that most of it is used: to its table, or for the total in the log."""
    reported: bool = False
    """Whether the operators have been told that it has run out."""

    @classmethod
    def today(cls, ctx: Context) -> Self:
        """Return the stored usage, or an empty one if that is of another day."""
        day, stored = date.fromtimestamp(ctx.now).isoformat(), cls.load(ctx.table)
        return stored if stored.day == day else cls(day=day)


class TotalUsage(Usage):
    """What all the tables have used between them."""

    OWNER = "bot"


class GuestsUsage(Usage):
    """What the tables that are not accepted have used between them."""

    OWNER, KEY = "bot", "guests"


class PrivateUsage(Document):
    """The tokens that a person's private tables have used on one day. They share one table's budget.

    Each joined account has the whole of it, so neither parting nor being forgotten gives tokens back.
    """

    OWNER, COLLECTION, KEY, OUTLIVES_USERS = "user", "gm_private_usage", "today", True

    day: str = ""
    own: str = ""
    """The key of this account's table. It is random, so that the other copies name nobody."""
    tokens: dict[str, int] = {}

    @classmethod
    def of_person(cls, ctx: Context, day: str) -> dict[Owner, Self]:
        """Return the copy of this table's user, and then their joined accounts'. A group has none."""
        transaction, user = ctx.table.transaction, user_of_chat(ctx.table.origin.chat.table)
        owners = [Owner(transaction, each) for each in accounts_of(transaction, user)] if user else []
        stored = {owner: cls.load(owner) for owner in owners}
        return {
            owner: usage if usage.day == day else cls(day=day, own=secrets.token_hex(4))
            for owner, usage in stored.items()
        }

    @classmethod
    def elsewhere(cls, copies: Sequence[Self]) -> dict[str, int]:
        """Return what each of the other tables has used, given the copies with this table's first."""
        keys = {key for copy in copies for key in copy.tokens if key != copies[0].own}
        return {key: max(copy.tokens.get(key, 0) for copy in copies) for key in keys}

    @classmethod
    def note(cls, ctx: Context) -> None:
        """Bring every copy up to date with what this table has used."""
        here = Usage.today(ctx)
        by_owner = cls.of_person(ctx, here.day)
        copies = list(by_owner.values())
        for owner, usage in by_owner.items():
            usage.tokens = cls.elsewhere(copies) | {copies[0].own: here.tokens}
            usage.save(owner)


class DailyUsage(Document):
    """The tokens that each table has used on one day, under that day's date."""

    OWNER, COLLECTION = "bot", "gm_usage_by_day"

    tables: dict[str, int] = {}
    """Under the empty id is the sum of those that are forgotten, or came after `MAX_TABLES_A_DAY`."""

    def forget(self, user: UserId) -> Self:
        """Keep the tokens of the user's private table, under no name."""
        if tokens := self.tables.pop(private_chat_of(user), 0):
            self.tables[""] = self.tables.get("", 0) + tokens
        return self

    @classmethod
    def add(cls, ctx: Context, tokens: int) -> None:
        """Add to what the table has used today, and delete the days that are no longer kept."""
        today, table = date.fromtimestamp(ctx.now), ctx.table.origin.chat.table
        if not cls.exists(ctx.table, today.isoformat()):
            for day in cls.all(ctx.table):
                if day <= (today - timedelta(DAYS_KEPT)).isoformat():
                    cls.delete(ctx.table, day)
        with cls.edit(ctx.table, today.isoformat()) as usage:
            id = table if table in usage.tables or len(usage.tables) < MAX_TABLES_A_DAY else ""
            usage.tables[id] = max(0, usage.tables.get(id, 0) + tokens)


class Account(NamedTuple):
    """One daily budget, and what has been used of it today."""

    scope: Literal["table", "total", "guests"]
    limit: int
    used: Usage
    elsewhere: int = 0
    """For a private table, the tokens that the same person has used at their other accounts' own."""

    @property
    def tokens(self) -> int:
        """How much of the limit is gone."""
        return self.used.tokens + self.elsewhere

    def has_passed(self, share: float) -> bool:
        """Whether a share of the budget, from 0 to 1, has been used. A limit of 0 is never passed."""
        return 0 < self.limit * share <= self.tokens


def accounts(ctx: Context) -> list[Account]:
    """Return the budgets that a table draws on: its own, the bot's, and if not accepted, the guests'."""
    own, total = ctx.settings.llm_table_budget, ctx.settings.llm_total_budget
    here = Usage.today(ctx)
    elsewhere = PrivateUsage.elsewhere(list(PrivateUsage.of_person(ctx, here.day).values()))
    drawn_on = [
        Account("table", own, here, sum(elsewhere.values())),
        Account("total", total, TotalUsage.today(ctx)),
    ]
    if total and not is_accepted(ctx):
        drawn_on.append(Account("guests", max(1, int(total * GUESTS_SHARE)), GuestsUsage.today(ctx)))
    return drawn_on


def require_model(ctx: Context) -> None:
    """Refuse if no model is configured, or this table may not use it."""
    if not ctx.settings.llm_model:
        raise Refusal("gm.no_model" if ctx.is_operator else "gm.absent")
    if not ctx.settings.has_model_at(table := ctx.table.origin.chat.table):
        raise Refusal("gm.not_allowed" if ctx.is_operator else "gm.closed", table=table)


def require_budget(ctx: Context) -> None:
    """Refuse a new turn if one of the table's budgets is spent."""
    require_model(ctx)
    for account in accounts(ctx):
        if account.has_passed(1):
            raise Refusal(f"budget.spent_{account.scope}")


def warn_if_low(ctx: Context) -> Text:
    """Return a warning for the table, once a day, when one of its budgets is nearly spent."""
    here, *_ = drawn_on = accounts(ctx)
    low = next((each for each in drawn_on if each.has_passed(_WARNING_SHARE)), None)
    if low is None or here.used.warned:
        return ""
    here.used.warned = True
    here.used.save(ctx.table)
    return say(f"budget.low_{low.scope}", percent=min(100, 100 * low.tokens // low.limit))


def describe_account(account: Account) -> Text:
    """Describe how much of a budget has been used today."""
    scope, limit, used, _ = account
    share = f" / {limit:,} ({100 * account.tokens // limit}%)" if limit else ""
    return say(f"budget.used_{scope}", tokens=f"{account.tokens:,}{share}", requests=used.requests)


class Meter:
    """Charges one turn's requests to its table's budgets.

    Each charge is a commit of its own, so it stands when its turn is cancelled or the bot is killed.
    """

    def __init__(self, draft: Draft) -> None:
        self._engine = draft.engine
        self._origin = draft.origin
        self._was_refused = False

    async def charge(self, tokens: int) -> None:
        """Charge for a request that is about to be sent, or raise `ModelError` if it must not be."""

        def enter(ctx: Context) -> None:
            for scope, limit, used, _ in accounts(ctx):
                # An accepted table's turn is never cut short. But any number of guests can start at once.
                if scope == "guests" and used.tokens + tokens > limit:
                    self._was_refused = True
                    raise ModelError("guests_budget", "tables that aren't accepted have used their share")
                used.tokens += tokens
                used.requests += 1
                used.save(ctx.table)
            DailyUsage.add(ctx, tokens)
            PrivateUsage.note(ctx)

        try:
            await self._commit(enter)
        except StoreError as error:
            raise ModelError("unrecorded", str(error)) from None

    async def correct(self, tokens: int, cached: int = 0) -> None:
        """Add to the last request's charge, or with a negative number take from it."""

        def enter(ctx: Context) -> None:
            for _, _, used, _ in accounts(ctx):
                used.tokens = max(0, used.tokens + tokens)
                used.cached += cached
                used.save(ctx.table)
            DailyUsage.add(ctx, tokens)
            PrivateUsage.note(ctx)

        with suppress(StoreError):  # The estimate stands, and the answer is not lost for it.
            await self._commit(enter)

    async def report(self) -> None:
        """Tell the operators of each budget that has run out, once a day."""

        def newly_spent(ctx: Context) -> list[Account]:
            _, total, *_ = drawn_on = accounts(ctx)
            if total.has_passed(_WARNING_SHARE) and not total.used.warned:
                log.warning("Today's tokens have passed 80% of TABARD_LLM_TOTAL_BUDGET.")
                total.used.warned = True
                total.used.save(ctx.table)
            refused = "guests" if self._was_refused else None
            unreported = (each for each in drawn_on if not each.used.reported)
            spent = [each for each in unreported if each.has_passed(1) or each.scope == refused]
            for each in spent:
                each.used.reported = True
                each.used.save(ctx.table)
            return spent

        with suppress(StoreError):
            for each in await self._commit(newly_spent):
                await self._engine.tell_operators(
                    say(f"budget.report_{each.scope}", table=self._origin.chat.table, limit=f"{each.limit:,}")
                )

    async def _commit(self, work: Callable[[Context], T]) -> T:
        engine = self._engine
        return await engine.store.transact(
            lambda transaction: work(Context(engine.view(transaction, self._origin), engine.settings))
        )
