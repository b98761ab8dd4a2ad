"""A story's players: who is in play, and how one who has no character gets one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import NamedTuple

from tabard.actions import (
    Args,
    Call,
    Context,
    Message,
    Refusal,
    Result,
    Trait,
    lines,
    listed,
    registry,
    say,
)
from tabard.building import is_filled, split_off_name
from tabard.engine import is_accepted
from tabard.game import (
    MAX_NAME_CHARS,
    Character,
    Speaker,
    Table,
    UserId,
    checked_name,
    give_nickname,
    new_character,
)
from tabard.game.targets import MAX_TARGETS
from tabard.text import clip, fold, one_line
from tabard_gm.story.approval.gains import CHOICES, count_gains, describe_excess, gain_of, gains_in
from tabard_gm.story.approval.requests import request_approval, unlisted_action
from tabard_gm.story.modules.familiar import note_joining
from tabard_gm.story.private_chat import note_table
from tabard_gm.story.state import Sheet, Story, TurnState, as_narrator, run_as_part

MAX_PLAYERS = 12
MAX_DESCRIPTION_CHARS = 1_000
DESCRIPTION_KEYS = {"en": "description", "zh": "描述"}

_EVERYONE = ("all", "everyone", "party", "the party", "全员", "所有人", "全体", "大家")
_CHOICES_AT_FIRST = 10
"""How many of a new character's choices its player may change in the scene in which it was made."""
_INTRODUCTION = re.compile(
    r"""(?: \bI(?:['’]m|\ am|(?:['’]ll|\ will|\ want\ to|['’]d\ like\ to)?\ (?:play|be))
            (?:\ playing)?(?:\ as)?\b
          | \bmy\ character\ is\b | 我(?:[想要来]?(?:扮演|玩|当)|是|(?=叫)) | 我的角色是 )
        \s* (?P<rest>.+)""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME_FIRST = re.compile(r"叫?(?P<name>[^,，]{1,30})[,，]\s*(?=an?\s|是|一[个名位])是?(?P<rest>.+)")
_END_OF_KIND = re.compile(
    r"[,.;!?，。；！？](?!\s*(?:named|called|名?叫))| (?:who|from|with|and|that|looking) "
)


class Wish(NamedTuple):
    """What a player wants to play."""

    words: str
    """For `/build`, or the name of a ready character."""
    name: str
    description: str
    choices: Sequence[str] = ()
    """More lines for `/build`. Those that the rules refuse are left out."""


def party(table: Table) -> list[Character]:
    """Return the living characters who are in play."""
    sheets = map(table.characters.active, Story.load(table).in_play)
    return [sheet for sheet in sheets if not _is_dead(sheet)]


def newcomers(table: Table) -> list[UserId]:
    """Return the players who have spoken and have no character: none yet, or one who has died."""
    story = Story.load(table)
    speakers = dict.fromkeys(line.user for line in TurnState.load(table).waiting if not line.is_keeper)
    return [user for user in speakers if user not in story.in_play or _has_died(table, story, user)]


def player_of(ctx: Context, reference: str | None) -> UserId:
    """Return the user whose character is named, or refuse if that is no character in play."""
    sheets = characters_named(ctx, reference or "")
    if sheets[1:] or (user := sheets[0].user) is None or user not in Story.load(ctx.table).in_play:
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
    named = {}
    for user in dict.fromkeys([*story.in_play, *newcomers(table)]):
        name = table.characters.active(user).owner
        while fold(name) in taken:
            name += "'"
        taken.add(fold(name))
        named[user] = name
    return named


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
    is_replacing = _has_died(table, story, user) and story.in_play[user] != character.id
    if user not in story.in_play or is_replacing:
        _enter(ctx, story, user, wanted)
    elif story.in_play[user] != character.id:
        what = say("story_cast.swap", name=ctx.speaker.name, character=character.owner)
        return request_approval(ctx, readmit.call(), what)
    elif gained := TurnState.load(table).barred.get(user):
        return request_approval(ctx, readmit.call(), say("story_cast.carried", gains=gained))
    return None


@unlisted_action("readmit")
def readmit(ctx: Context, args: Args) -> Result:
    """Put the speaker's present character in play, after a swap or after large gains at another table."""
    character = ctx.table.character()
    with Story.edit(ctx.table) as story, TurnState.edit(ctx.table) as state:
        story.in_play[ctx.speaker.user] = character.id
        state.barred.pop(ctx.speaker.user, None)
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
                state.barred[user] = table.worded(describe_excess(table, excess))


def welcome(ctx: Context, said: str) -> Result | None:
    """Do what `bring_into_play` does for a player who speaks, or make the character they describe.

    Where they say more than the rules can read, a capable model makes more of it in its turn.
    """
    table, user = ctx.table, ctx.speaker.user
    story, wish = Story.load(table), _wish_in(said)
    sheet, is_free = table.character(), user not in story.in_play or _has_died(table, story, user)
    if not is_free or (sheet.peek_all() and not _is_dead(sheet)) or (story.ready and not wish):
        return bring_into_play(ctx)
    _admit(ctx, story, user)
    if wish and (ctx.settings.llm_mode == "json" or said.rstrip(" .!。！").endswith(wish.words)):
        with suppress(Refusal):
            table.announce(make_character_for(ctx, user, wish).text)
    return None


def _wish_in(said: str) -> Wish | None:
    """Return what a line such as `I'm Mira, a half-elf wizard with inky cuffs` asks for."""
    if not (described := _INTRODUCTION.search(said)):
        return None
    named = _NAME_FIRST.fullmatch(described["rest"])
    return Wish(_END_OF_KIND.split((named or described)["rest"])[0], named["name"] if named else "", said)


def make_character_for(ctx: Context, user: UserId, wish: Wish) -> Result:
    """Give a player the ready character of a name, or else build one from words as `/build` does.

    Raises:
        Refusal: If the words are not enough to build from. Nothing is then changed.
    """
    with _all_or_nothing(ctx):
        return _make_character(ctx, user, wish)


@contextmanager
def _all_or_nothing(ctx: Context) -> Iterator[None]:
    rewind = ctx.table.transaction.savepoint()
    try:
        yield
    except Refusal:
        rewind()
        raise


def _make_character(ctx: Context, user: UserId, wish: Wish) -> Result:
    table, story, (words, name, description, choices) = ctx.table, Story.load(ctx.table), wish
    player = replace(table.origin, speaker=Speaker(user, table.roster.name_of(user)), acting_for=None)
    if ready := next((each for each in story.ready if fold(each.name) == fold(words)), None):
        run_as_part(ctx, partial(_leave_the_dead, ready.name), origin=player)
        _enter(ctx, story, user, ready)
        return Result(data="done", receipt="", discloses=True)
    build = next((e for e in registry if Trait.BUILDS in e.traits and e.is_offered_at(table)), None)
    if build is None:
        raise Refusal("story_cast.no_builder", names=listed(each.name for each in story.ready))
    named, words = split_off_name(words)

    def make(inner: Context) -> Result:
        _leave_the_dead(name or named, inner)
        if name or named:
            give_nickname(inner.table, inner.table.character(), name or named)
        result = build.call(words=words).run_alone(inner)
        if not is_filled(inner.table.character()):
            raise Refusal("story_cast.too_vague", question=result.text)
        for choice in choices:
            with suppress(Refusal), _all_or_nothing(inner):
                build.call(words=choice).run_alone(inner)
        if description:
            inner.table.character().set(
                DESCRIPTION_KEYS[table.lang], clip(description, MAX_DESCRIPTION_CHARS)
            )
        return result

    result, part = run_as_part(ctx, make, origin=player)
    del table.rolls[len(table.rolls) - len(part.rolls) :]  # The summary has their totals.
    sheet = part.characters.active(user)
    _enter(Context(part, ctx.settings), story, user)
    count_gains(table, [gain_of(table, story, sheet, [CHOICES], -_CHOICES_AT_FIRST)])
    # A build's first line says what was made, which may be only near to what was described.
    made = ctx.worded(result.text).partition("\n")[0]
    given = say("story_cast.built", player=table.roster.name_of(user), character=made)
    return Result(result.text, made, receipt=given, discloses=True)


def give_characters(ctx: Context) -> Result:
    """Give each player who has spoken and has no character the one they describe, or else a ready one."""
    table, made = ctx.table, []
    said = {line.user: line.text for line in TurnState.load(table).waiting}
    for user in newcomers(table):
        with suppress(Refusal):
            if wish := _wish_in(said[user]):
                made.append(make_character_for(ctx, user, wish).receipt or "")
        story = Story.load(table)
        if user not in story.in_play and (story.ready or table.characters.active(user).peek_all()):
            _enter(ctx, story, user)
    return Result(receipt=lines(*made), discloses=True)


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


def _is_dead(sheet: Character) -> bool:
    return bool(sheet.calculator.number(sheet.system.parts.dead))


def _has_died(table: Table, story: Story, user: UserId) -> bool:
    """Whether the character that a player has in play is dead."""
    return user in story.in_play and _is_dead(table.characters.character(user, story.in_play[user]))


def _leave_the_dead(name: str, ctx: Context) -> None:
    """Give a speaker whose character is dead an empty sheet, under a name that none of theirs has."""
    table, user = ctx.table, ctx.speaker.user
    if _is_dead(table.character()):
        taken = {fold(str(each)) for each in table.characters.library(user).peek_all().values()}
        stem = one_line(name or ctx.speaker.name, MAX_NAME_CHARS - 4)
        names = chain([stem] if name else [], (f"{stem} {number}" for number in count(2)))
        free = next(each for each in names if fold(each) not in taken)
        table.characters.choose(user, new_character(table, user, checked_name(free)))


def _admit(ctx: Context, story: Story, user: UserId) -> None:
    """Make someone one of the story's players, and store the story."""
    if user not in story.in_play and len(story.in_play) >= MAX_PLAYERS:
        raise Refusal("story_cast.full", limit=MAX_PLAYERS)
    story.players = list(dict.fromkeys([*story.players, user]))
    story.save(ctx.table)
    ctx.table.enrol([user])


def _enter(ctx: Context, story: Story, user: UserId, wanted: Sheet | None = None) -> None:
    """Put a player's character in play: their own, or a ready one if their sheet is empty."""
    table = ctx.table
    _admit(ctx, story, user)
    character = table.characters.active(user)
    if not character.peek_all():
        if not (sheet := wanted or next(iter(story.ready), None)):
            table.announce(say("story_cast.none_ready"))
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
