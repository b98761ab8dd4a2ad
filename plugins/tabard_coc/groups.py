"""Rolling for several characters in one reply."""

from collections.abc import Callable, Sequence

from tabard.actions import Context, Refusal, Result, lines
from tabard.dice import unmarked
from tabard.game import KEEPERS, Character
from tabard.game.teams import team_meant

_LACKS_VALUE = ("coc.not_set", "coc.unknown", "coc.unknown_near")


def refuse_team_as_reason(ctx: Context, character: Character, typed: str, reason: str) -> None:
    """Refuse a keeper's own roll whose reason is a team's name, since it was likely meant for that team."""
    is_own = ctx.table.speaks_for(character.user) and ctx.table.is_keeper
    if reason and is_own and unmarked(typed).rstrip().endswith(reason) and team_meant(ctx.table, reason):
        raise Refusal("group.as_reason", name=reason)


def roll_for_each(
    ctx: Context, characters: Sequence[Character], roll: Callable[[Character, bool], Result]
) -> Result:
    """Return one result for several characters' rolls. One who lacks the value is named and passed over.

    Args:
        ctx: The call's context.
        characters: Who rolls.
        roll: Rolls for one character. It is told whether this is the first, whose line bears the reason.

    Raises:
        Refusal: If nobody has the value.
    """
    results, lacking = dict[Character, Result](), dict[Character, Refusal]()
    for character in characters:
        try:
            results[character] = roll(character, not results)
        except Refusal as refusal:
            if refusal.phrase.key not in _LACKS_VALUE:
                raise
            lacking[character] = refusal
    if not results:
        raise lacking[characters[0]]
    # An NPC's target is a secret, so the table is told only how the roll went.
    told = [(each.receipt or "") if who.is_secret else each.text for who, each in results.items()]
    secrets = [each.text for who, each in results.items() if who.is_secret]
    return Result(
        lines(*told, *(who.phrase("group.lacking") for who in lacking)),
        [{"name": who.owner, "result": each.data} for who, each in results.items()],
        # A button acts for whoever presses it, so one serves them all.
        buttons=next((each.buttons for each in reversed(results.values()) if each.buttons), ()),
        also=[Result(lines(*secrets), audience=KEEPERS)] if secrets else [],
        receipt=lines(*(each.receipt or "" for each in results.values())),
        discloses=True,
        checks=[verdict for each in results.values() for verdict in each.checks],
    )
