"""Weapons and monsters as entries of the compendium. Tabard ships none: operators and keepers add them."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from tabard.actions import Context, say
from tabard.content import CompendiumEntry, PageRow
from tabard.fights import StatBlock
from tabard.game import systems
from tabard.game.records.formulas import as_formula
from tabard.wording import Lang, plain, render
from tabard_coc.fighting.state import MAX_ATTACKS
from tabard_coc.fighting.weapons import MAX_WEAPONS, Weapon, describe_weapon, weapon_key

_Values = Annotated[
    dict[Annotated[str, StringConstraints(pattern=r"^[^.\n]{1,40}$")], Annotated[int, Field(ge=0, le=9999)]],
    Field(max_length=100),
]
_Dice = Annotated[
    str,
    StringConstraints(to_lower=True, pattern=r"^[-+]?[0-9]{1,3}([dD][1-9][0-9]{0,2})?$"),
    BeforeValidator(lambda given: f"{given:g}" if isinstance(given, float) else given),
]


class WeaponEntry(Weapon, CompendiumEntry):
    """A weapon that `/attack add NAME` copies to a sheet."""

    KIND = "weapon"


class MonsterWeapon(WeaponEntry):
    """One of a monster's ways to attack."""

    chance: int | None = Field(default=None, ge=1, le=999)
    """Its chance to hit. Without one, the monster's skill is used."""


class Monster(CompendiumEntry):
    """A creature or a person that `/init madd` puts in a fight."""

    KIND = "monster"

    characteristics: _Values
    skills: _Values = {}
    hp: int | None = Field(default=None, ge=1, le=9999)
    db: _Dice | None = None
    build: int | None = Field(default=None, ge=-2, le=99)
    mov: int | None = Field(default=None, ge=0, le=999)
    armor: _Dice | None = None
    attacks: int | None = Field(default=None, ge=1, le=MAX_ATTACKS)
    tactic: Literal["dodge", "fight", "none"] | None = None
    weapons: tuple[MonsterWeapon, ...] = Field((), max_length=MAX_WEAPONS)
    sanity_loss: str = Field(default="", max_length=40)

    @model_validator(mode="after")
    def _can_fight(self) -> Self:
        known = set(map(systems["coc"].canonical, self.characteristics))
        if "dex" not in known or not (self.hp or {"con", "siz"} <= known):
            raise ValueError("a monster needs dex, and either hp or both con and siz")
        return self

    @property
    def numbers(self) -> dict[str, int | str]:
        """The values that are given beside its characteristics and skills, by their keys on a sheet."""
        return self.model_dump(
            include={"hp", "db", "build", "mov", "armor", "attacks", "tactic"}, exclude_none=True
        )


def stat_block(ctx: Context, monster: Monster) -> StatBlock:
    """Return a monster's sheet, in the table's language."""
    system, lang = ctx.table.system, ctx.table.lang
    values: dict[str, Any] = {**monster.characteristics, **monster.skills, **monster.numbers}
    for key in values.keys() & {"db", "armor"}:
        values[key] = as_formula(values[key].lstrip("+")) if "d" in values[key] else int(values[key])
    values |= {"hpmax": monster.hp} if monster.hp else {}
    for weapon in monster.weapons:
        name, numbers = weapon_key(weapon.label(lang)), weapon.numbers
        if weapon.chance:  # Each such attack is a skill of its own, so that their chances may differ.
            numbers["skill"] = f"{system.label('fighting', lang)}:{name}"
            numbers = Weapon.model_validate(
                weapon.model_dump(include=set(Weapon.model_fields)) | numbers
            ).numbers
            values[numbers["skill"]] = weapon.chance
        values.setdefault("weapons", {})[name] = numbers
    kind = f'"{label}"' if " " in (label := monster.label(lang)) else label
    note = say("creature.sanity", loss=monster.sanity_loss, monster=kind) if monster.sanity_loss else ""
    return StatBlock(
        monster.label(lang), {system.label(key, lang): each for key, each in values.items()}, note=note
    )


def weapon_page(weapon: WeaponEntry, lang: Lang) -> Iterator[PageRow]:
    """Yield a weapon's numbers and its description."""
    yield PageRow("", _weapon_line(weapon, lang))
    yield from _description(weapon)


def monster_page(monster: Monster, lang: Lang) -> Iterator[PageRow]:
    """Yield a monster's numbers, its weapons and its description."""
    rows: list[Mapping[str, int | str]] = [monster.characteristics, monster.numbers, monster.skills]
    for values in filter(None, rows):
        yield PageRow(
            "", " · ".join(f"{systems['coc'].label(key, lang)} {each}" for key, each in values.items())
        )
    for weapon in monster.weapons:
        yield PageRow(weapon.label(lang), _weapon_line(weapon, lang, weapon.chance))
    if monster.sanity_loss:
        yield PageRow(say("creature.sanity_loss"), monster.sanity_loss)
    yield from _description(monster)


def _weapon_line(weapon: Weapon, lang: Lang, chance: int | None = None) -> str:
    skill = f"{chance}%" if chance else systems["coc"].label(weapon.skill, lang)
    return plain(render(describe_weapon(weapon, skill), lang))


def _description(entry: CompendiumEntry) -> Iterator[PageRow]:
    return (PageRow("", line) for line in entry.text.splitlines() if line.strip())
