"""Which tables may use the model, and how many tokens a day."""

import logging
from datetime import date
from fnmatch import fnmatchcase
from typing import NamedTuple

from tabard.actions import Context, Refusal, Text, say
from tabard.store import BOT, Address
from tabard_gm.endpoint import Usage

log = logging.getLogger(__name__)

_WARNING_SHARE = 0.8


class Account(NamedTuple):
    """What has been used today. It is no part of a campaign, so no restore gives tokens back."""

    scope: str
    address: Address
    limit: int
    tokens: int
    cached: int
    requests: int
    was_warned: bool

    def has_passed(self, share: float) -> bool:
        return 0 < self.limit * share <= self.tokens


def accounts(ctx: Context) -> tuple[Account, Account]:
    """The table's, and the whole bot's."""

    def read(scope: str, address: Address, limit: int) -> Account:
        stored = ctx.table.transaction.get(address) or {}
        used = stored if stored.get("day") == _today(ctx) else {}
        counts = (used.get(name, 0) for name in ("tokens", "cached", "requests"))
        return Account(
            scope, address, limit, next(counts), next(counts), next(counts), used.get("warned", False)
        )

    return (
        read("table", Address(ctx.table.partition, "gm_usage", "today"), ctx.settings.llm_table_budget),
        read("total", Address(BOT, "gm_usage", "today"), ctx.settings.llm_total_budget),
    )


def require_model(ctx: Context) -> None:
    if not ctx.settings.llm_model:
        raise Refusal("gm.no_model")
    table, allowed = ctx.table.origin.chat.table, ctx.settings.llm_tables
    if allowed is not None and not any(fnmatchcase(table, pattern) for pattern in allowed):
        raise Refusal("gm.not_allowed", table=table)


def require_budget(ctx: Context) -> None:
    """Asked only before a turn, so that none is cut short."""
    require_model(ctx)
    for account in accounts(ctx):
        if account.has_passed(1):
            raise Refusal(f"budget.spent_{account.scope}")


def charge(ctx: Context, usage: Usage, may_warn: bool = True) -> Text:
    """Enter what was used. Gives a warning for the table, once a day, when either budget is nearly spent."""
    if not usage.requests:
        return ""
    here, total = (
        each._replace(
            tokens=each.tokens + usage.tokens,
            cached=each.cached + usage.cached,
            requests=each.requests + usage.requests,
        )
        for each in accounts(ctx)
    )
    low = next((each for each in (here, total) if each.has_passed(_WARNING_SHARE)), None)
    is_news = low is not None and may_warn and not here.was_warned
    if total.has_passed(_WARNING_SHARE) and not total.was_warned:
        log.warning("Today's tokens have passed 80% of TABARD_LLM_TOTAL_BUDGET.")
    for each, warned in ((here, here.was_warned or is_news), (total, total.has_passed(_WARNING_SHARE))):
        counts = {"tokens": each.tokens, "cached": each.cached, "requests": each.requests}
        ctx.table.transaction.put(each.address, {"day": _today(ctx), **counts, "warned": warned})
    return (
        say(f"budget.low_{low.scope}", percent=min(100, 100 * low.tokens // low.limit))
        if low and is_news
        else ""
    )


def describe_account(account: Account) -> Text:
    share = f" / {account.limit:,} ({100 * account.tokens // account.limit}%)" if account.limit else ""
    return say(f"budget.used_{account.scope}", tokens=f"{account.tokens:,}{share}", requests=account.requests)


def _today(ctx: Context) -> str:
    return date.fromtimestamp(ctx.now).isoformat()
