"""SealDice's sheets and variables, as values under the names that a player would type here."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tabard import dice
from tabard.game import Json
from tabard.game.records.formulas import as_formula
from tabard.game.records.values import MAX_KEYS, check_key, check_value, is_number
from tabard.wording import Refusal
from tabard_sealdice.reading.values import Computed, Unreadable
from tabard_sealdice.report import Report
from tabard_sealdice.staged import Values

_SKILLS_BY_ABILITY = {
    "力量": "运动",
    "敏捷": "体操 巧手 隐匿",
    "体质": "",
    "智力": "奥秘 历史 调查 自然 宗教",
    "感知": "驯兽 洞悉 医药 察觉 求生",
    "魅力": "欺瞒 威吓 表演 游说",
}
_ABILITY_OF = {
    key: ability
    for ability, skills in _SKILLS_BY_ABILITY.items()
    for key in (*skills.split(), f"{ability}豁免")
}
_DND_NAMES = {
    "$buff_hp": "临时生命值",
    "DSS": "死亡豁免成功",
    "DSF": "死亡豁免失败",
    **{f"$stp_{ability}": f"{ability}豁免熟练" for ability in _SKILLS_BY_ABILITY},
    **{
        f"$法术位{most}_{level}": f"{numeral}环法术位{most}"
        for level, numeral in enumerate("一二三四五六七八九", 1)
        for most in ("", "上限")
    },
}
_ABILITY = re.compile(rf"(?<!\w)({'|'.join(_SKILLS_BY_ABILITY)})(调整值)?(?!\w)")
_SKILL_SCRIPT = re.compile(r"pbCalc\(this\.base|this\.base *\+ *\(?\w+(?:\|\|0\))?/2 *- *5")
_OLD_PROFICIENCY = re.compile(r"熟练(?:\|\|0\))?(?:\*([0-9]{1,4})(/100)?)?")
_OWN_VALUE = re.compile(r"this\.(\w+)")
_OWN_KEYS = ("$:", "$cardType", "$ch:")


def convert(stored: dict[str, Any], owner: str, report: Report, system: str | None = None) -> Values:
    """Return what can be stored of some values, and report the others under the name of their `owner`.

    `system` is a sheet's rule system as SealDice names it, which may be empty, and None for variables.
    """
    stored = {
        key: value for key, value in stored.items() if value is not None and not key.startswith(_OWN_KEYS)
    }
    is_dnd = system == "dnd5e" or (system == "" and not stored.keys().isdisjoint(("感知", "魅力")))
    values: Values = {}
    for key, value in _as_dnd(stored, is_dnd) if system is not None else stored.items():
        try:
            check_key(key)
            converted = value if type(value) is int else _converted(value, is_dnd)
            check_value(key, converted)
            if len(values) >= MAX_KEYS:
                raise Refusal("record.full", limit=MAX_KEYS)
            values[key] = converted
        except Refusal:
            report.leave_out("too_large", f"{owner}: {key}")
        except ValueError:
            script = f" = {value.script}" if isinstance(value, Computed) else ""
            report.leave_out("formula", f"{owner}: {key}{script}")
    return values


def _as_dnd(stored: dict[str, Any], is_dnd: bool) -> Iterator[tuple[str, Any]]:
    """Yield a sheet's values with D&D's as Tabard keeps them, where a skill holds only its extra bonus."""
    buffs = {}
    for key, value in stored.items():
        if isinstance(value, Computed) and (skill := _skill(value)):
            extra, share = skill
            if key in _ABILITY_OF:
                yield from ((name, n) for name, n in ((key, extra), (f"{key}熟练", share)) if n)
                continue
            value = extra if key.startswith("$buff_") and not share else value
        if key in _DND_NAMES:
            yield _DND_NAMES[key], value
        elif key.startswith("$buff_") and is_number(value):
            buffs[key.removeprefix("$buff_")] = value
        elif (
            is_dnd
            and key in _ABILITY_OF
            and is_number(value)
            and is_number(score := stored.get(_ABILITY_OF[key]))
        ):
            yield key, value - (score - 10) // 2
        else:
            yield key, value
    if buffs:
        yield "临时加值", buffs
    if is_dnd and "等级" in stored and "熟练" not in stored:
        yield "熟练", 2  # Here it would follow the level.


def _skill(value: Computed) -> tuple[float, float] | None:
    """Return a D&D skill's extra bonus and its share of the proficiency bonus, or None for another script."""
    if not _SKILL_SCRIPT.match(value.script):
        return None
    extra, share = value.own.get("base") or 0, value.own.get("factor") or 0
    if old := _OLD_PROFICIENCY.search(value.script):
        share = int(old[1] or 1) / (100 if old[2] else 1)
    if not (is_number(extra) and is_number(share)):
        return None
    return extra, int(share) if share in (0, 1, 2) else share


def _converted(value: Any, is_dnd: bool) -> Json:
    """Return a value as JSON, or raise `ValueError` if it needs SealDice's scripts."""
    if isinstance(value, Unreadable):
        raise ValueError
    if isinstance(value, Computed):
        return _formula(value, is_dnd)
    if isinstance(value, list):
        return [_converted(each, is_dnd) for each in value]
    if isinstance(value, dict):
        return {key: _converted(each, is_dnd) for key, each in value.items()}
    plain: Json = value
    return plain


def _formula(value: Computed, is_dnd: bool) -> Json:
    def own(match: re.Match[str]) -> str:
        return f"({number})" if type(number := value.own.get(match[1])) is int else match[0]

    text = _OWN_VALUE.sub(own, value.script).strip()
    if is_dnd:  # Here an ability's bare name is its modifier.
        text = _ABILITY.sub(lambda match: match[1] if match[2] else f"{match[1]}值", text)
    with suppress(dice.DiceError):
        if not any("." in name for name in dice.parse(text).outline.names):
            return as_formula(text)
    raise ValueError
