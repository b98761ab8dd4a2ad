"""Where the bot is switched off, and whom it ignores. Doors read this, and `/bot` and `/botlist` set it."""

from typing import Self

from tabard.game import Document, Owner, UserId
from tabard.store import Transaction


class Switches(Document):
    """When the bot keeps quiet at a table."""

    OWNER, COLLECTION, KEY = "table", "manners", "manners"

    is_off: bool = False
    bots: list[UserId] = []
    """The other bots, whose messages are ignored."""
    features_off: list[str] = []
    """What `/ext` has switched off here, by SealDice's names, such as `reply` and `deck`."""
    accounts: dict[str, bool] = {}
    """Whether each of the bot's own accounts answers, with `*` for any other. A linked chat has its own."""

    def forget(self, user: UserId) -> Self:
        """Keep the user among the `bots`, or being forgotten would be a way off that list."""
        return self


def answers_in(transaction: Transaction, chat: str, account: str) -> bool:
    """Whether one of the bot's several accounts is switched on in a chat."""
    switches = Switches.find(Owner(transaction, chat))
    return switches is None or switches.accounts.get(account, switches.accounts.get("*", True))
