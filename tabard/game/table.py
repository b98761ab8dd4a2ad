"""A table as one speaker finds it during one step of a call."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cached_property, partial
from typing import cast

from tabard import dice
from tabard.game.campaign.campaigns import Campaigns
from tabard.game.campaign.character import CHARACTERS, NPC_SHEETS, Character
from tabard.game.campaign.characters import Characters
from tabard.game.collections import OPTIONS, STATE, Collection, collection_named
from tabard.game.history.changes import Change, Entry, RollNote
from tabard.game.history.snapshots import Snapshots
from tabard.game.history.undo import Undo
from tabard.game.links import Links
from tabard.game.members import LastRank, Members
from tabard.game.people import GUEST, KEEPERS, NARRATOR, TABLE, Audience, Origin, Speaker, UserId, Viewer
from tabard.game.records.formulas import parse_dice
from tabard.game.records.record import Record
from tabard.game.records.shared import SharedValues
from tabard.game.records.stored_value import Mark
from tabard.game.rolls import StepDice, read_formula
from tabard.game.roster import Roster
from tabard.game.rules.offers import system_called
from tabard.game.rules.system import RuleSystem
from tabard.game.step import StepState
from tabard.store import Address, Transaction
from tabard.wording import Refusal, Text, plain, render


class Table(StepState):
    """Where a game is played, as one speaker finds it during one step. A handler has it as `ctx.table`.

    It opens records, rolls dice and answers for the speaker's rights. The rest is done by its parts:
    `members`, `roster`, `links`, `characters`, `campaigns` and `snapshots`. It must not be kept after
    the step.

    Example:
        sheet = table.character()
        sheet.add("hp", -table.roll("1d6").total)
    """

    def __init__(
        self,
        transaction: Transaction,
        origin: Origin,
        mark: Mark,
        step_dice: StepDice,
        present: Mapping[UserId, Speaker],
        last_rank: LastRank,
    ) -> None:
        super().__init__(transaction, origin, mark)
        self.step_dice = step_dice
        # Nearly every call needs these three parts. The others are built on first use.
        self.members = Members(self, present, last_rank)
        self.roster = Roster(self, self.open, self.members)
        self.characters = Characters(self, self.open, self.roster, self.require_unlocked)
        self._records: dict[Address, Record] = {}
        self._is_ruling = False

    def release(self) -> None:
        """Free the table at once. It and its parts refer to each other, so it would await the collector."""
        for record in self._records.values():
            vars(record).clear()
        vars(self).clear()

    @cached_property
    def links(self) -> Links:
        """The other chats that play at this table."""
        return Links(self, self.members, self.roster)

    @cached_property
    def campaigns(self) -> "Campaigns[Table]":
        """All the table's campaigns."""
        return Campaigns(self, self.in_campaign, self.roster)

    @cached_property
    def snapshots(self) -> Snapshots:
        """The saved copies of the table's campaigns."""
        return Snapshots(self, self.campaigns, self.characters, self.roster)

    @property
    def system(self) -> RuleSystem:
        """The campaign's rule system, or the generic one if no plugin has that."""
        return system_called(self.system_name)

    @property
    def system_title(self) -> str:
        """What the rule system is called in the table's language."""
        return self.system.rules.title_in(self.lang)

    def worded(self, text: Text) -> str:
        """Return a text as a plain string in the table's language."""
        return plain(render(text, self.lang))

    # The same table, seen another way

    def in_campaign(self, id: str) -> "Table":
        """Return this table as it would be with another campaign active. Its changes enter no ledger."""
        if id == self.campaign_id:
            return self
        other = self.apart()
        other.campaign_id = id
        return other

    def apart(self) -> "Table":
        """Return this table for work whose rolls and changes are no part of this call's."""
        return self._copy(self.origin, self.step_dice)

    def for_origin(self, origin: Origin, step_dice: StepDice) -> "Table":
        """Return this table for another speaker, with their dice. What they do is part of this call."""
        other = self._copy(origin, step_dice)
        other.changes, other.rolls, other.notices = self.changes, self.rolls, self.notices
        other.undone = self.undone
        return other

    def _copy(self, origin: Origin, step_dice: StepDice) -> "Table":
        members = self.members
        return Table(self.transaction, origin, self.mark, step_dice, members.present, members.last_rank)

    # Records

    @property
    def settings(self) -> Record:
        """What holds for the table, whichever campaign is active, such as its language."""
        return self.open(self._settings)

    @property
    def options(self) -> Record:
        """What the keeper has chosen for this campaign, such as its rule system."""
        return self.record(OPTIONS)

    @property
    def state(self) -> SharedValues:
        """The campaign's shared values: the `group` scope."""
        return cast(SharedValues, self.record(STATE))

    def character(self, reference: str | None = None) -> Character:
        """Return the speaker's active character, or the one that `reference` names: the `user` scope.

        Args:
            reference: A player's id or name, or their character's name. A keeper may also name an NPC.

        Raises:
            Refusal: If the reference means nobody, or several people.
        """
        return self.characters.acting(reference)

    def record(self, collection: Collection, part: str | None = None) -> Record:
        """Return the campaign's record in a collection. `part`, such as a user's id, picks one of many."""
        return self.open(self.address(collection.name, part))

    def open(self, address: Address) -> Record:
        """Return the record at an address. Within a step, one address always gives the same object."""
        if address not in self._records:
            self._records[address] = self._new_record(address)
        return self._records[address]

    def _new_record(self, address: Address) -> Record:
        if address.collection == STATE.name:
            return SharedValues(self, address, self.open, self.characters.name_of, self.roster)
        kind = Character if address.collection in (CHARACTERS.name, NPC_SHEETS.name) else Record
        record = kind(self, address, self.open, self.characters.name_of)
        if address.partition.kind == "users":
            record.user = self.characters.user_of(address)
        return record

    # Dice

    @property
    def die(self) -> int:
        """The sides of a die that is written without any."""
        chosen = self.peek(self._settings, "die")
        return chosen if isinstance(chosen, int) else self.system.die

    @property
    def dialect(self) -> dice.Dialect:
        """How the table's game reads dice."""
        return self.system.dialect(self.die)

    @property
    def has_d20_checks(self) -> bool:
        """Whether a plain d20 stands for a check here, with a critical at 20 and a fumble at 1."""
        return self.system.die == self.die == 20 and not self.system.rules.dice.judged

    def read_roll(self, text: str, character: Record) -> tuple[dice.Expression, str]:
        """Return a roll for the table's game to judge, in any notation that it reads, and its reason.

        Raises:
            DiceError: If the text can't be read.
        """
        die, dialect = self.die, self.dialect
        expression, reason = dice.split(text, die, partial(read_formula, character, die), dialect)
        return dialect.judging(expression), reason

    def roll(
        self, expression: dice.Expression | str, character: Record | None = None, audience: Audience = TABLE
    ) -> dice.Roll:
        """Roll dice, and note the roll for the reply and the ledger. A rerun of the call gets the same faces.

        Args:
            expression: The dice, such as `2d6+str`.
            character: Whose values the names stand for. The default is the speaker's character.
            audience: Who may see the roll.

        Raises:
            DiceError: If the expression can't be read or rolled.
            Refusal: If it names a value that is missing or is no whole number.
        """
        die = self.die
        if isinstance(expression, str):
            expression = parse_dice(expression, die, self.system.dialect(die))
        roll = self.step_dice.roll(expression, character or self.character(), die)
        self.rolls.append((roll, audience))
        return roll

    def total(self, expression: dice.Expression | str, character: Record, audience: Audience = TABLE) -> int:
        """Return the total of `roll`. An expression with no dice in it is not noted as a roll."""
        roll = self.roll(expression, character, audience)
        if not roll.faces:
            self.rolls.pop()
        return roll.total

    # The speaker's rights, which `Roster` explains

    def speaks_for(self, user: UserId | None) -> bool:
        """Whether a user is the speaker, or their other account, whose character they play here too."""
        speaker = self.origin.speaker.user
        return user == speaker or (user is not None and user == self.characters.account_for(speaker))

    @property
    def is_keeper(self) -> bool:
        """Whether the speaker runs the game, and so sees its secrets and acts for others."""
        return self.roster.is_keeper(self.origin.speaker.user)

    @property
    def may_manage(self) -> bool:
        """Whether the speaker may change settings and campaigns."""
        return self.roster.may_manage(self.origin.speaker.user)

    @property
    def may_administer(self) -> bool:
        """Whether the speaker may do what can't be undone, and change other people's access."""
        return self.roster.may_administer(self.origin.speaker.user)

    def require_keeper(self) -> None:
        """Raise `Refusal` unless the speaker is a keeper."""
        if not self.is_keeper:
            raise self._refusal(in_a_story="permission.sealed")

    def require_manager(self) -> None:
        """Raise `Refusal` unless the speaker is a person who may manage the table."""
        if self.origin.speaker.user == NARRATOR or not self.may_manage:
            raise self._refusal(in_a_story="permission.admin")

    def _refusal(self, in_a_story: str) -> Refusal:
        """Return the refusal for someone who is no keeper. An invited friend can't claim the seat."""
        is_guest = self.origin.speaker.user.startswith(GUEST)
        otherwise = "permission.keeper_for_guest" if is_guest else "permission.keeper"
        return Refusal(in_a_story if self.is_sealed else otherwise)

    def require_admin(self, maker: UserId | None = None) -> None:
        """Raise `Refusal` unless the speaker may administer, or is the `maker` of the thing concerned."""
        user = self.origin.speaker.user
        if user == NARRATOR or not (user == maker or self.may_administer):
            raise Refusal("permission.admin_or_maker" if maker else "permission.admin_or_appointed")
        if user != maker and (admin := self.roster.appointer(user)):
            self.relied_on += (admin,)

    def require_unlocked(self) -> None:
        """Raise `Refusal` if the sheets are locked, unless a keeper or a ruling is at work."""
        if self.is_locked and not self._is_ruling and not self.is_keeper:
            raise Refusal("permission.locked")

    @contextmanager
    def ruling(self, *reached: Record) -> Iterator[None]:
        """Count the writes in a `with` block as the rules' doing, so that locked sheets accept them.

        Args:
            reached: Records that accept those writes from anyone, as an attack's target does. Using them
                does not make the reply private, so the caller answers for what it shows.
        """
        before = self._is_ruling, self.reached
        self._is_ruling, self.reached = True, (*self.reached, *reached)
        try:
            yield
        finally:
            self._is_ruling, self.reached = before

    # Secrets

    @property
    def viewer(self) -> Viewer:
        """The speaker, as someone who is shown things."""
        return Viewer(self.origin.speaker.user, self.is_keeper)

    @property
    def readers(self) -> Viewer:
        """Who will read this call's result: the whole table, unless the call has used a secret."""
        return self.viewer if self.has_read_secret and self.origin.speaker.user != NARRATOR else Viewer()

    @property
    def has_secrets(self) -> bool:
        """Whether the campaign has secrets, in play or in a snapshot that a keeper could restore."""
        return any(snapshot.has_secrets for snapshot in self.snapshots.own()) or self.has_secrets_in_play

    @property
    def has_secrets_in_play(self) -> bool:
        """Whether a keepers-only record holds a value."""
        return any(
            body.get("cells") and collection_named(address.collection).audience == KEEPERS
            for address, body in self.campaigns.documents(self.campaign_id).items()
        )

    # The ledger

    def undo(self, entry: Entry) -> list[Change]:
        """Take back all of a ledger entry's changes, and return the changes that this makes.

        Raises:
            Refusal: If the speaker may not change one of the records, a value has been written since, or
                the result would break a key's rule.
        """
        self.roster.refuse_older_secrets(entry)
        self.characters.refuse_parted(entry.changes)
        self.undone.append(entry.id)
        undo, reverted = Undo(self, entry.id), []
        with self.state.undoing(entry.changes), ExitStack() as records:
            for address in dict.fromkeys(change.record for change in entry.changes):
                records.enter_context(self.open(address).in_bulk())
            for change in reversed(entry.changes):
                record = self.open(change.record)
                with self.ruling(record) if change.is_reached else nullcontext():
                    reverted += undo.revert(record, change)
        self.characters.refuse_orphans(reverted)
        return reverted[::-1]

    def enter(self, changes: list[Change], rolls: list[RollNote], undone: list[str]) -> Entry:
        """Write the ledger entry that the table's mark stands for, and enrol the users that it concerns."""
        user = self.origin.speaker.user
        entry = Entry(
            id=self.mark.entry,
            at=self.mark.at,
            user=user,
            name=self.roster.name_of(self.origin.player),
            door=self.origin.door,
            campaign=self.campaign_id,
            rolls=tuple(rolls),
            changes=tuple(changes),
            undoes=tuple(undone),
        )
        self.ledger.append(entry)
        owners = [self.open(address).user for address in {change.record for change in changes}]
        self.roster.enrol([user, *filter(None, owners)])
        return entry

    def enrol(self, users: Iterable[UserId]) -> None:
        """Store the table and its campaign, with these users on the roster."""
        self.roster.enrol(users)
