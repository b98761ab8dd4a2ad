"""`/build` as forms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tabard.actions import Button, Context, Text, lines, say
from tabard.building import is_filled, name_inputs
from tabard.controls import MAKE, Form, Input, Link, Option, forms, tools
from tabard.game import Character
from tabard_coc.building import describe
from tabard_coc.building.build import USUAL_AGE, build, typed_scores
from tabard_coc.building.characteristics import (
    CHARACTERISTICS,
    HIGHEST,
    HIGHEST_AT_START,
    OLDEST,
    USUAL_POINTS,
    YOUNGEST,
    lowest_at_start,
)
from tabard_coc.building.choices import TOPICS
from tabard_coc.building.investigator import Investigator
from tabard_coc.building.limits import Limits
from tabard_coc.building.occupations import Occupation
from tabard_coc.building.plan import Plan
from tabard_coc.building.points import CREDIT, MYTHOS
from tabard_coc.skills import known_skills, skill_label

_CHOICES = Link(say("controls.choices"), "choices")
_METHODS = ("roll", "buy")
_MAX_SKILL_CHARS = 60


@tools.declare("coc")
def building_tools(ctx: Context, sheet: Character) -> Iterator[Link]:
    """Offer the choices of an investigator that `/build` made, or to build on eight characteristics."""
    if Plan.on(sheet):
        yield _CHOICES
    elif typed_scores(sheet):
        yield Link(say("coc_form.finish"), "finish")


@forms(MAKE, "coc")
def build_form(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Ask for what `/build` needs."""
    name, limits = name_inputs(ctx, sheet), Limits.of(ctx.table)
    if is_filled(sheet) and not name:
        return
    methods = [Option(each, say(f"coc_form.{each}")) for each in _METHODS]
    usual = "buy" if limits.points or limits.characteristic else "roll"
    method = Input("method", say("coc_form.scores"), "one", usual, methods, argument="words")
    inputs = [*name, _occupation(ctx), _age(USUAL_AGE), method, _era()]
    yield Form(
        "build", say("controls.create"), build.call(), inputs, about=say("coc_form.about"), then=_CHOICES
    )


@forms("finish", "coc")
def finishing_form(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Ask for the rest of an investigator whose characteristics are typed."""
    inputs = [_occupation(ctx), _age(typed_scores(sheet).get("age", USUAL_AGE)), _era()]
    yield Form("build", say("controls.create"), build.call(), inputs, then=_CHOICES)


def _occupation(ctx: Context, held: str = "") -> Input:
    known = [Option(each.name, each.label(ctx.table.lang)) for each in ctx.compendium.all(Occupation)]
    return Input("occupation", say("coc_form.occupation"), "one", held, known, argument="words")


def _age(held: int) -> Input:
    return _number("age", say("coc_form.age"), held, YOUNGEST, OLDEST)


def _era(is_modern: bool = False) -> Input:
    eras = [Option(each, say(f"coc_form.{each}")) for each in ("classic", "modern")]
    return Input("era", say("coc_form.era"), "one", eras[is_modern].value, eras, argument="words")


def _number(name: str, label: Text, held: int, least: int, most: int) -> Input:
    """Return a number's input. What is held always fits, so that it never stands in the way of the rest."""
    least, most = min(least, held), max(most, held)
    return Input(name, label, "number", held, least=least, most=most, is_required=True, argument="words")


def _named(made: Investigator, key: str, held: int, least: int, most: int) -> Input:
    asked = _number(key, skill_label(key, made.sheet.lang), held, least, most)
    return replace(asked, words=f"{key} {{}}")


@forms("choices", "coc")
def choice_forms(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Give a form for each of an investigator's choices."""
    if not (made := Investigator.on(ctx, sheet)):
        return
    plan, credit = made.plan, made.plan.skills.get(CREDIT, 0)
    yield _scores(made)
    yield _form("age", "age", str(plan.age), [_age(plan.age)], describe.age_line(made))
    if plan.ageing.shared_loss:
        yield _losses(made)
    occupation, skills = [_occupation(ctx, plan.occupation)], TOPICS["occupation"].show(made)
    yield _form("occupation", "occupation", made.occupation.label(sheet.lang), occupation, skills)
    yield _skills(made)
    rating = _number("credit", say("coc_form.credit"), credit, *made.occupation.credit)
    yield _form("credit", "credit", str(credit), [rating], TOPICS["credit"].show(made))
    era = _era(plan.is_modern)
    yield _form("era", "era", say(f"coc_form.{era.value}"), [era])


def _form(name: str, word: str, shown: Text, inputs: Sequence[Input], about: Text = "") -> Form:
    title, call = say(f"coc_form.{name}"), build.call(words=word)
    return Form(name, say("controls.save"), call, inputs, title, about, shown, stays=True)


def _scores(made: Investigator) -> Form:
    base = made.plan.base
    inputs = [
        replace(_named(made, key, base[key], lowest_at_start(key), HIGHEST_AT_START), if_changed=True)
        for key in CHARACTERISTICS
    ]
    rolled = Input("rolled", say("coc_form.rolled"), "flag", argument="words", words="rolled")
    shown = describe.named_numbers(made.sheet, base)
    return replace(
        _form("scores", "scores", shown, [*inputs, rolled], say("coc_form.scores_about")),
        buttons=[Button(say(f"coc_form.{way}_again"), build.call(words=f"scores {way}")) for way in _METHODS],
        budget=made.limits.points or max(USUAL_POINTS, sum(base.values())),
    )


def _losses(made: Investigator) -> Form:
    ageing, losses = made.plan.ageing, made.plan.age_losses
    shared = {key: losses.get(key, 0) for key in ageing.shared_among}
    inputs = [_named(made, key, loss, 0, ageing.shared_loss) for key, loss in shared.items()]
    shown = describe.named_numbers(made.sheet, {key: -loss for key, loss in shared.items() if loss})
    return replace(_form("losses", "age", shown, inputs), budget=ageing.shared_loss)


def _skills(made: Investigator) -> Form:
    budget, held = made.budget, made.plan.skills
    raised = sorted(
        budget.points_on(held).keys() - {CREDIT}, key=lambda key: skill_label(key, made.sheet.lang)
    )
    others = [key for key in known_skills() if key not in (*raised, CREDIT, MYTHOS)]
    inputs = [
        replace(
            _named(made, key, max(budget.base(key), held.get(key, 0)), budget.base(key), HIGHEST),
            if_changed=True,
            group="" if key in raised else say("coc_form.other_skills"),
        )
        for key in (*raised, *others)
    ]
    group, hint = say("coc_form.speciality"), say("coc_form.speciality_hint")
    inputs += [
        Input("speciality", group, most=_MAX_SKILL_CHARS, hint=hint, group=group, argument="words"),
        Input("value", say("coc_form.value"), "number", least=1, most=HIGHEST, group=group, argument="words"),
    ]
    about = lines(describe.points_line(made), say("coc_form.skills_about"))
    shown = describe.named_numbers(
        made.sheet, {key: held[key] for key in sorted(raised, key=lambda key: -held[key])}
    )
    reset = Button(say("coc_form.reset"), build.call(words="skills reset"))
    return replace(_form("skills", "skills", shown, inputs, about), buttons=[reset])
