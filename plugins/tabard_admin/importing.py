"""Storing another bot's bans and trust, and when its groups last used it."""

from tabard.game import Owner, Table
from tabard.store import BOT
from tabard.transfer.handover import LastUses, Standing, receives
from tabard_admin.bans import _COPY, Ban, _key
from tabard_admin.groups import _OWNER, LastUse


@receives(Standing)
def store_standing(table: Table, given: Standing) -> None:
    """Store both copies of a ban or of trust."""
    entry = Ban(**given._asdict())
    for owner in (BOT.owner, _COPY):
        entry.save(Owner(table.transaction, owner), _key(given.kind, given.id))


@receives(LastUses)
def store_last_uses(table: Table, given: LastUses) -> None:
    """Store each group's last use, unless it has used this bot since."""
    with LastUse.edit(Owner(table.transaction, _OWNER)) as last:
        last.at |= {group: max(at, last.at.get(group, 0)) for group, at in given.at.items()}
