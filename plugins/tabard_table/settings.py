"""`/set`: the table's own settings."""

from typing import Annotated

from pydantic import BeforeValidator

from tabard.actions import Args, Context, Result, Role, action, report, say
from tabard.text import fold
from tabard.wording import Lang

_SPELLINGS = {"中文": "zh", "cn": "zh", "zh-cn": "zh", "chinese": "zh", "english": "en", "英文": "en"}


def _language(typed: object) -> object:
    return _SPELLINGS.get(fold(typed), fold(typed)) if isinstance(typed, str) else typed


class Language(Args):
    language: Annotated[Lang, BeforeValidator(_language)]


@action("set show", default=True, rank=900)
def show(ctx: Context, args: Args) -> Result:
    table = ctx.table
    data = {"lang": table.lang, "system": table.system.name, "die": table.die}
    return Result(say("set.shown", system=table.system.name, die=table.die), data)


@action("set lang", aliases=["language", "语言"], role=Role.KEEPER)
def set_language(ctx: Context, args: Language) -> Result:
    ctx.table.settings.set("lang", args.language)
    return report(ctx, {"lang": args.language}, say("set.lang"))
