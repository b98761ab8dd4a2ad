"""What a caller is told of their place at the table, and of the commands that they have."""

from typing_extensions import TypedDict

from tabard.actions import Action, Context, Refusal, Trait, registry
from tabard.game import LEDGER, platform_of, system_names
from tabard.wording import Lang, catalog, say
from tabard_web.auth import is_open
from tabard_web.schemas import action_with, is_lang_set


class Player(TypedDict):
    """Someone who plays at the table."""

    user: str
    name: str


class Session(TypedDict):
    """The caller, their table and their rights there."""

    user: str
    name: str
    character: str
    table: str
    campaign: str
    system: str
    systems: dict[str, str]
    samples: list[str]
    die: int
    lang: Lang
    is_lang_set: bool
    takes_browser_lang: bool
    has_gm: bool
    is_keeper: bool
    may_manage: bool
    may_invite: bool
    players: list[Player]


class Hint(TypedDict):
    """An action that the caller can type, and the words that start it."""

    name: str
    spellings: list[str]
    about: str
    examples: list[str]


def session(ctx: Context) -> Session:
    """Return who and where the speaker is."""
    table, roster = ctx.table, ctx.table.roster
    has_gm = bool(action_with(Trait.ASKS_GAME_MASTER)) and ctx.settings.has_model_at(table.origin.chat.table)
    return {
        "user": ctx.speaker.user,
        "name": ctx.speaker.name,
        "character": table.characters.active().owner,
        "table": table.origin.chat.table,
        "campaign": table.campaign["name"],
        "system": table.system_title,
        "systems": {name: each.title_in(table.lang) for name, each in system_names().items()},
        "samples": _samples(ctx),
        "die": table.die,
        "lang": table.lang,
        "is_lang_set": is_lang_set(table),
        "takes_browser_lang": _takes_browser_lang(ctx),
        "has_gm": has_gm,
        "is_keeper": table.is_keeper,
        "may_manage": table.may_manage,
        "may_invite": table.may_administer and not table.origin.chat.is_solo,
        "players": [{"user": user, "name": roster.name_of(user)} for user in roster.players],
    }


def _takes_browser_lang(ctx: Context) -> bool:
    """Whether a page may set the table's language unasked: nobody has chosen one, and no group plays here."""
    table = ctx.table
    is_own = platform_of(table.origin.chat.table) == "terminal" and table.may_manage
    is_chosen = ctx.settings.lang or is_lang_set(table)
    return is_own and not is_chosen and not table.transaction.stream_sizes(table.partition).get(LEDGER)


def _samples(ctx: Context) -> list[str]:
    """Return a first line of each kind to try at a table of this game, if its plugin has worded any."""
    system = ctx.table.system.name
    keys = [
        *(f"{system}.examples.{each.name}" for each in registry.commands),
        f"{system}.action.check.examples",
    ]
    return [ctx.worded(say(key)).partition("\n")[0] for key in keys if key in catalog]


def hints(ctx: Context) -> list[Hint]:
    """Return the actions that the speaker's token may run at the table."""
    return [
        {
            "name": action.name,
            "spellings": registry.spellings(registry.command(action.command), ctx.table.system.name),
            "about": ctx.worded(action.about),
            "examples": ctx.worded(action.examples).splitlines(),
        }
        for action in registry
        if action.is_offered_at(ctx.table) and is_open(action, ctx.speaker.user) and _may_run(ctx, action)
    ]


def _may_run(ctx: Context, action: Action) -> bool:
    try:
        ctx.require(action.role)
    except Refusal:
        return False
    return True
