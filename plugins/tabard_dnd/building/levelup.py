"""`/levelup`: the next level of any sheet that has a class and a level."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Button,
    Call,
    Context,
    Line,
    Named,
    Result,
    Suggest,
    Text,
    Trait,
    Whose,
    action,
    lines,
    listed,
    report,
    say,
    syntax,
)
from tabard.actions.parsing import COUNT, read_count
from tabard.game import Character
from tabard.game.records.formulas import formula_of
from tabard.text import flatten, one_line
from tabard_dnd.building.defaults import defaults
from tabard_dnd.building.describe import differences, identity, is_worth_offering, offer, watched_numbers
from tabard_dnd.building.grants import average
from tabard_dnd.building.levels import MAX_LEVEL, XP_THRESHOLDS, level_for_xp
from tabard_dnd.building.names import squeezed
from tabard_dnd.building.openings import openings
from tabard_dnd.building.picking import levelled
from tabard_dnd.building.plan import ClassLevels, Plan
from tabard_dnd.building.reading import read_classes, read_level, read_plan
from tabard_dnd.building.scoring import ROLL_WORDS
from tabard_dnd.building.writing import write_plan
from tabard_dnd.compendium.classes import CharacterClass, Subclass
from tabard_dnd.scores import number, xp_key

_MULTICLASS_SCORE = 13
_MAX_BUTTONS = 24
_TARGET = re.compile(rf"(?:到|至)?({COUNT})[级級]?")


def _class_names(ctx: Context, given: object) -> list[str]:
    return [each.label(ctx.table.lang) for each in ctx.compendium.all(CharacterClass)]


class LevelArgs(Whose):
    """The class to gain levels in, how far to go, and whether to roll for hit points."""

    class_name: Annotated[str, Field(max_length=60), Suggest(_class_names)] = ""
    to: Annotated[int | None, Named] = None
    roll: Annotated[bool, Named] = False
    multiclass: Annotated[bool, Named] = False


@action("levelup", system="dnd", rank=25, traits=Trait.ACT)
def levelup(ctx: Context, args: LevelArgs) -> Result:
    """Give a character their next level, or all those up to `to`."""
    sheet = ctx.table.character(args.user_id)
    sheet.require_editable()
    classes = read_classes(ctx.compendium, sheet)
    level = sum(each.level for each in classes) or read_level(sheet)
    if level == MAX_LEVEL:
        raise sheet.refusal("levelup.highest", most=MAX_LEVEL)
    if args.to is not None and not level < args.to <= MAX_LEVEL:
        raise sheet.refusal("levelup.bad_target", level=level, least=level + 1, most=MAX_LEVEL)
    if not args.class_name and len(classes) != 1:
        return _ask_class(ctx, sheet, [each.entry for each in classes], args)
    entry = _class_meant(ctx, classes, args.class_name)
    before = read_plan(ctx.compendium, sheet, classes or [ClassLevels(entry, level, level)])
    _require_open(sheet, before, entry, args.multiclass)
    count = (args.to or level + 1) - level
    after, numbers = levelled(before, entry, count), watched_numbers(sheet)
    write_plan(
        ctx, sheet, before, after, _roll_hit_points(ctx, sheet, after, entry, count) if args.roll else 0
    )
    choices, buttons = _offer_choices(sheet, before, after, args.user_id)
    gained = differences(ctx, sheet, before, after, numbers)
    text = lines(
        identity(sheet), gained, _left_out(ctx, sheet, after, entry), _experience(sheet, after), choices
    )
    result = report(ctx, {"level": after.level, "hpmax": number(sheet, "hpmax")}, text)
    return replace(result, buttons=[*buttons, *result.buttons])


@syntax("levelup", "levelup", "lvup", "升级", "升級", system="dnd")
def read_levelup(line: Line) -> Call:
    """Parse `/levelup` and `.升级`, whose words come in any order."""
    given: dict[str, object] = {"user_id": line.last_mention()}
    words = []
    for word in line.rest().split():
        if (key := flatten(word).lstrip("-")) in (*ROLL_WORDS, "rollhp"):
            given["roll"] = True
        elif key in ("multiclass", "兼职"):
            given["multiclass"] = True
        elif (target := _TARGET.fullmatch(flatten(word))) and "to" not in given:
            given["to"] = read_count(target[1])
        elif key not in ("to", "level", "average", "avg", "到", "平均"):
            words.append(word)
    return levelup.call(class_name=" ".join(words), **given)


def _ask_class(ctx: Context, sheet: Character, own: list[CharacterClass], args: LevelArgs) -> Result:
    labels = [each.label(sheet.lang) for each in own or ctx.compendium.all(CharacterClass)]
    given = args.model_dump(exclude_defaults=True)
    buttons = [Button(each, levelup.call(**given, class_name=each)) for each in labels[:_MAX_BUTTONS]]
    wording = "levelup.which_class" if own else "levelup.no_class"
    text = sheet.phrase(wording, options=listed(labels), example=labels[0].lower())
    return Result(text, {"asks": "class", "options": list(labels)}, buttons=buttons)


def _class_meant(ctx: Context, classes: list[ClassLevels], typed: str) -> CharacterClass:
    own = (each.entry for each in classes if not typed or squeezed(each.name) == squeezed(typed))
    return next(own, None) or ctx.compendium.pick(CharacterClass, typed, ctx.table.lang)


def _require_open(sheet: Character, plan: Plan, entry: CharacterClass, multiclass: bool) -> None:
    """Refuse a class whose hit die is unknown, and a new class that wasn't meant or isn't allowed."""
    label = entry.label(sheet.lang)
    if not entry.hit_die:
        raise sheet.refusal("levelup.no_hit_die", name=label)
    if any(each.name == entry.name for each in plan.classes):
        return
    if not multiclass:
        raise sheet.refusal("levelup.new_class", name=label, word=label.lower())
    for each in plan.with_level_in(entry).classes:
        for abilities in each.defaults.multiclass_needs:
            if all(plan.scores[ability] < _MULTICLASS_SCORE for ability in abilities):
                needed = "/".join(sheet.system.label(ability, sheet.lang) for ability in abilities)
                name = each.entry.label(sheet.lang)
                raise sheet.refusal("levelup.too_low", name=name, ability=needed, least=_MULTICLASS_SCORE)


def _roll_hit_points(ctx: Context, sheet: Character, plan: Plan, entry: CharacterClass, count: int) -> int:
    """Roll a hit die for each level, and return what they give beyond the average."""
    faces = [ctx.table.roll(f"1d{entry.hit_die}", sheet).total for _ in range(count)]
    con = plan.modifier("con")
    return sum(max(1, face + con) - max(1, average(entry.hit_die) + con) for face in faces)


def _left_out(ctx: Context, sheet: Character, plan: Plan, entry: CharacterClass) -> Text:
    """Return what the player must add, because the compendium lacks it or the sheet has a formula for it."""
    unknown = [name for name in sorted(plan.extras["subclass"]) if not ctx.compendium.get(Subclass, name)]
    unknown += [] if entry.levels else [entry.name]
    return lines(
        say("levelup.unknown", names=listed(one_line(name, 40) for name in unknown[:3])) if unknown else "",
        say("levelup.formula") if formula_of(sheet.read("hpmax")) else "",
    )


def _experience(sheet: Character, plan: Plan) -> Text:
    if not (xp := number(sheet, xp_key(sheet))):
        return ""
    earned = level_for_xp(xp)
    if earned > plan.level:
        return say("levelup.xp_ahead", xp=f"{xp:,}", level=earned)
    level = plan.level + 1 if earned == plan.level else plan.level
    wording = "levelup.xp_next" if earned == plan.level else "levelup.xp_short"
    return (
        say(wording, xp=f"{xp:,}", level=level, needed=f"{XP_THRESHOLDS[level - 1]:,}")
        if level <= MAX_LEVEL
        else ""
    )


def _offer_choices(
    sheet: Character, before: Plan, after: Plan, user_id: str | None
) -> tuple[Text, list[Button]]:
    """Return the topics in which a default was just taken, or in which something is still to be picked."""
    words = [
        rules.label(sheet.lang)
        for topic, rules in defaults().topics.items()
        if after.picked(topic) != before.picked(topic)
        or len(openings(after, topic)) > len(after.picked(topic))
        if is_worth_offering(after, topic)
    ]
    return offer("change" if after.is_built else "choose", words, user_id)
