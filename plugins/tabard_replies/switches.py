"""Whether the bot answers keywords and pokes, as a whole and at one table."""

from typing import Literal

from tabard.doors import Switches
from tabard.engine import Engine
from tabard.game import Document, Origin, Owner, Table
from tabard.store import Transaction
from tabard.transfer.handover import KeywordReplies, receives

FEATURE = "reply"
"""What a table has among its `features_off`."""


class BotSwitches(Document):
    """What the operator has switched on for the whole bot."""

    OWNER, COLLECTION, KEY = "bot", "replies", "switches"

    keywords: bool = True
    pokes: bool = True


async def is_answered(engine: Engine, origin: Origin, what: Literal["keywords", "pokes"]) -> bool:
    """Whether neither the operator nor the table has switched these answers off."""

    def read(transaction: Transaction) -> bool:
        is_off_here = FEATURE in Switches.load(Owner(transaction, origin.chat.table)).features_off
        return getattr(BotSwitches.load(Owner(transaction)), what) and not is_off_here

    return await engine.store.transact(read)


@receives(KeywordReplies)
def store_imported(table: Table, imported: KeywordReplies) -> None:
    """Switch keyword replies as the bot that moves in had them."""
    with BotSwitches.edit(table) as switches:
        switches.keywords = imported.is_on
