"""`/bot`, `/dismiss` and `/botlist`: when the bot keeps quiet at a table, and whom it ignores there."""

import re
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard import __version__
from tabard.actions import (
    Args,
    Call,
    Context,
    Knock,
    Line,
    Member,
    Refusal,
    Request,
    Result,
    Role,
    Silence,
    Trait,
    TypedOnly,
    action,
    fill,
    gate,
    lines,
    listed,
    registry,
    say,
    syntax,
)
from tabard.doors import Switches, answers_in, feature_in_the_way
from tabard.engine import Engine, came_from_group
from tabard.game import Owner, accounts_of
from tabard.store import Transaction
from tabard.text import narrow
from tabard_admin import operations
from tabard_admin.ids import read_user

MAX_BOTS = 100
_GLUED = re.compile(r"(?:on|off|bye)(?![a-z])", re.IGNORECASE)
_NUMBER = re.compile(r"(?:[a-z]+:)?[0-9]{4,20}$")


AccountId = Annotated[str, Field(max_length=20)]


class BotAccounts(Args):
    """The arguments of `/bot`."""

    accounts: Annotated[list[AccountId], TypedOnly] = Field([], max_length=MAX_BOTS)
    """The accounts that the line names, if the bot has several in this chat."""


class OtherBot(Args):
    """The account of another bot."""

    user_id: Member


@gate
def obey_switches(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Turn a message away if the bot or its command is off at its table, or it is from or for another bot."""
    chat, traits = knock.origin.chat, registry.traits_of(knock.command)
    if switches := Switches.find(Owner(transaction, chat.table)):
        # A linked chat can always be taken back, and an admin can always get off the list.
        is_heard = Trait.SWITCHES_BOT in traits or (Trait.LINKS_CHATS in traits and chat.linked_from)
        if switches.is_off and not (is_heard or knock.while_off):
            raise Silence("bot.is_off") if knock.message else Refusal("bot.is_off")
        if switches.bots and _is_ignored(engine, switches, knock):
            raise Silence("botlist.ignored")
        mentioned = knock.message.mentions if knock.message and knock.command not in (None, "botlist") else ()
        if any(mention.user in switches.bots for mention in mentioned):
            raise Silence("botlist.ignored")
        if switches.features_off and knock.command:
            table = partial(engine.view, transaction, knock.origin)
            if feature := feature_in_the_way(switches, knock.command, table):
                raise (Silence if knock.message else Refusal)("feature.is_off", feature=feature)
    if Trait.SWITCHES_BOT in traits and _names_another_number(knock):
        raise Silence("botlist.ignored")
    return False


@gate
def ignore_joined_accounts(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Turn away the commands of an account that has been joined to an ignored one since that was listed.

    It is a gate of its own, so that a user's damaged file can't switch a table's bot on.
    """
    others = accounts_of(transaction, knock.origin.speaker.user)[1:] if knock.command is not None else []
    if others and not _is_spared(engine, knock):
        switches = Switches.load(Owner(transaction, knock.origin.chat.table))
        if any(map(switches.ignores, others)):
            raise Silence("botlist.ignored")
    return False


def _is_ignored(engine: Engine, switches: Switches, knock: Knock) -> bool:
    if (speaker := knock.origin.speaker).user in switches.bots:
        return not (speaker.is_admin and knock.command == "botlist")
    return switches.ignores(speaker.user) and not _is_spared(engine, knock)


def _is_spared(engine: Engine, knock: Knock) -> bool:
    """Whether a speaker is heard although another of their accounts is ignored."""
    speaker = knock.origin.speaker
    return speaker.user in engine.settings.operators or (speaker.is_admin and knock.command == "botlist")


def _names_another_number(knock: Knock) -> bool:
    """Whether a line in a group ends with another bot's number, as `.dismiss 1234` does.

    A door takes out this bot's own number.
    """
    text = knock.message.text if knock.message and came_from_group(knock.origin) else ""
    return bool(_NUMBER.search(narrow(text[-100:]).rstrip()))


@action(
    "bot show",
    aliases=["about"],
    role=Role.ANYONE,
    default=True,
    rank=910,
    traits=Trait.SWITCHES_BOT | Trait.ANNOUNCED,
)
def show(ctx: Context, args: BotAccounts) -> Result:
    """Show the bot's version, and whether it is on here."""
    transaction, chat = ctx.table.transaction, ctx.table.origin.chat.id
    is_answering = all(answers_in(transaction, chat, id) for id in args.accounts)
    is_off = Switches.load(ctx.table).is_off or not is_answering
    text = lines(say("bot.version", version=__version__), say("bot.is_off" if is_off else "bot.is_on"))
    return Result(text, {"version": __version__, "on": not is_off})


@action("bot on", aliases=["开启"], traits=Trait.SWITCHES_BOT | Trait.ANNOUNCED)
def switch_on(ctx: Context, args: BotAccounts) -> Result:
    """Switch the bot on. If the line names accounts and the bot was off, only those come back."""
    _require_admin_or_operator(ctx)
    with Switches.edit(ctx.table) as switches:
        others = {"*": False} if switches.is_off else _accounts(ctx)
        switches.is_off = False
    _set_accounts(ctx, {**others, **dict.fromkeys(args.accounts, True)} if args.accounts else {})
    text = say("bot.account_on", accounts=listed(args.accounts)) if args.accounts else say("bot.on")
    return Result(text, {"on": True})


@action("bot off", aliases=["关闭"], traits=Trait.SWITCHES_BOT | Trait.ANNOUNCED)
def switch_off(ctx: Context, args: BotAccounts) -> Result:
    """Switch the bot off at this table, or only the named accounts in this chat."""
    _require_admin_or_operator(ctx)
    if args.accounts:
        _set_accounts(ctx, {**_accounts(ctx), **dict.fromkeys(args.accounts, False)})
        return Result(say("bot.account_off", accounts=listed(args.accounts)), {"on": False})
    with Switches.edit(ctx.table) as switches:
        switches.is_off = True
    return Result(say("bot.off"), {"on": False})


@action("dismiss", rank=911, traits=Trait.SWITCHES_BOT | Trait.ANNOUNCED)
def dismiss(ctx: Context, args: Args) -> Result:
    """Make the bot leave this group."""
    if not came_from_group(ctx.table.origin):
        raise Refusal("dismiss.no_group")
    if not (ctx.speaker.is_admin or ctx.speaker.user in ctx.settings.operators):
        raise Refusal("dismiss.admins_only")
    return Result(say("dismiss.farewell"), requests=[Request("leave", {"group": ctx.table.origin.chat.id})])


def _names_no_other_bot(rest: str) -> bool:
    """Whether a line mentions nobody. A door takes out a mention of this bot, so any left is another's."""
    return "@" not in narrow(rest)


@syntax("bot", glued=lambda rest: bool(_GLUED.match(rest)), only_if=_names_no_other_bot)
def read_bot(line: Line) -> Call:
    """Parse `/bot`. With a group's number, it is the operator's command from outside that group."""
    if line.keyword("bye", "exit", "quit"):
        return read_dismiss(line)
    chosen = registry.command("bot").choose(line)
    from_outside = {switch_on: operations.switch_on, switch_off: operations.switch_off}
    return fill(from_outside.get(chosen, chosen) if _NUMBER.match(narrow(line.peek())) else chosen, line)


@syntax("dismiss", only_if=_names_no_other_bot)
def read_dismiss(line: Line) -> Call:
    """Parse `/dismiss`. With a group's number, it is `/admin leave`."""
    return fill(operations.leave if _NUMBER.match(narrow(line.peek())) else dismiss, line)


@action("botlist show", aliases=["list", "ls"], default=True, rank=912)
def list_bots(ctx: Context, args: Args) -> Result:
    """List the other bots that this table ignores."""
    bots = Switches.load(ctx.table).bots
    return Result(say("botlist.listed", bots=listed(bots)) if bots else say("botlist.none"), list(bots))


@action("botlist add")
def add_bot(ctx: Context, args: OtherBot) -> Result:
    """Ignore another bot at this table."""
    bot, switches = _named_bot(ctx, args, add_bot.missing("user_id")), Switches.load(ctx.table)
    if bot in accounts_of(ctx.table.transaction, ctx.speaker.user):
        raise Refusal("botlist.self")
    if len(switches.bots) >= MAX_BOTS:
        raise Refusal("botlist.too_many", limit=MAX_BOTS)
    switches.bots = sorted({*switches.bots, bot})
    if others := accounts_of(ctx.table.transaction, bot)[1:]:  # Stored, so that parting is no way out.
        switches.joined_to_bots = dict.fromkeys(others, bot) | (switches.joined_to_bots or {})
    switches.save(ctx.table)
    return Result(say("botlist.added", bot=bot), {"added": bot})


@action("botlist del", aliases=["rm", "delete", "remove"])
def remove_bot(ctx: Context, args: OtherBot) -> Result:
    """Stop ignoring another bot."""
    bot = _named_bot(ctx, args, remove_bot.missing("user_id"))
    with Switches.edit(ctx.table) as switches:
        if bot not in switches.bots:
            raise Refusal("botlist.not_listed", bot=bot)
        switches.bots.remove(bot)
        if joined := switches.joined_to_bots:
            switches.joined_to_bots = {user: to for user, to in joined.items() if to != bot}
    return Result(say("botlist.removed", bot=bot), {"removed": bot})


@syntax("botlist")
def read_botlist(line: Line) -> Call:
    """Parse `/botlist`, whose bot is an id, or one or more mentions. SealDice's `--s` asks for no reply."""
    chosen = registry.command("botlist").choose(line)
    if not chosen.options:
        return fill(chosen, line)
    bots, is_quiet = list(iter(line.mention, None)) or [line.word()], bool(line.keyword("--s"))
    calls = [fill(chosen, line, user_id=bot) for bot in dict.fromkeys(bots)]

    def run_each(ctx: Context) -> Result:
        texts = [call(ctx).text for call in calls]
        return Result("" if is_quiet else lines(*texts))

    return calls[0].redirected(run_each) if calls[1:] or is_quiet else calls[0]


def _require_admin_or_operator(ctx: Context) -> None:
    """Refuse anyone else. Where the bot speaks is up to the admins, and to whoever hosts it."""
    if not ctx.is_operator:
        ctx.table.require_admin()


def _named_bot(ctx: Context, args: OtherBot, if_missing: Refusal) -> str:
    _require_admin_or_operator(ctx)
    if not args.user_id:
        raise if_missing
    return read_user(ctx, args.user_id)


def _accounts(ctx: Context) -> dict[str, bool]:
    """Return which accounts answer in this chat. They are its own, even if it plays at another table."""
    return Switches.load(Owner(ctx.table.transaction, ctx.table.origin.chat.id)).accounts


def _set_accounts(ctx: Context, accounts: dict[str, bool]) -> None:
    if len(accounts) > MAX_BOTS:
        raise Refusal("botlist.too_many", limit=MAX_BOTS)
    if accounts != _accounts(ctx):
        with Switches.edit(Owner(ctx.table.transaction, ctx.table.origin.chat.id)) as switches:
            switches.accounts = accounts
