"""Which character each player has at a table, the named ones that they own, and the keeper's NPCs."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import count
from typing import cast

from tabard.game.accounts import accounts_of
from tabard.game.campaign.character import CHARACTERS, NPC_SHEETS, Character
from tabard.game.collections import Collection, keepers, owner_or_keepers, register_collection
from tabard.game.history.changes import Change
from tabard.game.people import KEEPERS, MAX_NAME_CHARS, UserId
from tabard.game.records.record import Opener, Record
from tabard.game.records.values import MISSING, Maybe, show_value
from tabard.game.records.view import RecordView
from tabard.game.roster import CHOICES, Roster
from tabard.game.step import CAMPAIGNS, StepState, derived_id
from tabard.store import Address, JsonObject, PartitionId, Transaction
from tabard.text import clip, fold, names_meant
from tabard.wording import Refusal, Text, listed, say

_MAX_NEWS = 8


def _describe_name(change: Change) -> Text:
    if change.before is MISSING:
        return say("cast.made", name=str(change.after))
    if change.after is MISSING:
        return say("cast.deleted", name=str(change.before))
    return say("cast.renamed", before=str(change.before), after=str(change.after))


LIBRARY = register_collection(Collection("library", owner_or_keepers, describe=_describe_name))
"""The names of a user's named characters, by id."""
NPCS = register_collection(Collection("npcs", keepers, KEEPERS, describe=_describe_name))
"""The names of a campaign's NPCs, by id."""


@lru_cache(maxsize=4096)
def library_address(user: UserId) -> Address:
    """Return where the names of a user's characters are stored."""
    return Address(PartitionId("users", user), LIBRARY.name, "names")


@lru_cache(maxsize=4096)
def standby_address(user: UserId) -> Address:
    """Return where the `id` is stored of the named character that a user plays wherever they have no other.

    While its name is still the `placeholder` that an import gave it, it goes by its player's name.
    """
    return Address(PartitionId("users", user), "standby", "character")


@lru_cache(maxsize=4096)
def unnamed_address(campaign_id: str, user: UserId) -> Address:
    """Return where the character is stored that a user has in a campaign with no set-up."""
    return _sheet_address(user, derived_id(campaign_id, user))


@lru_cache(maxsize=4096)
def _sheet_address(maker: UserId, id: str) -> Address:
    return Address(PartitionId("users", maker), CHARACTERS.name, id)


def free_name(name: str, others: Iterable[str], separator: str = " ") -> str:
    """Return the name itself, or with the lowest number after it that none of the others has."""
    taken = set(map(fold, others))
    numbered = (f"{clip(name, MAX_NAME_CHARS - 4)}{separator}{n}" if n > 1 else name for n in count(1))
    return next(candidate for candidate in numbered if fold(candidate) not in taken)


def _players_at(table: PartitionId, transaction: Transaction) -> list[UserId]:
    """Return everyone on the roster of any of a table's campaigns."""
    campaigns = map(transaction.get, transaction.addresses(table, CAMPAIGNS))
    return sorted({user for campaign in campaigns if campaign for user in campaign["roster"]})


class Characters:
    """The characters at a table, and their names. A handler has it as `table.characters`.

    Each player has an unnamed character in each campaign. They may also own named ones, which they can
    bring to any table. An NPC belongs to one campaign.

    Joined accounts share their named characters. Each stays with its `maker`, so joining and parting move
    nothing. Several of those accounts may play one character at a table. The first to choose it is then its
    `user`, so it has one place in a fight or a party, and the others speak for that account.
    """

    def __init__(
        self, step: StepState, open: Opener, roster: Roster, require_unlocked: Callable[[], None]
    ) -> None:
        self._step = step
        self._open = open
        self._roster = roster
        self._require_unlocked = require_unlocked
        step.transaction.likely_users = partial(_players_at, step.partition)

    def library(self, user: UserId) -> Record:
        """Return the record of the names of the characters that one account has made, by id."""
        return self._open(library_address(user))

    def names(self, user: UserId) -> dict[str, str]:
        """Return the names of all the characters that a user may play, by id, their own account's first.

        A joined account's character whose name is taken has a number after it. That is never stored.
        """
        own, *others = (self.library(each).peek_all() for each in self._accounts(user))
        names = {id: str(name) for id, name in own.items()}
        shared = {id: str(name) for library in others for id, name in library.items()}
        taken = set(map(fold, names.values()))
        for id, name in shared.items():
            is_taken = fold(name) in taken
            names[id] = free_name(name, [*names.values(), *shared.values()]) if is_taken else name
            taken.add(fold(names[id]))
        return names

    def named(self, user: UserId, name: str) -> Character | None:
        """Return the character that has this name, in any case, among a user's `names`, or None."""
        ids = (id for id, each in self.names(user).items() if fold(each) == fold(name))
        return next((self.character(user, id) for id in ids), None)

    def choices(self, user: UserId) -> Record:
        """Return the record of a player's `CHOICES` in this campaign."""
        return self._open(self._step.address(CHOICES.name, user))

    @property
    def npcs(self) -> Record:
        """The record of the names of the campaign's NPCs, by id."""
        return self._open(self._step.address(NPCS.name))

    def character(self, user: UserId, id: str) -> Character:
        """Return one of a user's characters by its id. A joined account may have made it."""
        if len(accounts := self._accounts(user)) > 1:
            listing = [each for each in accounts if self._is_listed(each, id)]
            storing = [each for each in accounts if self._step.transaction.get(_sheet_address(each, id))]
            user = (listing or storing or accounts)[0]  # A deleted character is stored, but not listed.
        return cast(Character, self._open(_sheet_address(user, id)))

    def npc(self, id: str) -> Character:
        """Return one of the campaign's NPCs by its id."""
        return cast(Character, self._open(self._step.address(NPC_SHEETS.name, id)))

    def npc_named(self, name: str) -> Character | None:
        """Return the NPC of this name, in any case, or None."""
        names = self.npcs.peek_all()
        return next((self.npc(id) for id in names if fold(str(names[id])) == fold(name)), None)

    def unnamed(self, user: UserId) -> Character:
        """Return the character that a user has in this campaign with no set-up."""
        return cast(Character, self._open(unnamed_address(self._step.campaign_id, user)))

    def standby(self, user: UserId) -> Character | None:
        """Return the named character that a user plays wherever they have no other, if they have one."""
        return self._owned(user, self._standby(user).get("id"))

    def active(self, user: UserId | None = None) -> Character:
        """Return the character that a player plays here. The default is the player of this call."""
        user = user or self._step.origin.player
        chosen = self._roster.choice(user, "character")
        if isinstance(chosen, dict) and (named := self._owned(user, chosen["id"])):
            return named
        unnamed = self.unnamed(user)
        has_own = chosen is None or self._step.transaction.get(unnamed.address) is not None
        return unnamed if has_own else self.standby(user) or unnamed

    def in_play(self) -> list[Character]:
        """Return each player's unnamed and active characters, and any other that this campaign changed."""
        found = []
        for user in self._step.campaign["roster"]:
            owned = (self.character(user, id) for id in self.names(user))
            found += [self.unnamed(user), self.active(user)]
            found += [each for each in owned if self._step.campaign_id in each.document.get("writers", {})]
        return list(dict.fromkeys(found))

    def player(self, reference: str) -> UserId:
        """Return the player with this id or name, or whose character has this name.

        Raises:
            Refusal: If the reference means nobody, or several people.
        """

        def character_name(user: UserId) -> str | None:
            return character.owner if (character := self.active(user)).user == user else None

        return self._roster.find(reference, character_name)

    def acting(self, reference: str | None = None) -> Character:
        """Return what `Table.character` does, and announce what other tables have changed on it."""
        roster, origin, wanted = self._roster, self._step.origin, (reference or "").removeprefix("@")
        may_be_npc = wanted and roster.is_keeper(origin.speaker.user) and not roster.with_id(wanted)
        if may_be_npc and (npc := self.npc_named(wanted)):
            return npc
        try:
            character = self.active(self.player(wanted) if wanted else None)
        except Refusal:
            if may_be_npc and (npc := self._npc_starting(wanted)):
                return npc
            raise
        if not origin.chat.is_aside:
            self._announce_news(character)
        return character

    def choose(self, user: UserId, character: Character | None) -> None:
        """Bring a named character to this table, or with None go back to the unnamed one."""
        self._require_unlocked()
        choices = self.choices(user)
        if character:
            chosen: JsonObject = {"id": character.id, "name": self.given_name(character)}
            if (places := self._places(character.maker, character.id)) and character.user != user:
                chosen = {**chosen, "place": max(places.values()) + 1}
            choices.set("character", dict(chosen))
            character.user = self.user_of(character.address)
            character.join_campaign()
        elif self.standby(user):
            choices.set("character", None)
        elif choices.get("character") is not MISSING:
            choices.delete("character")

    def is_named(self, character: Character) -> bool:
        """Whether a character is one of a user's named ones, and so neither an unnamed one nor an NPC."""
        return character.user is not None and not self._is_unnamed(character.address)

    def given_name(self, character: Character) -> str | None:
        """Return the name under which a character is listed at every table, or None if it has none."""
        if character.user and not self.is_named(character):
            return None
        names = library_address(character.maker) if character.user else self._step.address(NPCS.name)
        name = self._step.peek(names, character.id)
        return None if name is MISSING else str(name)

    def nickname(self, character: Character) -> str | None:
        """Return the name that a player's character has in this campaign only, or None."""
        name = self._roster.choice(character.user, f"nickname {character.id}") if character.user else MISSING
        return None if name is MISSING else str(name)

    def set_nickname(self, character: Character, name: str | None) -> None:
        """Name a player's character in this campaign only, or with None remove that name."""
        choices, key = self.choices(str(character.user)), f"nickname {character.id}"
        if name:
            choices.set(key, name)
        elif self.nickname(character):
            choices.delete(key)

    def name_of(self, record: RecordView) -> str:
        """Return the name of the character that a record is or is about, or else its user's name or ""."""
        user, names = record.user, self._step.character_names
        if not isinstance(record, Character):
            about = record.address.key.partition(f"/{user}/")[2]
            if about and about == (character := self.active(user)).id:
                return self.name_of(character)
            return self._roster.name_of(user) if user else ""
        if record.address not in names:
            given = self.given_name(record)
            is_placeholder = given and user and given == self._standby(record.maker).get("placeholder")
            name = self.nickname(record) or (None if is_placeholder else given)
            names[record.address] = name or (self._roster.name_of(user) if user else "NPC")
        return names[record.address]

    def refuse_orphans(self, reverted: list[Change]) -> None:
        """Refuse an undo that unmakes a character which has been given values since."""
        for change in reverted:
            (_, user), collection, _ = change.record
            if change.after is MISSING and collection in (LIBRARY.name, NPCS.name):
                sheet = self.npc(change.key) if collection == NPCS.name else self.character(user, change.key)
                if sheet.peek_all():
                    raise Refusal("cast.in_use", name=str(change.before))

    # Characters that joined accounts share

    def user_of(self, address: Address) -> UserId:
        """Return the account that stands here for a record in a user's partition.

        That is the first of the person's accounts to play it, else one that is at the table, else its maker.
        """
        maker = address.partition.owner
        if self._is_unnamed(address) or len(accounts := self._accounts(maker)) == 1:
            return maker
        if address.collection == CHARACTERS.name and (places := self._places(maker, address.key)):
            return min(places, key=places.__getitem__)
        at_table = (self._step.origin.player, *self._step.campaign["roster"])
        return next((user for user in at_table if user in accounts), maker)

    def account_for(self, user: UserId) -> UserId:
        """Return the `user` of a player's character: themselves, unless another account chose it first."""
        return self.active(user).user or user

    def one_each(self, users: Iterable[UserId]) -> list[UserId]:
        """Return the `account_for` each of these players, so that no character is there twice."""
        return list(dict.fromkeys(map(self.account_for, users)))

    def players_of(self, record: RecordView) -> list[UserId]:
        """Return a record's user, and any joined account that plays the same character here."""
        is_shared = isinstance(record, Character) and self.is_named(record)
        places = self._places(record.address.partition.owner, record.address.key) if is_shared else {}
        return list(places or filter(None, [record.user]))

    def is_shared_with_speaker(self, character: Character) -> bool:
        """Whether a named character stands under another of the speaker's accounts here."""
        speaker = self._step.origin.speaker.user
        return (
            character.user != speaker
            and self.is_named(character)
            and speaker in self._accounts(character.maker)
        )

    def refuse_parted(self, changes: Iterable[Change]) -> None:
        """Refuse to undo changes to a character that has gone back to a maker who doesn't play here."""
        players = self._roster.players
        for address in {change.record for change in changes if change.record.partition.kind == "users"}:
            if self._open(address).user not in players:
                raise Refusal("cast.parted")

    def _accounts(self, user: UserId) -> list[UserId]:
        return accounts_of(self._step.transaction, user)

    def _is_unnamed(self, address: Address) -> bool:
        return address == unnamed_address(self._step.campaign_id, address.partition.owner)

    def _is_listed(self, maker: UserId, id: str) -> bool:
        return self._step.peek(library_address(maker), id) is not MISSING

    def _places(self, maker: UserId, id: str) -> dict[UserId, int]:
        """Return the accounts that play a character here, with the order in which they chose it."""
        places = {}
        for user in self._accounts(maker):
            chosen = self._roster.choice(user, "character")
            if isinstance(chosen, dict) and chosen["id"] == id:
                places[user] = cast(int, chosen.get("place", 0))
            elif chosen is MISSING and user in self._step.campaign["roster"]:
                has_own = self._step.transaction.get(unnamed_address(self._step.campaign_id, user))
                if self._standby(user).get("id") == id and not has_own:
                    places[user] = -1
        return places

    def _npc_starting(self, start: str) -> Character | None:
        """Return the one NPC that a text is a word of, or starts, as `go1` does `Goblin1`, or None."""
        found = names_meant(start, [(str(name), id) for id, name in self.npcs.peek_all().items()])
        if len(found) != 1 or len(start) < 2:
            return None
        name, typed = fold(found[0][0]), fold(start)
        is_start = name.startswith(typed.rstrip("0123456789") or typed)
        return self.npc(found[0][1]) if is_start or typed in name.split() else None

    def _owned(self, user: UserId, id: str | None) -> Character | None:
        """Return a user's named character, unless it has been deleted, perhaps at another table."""
        if id and self._is_listed(user, id):
            return cast(Character, self._open(_sheet_address(user, id)))
        is_shared = id and any(self._is_listed(each, id) for each in self._accounts(user)[1:])
        return self.character(user, id) if id and is_shared else None

    def _standby(self, user: UserId) -> JsonObject:
        return self._step.transaction.get(standby_address(user)) or {}

    def _announce_news(self, character: Character) -> None:
        chosen = self._roster.choice(str(character.user), "character")
        if not isinstance(chosen, dict):
            return
        news = self.character(str(character.user), chosen["id"]).take_news()
        if news and not self.is_named(character):
            self._step.announce(say("cast.deleted_elsewhere", name=chosen["name"], own=character.owner))
        elif news:
            shown = listed([f"{key} {_show(old)} → {_show(new)}" for key, old, new in news[:_MAX_NEWS]])
            left_out = len(news) - _MAX_NEWS
            changes: Text = say("change.more", shown=shown, count=left_out) if left_out > 0 else shown
            self._step.announce(say("cast.changed_elsewhere", name=character.owner, changes=changes))


def _show(value: Maybe) -> str:
    return "—" if value is MISSING else show_value(value, 30)
