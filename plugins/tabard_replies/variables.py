"""SealDice's variables that can be filled in without running script."""

from collections.abc import Callable
from datetime import datetime

from tabard.actions import Context, Text, say
from tabard.game import Speaker, platform_of
from tabard.wording import catalog

OWN_NUMBER = ("$t帐号ID_RAW", "$t账号ID_RAW")
"""The names of the person's id without its platform."""


def bot_name() -> Text:
    """Return the bot's name, which the persona words once for decks and replies."""
    return say("draw.self") if "draw.self" in catalog else "Tabard"


def _character(ctx: Context, person: Speaker) -> str:
    characters = ctx.table.characters
    is_known = person.user == ctx.speaker.user or person.user in ctx.table.roster.players
    return characters.active(person.user).owner if is_known else person.name


def _number(id: str) -> str:
    return id.rpartition(":")[2]


def _platform(id: str) -> str:
    return platform_of(id).upper()


def _group(ctx: Context, is_bare: bool) -> str:
    if (chat := ctx.table.origin.chat).is_private:
        return ""
    return _number(chat.id) if is_bare else f"{_platform(chat.id)}-Group:{_number(chat.id)}"


def _time(code: str) -> Callable[[Context], Text]:
    return lambda ctx: int(datetime.fromtimestamp(ctx.now).strftime(code))


OF_PERSON: dict[str, Callable[[Context, Speaker], str]] = {
    **dict.fromkeys(("name", "$t玩家", "$t玩家_RAW"), _character),
    **dict.fromkeys(("$tQQ昵称", "$t帐号昵称", "$t账号昵称"), lambda ctx, person: person.name),
    **dict.fromkeys(
        ("$t帐号ID", "$t账号ID", "$tQQ"),
        lambda ctx, person: f"{_platform(person.user)}:{_number(person.user)}",
    ),
    **dict.fromkeys(OWN_NUMBER, lambda ctx, person: _number(person.user)),
}
"""The variables that describe whoever is answered."""

OF_CALL: dict[str, Callable[[Context], Text]] = {
    **dict.fromkeys(("核心:骰子名字", "$t骰子昵称"), lambda ctx: bot_name()),
    "$t群号": lambda ctx: _group(ctx, is_bare=False),
    "$t群号_RAW": lambda ctx: _group(ctx, is_bare=True),
    "$t平台": lambda ctx: _platform(ctx.table.origin.chat.id),
    "$t消息类型": lambda ctx: "private" if ctx.table.origin.chat.is_private else "group",
    "$tDate": _time("%Y%m%d"),
    "$tYear": _time("%Y"),
    "$tMonth": _time("%m"),
    "$tDay": _time("%d"),
    "$tHour": _time("%H"),
    "$tMinute": _time("%M"),
    "$tSecond": _time("%S"),
    "$tWeekday": lambda ctx: datetime.fromtimestamp(ctx.now).isoweekday(),
    "$tTimestamp": lambda ctx: int(ctx.now),
}
"""The variables that describe the bot, the chat and the time."""
