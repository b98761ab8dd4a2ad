"""Posting in a group that has not asked for it."""

from tabard.actions import Text
from tabard.doors import Delivery, Outcome, Router, switched_on
from tabard.engine import Services, platform_for
from tabard.game import OPERATOR, Origin, Speaker, UserId, platform_of


async def post_in(engine: Services, group: str, text: Text) -> bool:
    """Post a text in a group's language, by the first account that can, and return whether it went."""
    platform, _, id = group.partition(":")
    if not isinstance(router := engine.platforms.get(platform), Router):
        return False
    chat = platform_for(group).chat(id, engine.settings.lang)
    origin = Origin("", chat, Speaker(OPERATOR, ""))
    lang = await engine.store.transact(lambda transaction: engine.view(transaction, origin).lang)
    delivery = Delivery(group, [], lang).saying(text)
    for door in router.doors:
        accounts = [account.partition(":")[2] for account in door.accounts]
        is_on = bool(await switched_on(engine, group, accounts))
        if is_on and await door.send_in_turn(delivery) is not Outcome.REFUSED:
            return True
    return False


async def tell(engine: Services, user: UserId, text: Text) -> bool:
    """Write to a user in private, and return whether it went."""
    platform = engine.platforms.get(platform_of(user))
    return platform is not None and await platform.tell(user, text)
