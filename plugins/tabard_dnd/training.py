"""What a sheet's class, race and features mean for its weapons and armour."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from tabard.game import Record
from tabard.text import fold
from tabard_dnd.compendium.items import Item


@cache
def _rules() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("training.toml").read_text("utf-8"))


def names_in(sheet: Record, key: str) -> list[str]:
    """Return the names that a value such as `features` lists. A text may list them with commas."""
    if isinstance(value := sheet.read(key), str):
        return [name.strip() for name in re.split("[,，、]", value) if name.strip()]
    return [name for name in value if isinstance(name, str)] if isinstance(value, list) else []


def has_feature(sheet: Record, feature: str) -> bool:
    """Whether `features` has one of the features in `training.toml`, by any of its names."""
    held = {fold(name).replace(" ", "") for name in names_in(sheet, "features")}
    return any(fold(name).replace(" ", "") in held for name in _rules()["features"][feature])


def classes_of(sheet: Record) -> list[str]:
    """Return a sheet's classes in English and lower case. One that isn't in the SRD stays as it is."""
    known = {zh: name for name, each in _rules()["classes"].items() for zh in each["zh"]}
    words = re.findall(r"[^\W\d]+", fold(" ".join(names_in(sheet, "class"))))
    return [known.get(word, word) for word in words if word != "级"]


def class_level(sheet: Record, name: str) -> int:
    """Return a character's levels in a class: the number after it, or else their whole level, or 0."""
    names = "|".join([name, *_rules()["classes"][name]["zh"]])
    if written := re.search(rf"(?:{names}) ?([0-9]{{1,2}})", fold(" ".join(names_in(sheet, "class")))):
        return int(written[1])
    return (sheet.calculator.number("level") or 1) if name in classes_of(sheet) else 0


def martial_arts_die(level: int) -> int:
    """Return the sides of the damage die that a monk of a level may use."""
    return 4 + 2 * sum(level >= each for each in (5, 11, 17))


def is_proficient(sheet: Record, item: Item) -> bool:
    """Whether a character is trained with a weapon. With no class that is known, they are."""
    classes, rules = classes_of(sheet), _rules()
    if not (item.weapon and classes) or any(name not in rules["classes"] for name in classes):
        return True
    race = fold(" ".join(names_in(sheet, "race")))
    trained = [weapon for name in classes for weapon in rules["classes"][name]["weapons"]]
    trained += [weapon for races, each in rules["races"].items() if re.search(races, race) for weapon in each]
    return ("martial" if item.weapon.is_martial else "simple") in trained or (
        item.base or item.name
    ) in trained
