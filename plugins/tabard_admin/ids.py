"""Users and groups as people type them."""

import re

from tabard.actions import Context, Refusal
from tabard.text import narrow, one_line

SEALDICE_GROUP = re.compile(r"QQ-Group[:：]([0-9]+)", re.IGNORECASE)

_ID = re.compile(r"(?:([a-z]{1,20}):)?([0-9]{1,20})")
_DOORS_WITH_NAMES = ("terminal:", "web:")


def read_id(ctx: Context, typed: str) -> str | None:
    """`qq:123` as it is. A bare number is on Discord if the speaker is, and otherwise on QQ."""
    if match := _ID.fullmatch(SEALDICE_GROUP.sub(r"qq:\1", narrow(typed)).strip().lower()):
        own = "discord" if ctx.speaker.user.startswith("discord:") else "qq"
        return f"{match[1] or own}:{int(match[2])}"
    return one_line(typed, 100) if typed.startswith(_DOORS_WITH_NAMES) else None


def require_id(ctx: Context, typed: str) -> str:
    if id := read_id(ctx, typed):
        return id
    raise Refusal("admin.not_an_id", typed=one_line(typed, 40))


def read_user(ctx: Context, typed: str) -> str:
    """By id or mention, or by name for someone who has played here."""
    if ctx.table.origin.chat.is_solo:
        return require_id(ctx, typed)  # Nobody else plays here.
    return read_id(ctx, typed) or ctx.player(typed)
