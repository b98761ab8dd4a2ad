"""Making a character for a player who has none, from what they say of themselves."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import NamedTuple

from tabard.actions import (
    Context,
    Refusal,
    Result,
    lines,
    listed,
    say,
)
from tabard.building import is_filled, split_off_name
from tabard.game import (
    MAX_NAME_CHARS,
    Speaker,
    UserId,
    checked_name,
    give_nickname,
    new_character,
)
from tabard.text import clip, fold, one_line
from tabard_gm.story.approval.gains import CHOICES, count_gains, gain_of
from tabard_gm.story.players import (
    DESCRIPTION_KEYS,
    MAX_DESCRIPTION_CHARS,
    admit,
    bring_into_play,
    builder,
    enter,
    has_died,
    is_dead,
    newcomers,
    refuse_second_character,
)
from tabard_gm.story.state import Story, TurnState, run_as_part

_CHOICES_AT_FIRST = 10
"""How many of a new character's choices its player may change in its first scene, or early in a story."""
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


def welcome(ctx: Context, said: str) -> Result | None:
    """Do what `bring_into_play` does for a player who speaks, or make the character they describe.

    Where they say more than the rules can read, a capable model makes more of it in its turn.
    """
    table, user = ctx.table, ctx.speaker.user
    story, wish = Story.load(table), _wish_in(said)
    sheet, is_free = table.character(), user not in story.in_play or has_died(table, story, user)
    if not is_free or (sheet.peek_all() and not is_dead(sheet)) or (story.ready and not wish):
        return bring_into_play(ctx)
    refuse_second_character(table, story, user)
    admit(ctx, story, user)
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
    refuse_second_character(table, story, user)
    player = replace(table.origin, speaker=Speaker(user, table.roster.name_of(user)), acting_for=None)
    if ready := next((each for each in story.ready if fold(each.name) == fold(words)), None):
        run_as_part(ctx, partial(_leave_the_dead, ready.name), origin=player)
        enter(ctx, story, user, ready)
        return Result(data="done", receipt="", discloses=True)
    if (build := builder(table)) is None:
        raise Refusal("story_cast.no_builder", names=listed(each.name for each in story.ready) or "–")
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
    enter(Context(part, ctx.settings), story, user)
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
            enter(ctx, story, user)
    return Result(receipt=lines(*made), discloses=True)


def _leave_the_dead(name: str, ctx: Context) -> None:
    """Give a speaker whose character is dead an empty sheet, under a name that none of theirs has."""
    table, user = ctx.table, ctx.speaker.user
    if is_dead(table.character()):
        taken = set(map(fold, table.characters.names(user).values()))
        stem = one_line(name or ctx.speaker.name, MAX_NAME_CHARS - 4)
        names = chain([stem] if name else [], (f"{stem} {number}" for number in count(2)))
        free = next(each for each in names if fold(each) not in taken)
        table.characters.choose(user, new_character(table, user, checked_name(free)))
