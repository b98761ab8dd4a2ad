"""The bans that the bot makes by itself: for a kick, and for what another plugin reports as `offended`."""

from collections.abc import Collection

from tabard.actions import Happening, Refusal, Text, lines, on, say
from tabard.engine import Engine, platform_for
from tabard.game import Origin
from tabard.store import Transaction
from tabard.text import one_line
from tabard.wording import worded
from tabard_admin.bans import MAX_REASON_CHARS, Ban, Kind, ban_joined, standing_of, store_standing

_FOR_KICK: dict[str, list[Kind]] = {"user": ["user"], "group": ["group"], "both": ["user", "group"]}


@on("kicked")
async def ban_for_kick(engine: Engine, happening: Happening) -> None:
    """Ban whoever kicked the bot, or the group, if the operator has set that."""
    if kinds := _FOR_KICK.get(engine.settings.kick_ban):
        await _ban(engine, happening.origin, kinds, say("offence.kick", group=happening.origin.chat.id))


@on("offended")
async def ban_for_offence(engine: Engine, happening: Happening) -> None:
    """Ban the speaker, their group or both, as the happening's `bans` say, with its `reason`."""
    await _ban(engine, happening.origin, happening.details["bans"], happening.details["reason"])


async def _ban(engine: Engine, origin: Origin, kinds: Collection[Kind], reason: Text) -> None:
    """Ban and tell the operators. Nothing comes of what an operator or a trusted user does."""
    speaker, chat = origin.speaker, origin.chat
    if speaker.user in engine.settings.operators:
        return
    is_group = not chat.is_private and platform_for(chat.id).has_groups
    ids = {"user": None if speaker.is_anonymous else speaker.user, "group": chat.id if is_group else None}
    words = one_line(worded(reason, engine.settings.lang or chat.lang), MAX_REASON_CHARS)
    bans = [
        Ban(kind=kind, id=id, standing="banned", reason=words, at=engine.clock())
        for kind in kinds
        if (id := ids[kind])
    ]

    def store(transaction: Transaction) -> list[Ban]:
        if standing_of(transaction, "user", speaker.user) == "trusted":
            return []
        new = [ban for ban in bans if not standing_of(transaction, ban.kind, ban.id)]
        for ban in new:
            store_standing(transaction, ban)
        return new + [each for ban in new for each in ban_joined(transaction, ban, engine.settings.operators)]

    try:
        stored = await engine.store.transact(store)
        news = [say(f"offence.{ban.kind}", id=ban.id, reason=reason) for ban in stored]
    except Refusal as refusal:
        news = [refusal.phrase]
    if news:
        engine.in_background(engine.tell_operators(lines(*news)))
