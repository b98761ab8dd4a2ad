"""What is remembered of an investigator's checks: the skills that succeeded, and the last failure.

A check changes nothing that `/undo` should stop at, so its notes are in no ledger. Using one up does
enter the ledger, in a record of its own, which is how an undo makes the note good again.
"""

from collections.abc import Mapping
from typing import Any

from tabard.actions import Refusal, Text, say
from tabard.game import MISSING, Change, Character, Collection, Kind, Record, Table, register_collection
from tabard.game.collections import owner_or_keepers
from tabard_coc.attempt import Attempt, Level
from tabard_coc.combined import Combination, CombinedAttempt
from tabard_coc.parsing import CheckRequest

_NEVER_GROW = ("credit rating", "cthulhu mythos")
_NEVER_RETRIED = ("luck", "san")
# No skill has these names.
_LAST_FAILURE = "luck"
_DEMANDED = "san"


def _describe(change: Change) -> Text:
    what = "luck" if change.key == _LAST_FAILURE else "growth"
    is_restored = change.kind is Kind.RESTORE
    note = change.before if is_restored else change.after
    skill = note["skill"] if isinstance(note, dict) else change.key
    return say(f"notes.{what}_{'restored' if is_restored else 'used'}", skill=skill)


def _describe_push(change: Change) -> Text:
    return say("push.taken_back" if change.kind is Kind.RESTORE else "push.made")


USED = register_collection(Collection("coc_used", owner_or_keepers, describe=_describe))
PUSHED = register_collection(Collection("coc_pushed", owner_or_keepers, describe=_describe_push))
"""The failure that a character last pushed."""
PUSHED_SUCCESSES = register_collection(Collection("coc_pushed_skills", owner_or_keepers, is_listed=False))
"""The skills that succeeded when pushed. Unlike other successes, they go if the push is undone."""


class Notes:
    """One character's successful skills, for growth, and last failure, for a push or Luck."""

    def __init__(self, table: Table, character: Character) -> None:
        self._table = table
        self._character = character
        self._address = table.address("coc_notes", character.id)
        self._part = f"{character.user}/{character.id}"

    @property
    def successes(self) -> list[str]:
        """The skills that have succeeded since they last had a chance to grow."""
        notes = self._unused()
        skills = {name: notes[name]["skill"] for name in notes if name not in (_LAST_FAILURE, _DEMANDED)}
        return list(map(str, (self._record(PUSHED_SUCCESSES).peek_all() | skills).values()))

    @property
    def last_failure(self) -> dict[str, Any] | None:
        """The skill, roll and target of the last check, if it failed and Luck can still change it."""
        note = self._unused().get(_LAST_FAILURE)
        if not note or note.get("no_luck") or self.has_just_pushed:
            return None
        return {field: note[field] for field in ("skill", "roll", "target")}

    @property
    def has_just_pushed(self) -> bool:
        """Whether the last check has been pushed."""
        return bool(self._record(PUSHED).peek(_LAST_FAILURE) == self._stored().get(_LAST_FAILURE))

    def record(self, attempt: Attempt, is_final: bool = False, whole: CombinedAttempt | None = None) -> bool:
        """Remember a check that has just been rolled, and return whether it is one that the rules demanded.

        Args:
            attempt: The check.
            is_final: Whether a failure stands, so that it can be neither pushed nor mended.
            whole: The combined check that the attempt decided, if it is part of one.
        """
        table, user, speaker = self._table, self._character.user, self._table.origin.speaker
        if user is None or speaker.is_anonymous:
            return False
        attempts = whole.attempts if whole else [attempt]
        # Were a typed number always trusted, `.ra 聆听 999` would earn growth.
        is_typed = any(each.request.target or each.request.arithmetic for each in attempts)
        is_trusted = not is_typed or table.is_keeper or (table.speaks_for(user) and not table.is_locked)
        if not is_trusted and not table.speaks_for(user):
            return False
        notes = dict(before := self._unused())
        notes.pop(_LAST_FAILURE, None)
        is_demanded = _DEMANDED in notes and self._meet_demand(notes, attempt.skill)
        if attempt.level < Level.SUCCESS:
            notes[_LAST_FAILURE] = self._failure(attempt, whole, is_final, is_trusted)
            if is_demanded:
                notes[_LAST_FAILURE]["no_push"] = "demanded"
        elif is_trusted:
            for name, skill in self._growing(attempt, whole).items():
                notes.setdefault(name, {"id": table.mark.entry, "skill": skill})
        if notes != before or self._stored().get(_LAST_FAILURE) != notes.get(_LAST_FAILURE):
            table.transaction.put(self._address, notes)
        return is_demanded

    def demand(self, characteristic: str) -> None:
        """Note that the rules call for a roll of `con` or `int` next, which can't be pushed."""
        if self._character.user:
            names = sorted({characteristic, *self._stored().get(_DEMANDED, {}).get("names", ())})
            self._table.transaction.put(self._address, {**self._stored(), _DEMANDED: {"names": names}})

    def forbid_push(self, why: str) -> None:
        """Note a failed roll that is never pushed, so that `/push` doesn't reach back to an earlier check.

        Args:
            why: The name of the refusal under `push`.
        """
        if self._character.user:
            earlier = self._stored()[_LAST_FAILURE] if self.last_failure else {"no_luck": True}
            note = {**earlier, "id": self._table.mark.entry, "no_push": why}
            self._table.transaction.put(self._address, {**self._stored(), _LAST_FAILURE: note})

    def take_push(self, id: str = "") -> Combination:
        """Use up the last failure, and return the check to roll again.

        Args:
            id: The ledger id of the call that must have rolled it, where a button asks.

        Raises:
            Refusal: If there is none, or the rules don't let it be pushed.
        """
        if not (note := self._stored().get(_LAST_FAILURE)):
            raise self._character.refusal("push.nothing")
        if id not in ("", note["id"]):
            raise Refusal("push.too_late")
        if self.has_just_pushed:
            raise Refusal("push.already")
        if _LAST_FAILURE not in self._unused():
            raise Refusal("push.after_luck")
        if why := note.get("no_push"):
            raise Refusal(f"push.{why}")
        requests = [CheckRequest(*each) for each in note.get("checks", [[note["skill"]]])]
        for request in requests:
            if why := never_pushed(self._character, request.skill):
                raise Refusal(f"push.{why}", skill=request.skill)
        self._record(PUSHED).set(_LAST_FAILURE, note)
        return Combination(requests, note.get("needs_all", False))

    def record_pushed(self, rolled: CombinedAttempt) -> None:
        """Remember the skills that have succeeded in the check that `take_push` gave."""
        if rolled.deciding.level.is_success and not self._stored()[_LAST_FAILURE].get("no_growth"):
            for name, skill in self._growing(rolled.deciding, rolled).items():
                self._record(PUSHED_SUCCESSES).set_whole(name, skill)

    def use_success(self, skill: str) -> None:
        """Use up a skill's success, once it has had its chance to grow."""
        self._use(name := self._character.system.canonical(skill))
        if (pushed := self._record(PUSHED_SUCCESSES)).peek(name) is not MISSING:
            pushed.delete(name)

    def use_failure(self) -> None:
        """Use up the last failure, once Luck has been spent on it."""
        self._use(_LAST_FAILURE)

    def _meet_demand(self, notes: dict[str, Any], skill: str) -> bool:
        """Take a roll off the demanded ones, and return whether it was one. Any other roll ends them all."""
        names, name = notes.pop(_DEMANDED)["names"], self._character.system.canonical(skill)
        if name in names and names[1:]:
            notes[_DEMANDED] = {"names": [each for each in names if each != name]}
        return name in names

    def _failure(
        self, attempt: Attempt, whole: CombinedAttempt | None, is_final: bool, is_trusted: bool
    ) -> dict[str, Any]:
        """Return the note of a failed check, with all that it takes to roll it again."""
        note: dict[str, Any] = {"id": self._table.mark.entry, "skill": attempt.skill, "checks": []}
        if is_final or attempt.level is Level.FUMBLE:
            return note | {"no_luck": True, "no_push": "final" if is_final else "fumble"}
        note |= {"roll": attempt.roll.total, "target": attempt.target}
        for each in whole.attempts if whole else [attempt]:
            asked, name = each.request, self._character.system.canonical(each.skill)
            target = asked.target and str(each.value)  # Dice that were typed as a target stay rolled.
            note["checks"].append([asked.skill, target, asked.arithmetic, asked.difficulty, asked.extra_dice])
            if name in _NEVER_RETRIED or asked.difficulty == "critical":
                note["no_luck"] = True
        if whole:
            note["needs_all"] = whole.needs_all
        return note if is_trusted else note | {"no_luck": True, "no_growth": True}

    def _growing(self, attempt: Attempt, whole: CombinedAttempt | None) -> dict[str, str]:
        """Return the skills that a successful check lets grow, by their names in code."""
        if (whole.attempts[0] if whole else attempt).has_bonus_die:
            return {}
        passed = [each for each in whole.attempts if each.level.is_success] if whole else [attempt]
        named = {self._character.system.canonical(each.skill): each.skill for each in passed}
        return {name: named[name] for name in named if can_grow(self._character, name)}

    def _use(self, name: str) -> None:
        if note := self._unused().get(name):
            self._record(USED).set(name, note)

    def _record(self, collection: Collection) -> Record:
        return self._table.record(collection, self._part)

    def _stored(self) -> Mapping[str, Any]:
        return self._table.transaction.get(self._address) or {}

    def _unused(self) -> dict[str, Any]:
        used = self._table.address(USED.name, self._part)
        return {name: note for name, note in self._stored().items() if self._table.peek(used, name) != note}


def never_pushed(character: Character, skill: str) -> str:
    """Return `luck`, `san` or `combat` for a kind of roll that can't be pushed, and otherwise nothing."""
    if (name := character.system.canonical(skill)) in _NEVER_RETRIED:
        return name
    attribute = character.system.attribute(name)
    return "combat" if attribute and attribute.group == "combat" else ""


def can_grow(character: Character, name: str) -> bool:
    """Whether a name in code is that of a skill which a character has, and which improves with use."""
    attribute = character.system.attribute(name)
    is_own_skill = bool(name) and "." not in name and not name.startswith("$")  # `$m好感` is a variable.
    is_skill = attribute.group in ("skills", "combat") if attribute else is_own_skill
    return is_skill and name not in _NEVER_GROW and character.get(name) is not MISSING
