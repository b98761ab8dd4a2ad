"""`/build`: a whole investigator from an occupation, and the way to each of their choices."""

import re
from dataclasses import replace

from pydantic import Field

from tabard.actions import (
    Button,
    Call,
    Context,
    Line,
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
from tabard_coc.building import choices
from tabard_coc.building.characteristics import CHARACTERISTICS, HIGHEST
from tabard_coc.building.choices import TOPICS
from tabard_coc.building.describe import build_button, differences, summary
from tabard_coc.building.investigator import Investigator, bought_scores
from tabard_coc.building.limits import Limits
from tabard_coc.building.plan import Plan
from tabard_coc.building.reading import Request, checked_age, read_occupation, read_request

USUAL_AGE = 28
_TOPIC_OF = {word: name for name, topic in TOPICS.items() for word in topic.words}
_GLUED_TOPIC = re.compile(
    rf"^(?:{'|'.join(sorted((w for w in _TOPIC_OF if not w.isascii()), reverse=True))})"
)


class BuildArgs(Whose):
    """An occupation, an age and a name in any order, or else a choice and what to pick for it."""

    words: str = Field("", max_length=1_000)


@action("build", system="coc", rank=24, traits=Trait.EDITS_SHEET | Trait.BUILDS)
def build(ctx: Context, args: BuildArgs) -> Result:
    """Make an investigator on an empty sheet, or show or change one of their choices."""
    sheet, line = ctx.table.character(args.user_id), Line(_GLUED_TOPIC.sub(r"\g<0> ", args.words))
    made = Investigator.on(ctx, sheet)
    if made and not line:
        offer, buttons = _offer(ctx, args.user_id)
        text = lines(summary(made), offer, say("coc_build.another"))
        return Result(text, {"choices": list(TOPICS)}, buttons=buttons)
    if is_filled(sheet) and line.keyword(*NAME_WORDS):
        if name := line.phrase():
            return rename(ctx, sheet, name)
        return Result(sheet.phrase("coc_build.how.name"), {"name": sheet.owner})
    if not (word := line.keyword(*_TOPIC_OF)):
        return _start(ctx, sheet, args.words, args.user_id)
    if made:
        return _choose(ctx, made, _TOPIC_OF[word], line.rest(), args.user_id)
    if is_filled(sheet) or _TOPIC_OF[word] not in ("age", "occupation"):
        raise sheet.refusal("coc_build.not_built")
    return _start(ctx, sheet, line.rest(), args.user_id)


@syntax("build", "build", system="coc")
@syntax("build", "车卡", "車卡", "建卡", glued=bool, system="coc")
def read_build(line: Line) -> Call:
    """Parse `/build` and `.车卡`. Quotation marks are kept, since they show which words are a name."""
    return build.call(user_id=line.last_mention(), words=line.rest())


def _start(ctx: Context, sheet: Character, words: str, user_id: str | None) -> Result:
    """Build what has been asked for, or ask for the next thing that is missing."""
    ctx.table.require_unlocked()
    request = read_request(ctx, words)
    example = words if request.occupation else say("coc_build.example")
    request = request.after_earlier_answers(ctx) if words else request
    typed = {} if request.name else typed_scores(sheet)
    if is_filled(sheet) and not request.name and (not typed or request.method):
        raise sheet.refusal("coc_build.filled", words=example)
    if request.name and not ctx.table.speaks_for(sheet.user):
        raise sheet.refusal("coc_build.not_own")
    sheet.require_editable()
    if not request.occupation:
        request.keep(ctx)
        return _ask(
            ctx,
            "method" if not (request.method or typed) else "occupation" if request.age else "age",
            user_id,
        )
    Request.delete(ctx.table, ctx.speaker.user)
    made = _new_investigator(ctx, sheet_to_fill(ctx, sheet, request.name), request, typed).stored(ctx)
    offer, buttons = _offer(ctx, user_id)
    return _report(ctx, made, lines(summary(made), offer), buttons)


def typed_scores(sheet: Character) -> dict[str, int]:
    """Return the characteristics on a sheet that has all eight and no skills, as one of `/coc`'s has."""
    known = {
        sheet.system.canonical(key): value
        for key, value in sheet.read_all().items()
        if sheet.system.knows(key)
    }
    known.pop("cash", None)
    scores = {key: value for key, value in known.items() if isinstance(value, int) and 0 < value <= HIGHEST}
    is_candidate = scores == known and set(CHARACTERISTICS) <= scores.keys() <= {
        *CHARACTERISTICS,
        "luck",
        "age",
    }
    return scores if is_candidate else {}


def _new_investigator(
    ctx: Context, sheet: Character, request: Request, typed: dict[str, int]
) -> Investigator:
    occupation, limits = read_occupation(ctx, request.occupation), Limits.of(ctx.table)
    # Dice could break the campaign's limits on characteristics.
    method = request.method or ("buy" if limits.points or limits.characteristic else "roll")
    if not (base := {key: typed[key] for key in CHARACTERISTICS if key in typed}):
        base = choices.rolled_scores(ctx, sheet) if method == "roll" else bought_scores(occupation, limits)
    plan = Plan(
        occupation=occupation.name,
        age=checked_age(request.age or typed.get("age", USUAL_AGE)),
        base=base,
        luck_rolls=(typed["luck"],) if "luck" in typed else (),
        is_modern=request.era == "modern",
    )
    return Investigator(sheet, plan, occupation, limits)


def _ask(ctx: Context, question: str, user_id: str | None) -> Result:
    occupations = choices.occupation_options(ctx)
    options = {"method": choices.method_options(ctx), "age": choices.age_options(ctx)}.get(
        question, occupations
    )
    buttons = [build_button(each.capitalize(), each, user_id) for each in options]
    text = say(f"coc_build.ask.{question}", occupations=listed(occupations))
    return Result(text, {"asks": question, "options": list(options)}, buttons=buttons)


def _offer(ctx: Context, user_id: str | None) -> tuple[Text, list[Button]]:
    """Return a line of what to type to see each choice, and the same as buttons."""
    words = [
        each[ctx.table.lang == "zh"] for each in (*(topic.words for topic in TOPICS.values()), NAME_WORDS)
    ]
    commands = listed(say("coc_build.command", words=word) for word in words)
    buttons = [build_button(word.capitalize(), word, user_id) for word in words]
    return say("coc_build.offer", commands=commands), buttons


def _choose(ctx: Context, made: Investigator, name: str, text: str, user_id: str | None) -> Result:
    topic = TOPICS[name]
    if not text:
        options = topic.options(ctx)
        buttons = [build_button(each.capitalize(), f"{name} {each}", user_id) for each in options]
        how = say(f"coc_build.how.{name}", options=listed(options))
        heading = made.sheet.phrase("coc_build.topic", text=topic.show(made))
        return Result(lines(heading, how), made.plan.model_dump(mode="json"), buttons=buttons)
    made.sheet.require_editable()
    changed = topic.change(ctx, made, text).stored(ctx, made)
    heading = made.sheet.phrase("coc_build.topic", text=topic.show(changed))
    return _report(ctx, changed, lines(heading, differences(made, changed)), [])


def _report(ctx: Context, made: Investigator, text: Text, buttons: list[Button]) -> Result:
    """Return the result of a change. Its many dice are left out, since the text has their totals."""
    result = report(ctx, made.sheet.items(), text)
    return replace(result, text=text, buttons=[*buttons, *result.buttons])
