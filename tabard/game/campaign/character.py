"""A character: a record that the table's rule system governs, and that may be carried between tables."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from tabard.game.collections import AnyTable, Collection, keepers, owner_or_keepers, register_collection
from tabard.game.history.changes import Kind
from tabard.game.people import KEEPERS, UserId
from tabard.game.records.paths import Path
from tabard.game.records.record import Record
from tabard.game.records.stored_value import ValuesEdit
from tabard.game.records.values import MISSING, Json, Maybe
from tabard.game.rules.effects import EFFECTS, Effects
from tabard.game.rules.offers import system_called
from tabard.game.rules.system import RuleSystem, Write
from tabard.text import fold

_MAX_CAMPAIGNS_WATCHING = 20


def _may_edit(table: AnyTable, record: Record) -> None:
    """Let a sheet's owner and the keepers edit it. A lock holds only for the sheet that is in play."""
    if not table.characters.is_shared_with_speaker(record):
        owner_or_keepers(table, record)
    if table.is_locked and record is table.characters.active(record.user):
        table.require_unlocked()


CHARACTERS = register_collection(Collection("characters", _may_edit))
NPC_SHEETS = register_collection(Collection("npc_sheets", keepers, KEEPERS))


class Character(Record):
    """A player's or an NPC's sheet. It is the only kind of record for which a rule system's hooks run.

    One character may play in several campaigns. For each of them, the `unseen` field of its document holds
    the old values of the keys that have been changed elsewhere.
    """

    _is_in_after_edit = False

    @property
    def id(self) -> str:
        """The character's permanent id."""
        return self.address.key.rpartition("/")[2]

    @property
    def maker(self) -> UserId:
        """The account that made a player's character and stores it, whichever joined account plays it."""
        return self.address.partition.owner

    @property
    def is_secret(self) -> bool:
        """Whether it is an NPC, whose numbers only keepers may see."""
        return self.collection.audience == KEEPERS

    @property
    def effects(self) -> Effects:
        """The conditions and effects that are on the character in this campaign."""
        return Effects(self._step, self._open(self._step.address(EFFECTS.name)), self.id, self.owner)

    @cached_property
    def system(self) -> RuleSystem:  # type: ignore[override]
        """The rule system of the campaign where the character is in use."""
        return system_called(self._step.system_name)

    # The rule system's hooks

    def read(self, key: str) -> Maybe:
        """Return a key's value, as the rule system's `on_read` gives it."""
        return self.system.on_read(self, key, super().read(key))

    def base_value(self, path: Path) -> Maybe:
        """Return the rule system's base value for a path of one step."""
        return self.system.base_value(self, self.system.canonical(path[0])) if len(path) == 1 else MISSING

    def in_rolls(self, name: str, earlier: Iterable[str] = ()) -> int | None:
        """Return what the rule system makes a name stand for in a roll.

        Raises:
            Refusal: For a coin that `earlier` spells another way. In format 1, `gold` and `purse.gp`
                were two values, so an old formula that adds them would count the coin twice.
        """
        system = self.system
        if (attribute := system.attribute(name)) and attribute.is_money:
            for other in earlier:
                if system.canonical(other) == system.canonical(name) and fold(other) != fold(name):
                    raise self.refusal("value.same_coin", first=other, second=name)
        return system.in_rolls(self, name)

    def load(self, values: Mapping[str, Json]) -> None:
        """Replace every value with values from elsewhere, as the rule system's `on_load` gives them."""
        super().load(self.system.on_load(values))

    def _adjusted(self, kind: Kind, path: Path, after: Maybe, operand: Maybe) -> Maybe:
        if self._is_importing:
            return after
        if (before := self._stored(path)) is MISSING:
            before = self.base_value(path)
        elif kind is Kind.ADD:
            before = operand
        write = Write(self, ".".join((self.system.canonical(path[0]), *path[1:])), kind, before, after)
        with self.importing():  # The hook does not run for its own writes.
            self.system.on_write(self._step, write)
        return write.after

    def _after_writes(self) -> None:
        if self._written and not self._is_in_after_edit:
            self._is_in_after_edit = True
            try:
                self.system.after_edit(self, dict(self._written))
            finally:
                self._is_in_after_edit = False
                self._written.clear()

    def _forget_names(self) -> None:
        """Keep the names, since none is stored on a sheet."""

    # Changes that were made in other campaigns

    def join_campaign(self) -> None:
        """Note for this campaign, from now on, whatever other campaigns change."""
        unseen = dict(self.document.get("unseen", {}))
        unseen[self._step.campaign_id] = unseen.pop(self._step.campaign_id, {})
        self._save(unseen=dict(list(unseen.items())[-_MAX_CAMPAIGNS_WATCHING:]))

    def news(self) -> list[tuple[str, Maybe, Maybe]]:
        """Return each key that other campaigns have changed since `take_news`, with its old and new value."""
        olds = self.document.get("unseen", {}).get(self._step.campaign_id, {})
        news = [(key, old[0] if old else MISSING, self._stored((key,))) for key, old in olds.items()]
        return [(key, old, new) for key, old, new in news if old != new]

    def take_news(self) -> list[tuple[str, Maybe, Maybe]]:
        """Return the `news`, and count it as seen by this campaign."""
        news, unseen = self.news(), self.document.get("unseen", {})
        if unseen.get(self._step.campaign_id):
            self._save(unseen={**unseen, self._step.campaign_id: {}})
        return news

    def _finish(self, edit: ValuesEdit) -> None:
        if unseen := self.document.get("unseen"):
            olds = {key: [edit.before[key]["value"]] if key in edit.before else [] for key in edit.keys}
            # A campaign keeps the value that it last saw, however often the key changes after that.
            noted = {id: kept | olds | kept for id, kept in unseen.items() if id != self._step.campaign_id}
            self._save(unseen=unseen | noted)
        super()._finish(edit)
