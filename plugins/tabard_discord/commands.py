"""The declared actions as slash commands with typed options, and the way back from one to its action."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cache
from typing import Any

from tabard.actions import Action, Command, Person, PersonOrNpc, is_marked, say
from tabard.game import system_names
from tabard.text import one_line
from tabard.wording import Phrase, catalog, plain, render

Path = tuple[str, ...]

_MAX_SUBCOMMANDS = 25
_MAX_COMMAND_CHARS = 8_000
_IN_SERVERS_AND_DMS = {"type": 1, "contexts": [0, 1], "integration_types": [0]}

Json = dict[str, Any]

MAX_CHOICES = 25
MAX_LABEL_CHARS = 100
TEXT = "text"
"""The one option of an action whose arguments don't fit Discord's types."""

_MAX_OPTIONS = 25
_MAX_STRING_CHARS = 6_000
_MAX_NUMBER = 2**53 - 1


def slash_commands(commands: Iterable[Command]) -> list[Json]:
    """Return the body of the request that registers every command."""
    return [
        {**_described(command.name, command.about), **_IN_SERVERS_AND_DMS, "options": _options(command)}
        for command in commands
    ]


def action_at(command: Command, path: Path) -> Action | None:
    """Return the action that a slash command's subcommands lead to, or None if it is one text option.

    Of several rule systems' actions with that name, it is the shared one, or else the first system's.

    Raises:
        KeyError: If there is no such subcommand.
    """
    return _paths(command)[path] if _tree(command) is not None else None


def _options(command: Command) -> list[Json]:
    tree = _tree(command)
    return [_text_option(command.name, is_required=False), *_file_option(command)] if tree is None else tree


@cache
def _paths(command: Command) -> dict[Path, Action]:
    """Return a command's actions by their subcommands.

    Discord nests two levels at most, and what has subcommands can't be run bare, so it repeats its word.
    """
    names = [action.name for action in command.actions.values()]
    paths = {}
    for action in command.actions.values():
        words = action.name.split()
        if any(name.startswith(f"{action.name} ") for name in names) and len(words) < 3:
            words.append(words[-1])
        paths[(words[1], "-".join(words[2:])) if len(words) > 2 else tuple(words[1:])] = action
    return paths


@cache
def _tree(command: Command) -> list[Json] | None:
    """Return a command's options or subcommands, or None if they are more than Discord takes."""
    paths = _paths(command)
    if () in paths:
        return _options_of(paths[()])
    top: list[Json] = []
    groups: dict[str, list[Json]] = {}
    for (*group, name), action in paths.items():
        if group and group[0] not in groups:
            top.append({**_group(command, group[0]), "options": groups.setdefault(group[0], [])})
        subcommand = {
            **_described(name, action.about),
            "type": Kind.SUBCOMMAND,
            "options": _options_of(action),
        }
        (groups[group[0]] if group else top).append(subcommand)
    is_narrow = all(len(level) <= _MAX_SUBCOMMANDS for level in (top, *groups.values()))
    size = _size({**_described(command.name, command.about), "options": top})
    return top if is_narrow and size <= _MAX_COMMAND_CHARS else None


def _group(command: Command, word: str) -> Json:
    own = f"command.{command.name} {word}"
    return {**_described(word, say(own) if own in catalog else command.about), "type": Kind.GROUP}


def _size(node: Json) -> int:
    """Return a command's length as Discord counts it, with only the longest language of each text."""
    texts = [node.get("description", ""), *node.get("description_localizations", {}).values()]
    inner = [*node.get("options", ()), *node.get("choices", ())]
    return len(node["name"]) + max(map(len, texts)) + len(str(node.get("value", ""))) + sum(map(_size, inner))


class Kind(IntEnum):
    """Discord's types of option."""

    SUBCOMMAND = 1
    GROUP = 2
    STRING = 3
    INTEGER = 4
    BOOLEAN = 5
    USER = 6
    NUMBER = 10
    ATTACHMENT = 11


# Widest first: an argument that takes several of these is offered as the first.
_KINDS = {"string": Kind.STRING, "number": Kind.NUMBER, "integer": Kind.INTEGER, "boolean": Kind.BOOLEAN}


def _described(name: str, about: Phrase) -> Json:
    """Return a name and its descriptions. One missing or too long would fail the whole registration."""
    system, _, shared = about.key.partition(".")
    if system in system_names() and shared.startswith("action.") and shared in catalog:
        about = say(shared)  # A slash command serves every game that has it.
    text = about if about.key in catalog else name
    english, chinese = (one_line(plain(render(text, lang)), MAX_LABEL_CHARS) for lang in ("en", "zh"))
    localised = {"zh-CN": chinese, "zh-TW": chinese}
    return {"name": name, "description": english, "description_localizations": localised}


def _options_of(action: Action) -> list[Json]:
    """Return the options of an action's slash command, which serves every rule system that has the name."""
    options, file = _all_options(action), _file_option(action.by_system.values())
    if _is_too_wide(action):
        options = [_text_option(action.name, any(option["required"] for option in options))]
    return sorted([*file, *options], key=lambda option: not option["required"])


def _file_option(actions: Iterable[Action]) -> list[Json]:
    """Return the one option for a file, if any of the actions takes one. It is never required."""
    for action in actions:
        if file := action.file_argument:
            about = _described(file.name, action.about_option(file.name))
            return [{**about, "type": Kind.ATTACHMENT, "required": False}]
    return []


def _is_too_wide(action: Action) -> bool:
    return len(_all_options(action)) + len(_file_option(action.by_system.values())) > _MAX_OPTIONS


def takes_text(action: Action) -> bool:
    """Whether an action's arguments are given as one option of typed text."""
    return _typed_options(action) is None or _is_too_wide(action)


@cache
def _all_options(action: Action) -> list[Json]:
    """Return the union of the systems' options. One is required only if every system requires it."""
    actions = dict.fromkeys([action, *action.by_system.values()])
    by_name: dict[str, list[Json]] = {}
    for each in actions:
        if (options := _typed_options(each)) is None:
            options = [_text_option(each.name, any(field.is_required() for field in each.options.values()))]
        for option in options:
            by_name.setdefault(option["name"], []).append(option)
    return [_widest(forms, len(forms) == len(actions)) for forms in by_name.values()]


def _widest(forms: list[Json], is_in_all: bool) -> Json:
    """Return an option that takes whatever any of several with one name takes."""
    first = forms[0]
    is_one_type = all(form["type"] == first["type"] for form in forms)
    option = {
        key: first[key] for key in first if is_one_type and all(f.get(key) == first[key] for f in forms)
    }
    if "choices" not in option and any("choices" in form or "autocomplete" in form for form in forms):
        option["autocomplete"] = True
    named = {key: value for key, value in first.items() if key == "name" or key.startswith("description")}
    return {
        **named,
        "type": Kind.STRING,
        **option,
        "required": is_in_all and all(f["required"] for f in forms),
    }


def _text_option(command: str, is_required: bool) -> Json:
    """Return the option that takes what would be typed after a command."""
    about = say("discord.as_typed", command=command)
    return {**_described(TEXT, about), "type": Kind.STRING, "required": is_required}


@cache
def _typed_options(action: Action) -> list[Json] | None:
    """Return an option for each argument, or None if one of them is a list or an object."""
    options = []
    for name, field in action.options.items():
        if (shape := _shape(action, name)) is None:
            return None
        about = _described(name, action.about_option(name))
        options.append({**about, "required": field.is_required(), **shape})
    for name in npc_options(action):
        about = _described(name, say("discord.npc"))
        options.append({**about, "required": False, "type": Kind.STRING, "autocomplete": True})
    return options


@cache
def npc_options(action: Action) -> dict[str, str]:
    """Return the extra options that name an NPC, each with its argument. Discord lists only users."""
    arguments = (name for name, field in action.options.items() if is_marked(field, PersonOrNpc))
    return {"npc" if name == "user_id" else f"{name}_npc": name for name in arguments}


def offered_values(action: Action, name: str) -> list[Any]:
    """Return the fixed values that any rule system allows for an argument."""
    actions = (each for each in action.by_system.values() if name in each.options)
    return list(dict.fromkeys(value for each in actions for value in _allowed_values(each, name)))


def _allowed_values(action: Action, name: str) -> list[Any]:
    """Return the values of a `Literal` or an enum, or nothing if others are allowed too."""
    listed = [[form["const"]] if "const" in form else form.get("enum") for form in _forms(action)[name]]
    return [value for values in listed for value in values or () if value is not None] if all(listed) else []


def _shape(action: Action, name: str) -> Json | None:
    """Return an argument's type, choices and limits, or None if Discord has no such type."""
    if is_marked(action.options[name], Person):
        return {"type": Kind.USER}
    forms = _forms(action)[name]
    types = {form.get("type", "string") for form in forms}
    if not types or not types <= _KINDS.keys():
        return None
    kind = next(kind for type, kind in _KINDS.items() if type in types)
    if kind is Kind.BOOLEAN:
        return {"type": kind}
    values = _allowed_values(action, name)
    if 0 < len(values) <= MAX_CHOICES and all(map(fits_label, values)):
        return {"type": kind, "choices": [choice(value, kind) for value in values]}
    suggests = {"autocomplete": True} if values or action.suggester(name) else {}
    return {"type": kind, **suggests, **(_limits(forms[0]) if len(forms) == 1 else {})}


def fits_label(value: Any) -> bool:
    """Whether a value can be shown as a choice."""
    return 0 < len(str(value)) <= MAX_LABEL_CHARS


def choice(value: Any, kind: int) -> Json:
    """Return a value as one of an option's choices."""
    return {"name": str(value), "value": str(value) if kind == Kind.STRING else value}


def _limits(form: Mapping[str, Any]) -> Json:
    """Return the limits that Discord can check as the user types. The action checks them all again."""
    known = (
        ("minimum", "min_value", _MAX_NUMBER),
        ("maximum", "max_value", _MAX_NUMBER),
        ("maxLength", "max_length", _MAX_STRING_CHARS),
    )
    return {theirs: form[ours] for ours, theirs, most in known if ours in form and abs(form[ours]) <= most}


@cache
def _forms(action: Action) -> dict[str, list[Json]]:
    """Return for each argument the JSON Schema of every form that it may take, null aside."""
    schema = action.args.model_json_schema(by_alias=False)

    def forms(node: Json) -> list[Json]:
        if "$ref" in node:
            return forms(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if choices := node.get("anyOf") or node.get("oneOf"):
            return [form for each in choices for form in forms(each)]
        return [] if node.get("type") == "null" else [node]

    return {name: forms(schema["properties"][name]) for name in action.options}
