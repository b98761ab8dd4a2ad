"""Laying a sheet out by its rule system's sections."""

from contextlib import suppress
from typing import Any

from tabard.actions import Field, Refusal, Text, describe_value, say
from tabard.game import MISSING, Character, Json, Record
from tabard.game.records.formulas import formula_of, reads_as_name
from tabard.game.records.values import is_number
from tabard.text import one_line
from tabard.wording import Lang

_MAX_VALUE_CHARS = 40
_MAX_NAMES_CHARS = 1_000


def visible_values(record: Record) -> dict[str, Json]:
    """Return a sheet's values, without those that are a command's own bookkeeping."""
    attribute, values = record.system.attribute, record.read_all()
    return {key: values[key] for key in values if not ((known := attribute(key)) and known.is_internal)}


def sheet_fields(record: Character, values: dict[str, Json], lang: Lang) -> list[Field]:
    """Return a field for each section, and then one for each value that belongs to none."""
    system, sections = record.system, record.system.rules.sections
    attributes = system.rules.values
    implied = {
        system.label(key, lang): value
        for key, attribute in attributes.items()
        if attribute.group and sections[attribute.group].shows_base and not record.has(key)
        if all(key != other.maximum for other in attributes.values())
        and (value := record.get(key)) is not MISSING
    }
    values = {key: value for key, value in system.on_load(values).items() if record.get(key) is not MISSING}
    values |= implied
    in_gauges = {attributes[name].maximum for name in map(system.canonical, values) if name in attributes}
    order = {key: position for position, key in enumerate(attributes)}

    cells: dict[str, list[str]] = {name: [] for name in sections}
    loose: list[Field] = []
    for key in sorted(values, key=lambda key: order.get(system.canonical(key), len(order))):
        name, section = system.canonical(key), _section(record, key)
        if section is None:
            loose.append(Field(key, shown_value(record, key)))
        elif name in attributes and attributes[name].status == "flag" and values[key] == 0:
            continue
        elif isinstance(entries := values[key], dict) and not formula_of(entries):
            names = ", ".join(f"{each} {n}" if is_number(n) else each for each, n in entries.items())
            if names:
                cells[section].append(f"{system.label(name, lang)} {one_line(names, 2 * _MAX_VALUE_CHARS)}")
        elif system.section_kind(section) == "skills" and (bonus := system.in_rolls(record, key)) is not None:
            cells[section].append(f"{key} {bonus:+}")  # What is stored is only a part of it.
        elif name not in in_gauges and (
            sections[section].shows_base or values[key] != system.base_value(record, name)
        ):
            cells[section].append(_cell(record, key))
    titles = {name: say("sheet.section", title=getattr(section, lang)) for name, section in sections.items()}
    return [Field(titles[name], " · ".join(row), is_wide=True) for name, row in cells.items() if row] + loose


def sheet_form(record: Character, lang: Lang) -> list[Json]:
    """Return each section with its rows, filled in or not, for a page to edit.

    The last section has no title, and takes what belongs to no other.
    """
    system, rules = record.system, record.system.rules
    known = (record.spelling(system.label(name, lang)) for name in rules.values)
    trainings = {each.training for each in rules.values.values()}
    traditional = {ord(pair[1]): pair[0] for pair in rules.same_letters}
    rows: dict[str | None, list[Json]] = {name: [] for name in (*rules.sections, None)}
    for key in dict.fromkeys([*known, *record.read_all()]):
        attribute = system.attribute(key)
        if attribute and attribute.is_internal:
            continue
        if attribute and attribute.is_money and key != record.spelling(system.label(key, lang)):
            continue  # Each of a coin's names reads as the sum of them all.
        # The rules set a flag and commands keep the kit, so neither gets an empty box.
        is_kept = attribute and (attribute.status == "flag" or system.section_kind(attribute.group) == "kit")
        if (not is_kept or record.has(key)) and system.canonical(key) not in trainings:
            row = _row(record, key, section := _section(record, key), lang)
            names = [key, row["label"], *_synonyms(record, key)]
            row["spellings"] = list(dict.fromkeys([*names, *(name.translate(traditional) for name in names)]))
            rows[section].append(row)
    return [
        {"name": name, "title": name and getattr(rules.sections[name], lang), "rows": filled}
        for name, filled in rows.items()
        if filled
    ]


def _row(record: Character, key: str, section: str | None, lang: Lang) -> dict[str, Any]:
    system, value, attribute = record.system, record.read(key), record.system.attribute(key)

    def spelled(name: str) -> str:
        return record.spelling(system.label(name, lang))

    # Where a system has its own skills, a number that is in none of its sections is most likely money.
    is_among_skills = section in system.rules.checked_sections or not system.rules.sections
    is_checkable = is_among_skills and (not attribute or attribute.is_rolled)
    is_checked, bonus = False, None
    with suppress(Refusal):  # A value that it needs is unreadable, and the page is where that gets corrected.
        bonus = system.check_bonus(record, key) if is_checkable else None
        is_checked = is_checkable and (is_number(value) or (value is MISSING and bonus is not None))
    row: dict[str, Any] = {
        "key": key,
        "name": system.canonical(key),
        "label": system.label(key, lang),
        "value": None if value is MISSING else value,
        "is_stored": record.has(key),
        "is_checked": is_checked,
        "bonus": None,
        "maximum": attribute and attribute.maximum and spelled(attribute.maximum),
    }
    if is_checked:
        row["bonus"] = bonus if attribute and attribute.training else system.in_rolls(record, key)
    if row["name"] == system.parts.health:
        row["is_health"] = True
    if formula := formula_of(value):
        row["expression"] = key if reads_as_name(key) else formula
        if (number := record.calculator.number(key)) is not None:
            row["number"] = number
    if row["name"] in system.parts.damage_types and isinstance(value, list):
        row["words"] = ", ".join(map(str, value))  # The rules read these from a text just as from a list.
    if attribute and attribute.training:
        row["training"] = _row(record, spelled(attribute.training), None, lang)
    if attribute and attribute.choices:
        choices = system.rules.choices[attribute.choices]
        row["choices"] = [{"value": each.value, "label": getattr(each, lang)} for each in choices]
    return row


def _synonyms(record: Record, key: str) -> list[str]:
    name, attribute = record.system.canonical(key), record.system.attribute(key)
    return list(filter(None, [name, attribute.en, attribute.zh, *attribute.also])) if attribute else []


def _section(record: Record, key: str) -> str | None:
    if attribute := record.system.attribute(key):
        return attribute.group
    if key.startswith("$"):  # A variable such as `$m好感` is no skill.
        return None
    defaults = (name for name, section in record.system.rules.sections.items() if section.is_default)
    return next(defaults, None) if is_number(record.read(key)) else None


def _cell(record: Record, key: str) -> str:
    attribute = record.system.attribute(key)
    if attribute and attribute.status == "flag" and record.get(key) == 1:
        return key
    return gauge(record, key, record.lang) or f"{key} {shown_value(record, key)}"


def gauge(record: Record, key: str, lang: Lang = "en") -> str | None:
    """Return a value with its maximum, such as `HP 9/12`, or None if it has no maximum."""
    attribute = record.system.attribute(key)
    if attribute and attribute.maximum and record.get(attribute.maximum) is not MISSING:
        label = record.system.gauge_label(key, lang) if attribute.en else key
        return f"{label} {shown_value(record, key)}/{shown_value(record, attribute.maximum)}"
    return None


def whole_bonus(record: Character, key: str) -> int | None:
    """Return what is rolled for a skill or a save that stores only its extra bonus.

    None for any other key, and if the sheet has nothing readable to work it out from.
    """
    system, attribute = record.system, record.system.attribute(key)
    if attribute and attribute.training:
        with suppress(Refusal):
            if record.has(attribute.training) or system.in_rolls(record, key) is not None:
                return system.check_bonus(record, key)
    return None


def shown_total(record: Character, key: str, is_alone: bool = False) -> Text:
    """Return a value as `shown_value` does, but a skill or a save as its `whole_bonus`."""
    if (bonus := whole_bonus(record, key)) is None:
        return shown_value(record, key, is_alone)
    if extra := record.calculator.number(key):
        return say("sheet.with_extra", bonus=f"{bonus:+}", extra=f"{extra:+}")
    return f"{bonus:+}"


def shown_value(record: Record, key: str, is_alone: bool = False) -> str:
    """Return a value as text. A formula that needs no dice is shown with what it comes to.

    A rule system's list of names, such as a character's spells, is shown whole if it `is_alone`.
    """
    if (value := record.read(key)) is MISSING:
        raise record.missing(key)
    if (
        isinstance(value, list)
        and record.system.knows(key)
        and value
        and all(isinstance(each, str) for each in value)
    ):
        names = ("、" if record.lang == "zh" else ", ").join(value)
        return one_line(names, _MAX_NAMES_CHARS if is_alone else 2 * _MAX_VALUE_CHARS)
    text = describe_value(value, _MAX_VALUE_CHARS)
    number = record.calculator.number(key) if formula_of(value) else None
    return text if number is None or str(number) == text else f"{number} ({text})"
