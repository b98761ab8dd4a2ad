"""`/build` and `/levelup` as forms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tabard.actions import Button, Context, Text, listed, say
from tabard.building import is_filled, name_inputs
from tabard.content import CompendiumEntry
from tabard.controls import MAKE, Form, Input, Link, Option, forms, tools
from tabard.game import Character
from tabard_dnd.building import kit
from tabard_dnd.building.build import build, plan_of
from tabard_dnd.building.defaults import Kind, defaults
from tabard_dnd.building.describe import is_worth_offering, option_labels, topics_of
from tabard_dnd.building.levels import MAX_LEVEL
from tabard_dnd.building.levelup import levelup
from tabard_dnd.building.names import squeezed
from tabard_dnd.building.openings import openings
from tabard_dnd.building.picking import Selection
from tabard_dnd.building.plan import FEAT, Plan
from tabard_dnd.building.reading import read_classes, read_level
from tabard_dnd.building.scoring import ROLLABLE
from tabard_dnd.compendium.classes import CharacterClass, Race
from tabard_dnd.compendium.spells import Spell
from tabard_dnd.controls.spells import level_name
from tabard_dnd.scores import ABILITIES, number

_CHOICES = Link(say("controls.choices"), "choices")


@tools.declare("dnd")
def building_tools(ctx: Context, sheet: Character) -> Iterator[Link]:
    """Offer the next level, and the choices of a character who has a class."""
    if 0 < number(sheet, "level") < MAX_LEVEL:
        yield Link(say("build_form.levelup"), "levelup")
    if sheet.has("class"):
        yield _CHOICES


@forms(MAKE, "dnd")
def build_form(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Ask for what `/build` needs. The defaults give the simplest character to play."""
    name = name_inputs(ctx, sheet)
    if is_filled(sheet) and not name:
        return
    classes = _entries(sheet, ctx.compendium.all(CharacterClass))
    races = _entries(sheet, (each for each in ctx.compendium.all(Race) if not each.subraces))
    inputs = [
        *name,
        Input("class", say("build_form.class"), "one", "Fighter", classes, argument="words"),
        Input("race", say("build_form.race"), "one", "Human", races, argument="words"),
        Input("level", say("build_form.level"), "number", 1, least=1, most=MAX_LEVEL, argument="words"),
    ]
    yield Form(
        "build", say("controls.create"), build.call(), inputs, about=say("build_form.about"), then=_CHOICES
    )


@forms("levelup", "dnd")
def levelup_form(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Ask which class gains how many levels, and how hit points are found."""
    own = read_classes(ctx.compendium, sheet)
    level, names = sum(each.level for each in own) or read_level(sheet), {each.name for each in own}
    others = (each for each in ctx.compendium.all(CharacterClass) if each.name not in names)
    classes = [
        *_entries(sheet, (each.entry for each in own)),
        *_entries(sheet, others, say("build_form.multiclass") if own else ""),
    ]
    ways = [Option("", say("build_form.average")), Option("true", say("build_form.roll"))]
    inputs = [
        Input("class_name", say("build_form.class"), "one", options=classes),
        Input("to", say("build_form.to"), "number", level + 1, least=level + 1, most=MAX_LEVEL),
        Input("roll", say("build_form.hit_points"), "one", options=ways),
    ]
    about, call = sheet.phrase("build_form.levelup_about", level=level), levelup.call(multiclass=True)
    yield Form("levelup", say("build_form.levelup"), call, inputs, about=about, then=_CHOICES)


def _entries(sheet: Character, entries: Iterable[CompendiumEntry], group: Text = "") -> list[Option]:
    return [Option(each.name, each.label(sheet.lang), group) for each in entries]


@forms("choices", "dnd")
def choice_forms(ctx: Context, sheet: Character, kind: str) -> Iterator[Form]:
    """Give a form for each of a character's choices, or for those of one kind, such as `spell`."""
    plan = plan_of(ctx, sheet)
    if plan.is_built and not kind:
        yield _scores(sheet, plan)
    for topic in topics_of(plan):
        rules, picked = defaults().topics[topic], plan.picked(topic)
        if kind in ("", rules.kind) and is_worth_offering(plan, topic):
            gain = " +1" if rules.kind == "ability" else ""
            shown = listed(label + gain for label in option_labels(ctx, rules.kind, picked))
            form = _form(topic, rules.en[0], shown if picked else say("build_form.open"))
            if topic == "improvements":
                yield _improvements(ctx, plan, form)
            else:
                yield replace(
                    form, inputs=_equipment(ctx, plan) if topic == "equipment" else [_picks(ctx, plan, topic)]
                )


def _form(topic: str, word: str, shown: Text) -> Form:
    title = say(f"build.topic.{topic}")
    return Form(topic, say("controls.save"), build.call(words=word), title=title, folded=shown, stays=True)


def _scores(sheet: Character, plan: Plan) -> Form:
    labels = {key: sheet.system.label(key, sheet.lang) for key in ABILITIES}
    numbers = [
        Input(
            key,
            label,
            "number",
            plan.base_scores[key],
            least=ROLLABLE[0],
            most=ROLLABLE[-1],
            is_required=True,
            argument="words",
            costs=defaults().point_costs,
        )
        for key, label in labels.items()
    ]
    return replace(
        _form("scores", "scores", " · ".join(f"{labels[key]} {plan.base_scores[key]}" for key in labels)),
        inputs=[
            *numbers,
            Input("rolled", say("build_form.rolled"), "flag", argument="words", words="rolled"),
        ],
        about=say("build_form.scores_about"),
        buttons=[
            Button(say(f"build.{way}_button"), build.call(words=f"scores {way}"))
            for way in ("roll", "standard")
        ],
        budget=defaults().points,
    )


def _options(ctx: Context, kind: Kind, names: Sequence[str]) -> list[Option]:
    """Return options whose values are one word each, so that several can be sent in a row."""
    return list(map(Option, map(squeezed, names), option_labels(ctx, kind, names)))


def _picks(ctx: Context, plan: Plan, topic: str) -> Input:
    kind, selection, picked = defaults().topics[topic].kind, Selection(plan, topic), plan.picked(topic)
    names = sorted({*picked, *selection.offered()})
    offered = _options(ctx, kind, names)
    if topic == "spells":
        levels = [spell.level if (spell := ctx.compendium.get(Spell, name)) else 1 for name in names]
        offered = [
            each._replace(group=level_name(n)) for n, each in sorted(zip(levels, offered, strict=True))
        ]
    asked = Input(topic, say(f"build.topic.{topic}"), options=offered, argument="words", if_changed=True)
    if len(selection.openings) == len(picked) == 1:
        return replace(asked, kind="one", value=squeezed(picked[0]))
    return replace(asked, kind="many", value=list(map(squeezed, picked)), most=len(selection.openings))


def _equipment(ctx: Context, plan: Plan) -> list[Input]:
    choices = enumerate(zip(kit.offers(plan), plan.picked("equipment"), strict=False), 1)
    return [
        Input(
            f"equipment{at}",
            say("build_form.choice", number=at),
            "one",
            squeezed(picked),
            _options(ctx, "item", list(offer)),
            argument="words",
        )
        for at, (offer, picked) in choices
    ]


def _improvements(ctx: Context, plan: Plan, form: Form) -> Form:
    """Ask for the points since the last feat, which are all that one call can replace, or else for two."""
    picked = list(plan.picked("improvements"))
    latest = picked[len(picked) - picked[::-1].index(FEAT) :] if FEAT in picked else picked
    if not latest or len(picked) < len(openings(plan, "improvements")):
        latest = plan.priority[:1] * 2
    abilities = _options(ctx, "ability", ABILITIES)
    return replace(
        form,
        inputs=[
            Input(f"point{at}", say("build_form.plus_one"), "one", name, abilities, argument="words")
            for at, name in enumerate(latest, 1)
        ],
        about=say("build_form.improvements_about"),
        buttons=[Button(say("build_form.feat"), build.call(words=f"improve {FEAT}"))],
    )
