"""Which tables the operator has accepted. Anyone can open a private chat, so the others get less."""

from collections.abc import Callable
from typing import TypeAlias

from tabard.actions.context import Context
from tabard.game import Origin
from tabard.settings import Settings
from tabard.store import Address, PartitionId, Transaction

ACCEPTED = "accepted"

Rule: TypeAlias = Callable[[Transaction, Settings, Origin], bool]

_rules: list[Rule] = []


def accepts(rule: Rule) -> Rule:
    """Declare one more way in which a table counts as accepted, for as long as the rule holds."""
    _rules.append(rule)
    return rule


def accept(transaction: Transaction, table: str) -> None:
    """Store that a table is accepted."""
    if not transaction.get(address := _address(table)):
        transaction.put(address, {"is_accepted": True})


def is_accepted(ctx: Context) -> bool:
    """Whether the table is the terminal's, or one that the operator has named, let in or played at."""
    table, settings = ctx.table, ctx.settings
    id = table.origin.chat.table
    if id.startswith("terminal:") or id in (settings.llm_tables or ()) or table.transaction.get(_address(id)):
        return True
    if not settings.operators.isdisjoint(table.roster.players):
        # A roll puts nobody on the stored roster, so a restart would forget that the operator was here.
        accept(table.transaction, id)
        return True
    return any(rule(table.transaction, settings, table.origin) for rule in _rules)


def _address(table: str) -> Address:
    return Address(PartitionId("tables", table), ACCEPTED, ACCEPTED)
