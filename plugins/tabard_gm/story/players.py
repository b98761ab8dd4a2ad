"""A story's players: who is in play, what the model calls them, and how they come into play."""

import re

from tabard.actions import (
    Action,
    Args,
    Call,
    Context,
    Message,
    Refusal,
    Result,
    Trait,
    lines,
    registry,
    say,
)
from tabard.engine import is_accepted
from tabard.game import (
    Character,
    Table,
    UserId,
)
from tabard.game.targets import MAX_TARGETS
from tabard.text import clip, fold, one_line
from tabard_gm.story.approval.gains import count_gains, describe_excess, gains_in
from tabard_gm.story.approval.requests import request_approval, unlisted_action
from tabard_gm.story.modules.familiar import note_joining
from tabard_gm.story.private_chat import note_table
from tabard_gm.story.state import Sheet, Story, TurnState, as_narrator, people

MAX_PLAYERS = 12
MAX_DESCRIPTION_CHARS = 1_000
DESCRIPTION_KEYS = {"en": "description", "zh": "描述"}

_EVERYONE = ("all", "everyone", "party", "the party", "全员", "所有人", "全体", "大家")


def party(table: Table) -> list[Character]:
    """Return the living characters who are in play."""
    sheets = dict.fromkeys(map(table.characters.active, Story.load(table).in_play))
    return [sheet for sheet in sheets if not is_dead(sheet)]


def newcomers(table: Table) -> list[UserId]:
    """Return the players who have spoken and have no character: none yet, or one who has died."""
    story = Story.load(table)
    speakers = dict.fromkeys(line.user for line in TurnState.load(table).waiting if not line.is_keeper)
    return [user for user in speakers if user not in story.in_play or has_died(table, story, user)]


def player_of(ctx: Context, reference: str | None) -> UserId:
    """Return the user whose character is named, or refuse if that is no character in play."""
    sheets = characters_named(ctx, reference or "")
    in_play = ctx.table.characters.one_each(Story.load(ctx.table).in_play)
    if sheets[1:] or (user := sheets[0].user) is None or user not in in_play:
        raise Refusal("story.not_a_player")
    return user


def references_in(table: Table, text: str) -> list[str]:
    """Return a reference to each character that a model's list of names means. A player's is their id."""
    users = {fold(name): user for user, name in player_names(table, Story.load(table)).items()}
    if fold(text) in users or table.characters.npc_named(text):
        return [users.get(fold(text), text)]
    if fold(text) in _EVERYONE:
        return [str(sheet.user) for sheet in party(table)]
    names = filter(None, map(str.strip, re.split(r"[,，、]", text)))
    return list(dict.fromkeys(users.get(fold(name), name) for name in names))[:MAX_TARGETS]


def characters_named(ctx: Context, text: str) -> list[Character]:
    """Return the characters that `references_in` finds, or with no name the speaker's."""
    return [ctx.table.character(each) for each in references_in(ctx.table, text)] or [ctx.table.character()]


def player_names(table: Table, story: Story) -> dict[UserId, str]:
    """Return what the model calls each player.

    Every name is made unique, so that nobody gets another's turn, or an NPC's, by taking their name.
    """
    taken = {fold(str(name)) for name in table.characters.npcs.peek_all().values()}
    sheets = {user: table.characters.active(user) for user in [*story.in_play, *newcomers(table)]}
    named = {}
    for sheet in dict.fromkeys(sheets.values()):
        name = sheet.owner
        while fold(name) in taken:
            name += "'"
        taken.add(fold(name))
        named[sheet] = name
    return {user: named[sheet] for user, sheet in sheets.items()}


def require_player(ctx: Context) -> Story:
    """Return the story, or refuse a speaker who neither plays in it nor manages the table."""
    story = Story.required(ctx.table)
    if ctx.speaker.user not in story.players and not ctx.table.may_manage:
        raise Refusal("story.players_only")
    return story


def require_accepted(ctx: Context) -> None:
    """Refuse to show an operator's scenario at a table that the operator has not accepted.

    Otherwise a player could look the scenario up at a table of their own.
    """
    if not is_accepted(ctx):
        raise Refusal("scenario.guarded")


def bring_into_play(ctx: Context, wanted: Sheet | None = None) -> Result | None:
    """Bring the speaker's character into play. If that needs approval, return the request instead.

    Args:
        wanted: The ready character to give a player whose sheet is empty. The default is the first.
    """
    table, user = ctx.table, ctx.speaker.user
    story, character = Story.load(table), table.character()
    note_table(ctx)
    is_replacing = has_died(table, story, user) and story.in_play[user] != character.id
    if user not in story.in_play or is_replacing:
        others = _living_of_other_accounts(table, story, user)
        if not character.peek_all():
            refuse_second_character(table, story, user)
        if others and character.id not in others:  # It is a swap in all but name.
            what = say("story_cast.second", name=ctx.speaker.name, character=character.owner)
            return request_approval(ctx, readmit.call(), what)
        enter(ctx, story, user, wanted)
        if character.id not in others:
            return None
    elif story.in_play[user] != character.id:
        what = say("story_cast.swap", name=ctx.speaker.name, character=character.owner)
        return request_approval(ctx, readmit.call(), what)
    if gained := TurnState.load(table).barred.get(character.user or user):
        return request_approval(ctx, readmit.call(), say("story_cast.carried", gains=gained))
    return None


def refuse_second_character(table: Table, story: Story, user: UserId) -> None:
    """Refuse to give a new character to a player whose other account has a living one in play."""
    if _living_of_other_accounts(table, story, user):
        raise Refusal("story_cast.has_other", name=table.roster.name_of(user))


def _living_of_other_accounts(table: Table, story: Story, user: UserId) -> set[str]:
    """Return the ids of the living characters that a player's other accounts have in play."""
    others = people(table, [user]) & story.in_play.keys() - {user}
    return {story.in_play[each] for each in others if not has_died(table, story, each)}


@unlisted_action("readmit")
def readmit(ctx: Context, args: Args) -> Result:
    """Put the speaker's present character in play, after a swap or after large gains at another table."""
    character = ctx.table.character()
    with Story.edit(ctx.table) as story, TurnState.edit(ctx.table) as state:
        admit(ctx, story, ctx.speaker.user)
        story.in_play[ctx.speaker.user] = character.id
        state.barred.pop(character.user or ctx.speaker.user, None)
    return Result(say("story_cast.in_play", name=character.owner))


def count_gains_elsewhere(ctx: Context, story: Story) -> None:
    """Count what characters gained at other tables as gained here, and bar those past an allowance."""
    table = ctx.table
    for user, id in story.in_play.items():
        character = table.characters.active(user)
        if character.id != id or not (news := character.news()):
            continue
        table.character(user)  # Announces the changes to the table, so that they are counted only once.
        gains = gains_in(ctx, story, character, [((key,), old, new) for key, old, new in news])
        if excess := count_gains(table, gains):
            with TurnState.edit(table) as state:
                state.barred[character.user or user] = table.worded(describe_excess(table, excess))


def read_commands(ctx: Context, sheet: Sheet) -> list[Call]:
    """Parse a scenario's commands for a sheet. Refuse any that does more than fill in that sheet."""
    calls = []
    for line in sheet.commands:
        read = registry.recognise(Message(ctx.table.origin, line))
        call = read.parse(ctx.table.system.name).at(ctx.table) if read else None
        if not call or Trait.EDITS_SHEET not in call.action.traits or call.arguments.get("user_id"):
            raise Refusal("scenario.bad_command", name=sheet.name, line=one_line(line, 40))
        calls.append(call)
    return calls


def fill_in(ctx: Context, sheet: Sheet, reference: str) -> None:
    """Run a scenario's commands for a sheet on the character that `reference` names."""
    for call in read_commands(ctx, sheet):
        Call(call.action, {**call.arguments, "user_id": reference}).run_alone(as_narrator(ctx))


def is_dead(sheet: Character) -> bool:
    """Whether a sheet has its system's mark of death."""
    return bool(sheet.calculator.number(sheet.system.parts.dead))


def has_died(table: Table, story: Story, user: UserId) -> bool:
    """Whether the character that a player has in play is dead."""
    return user in story.in_play and is_dead(table.characters.character(user, story.in_play[user]))


def admit(ctx: Context, story: Story, user: UserId) -> None:
    """Make someone one of the story's players, and store the story."""
    if user not in story.in_play and len(story.in_play) >= MAX_PLAYERS:
        raise Refusal("story_cast.full", limit=MAX_PLAYERS)
    story.players = list(dict.fromkeys([*story.players, user]))
    story.save(ctx.table)
    ctx.table.enrol([user])


def builder(table: Table) -> Action | None:
    """Return the action that builds a character by a table's rules, if they have one."""
    return next(
        (each for each in registry if Trait.BUILDS in each.traits and each.is_offered_at(table)), None
    )


def how_to_get_a_character(table: Table) -> str:
    """Return the key of the phrase for a player who has none, once no ready one is left."""
    return "story_cast.none_ready" if builder(table) else "story_cast.fill_sheet"


def enter(ctx: Context, story: Story, user: UserId, wanted: Sheet | None = None) -> None:
    """Put a player's character in play: their own, or a ready one if their sheet is empty."""
    table = ctx.table
    admit(ctx, story, user)
    character = table.characters.active(user)
    if not character.peek_all():
        if not (sheet := wanted or next(iter(story.ready), None)):
            table.announce(say(how_to_get_a_character(table)))
            return
        story.ready.remove(sheet)
        table.characters.set_nickname(character, sheet.name)
        fill_in(ctx, sheet, user)
        if sheet.about:
            with table.ruling(character):
                character.set(DESCRIPTION_KEYS[table.lang], clip(sheet.about, MAX_DESCRIPTION_CHARS))
        given = say("story_cast.given", player=table.roster.name_of(user), name=sheet.name)
        table.announce(lines(given, sheet.about))
    elif table.characters.is_named(character):
        table.characters.choose(user, character)  # From now on it hears of changes made elsewhere.
    story.in_play[user] = character.id
    story.save(table)
    note_joining(ctx, user)
