"""`.sn`: a player's name in the group follows their sheet, where the platform lets the bot set it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Request, Result, Verbatim, action, registry, report, say
from tabard.game import (
    MISSING,
    Change,
    Character,
    Json,
    RuleSystem,
    Table,
    UserId,
    card_label,
    system_named,
    without_numbers,
)
from tabard.text import fold, one_line
from tabard.transfer.handover import CardLayout, receives
from tabard_sheet.card_layouts import MAX_LAYOUT_CHARS, check_layout, fill_layout
from tabard_sheet.layout import gauge, shown_value

_OFF = ("off", "none", "clr", "clear", "del", "cancel", "关闭")
_MAX_NUMBERS_BYTES = 50
_OWN_LAYOUT = "expr"
_SEALDICE_STYLES = {
    "{$t玩家_RAW} SAN{理智} HP{生命值}/{生命值上限} DEX{敏捷}": "coc",
    "{$t玩家_RAW} san{理智} hp{生命值}/{生命值上限} dex{敏捷}": "cocl",
    "{$t玩家_RAW} HP{hp}/{hpmax} AC{ac} DC{dc} PP{pp}": "dnd",
    "{$t玩家_RAW} HP{hp}/{hpmax} AC{ac} DC{dc} PW{_pw}": "dnd",
}


class CardArgs(Args):
    """`on`, `off`, the rule system whose numbers the card shows, or `expr` and a layout."""

    style: str = "on"
    layout: Annotated[str, Field(max_length=MAX_LAYOUT_CHARS), Verbatim] = ""


class Style(NamedTuple):
    """How a group card is written."""

    system: RuleSystem | None
    """Whose numbers the card shows, or None for the table's own rules."""
    is_lower_case: bool = False
    layout: str = ""
    """The player's own layout, which takes the place of the system's."""


@action("card", aliases=["sn"], rank=24)
def card(ctx: Context, args: CardArgs) -> Result:
    """Turn the speaker's group card on or off."""
    table, user, word = ctx.table, ctx.speaker.user, fold(args.style)
    choices = table.characters.choices(user)
    if args.layout and word not in (_OWN_LAYOUT, "on"):
        raise Refusal("arguments.left_over", rest=one_line(args.layout, 20), examples=card.examples)
    if word in _OFF:
        plain_name = [_request(table, user, None)] if choices.has("card") else []
        if plain_name:
            choices.delete("card")
        return replace(report(ctx, {"card": None}, say("card.off")), requests=plain_name)
    if word == _OWN_LAYOUT and not args.layout:
        raise card.missing("layout")
    if not (style := Style(None, layout=args.layout.strip()) if args.layout else _style(word)):
        raise card.invalid("style")
    _choose(table, user, _own_name(ctx), word, style)
    text = " ".join(_written(table, user, style)).strip()
    return report(ctx, {"card": text}, say("card.on", card=text))


@receives(CardLayout)
def adopt_layout(table: Table, imported: CardLayout) -> None:
    """Store a player's layout from SealDice. Each of its stock layouts becomes the style of that name."""
    word = _SEALDICE_STYLES.get(layout := imported.layout.strip(), _OWN_LAYOUT)
    style = _style(word) or Style(None, layout=layout)
    _choose(table, imported.user, table.roster.name_of(imported.user), word, style)


def _choose(table: Table, user: UserId, name: str, word: str, style: Style) -> None:
    # Naming the table's own rules pins nothing, so the card follows a later `/set`.
    chosen: dict[str, Json] = {"name": name, "style": "on" if style == Style(table.system) else word}
    if style.layout or word == _OWN_LAYOUT:
        check_layout(style.layout)
        chosen |= {"style": "on", "layout": style.layout}
    table.characters.choices(user).set("card", chosen)


@registry.after_changes
def keep_cards_current(table: Table, changes: Sequence[Change]) -> Iterator[Request]:
    """Yield a request to rewrite the card of each player whose sheet has changed."""
    records = map(table.open, {change.record for change in changes})
    for user in {user for record in records for user in table.characters.players_of(record)}:
        if (chosen := table.characters.choices(user).peek("card")) is not MISSING:
            fields = chosen if isinstance(chosen, dict) else {}
            style = _style(str(fields.get("style"))) or Style(None)
            yield _request(table, user, style._replace(layout=str(fields.get("layout", ""))))


def _style(word: str) -> Style | None:
    """Return the style that a word names, or None. As in SealDice, `cocL` is `coc` in lower case."""
    if word == "on" or system_named(word):
        return Style(system_named(word))
    system = system_named(word.removesuffix("l"))
    return Style(system, is_lower_case=True) if system else None


def _own_name(ctx: Context) -> str:
    """Return the speaker's present name, unless that is only what the bot last wrote on their card."""
    speaker, characters = ctx.speaker, ctx.table.characters
    chosen = characters.choices(speaker.user).peek("card")
    is_ours = isinstance(chosen, dict) and (
        "layout" in chosen or characters.active().owner.startswith(speaker.name)
    )
    return ctx.table.roster.name_of(speaker.user) if is_ours or speaker.is_visitor else speaker.name


def _request(table: Table, user: UserId, style: Style | None) -> Request:
    name, numbers = _written(table, user, style)
    chat = table.members.bridged_chat(user) or table.origin.chat.table
    return Request("set_card", {"table": chat, "user": user, "name": name, "numbers": numbers})


def _written(table: Table, user: UserId, style: Style | None) -> tuple[str, str]:
    """Return a card as a name and numbers. A door cuts the name to fit, so an odd layout is all name."""
    character = table.characters.active(user)
    name = without_numbers(character.owner)
    if not (style and style.layout):
        return name, _numbers(character, style) if style else ""
    text = fill_layout(style.layout, character, name, table.roster.name_of(user))
    numbers = text.removeprefix(f"{name} ")
    return (name, numbers) if numbers != text and len(numbers.encode()) <= _MAX_NUMBERS_BYTES else (text, "")


def _numbers(character: Character, style: Style) -> str:
    """Return a card's numbers: `SAN55 HP9/12 DEX60`. Only health has its maximum, to keep it short."""
    system, parts = style.system or character.system, []
    for name in system.rules.card:
        # Under another system's rules, a value may be stored by any of its names.
        spellings = (name, system.label(name, "en"), system.label(name, "zh"))
        if key := next((each for each in spellings if character.get(each) is not MISSING), None):
            full = gauge(character, key) if key == system.parts.health else None
            parts.append((full or card_label(system, name) + shown_value(character, key)).replace(" ", ""))
    return " ".join(parts).lower() if style.is_lower_case else " ".join(parts)
