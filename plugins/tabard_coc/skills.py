"""The names of skills: their keys, their labels, and the specialities that belong to each."""

import re

from tabard.game import systems
from tabard.text import narrow
from tabard.wording import Lang

SPECIALITIES = {
    "art/craft": ("fine art", "acting", "forgery", "photography", "writing", "dancing", "singing", "cooking"),
    "science": (
        *("biology", "astronomy", "botany", "chemistry", "cryptography", "engineering", "forensics"),
        *("geology", "mathematics", "meteorology", "pharmacy", "physics", "zoology"),
    ),
    "pilot": ("boat", "aircraft"),
    "fighting": ("brawl", "axe", "chainsaw", "flail", "garrote", "spear", "sword", "whip"),
    "firearms": ("handgun", "rifle", "bow", "flamethrower", "heavy weapons", "machine gun", "submachine gun"),
}
"""The specialities that have keys of their own. The first of each is the usual choice."""

_BRANCH = re.compile(r"[^:(]+[:(]([^:()]+)\)?")

LACKS_VALUE = ("coc.not_set", "coc.unknown", "coc.unknown_near")
"""The refusals which say that a character has no number for a skill."""


def is_skill(name: str) -> bool:
    """Whether the rules know a name as a skill's."""
    attribute = systems["coc"].attribute(name)
    return attribute is not None and attribute.group in ("skills", "combat")


def skill_key(name: str) -> str:
    """Return a value's canonical key, but with a speciality spelled as it was given: `language:Latin`."""
    system = systems["coc"]
    if not system.knows(name):
        return name
    skill, colon, _ = system.canonical(name).partition(":")
    branch = _BRANCH.fullmatch(narrow(name).strip())
    return f"{skill}:{branch[1].strip()}" if colon and branch else skill


def skill_label(key: str, lang: Lang) -> str:
    """Return what a sheet in a language calls a key that `skill_key` gave."""
    skill, colon, branch = key.partition(":")
    return systems["coc"].label(skill, lang) + colon + branch


def falls_under(key: str, skill: str) -> bool:
    """Whether a key is a skill, or one of its specialities."""
    key, skill = map(systems["coc"].canonical, (key, skill))
    return skill in (key, key.partition(":")[0]) or key in SPECIALITIES.get(skill, ())


def known_skills() -> list[str]:
    """Return the keys of the skills that the rules know."""
    return [key for key, each in systems["coc"].rules.values.items() if is_skill(key) and not each.is_text]
