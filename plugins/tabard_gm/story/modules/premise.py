"""Makes an outline of the model's plan for a premise."""

from typing import Any

from tabard.game import MAX_NAME_CHARS, Stack
from tabard.text import clip, letters, one_line
from tabard.wording import Lang, plain, render, say
from tabard_gm.model.response import Message
from tabard_gm.model.tool_formats import object_schema
from tabard_gm.receipts import without_marks
from tabard_gm.story.modules.evidence import amount_in, as_awarded, bears_out
from tabard_gm.story.modules.parts import clue_in, goods_in, headed_part, named_apart, part
from tabard_gm.story.outline import Outline, PartKind
from tabard_gm.story.scenario import MAX_SECTION_CHARS
from tabard_gm.story.secrets import texts_in

MAX_AMOUNTS = {"gp": 100, "sp": 500, "cp": 500, "xp": 300, "$": 200}
MAX_THINGS = 3
"""The most that a scene's treasure may be. No text stands behind it, and a premise can ask for anything."""

_MAX_LISTED = 6
_NOTHING = ("", "none", "na", "no", "nobody", "noone", "nothing", "null", "无", "没有", "暂无")
# The lengths keep a small model's whole plan within the limit on an answer.
_NAME, _LINE, _TEXT = ({"type": "string", "maxLength": most} for most in (60, 250, 700))
_SCENE = object_schema(name=_NAME, about=_TEXT, person=_NAME, clue=_LINE, monster=_NAME, treasure=_NAME)

PLAN_SCHEMA = object_schema(
    title=_NAME,
    truth=_TEXT,
    scenes={"type": "array", "items": _SCENE, "minItems": 3, "maxItems": 4},
    endings={"type": "array", "items": object_schema(name=_NAME, about=_LINE), "minItems": 2, "maxItems": 2},
    opening=_TEXT,
)


def text_of(written: Message, field: str) -> str:
    """Return all the text in a field of the model's answer, whatever its shape. A word for none is empty."""
    text = without_marks("\n".join(texts_in(written.get(field)))).strip()
    return "" if letters(text) in _NOTHING else clip(text, MAX_SECTION_CHARS)


def planned(written: Message, premise: str, lang: Lang) -> Outline:
    """Return the sections and parts of a plan. Its scenes and endings may be plain texts, as `places`."""
    outline = Outline()

    def add(kind: PartKind, item: Message) -> str:
        name = one_line(text_of(item, "name"), MAX_NAME_CHARS - 4) or plain(
            render(say(f"premise.{kind}"), lang)
        )
        heading = f"{name} {len(outline.sections)}" if name in outline.sections else name
        outline.sections[heading] = text_of(item, "about")
        outline.parts.append(headed_part(kind, heading, outline.sections[heading]))
        return heading

    if truth := text_of(written, "truth"):
        add("truth", {"about": truth})
    for scene in _listed(written.get("scenes") or written.get("places")) or [{}]:
        heading = add("scene", scene)
        if clue := text_of(scene, "clue"):
            outline.parts.append(clue_in(clue, heading, unnamed=heading))
        for kind in ("person", "monster"):
            name = text_of(scene, kind)
            if name and (made := part(kind, name, "", heading)).name not in (
                each.name for each in outline.of(kind)
            ):
                outline.parts.append(made)
        for goods in goods_in(text_of(scene, "treasure"))[:1]:
            if _is_modest(goods) and not bears_out(premise, goods):
                outline.parts.append(part("treasure", as_awarded(goods), "", heading))
    for ending in _listed(written.get("endings") or written.get("ending")):
        add("ending", ending)
    outline.parts = named_apart(outline.parts)
    return outline


def _listed(given: Any) -> list[Message]:
    """Return scenes or endings as objects. One that has no `about` is all description."""
    items = given[:_MAX_LISTED] if isinstance(given, list) else [given]
    shaped = (each if isinstance(each, dict) and "about" in each else {"about": each} for each in items)
    return [each for each in shaped if text_of(each, "about")]


def _is_modest(goods: str) -> bool:
    if found := amount_in(goods):
        return found[0].isdecimal() and int(found[0][:9]) <= MAX_AMOUNTS.get(found[1], 0)
    name, number = Stack.read(goods)
    return number <= MAX_THINGS and len(name) <= MAX_NAME_CHARS and not any(map(str.isdigit, name))
