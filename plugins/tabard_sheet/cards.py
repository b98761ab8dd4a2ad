"""`.sn`: a player's name in the group follows their sheet, where the platform lets the bot set it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tabard.actions import Args, Context, Request, Result, action, registry, report, say
from tabard.game import MISSING, Change, Character, Table, UserId
from tabard.game.systems import system_named
from tabard.text import fold
from tabard_sheet.layout import gauge, shown_value

_OFF = ("off", "none", "clr", "关闭")


class Switch(Args):
    style: str = "on"


@action("card", aliases=["sn"], rank=24)
def card(ctx: Context, args: Switch) -> Result:
    choices, style = ctx.table.cast.choices(ctx.speaker.user), fold(args.style)
    if style in _OFF:
        plain_name = [_request(ctx.table, ctx.speaker.user, numbers=False)] if choices.has("card") else []
        if plain_name:
            choices.delete("card")
        return replace(report(ctx, {"card": None}, say("card.off")), requests=plain_name)
    if style != "on" and not system_named(style):
        raise card.invalid("style")
    choices.set("card", True)
    character = ctx.table.character()
    text = f"{_name(character)} {_numbers(character)}".strip()
    return report(ctx, {"card": text}, say("card.on", card=text))


@registry.after_changes
def keep_cards_current(table: Table, changes: Sequence[Change]) -> Iterator[Request]:
    for user in {table.open(address).user for address in {change.record for change in changes}}:
        if user and table.cast.choices(user).peek("card") is True:
            yield _request(table, user)


def _request(table: Table, user: UserId, numbers: bool = True) -> Request:
    character = table.cast.active(user)
    card = {"name": _name(character), "numbers": _numbers(character) if numbers else ""}
    return Request("set_card", {"table": table.origin.chat.table, "user": user, **card})


def _name(character: Character) -> str:
    """A character with no name goes by its player's, which by now is the card, old numbers and all."""
    labels = (character.system.label(key, "en").replace(" ", "") for key in character.system.rules.card)
    return re.sub(rf"(?: (?:{'|'.join(['HP', *map(re.escape, labels)])})-?[0-9]\S*)+$", "", character.owner)


def _numbers(character: Character) -> str:
    """`SAN55 HP9/12 DEX60`. Only hit points are given with their maximum, to keep it short."""
    parts = []
    for key in character.system.rules.card:
        if character.get(key) is not MISSING:
            full = gauge(character, key) if key == "hp" else None
            parts.append(
                (full or character.system.label(key, "en") + shown_value(character, key)).replace(" ", "")
            )
    return " ".join(parts)
