"""`/build`: a whole character from a race, a class and a level, and the way to each of its choices."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from tabard.actions import (
    Button,
    Call,
    Context,
    Line,
    Refusal,
    Result,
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
from tabard.building import NAME_WORDS, is_filled, rename, sheet_to_fill
from tabard.game import Character
from tabard.wording import spaced
from tabard_dnd.building.abilities import by_priority
from tabard_dnd.building.choosing import change_choice, show_choice
from tabard_dnd.building.defaults import defaults
from tabard_dnd.building.describe import build_button, identity, is_worth_offering, offer, summary, topics_of
from tabard_dnd.building.option_lists import OptionLists
from tabard_dnd.building.picking import levelled, settled
from tabard_dnd.building.plan import ClassLevels, Plan
from tabard_dnd.building.reading import read_classes, read_plan
from tabard_dnd.building.request import Request, read_request
from tabard_dnd.building.scoring import change_scores, show_scores
from tabard_dnd.building.writing import write_plan
from tabard_dnd.compendium.classes import CharacterClass, Race, Subclass

_SCORES_WORDS = ("scores", "score", "abilities", "stats", "属性", "属性值")
_USUAL_LEVELS = ("1", "2", "3", "4", "5", "8", "10", "15", "20")
_MAX_OPTIONS = 24


class BuildArgs(Whose):
    """A race, a class, a level and a name in any order, or else a choice and what to pick for it."""

    words: str = Field("", max_length=1_000)


@action("build", system="dnd", rank=24, traits=Trait.EDITS_SHEET | Trait.BUILDS)
def build(ctx: Context, args: BuildArgs) -> Result:
    """Make a character on an empty sheet, or show or change one of a character's choices."""
    sheet, line = ctx.table.character(args.user_id), Line(args.words)
    topics = {word: topic for topic, each in defaults().topics.items() for word in (*each.en, *each.zh)}
    topics |= dict.fromkeys(_SCORES_WORDS, "scores")
    if _is_whole_request(ctx, args.words):  # Even if it starts as a choice does: `land druid elf`.
        return _start(ctx, sheet, args)
    if word := line.keyword(*topics):
        return _choose(ctx, sheet, topics[word], line.rest(), args.user_id)
    if not line and sheet.has("class"):
        return _show_character(ctx, sheet, args.user_id)
    if line.keyword(*NAME_WORDS) and is_filled(sheet):
        if name := line.phrase():
            return rename(ctx, sheet, name)
        return Result(sheet.phrase("build.how_name"), {"name": sheet.owner})
    return _start(ctx, sheet, args)


@syntax("build", "build", system="dnd")
@syntax("build", "车卡", "車卡", "建卡", glued=bool, system="dnd")
def read_build(line: Line) -> Call:
    """Parse `/build` and `.车卡`. Quotation marks are kept, since they show which words are a name."""
    return build.call(user_id=line.last_mention(), words=line.rest())


# A new character


def _is_whole_request(ctx: Context, words: str) -> bool:
    try:
        return read_request(ctx, words).is_whole
    except Refusal:
        return False


def _start(ctx: Context, sheet: Character, args: BuildArgs) -> Result:
    """Build what has been asked for, or ask for the next thing that is missing."""
    ctx.table.require_unlocked()
    typed = read_request(ctx, args.words)
    is_whole = typed.is_whole
    request = typed if is_whole or not args.words else typed.after_earlier_answers(ctx)
    if is_filled(sheet) and not request.name:
        raise sheet.refusal("build.filled", words=args.words if is_whole else say("build.example"))
    if request.name and not ctx.table.speaks_for(sheet.user):
        raise sheet.refusal("build.not_own")
    race, entry = (
        ctx.compendium.get(Race, request.race),
        ctx.compendium.get(CharacterClass, request.character_class),
    )
    if subclass := ctx.compendium.get(Subclass, request.subclass):
        if entry and entry.name != subclass.parent:
            raise Refusal(
                "build.other_class", subclass=subclass.label(sheet.lang), name=entry.label(sheet.lang)
            )
        entry = ctx.compendium.get(CharacterClass, subclass.parent)
    if not (race and entry and (request.level or is_whole)):
        sheet.require_editable()
        request.keep(ctx)
        return _ask(ctx, race, entry, args.user_id)
    Request.delete(ctx.table, ctx.speaker.user)
    sheet = sheet_to_fill(ctx, sheet, request.name)
    plan = new_plan(ctx, race, entry, request.level or 1, subclass)
    write_plan(ctx, sheet, None, plan)
    sheet.add(sheet.label("gold"), defaults().background.gold)
    choices, buttons = _offer_all(ctx, plan, args.user_id)
    result = report(ctx, sheet.items(), lines(summary(ctx, sheet, plan), choices))
    return replace(result, buttons=[*buttons, *result.buttons])


def new_plan(ctx: Context, race: Race, entry: CharacterClass, level: int, subclass: Subclass | None) -> Plan:
    """Return the plan of a new character that takes every default, the first subrace among them."""
    race = (ctx.compendium.get(Race, race.subraces[0]) if race.subraces else None) or race
    entry = entry.model_copy(update={"subclass": subclass.name}) if subclass else entry
    plan = Plan(OptionLists(ctx.compendium), race, (ClassLevels(entry, 1),))
    plan = replace(plan, base_scores=by_priority(plan.priority, defaults().standard_array))
    return levelled(settled(plan), entry, level - 1)


def _ask(ctx: Context, race: Race | None, entry: CharacterClass | None, user_id: str | None) -> Result:
    lang = ctx.table.lang
    options: Sequence[str] = _USUAL_LEVELS
    if not entry:
        question, options = "class", [each.label(lang) for each in ctx.compendium.all(CharacterClass)]
    elif not race:
        question, options = "race", [each.label(lang) for each in ctx.compendium.all(Race) if not each.parent]
    else:
        question = "level"
    known = [each.label(lang) for each in (race, entry) if each]
    so_far = say("build.so_far", known=spaced(known, lang)) if known else ""
    text = [so_far, say(f"build.ask_{question}", options=listed(options))]
    buttons = [build_button(each, each, user_id) for each in options[:_MAX_OPTIONS]]
    return Result(text, {"asks": question, "options": list(options)}, buttons=buttons)


# A character that exists


def plan_of(ctx: Context, sheet: Character) -> Plan:
    """Return a character's plan, or refuse a sheet that has no class."""
    if not (classes := read_classes(ctx.compendium, sheet)):
        raise sheet.refusal("build.nobody")
    return read_plan(ctx.compendium, sheet, classes)


def _offer_all(ctx: Context, plan: Plan, user_id: str | None) -> tuple[Text, list[Button]]:
    lang = ctx.table.lang
    words = [
        defaults().topics[topic].label(lang) for topic in topics_of(plan) if is_worth_offering(plan, topic)
    ]
    scores, name = (ctx.worded(say(f"build.word.{each}")) for each in ("scores", "name"))
    return offer("change", [*[scores] * plan.is_built, *words, name], user_id)


def _show_character(ctx: Context, sheet: Character, user_id: str | None) -> Result:
    plan = plan_of(ctx, sheet)
    choices, buttons = _offer_all(ctx, plan, user_id)
    text = lines(
        summary(ctx, sheet, plan) if plan.is_built else identity(sheet), choices, say("build.another")
    )
    return Result(text, {"choices": list(topics_of(plan))}, buttons=buttons)


def _choose(ctx: Context, sheet: Character, topic: str, text: str, user_id: str | None) -> Result:
    plan = plan_of(ctx, sheet)
    if not (plan.is_built if topic == "scores" else topic in topics_of(plan)):
        wording = "build.no_such_choice" if plan.is_built else "build.not_built"
        raise sheet.refusal(wording, topic=say(f"build.topic.{topic}"))
    if topic == "scores":
        return change_scores(ctx, sheet, plan, text) if text else show_scores(sheet, plan, user_id)
    return (
        change_choice(ctx, sheet, plan, topic, text)
        if text
        else show_choice(ctx, sheet, plan, topic, user_id)
    )
