"""Lists of names on a sheet: the features, and the adding and removing that spells share with them."""

from collections.abc import Iterable, Iterator

from tabard.actions import Button, Context, registry, say
from tabard.controls import Form, Input, Item, Link, Listing, forms, lists, options
from tabard.game import MISSING, Character
from tabard.text import clip
from tabard_dnd.compendium.classes import CharacterFeature
from tabard_dnd.training import names_in

MAX_LISTED = 400
MAX_TEXT_CHARS = 2_000

_PUSH, _PULL = "kv push", "kv pull"
_MAX_NAME_CHARS = 60


def is_plain_list(sheet: Character, key: str) -> bool:
    """Whether forms can keep a value as a list of names. Any other, such as a text, keeps its box."""
    value = sheet.read(key)
    is_list = value is MISSING or (value == names_in(sheet, key)[:MAX_LISTED])
    return is_list and _PUSH in registry


def adding_form(sheet: Character, key: str, known: Iterable[str]) -> Form:
    """Return the form that adds a name to a list."""
    label, held = say("dnd_controls.name"), set(names_in(sheet, key))
    others = options(name for name in known if name not in held)
    name = Input("value", label, options=others, most=_MAX_NAME_CHARS, is_required=True)
    return Form("add", say("controls.add"), registry[_PUSH].call(key=sheet.label(key)), [name], stays=True)


def removing_buttons(sheet: Character, key: str, name: str) -> list[Button]:
    """Return the button that takes a name out of a list, if it can be."""
    if not is_plain_list(sheet, key):
        return []
    return [Button(say("controls.remove"), registry[_PULL].call(key=sheet.label(key), value=name))]


@lists.declare("dnd")
def feature_list(ctx: Context, sheet: Character) -> Listing | None:
    """List the features."""
    if not is_plain_list(sheet, "features"):
        return None
    items = [Item(name, forms="feature") for name in dict.fromkeys(names_in(sheet, "features"))]
    new = Link(say("dnd_controls.add_feature"), "new feature")
    return Listing("features", say("dnd_controls.features"), items, [new], ["features"], is_folded=True)


@forms("feature", "dnd")
def feature_form(ctx: Context, sheet: Character, name: str) -> Iterator[Form]:
    """Read or remove a feature."""
    entry = ctx.compendium.get(CharacterFeature, name)
    for label, call in removing_buttons(sheet, "features", name):
        yield Form("remove", label, call, about=clip(entry.text, MAX_TEXT_CHARS) if entry else "")


@forms("new feature", "dnd")
def new_feature(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Add a feature or a feat by its name."""
    if is_plain_list(sheet, "features"):
        known = (each.label(sheet.lang) for each in ctx.compendium.all(CharacterFeature))
        yield adding_form(sheet, "features", known)
