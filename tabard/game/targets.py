"""Who can be aimed at, and how the rules use a sheet that the speaker may neither edit nor see."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import NamedTuple, TypeVar

from tabard.dice import DiceError
from tabard.game.campaign.character import Character
from tabard.game.records.values import Json
from tabard.game.table import Table
from tabard.text import fold, names_meant, one_line
from tabard.wording import Refusal, Text, listed

T = TypeVar("T")

MAX_TARGETS = 50
ONESELF = ("me", "myself", "self", "我", "自己", "我自己")
_MAX_CHOICES = 20


class Target(NamedTuple):
    """Someone who can be aimed at. A fighter who is only a name has no sheet."""

    name: str
    sheet: Character | None


class Scene(NamedTuple):
    """A situation, such as a fight, in which characters are open to everyone's attacks."""

    targets: Callable[[Table], Iterable[Target]]
    """Returns who is in it at a table."""
    describe: Callable[[Table], Json]
    """Returns how it stands, for a game master. It is None while nobody is in it."""
    end: Callable[[Table], None]
    """Ends it, if it is under way. A story does this when it ends."""
    prompt: Callable[[Table], Text] = lambda table: ""
    """Returns a line that says who is to act in it, with which a story's turn ends."""


scenes: dict[str, Scene] = {}


def register_scene(name: str, scene: Scene) -> None:
    """Declare a kind of scene. A game master is told of it under this name."""
    scenes[name] = scene


def targets(table: Table) -> list[Target]:
    """Return everyone who is in a scene at a table. One who is in two is listed once."""
    return list(dict.fromkeys(target for scene in scenes.values() for target in scene.targets(table)))


def known_names(table: Table) -> Iterator[str]:
    """Yield the names of the players, their characters and everyone in a scene, and to a keeper the NPCs."""
    for user in table.roster.players:
        yield from (table.roster.name_of(user), table.characters.active(user).owner)
    yield from (target.name for target in targets(table))
    if table.is_keeper:
        yield from map(str, table.characters.npcs.peek_all().values())


def find_target(table: Table, reference: str, actor: Character | None = None) -> Target:
    """Return whoever a name means in a scene, or else a character that the speaker could edit anyway.

    Args:
        table: Where to look.
        reference: A name, a part of one, a mention, or `me`.
        actor: Whom `me` means. The default is the speaker's character.

    Raises:
        Refusal: If it means nobody, or several.
    """
    present, wanted = targets(table), reference.removeprefix("@")
    if not any(fold(target.name) == fold(wanted) for target in present):
        if fold(wanted) in ONESELF:
            own = actor or table.character()
            others = [
                each.name
                for each in present
                if each.sheet is not own and fold(each.name).startswith(fold(wanted))
            ]
            if others:
                raise Refusal("target.ambiguous", name=wanted, choices=some_of([own.owner, *others]))
            return Target(own.owner, own)
        with suppress(Refusal):
            sheet = table.character(wanted)
            is_present = any(target.sheet is sheet for target in present)
            # The start of an NPC's name may be that of someone in the scene too, who is then the likelier.
            is_part = sheet.is_secret and fold(sheet.owner) != fold(wanted)
            if is_part and (alike := [each for each in present if matching(wanted, [(each.name, each)])]):
                present = alike
            elif is_present or table.is_keeper or table.speaks_for(sheet.user):
                return Target(sheet.owner, sheet)
    if not present:
        raise Refusal("target.nobody", name=one_line(wanted, 64))
    return pick(wanted, [(target.name, target) for target in present])


def find_targets(
    table: Table, references: str, any_player: bool = False, actor: Character | None = None
) -> list[Target]:
    """Return whom a list of names means. Each is found as `find_target` finds it.

    Args:
        table: Where to look.
        references: The names, with commas or spaces between them. Words that name one target are one name.
        any_player: Whether a player who is in no scene may be named too, as one may be to be healed.
        actor: Whom `me` means.

    Raises:
        Refusal: If one of them means nobody or several, or there are more than `MAX_TARGETS`.
    """
    find = partial(_find_anyone if any_player else find_target, table, actor=actor)
    if len(re.findall(r"[^,，、\s]+", references)) > MAX_TARGETS:
        raise Refusal("target.too_many", limit=MAX_TARGETS)
    names = [name.strip() for name in re.split(r"[,，、]|\sand\s", references) if name.strip()]
    if not names or (names[1:] and any(fold(each.name) == fold(references) for each in targets(table))):
        names = [references]
    return [target for name in names for target in _as_one_or_several(find, name)]


def _as_one_or_several(find: Callable[[str], Target], words: str) -> list[Target]:
    try:
        return [find(words)]
    except Refusal:
        if not any(word.isdecimal() for word in words.split()):  # `Goblin 2` is no pair of names.
            for names in (words.split(), re.split(r"\s*[和与跟]\s*|\s+", words)):
                with suppress(Refusal):
                    if names and all(names) and len(names) <= MAX_TARGETS:
                        return [find(name) for name in names]
        raise


def _find_anyone(table: Table, reference: str, actor: Character | None) -> Target:
    try:
        return find_target(table, reference, actor)
    except Refusal as refusal:
        if refusal.phrase.key == "target.ambiguous":
            raise
        with suppress(Refusal):
            sheet = table.character(reference)
            return Target(sheet.owner, sheet)
        raise


def matching(typed: str, choices: Sequence[tuple[str, T]]) -> list[tuple[str, T]]:
    """Return the choices that a typed name means. Each choice is a name and a value.

    They are those with that name, or else those whose name it starts, as `go1` does `Goblin1`, or else
    those whose name it is a part of.
    """
    return names_meant(typed, choices)


def pick(typed: str, choices: Sequence[tuple[str, T]]) -> T:
    """Return the value of the one choice that `matching` finds, or raise a `Refusal` that lists them."""
    if len(found := matching(typed, choices)) == 1:
        return found[0][1]
    wording = "target.ambiguous" if found else "target.unknown"
    raise Refusal(wording, name=one_line(typed, 64), choices=some_of([name for name, _ in found or choices]))


def some_of(names: Sequence[Text]) -> Text:
    """Return names as a list in words, cut short if there are very many."""
    return listed([*names[:_MAX_CHOICES], "…" if len(names) > _MAX_CHOICES else ""])


@contextmanager
def reach(table: Table, sheet: Character) -> Iterator[None]:
    """Let the rules read and change a sheet in a `with` block, whoever is speaking.

    The reply stays public. A refusal could quote a secret sheet, so only a keeper is told its cause.

    Example:
        with reach(table, target.sheet):
            target.sheet.add("hp", -damage)
    """
    try:
        with table.ruling(sheet):
            yield
    except (Refusal, DiceError):
        if sheet.is_secret and not table.is_keeper:
            raise Refusal("target.unusable", name=sheet.owner) from None
        table.has_read_secret |= sheet.is_secret
        raise


def edit_openly(table: Table, sheet: Character) -> AbstractContextManager[None]:
    """Return what `reach` does, for an edit that needs the speaker's own right to change the sheet.

    The reply stays public, so the caller must keep a secret sheet's numbers out of it.
    """
    sheet.collection.guard(table, sheet)
    return reach(table, sheet) if sheet.is_secret else nullcontext()
