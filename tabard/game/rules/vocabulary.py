"""A rule system's data, as `system.toml` holds it, and the names that it gives to values."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Literal, NoReturn

from pydantic import BaseModel, ConfigDict, Field

from tabard import dice
from tabard.dice.dialect import PLAIN
from tabard.dice.judging import Judge, Resolver
from tabard.game.records.values import MAX_KEY_CHARS
from tabard.text import fold
from tabard.wording import Lang
from tabard.work import spend

_GAPS = re.compile(r"(?<=\w)[_-](?=\w)|\s+")
_SPECIALITY = re.compile(r"([^:(]+)[:(]([^:()]+)\)?")
_WORD_END = re.compile(r"(?<=[^\W0-9]|\))(?=[\s0-9:=+\-*/×,|;]|$)")
_MAX_NAME_CHARS = 64
_MAX_CACHED_KEYS = 300
_KIND_BY_NAME = {"abilities": "abilities", "characteristics": "abilities", "skills": "skills", "kit": "kit"}
"""The kind of a section that has one of these names and declares none."""


class _Data(BaseModel):
    """A table in `system.toml`. A mistyped key is an error, so that no rule is silently left out."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Attribute(_Data):
    """One value that a system knows. Its key in the system's data is its name in code."""

    en: str | None = None
    zh: str | None = None
    also: list[str] = []
    group: str | None = None
    """The section of the sheet that shows it."""
    base: int | str | None = None
    """What it is while nothing is stored: a number, or a formula over other values."""
    maximum: str | None = None
    """Another attribute, shown with this one as in `HP 9/12`."""
    limits: tuple[int | str, int | str] | None = None
    """The least and the most that a loss or a gain takes it to, each a number or a formula."""
    rolled_with: list[str] = []
    """The values that go into a check of this one, unless another is named. The highest of them counts."""
    is_dice: bool = False
    """Whether dice typed for it are kept as a formula, and not rolled once."""
    status: Literal["flag", "count"] | None = None
    """Marks a value that the rules set and remove: a flag that is 1, or a count that runs out."""
    is_text: bool = False
    """Whether it holds words, a list or an object. Every other known value is a number."""
    is_internal: bool = False
    """Whether it is a command's own bookkeeping, which is left out wherever a sheet is shown to people."""
    is_money: bool = False
    """Whether it is a coin. A story limits a debt in it, as in a value that no system knows."""
    is_rolled: bool = True
    """False for a number among the skills that is only compared with, such as a passive score."""
    training: str | None = None
    """Another attribute, which says how well this one is trained. This one then holds only an extra bonus."""
    choices: str | None = None
    """The name of a list in `Rules.choices`, from which a page lets one pick."""
    has_branches: bool = False
    """Whether a name such as `science:geology` is a separate value with this one's base."""


class Choice(_Data):
    """A number that a value may hold, and what it is called."""

    value: int | float
    en: str
    zh: str


class Section(_Data):
    """A titled part of a sheet."""

    en: str
    zh: str
    kind: Literal["abilities", "skills", "kit", "plain"] | None = None
    """What it holds, where that changes how its values are treated.

    `abilities` are the few basic scores, so a new key that ends in the name of one is likely a slip. `skills`
    are shown as their whole bonus, and a game master may ask for checks of them. `kit` is kept by the
    system's own commands, so a page offers no empty box for it.
    """
    shows_base: bool = False
    """Whether it also shows values that are at their base, stored or not."""
    is_default: bool = False
    """Whether it takes the numbers that the system does not know."""
    is_signed: bool = False
    """Whether its numbers are modifiers, so that `/sheet cool +1` gives the value and is no change to it."""


class Initiative(_Data):
    """What decides a place in a fight: a die, a formula over the sheet, or their sum."""

    die: int | None = None
    value: str | None = None


def _never_rolled(*arguments: object, **named: object) -> NoReturn:
    raise AssertionError("This notation was only to be recognised")


class DiceRules(_Data):
    """How a game reads dice. `dice.Dialect` says what each choice does."""

    bcdice: bool = False
    """Whether BCDice's meaning holds where bots disagree."""
    sides: int = 6
    """With `bcdice`, what `2D` rolls."""
    d66: Literal["n", "a", "d"] = "n"
    judged: str = Field(default="", pattern=r"^([1-9][0-9]*d[1-9][0-9]*)?$")
    """The dice, such as `2d6`, that make a plain roll one for the system's `judge`."""
    notations: dict[str, str | list[str]] = {}
    """The templates of its own notation, by name. The system's method `roll_<name>` rolls each."""

    def written_in(self, line: str) -> str | None:
        """Return the first roll of a line that is in the game's own notation, as it was typed, or None."""
        return dice.notation_in(line, self.dialect(lambda name: _never_rolled))

    def dialect(self, resolver: Callable[[str], Resolver], judge: Judge | None = None) -> dice.Dialect:
        """Return the dialect, given the function that finds each notation's rule by name."""
        notations = tuple(
            dice.Notation(template, resolver(name))
            for name, templates in self.notations.items()
            for template in ([templates] if isinstance(templates, str) else templates)
        )
        count, _, sides = self.judged.partition("d")
        judged = (int(count), int(sides)) if self.judged else None
        return dice.Dialect(
            notations, self.bcdice, self.sides if self.bcdice else None, self.d66, judged, judge
        )


class Condition(_Data):
    """An effect that the system knows by name, and what it does to its character's rolls."""

    names: list[str]
    bonus: str = ""
    edge: int = 0
    """1 for advantage, -1 for disadvantage."""
    rolls: list[str]


class RollKinds(_Data):
    """The kinds of roll that an effect can change. `/check` and initiative are of kind `check`."""

    tests: list[str] = Field(default=["check", "save", "attack"], min_length=1)
    """Rolls that succeed or fail. An effect that names no kind changes all of these."""
    amounts: list[str] = ["damage"]
    """Rolls that say how much. They take a bonus, but no advantage."""


class Parts(_Data):
    """The keys of the values that fights, stories and replies need, whatever a game calls them.

    An empty key says that the system has no such value. `Calculator.number` gives None for it.
    """

    health: str = "hp"
    """What damage takes away."""
    maximum: str = "hpmax"
    """The health of a character who is unhurt."""
    temporary: str = "thp"
    """Extra health that is lost first."""
    defence: str = "ac"
    """What an attack must reach."""
    dead: str = "dead"
    """A flag that is 1 once the character has died."""
    damage_types: list[str] = ["resist", "immune", "vulnerable"]
    """The values that list types of damage which the character takes more or less of."""


class SystemName(_Data):
    """What a rule system is called. `/set` takes any of these."""

    name: str = Field(min_length=1)
    title: str | None = None
    title_zh: str | None = None
    aliases: list[str] = []

    def title_in(self, lang: Lang) -> str:
        """Return what replies in a language call the system."""
        return (self.title_zh if lang == "zh" else None) or self.title or self.name


class Rules(SystemName):
    """The contents of a `system.toml`."""

    die: int = 20
    dice: DiceRules = DiceRules()
    parts: Parts = Parts()
    card: list[str] = Field(default_factory=lambda given: list(filter(None, [given["parts"].health])))
    """The values on a player's group card. The default is their health."""
    same_letters: list[str] = []
    """Pairs such as `偵侦`: the first character reads as the second."""
    initiative: Initiative = Initiative(die=20)
    rolls: RollKinds = RollKinds()
    conditions: list[Condition] = []
    monster_values: list[str] = []
    """The keys that may be typed with a monster as it joins a fight, besides its health and defence."""
    usual_monster: dict[str, int] = {}
    """The values of a monster that a story makes up, where it gives no other numbers."""
    gains: dict[str, int] = {}
    """In a story, the most that a value may rise in one scene with no source: by its key or its section."""
    guarded: dict[str, Literal["always", "typed"]] = {}
    """In a story, values that take approval to change, other than by rising: at all, or by a player."""
    usual_difficulty: str = ""
    """What follows the skill of a check that a story's model has given no number."""
    guidance: str = ""
    """A few lines of English that tell a story's model how this game is run."""
    building_guidance: str = ""
    """The same for the words that its `/build` takes. They are sent only while a player has no character."""
    choices: dict[str, list[Choice]] = {}
    sections: dict[str, Section] = {}
    checked_sections: list[str] = ["abilities", "characteristics", "combat", "skills"]
    """The sections whose numbers a page offers to roll with `/check`."""
    values: dict[str, Attribute] = {}


class Vocabulary:
    """What a rule system calls its values. It is the part of a `RuleSystem` that needs no record."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.name = rules.name
        self.title = rules.title or rules.name
        self.die = rules.die
        self.parts = rules.parts
        for part, key in rules.parts.model_dump(exclude_defaults=True, exclude={"damage_types"}).items():
            if key and key not in rules.values:
                raise ValueError(f"In the system {self.name}, the {part} is {key}, which [values] lacks")
        self._letters = {ord(pair[0]): pair[1] for pair in rules.same_letters}
        self._names: dict[str, str] = {}
        for key, attribute in rules.values.items():
            for spelling in filter(None, (key, attribute.en, attribute.zh, *attribute.also)):
                if self._names.setdefault(self._bare(spelling), key) != key:
                    raise ValueError(f"In the system {self.name}, {spelling} names two values")
        self._cached_canonical = lru_cache(maxsize=8192)(self._canonical)
        self._cached_by_name = lru_cache(maxsize=64)(self._by_name)  # A sheet's keys seldom change.

    def dialect(self, die: int) -> dice.Dialect:
        """Return how a table of this game reads dice. A die that its keeper chose is also that of `2D`."""
        return self._dialects[die != self.die]

    @cached_property
    def _dialects(self) -> tuple[dice.Dialect, dice.Dialect]:
        if self.rules.dice == DiceRules():
            return PLAIN, PLAIN
        dialect = self.rules.dice.dialect(lambda name: getattr(self, f"roll_{name}"), self.judge)
        dialect = replace(dialect, options=self.option_pattern())
        return dialect, replace(dialect, sides=None)

    def option_pattern(self) -> re.Pattern[str] | None:
        """Return what finds an option of the game's checks within a reason, if they have any."""
        return None

    def judge(self, roll: dice.PlainRoll) -> dice.Judgement | None:
        """Judge a player's plain roll of the dice that `[dice] judged` names. None leaves it as it is.

        `/odds` calls it for every outcome, so it must depend on nothing but the roll.
        """
        return None

    def faults(self) -> list[str]:
        """Return a sentence for each name that `system.toml` uses and does not define."""
        rules, values = self.rules, self.rules.values.values()
        numbers = (number for each in values for number in (each.base, *(each.limits or ())))
        formulas = [each for each in (rules.initiative.value, *numbers) if isinstance(each, str)]
        others = (key for each in values for key in (each.maximum, each.training, *each.rolled_with))
        named = [*rules.card, *filter(None, others)]
        try:
            named += [name for formula in formulas for name in dice.parse(formula).outline.names]
        except dice.DiceError as error:
            return [f"The system {self.name} has a formula that can't be read. {error}"]
        kinds = {kind for each in rules.conditions for kind in each.rolls}
        undefined = {
            "[values]": {key for key in named if rules.values and not self.knows(key)},
            "[sections]": {each.group for each in values if each.group} - rules.sections.keys(),
            "choices": {each.choices for each in values if each.choices} - rules.choices.keys(),
            "rolls": kinds - {*rules.rolls.tests, *rules.rolls.amounts},
        }
        if unwritten := [name for name in rules.dice.notations if not hasattr(self, f"roll_{name}")]:
            return [f"The system {self.name} has no method roll_{name}." for name in unwritten]
        lacks = ((place, name) for place, names in undefined.items() for name in sorted(names))
        return [f"The system {self.name} uses {name}, which its {place} lacks." for place, name in lacks]

    def canonical(self, key: str) -> str:
        """Return the one name that all spellings and synonyms of a key share."""
        # Whole messages stay out of the cache, or typing thousands would fill the memory.
        return self._cached_canonical(key) if len(key) <= MAX_KEY_CHARS else self._canonical(key)

    def by_name(self, stored_keys: Iterable[str]) -> dict[str, str]:
        """Return a record's keys by their canonical names. Of two with one name, the first is kept."""
        keys = tuple(stored_keys)
        return dict(self._cached_by_name(keys)) if len(keys) <= _MAX_CACHED_KEYS else self._by_name(keys)

    def _by_name(self, keys: tuple[str, ...]) -> dict[str, str]:
        return {self._cached_canonical(key): key for key in reversed(keys)}

    def attribute(self, key: str) -> Attribute | None:
        """Return what the system knows of a key, or None. A skill's branch has the skill's attribute."""
        return self.rules.values.get(self.canonical(key).partition(":")[0])

    def knows(self, key: str) -> bool:
        """Whether a key names one of the system's values, in any spelling."""
        return self.attribute(key) is not None

    def section_kind(self, section: str | None) -> str | None:
        """Return what a section holds, as `Section.kind` says, or None if nothing is known of it."""
        declared = self.rules.sections.get(section or "")
        return (declared and declared.kind) or _KIND_BY_NAME.get(section or "")

    def is_signed(self, key: str) -> bool:
        """Whether a key is in a section of modifiers. One that is not known is in the default section."""
        attribute = self.attribute(key)
        return any(
            section.is_signed and (attribute.group == name if attribute else section.is_default)
            for name, section in self.rules.sections.items()
        )

    def choices_of(self, key: str) -> dict[str, int | float]:
        """Return the numbers that a key may hold, by their folded names in both languages."""
        attribute = self.attribute(key)
        choices = self.rules.choices.get(attribute.choices or "", []) if attribute else []
        return {fold(name): each.value for each in choices for name in (each.en, each.zh)}

    def choice(self, key: str, word: str) -> tuple[str, int | float] | None:
        """Return the key and the number to store when a choice's name follows a key, or None."""
        number = self.choices_of(key).get(word)
        return None if number is None else (key, number)

    def label(self, key: str, lang: Lang) -> str:
        """Return the system's name for a value in a language, or else the key itself."""
        attribute = self.rules.values.get(self.canonical(key))
        return (attribute and (attribute.zh if lang == "zh" else attribute.en)) or key

    def short_label(self, key: str, lang: Lang = "en") -> str:
        """Return a value's label, or its key in capitals if the system does not know it.

        The English one stands before a number in every language, as in `HP 9/12`.
        """
        return self.label(key, lang) if self.knows(key) else key.upper()

    def gauge_label(self, key: str, lang: Lang) -> str:
        """Return what stands before a value's number: an abbreviation such as `HP`, or else its label."""
        english = self.short_label(key)
        return english if english.isupper() else self.label(key, lang)

    def condition_named(self, name: str) -> Condition | None:
        """Return the effect that the system knows by a name, if there is one."""
        return next((each for each in self.rules.conditions if fold(name) in each.names), None)

    def skills(self) -> list[str]:
        """Return the keys of the skills that a game master may ask a check of."""
        rolled = ((key, each.group) for key, each in self.rules.values.items() if each.is_rolled)
        return [key for key, section in rolled if self.section_kind(section) == "skills"]

    def spellings(self) -> list[str]:
        """Return the English and the Chinese name of every value."""
        named = ((each.en or key, each.zh) for key, each in self.rules.values.items())
        return [name for names in named for name in names if name]

    def known_prefix(self, text: str, others: Mapping[str, object] = {}) -> str:
        """Return the longest start of a text that is a known name or is in `others`, or an empty one."""
        ends = [match.start() for match in _WORD_END.finditer(text[: _MAX_NAME_CHARS + 1])][:6]
        spend(15 * len(ends))
        for start in (text[:end] for end in reversed(ends)):
            name = self.canonical(start)
            if name in self.rules.values or name in others or (start.endswith(")") and self.knows(start)):
                return start
        return ""

    def _bare(self, key: str) -> str:
        return _GAPS.sub("", fold(key).translate(self._letters))

    def _canonical(self, key: str) -> str:
        if known := self._names.get(self._bare(key)):
            return known
        if (parts := _SPECIALITY.fullmatch(self._bare(key))) and (skill := self._names.get(parts[1])):  # noqa: SIM102
            if self.rules.values[skill].has_branches:
                return self._names.get(parts[2]) or f"{skill}:{parts[2]}"
        return fold(key).translate(self._letters)
