"""Resolves a turn with a small model, which only has to say what kind of thing each player does.

Offered every tool and a whole briefing, such a model rolls a check for nearly everything. Shown a scene, a
line and some examples, it picks the right kind, and the kind decides the tool.
"""

import json
import tomllib
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from tabard.actions import Context
from tabard.fights import turn_order
from tabard.game import Table
from tabard.game.targets import targets
from tabard.wording import Lang
from tabard_gm.model.client import ModelClient
from tabard_gm.model.errors import ModelError
from tabard_gm.model.response import Message, ToolCall, json_within
from tabard_gm.model.tokens import as_json, cut_to
from tabard_gm.model.tool_formats import call_schema, constrained_reply, reply_in
from tabard_gm.story import prompts
from tabard_gm.story.memory.memory import Memory
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import newcomers
from tabard_gm.story.state import PlayerLine, Story
from tabard_gm.story.tools.runner import StoryToolRunner
from tabard_gm.story.turn.briefing import Briefing
from tabard_gm.story.turn.module_notes import present_scene
from tabard_gm.story.world import World

MAX_SORTED_LINES = 4
"""Each takes one of the turn's requests."""
_MAX_NARRATION_TOKENS = 300
_MAX_ENDINGS = 6
_NO_TOOL: Message = {"parameters": {"properties": {}}}


class _Kind(BaseModel):
    """A kind of thing that a player does."""

    means: str
    tool: str = ""
    arguments: list[str] = []
    """Those of the tool's that the model gives. One that ends in `?` may be left out."""
    is_described: bool = False
    """Whether it takes the module to say what comes of it. For any other, the receipts tell the narrator."""
    perceived: dict[Lang, str] = {}
    when: Literal["peace", "fight", "always"] = "peace"


class _Question(NamedTuple):
    """The request that sorts one line."""

    kinds: dict[str, _Kind]
    messages: list[Message]
    fields: Message


def can_sort(table: Table, lines: list[PlayerLine]) -> bool:
    """Whether a turn's lines are few, and none needs more than a kind, as a new character does."""
    is_plain = not any(line.is_keeper for line in lines) and not newcomers(table)
    return is_plain and len(lines) <= MAX_SORTED_LINES


async def resolve_by_kind(model: ModelClient, runner: StoryToolRunner, briefing: Briefing) -> str:
    """Run the call that each line's kind stands for, and return what the characters perceive."""
    done: list[str] = []
    told: list[str] = []
    is_described = False
    lang = await runner.draft.read(lambda ctx: ctx.table.lang)
    for line in briefing.lines:
        if line.is_typed or line.is_hint:
            is_described = True
            continue
        kind, outcome = await _sort(model, runner, line)
        if kind.tool == "start_fight" and "error" not in outcome and model.requests_left > MAX_SORTED_LINES:
            kind, outcome = await _sort(model, runner, line)  # Now it is the fight's first action.
        done.append(as_json(speaker=line.name, **outcome))
        told += filter(None, [kind.perceived.get(lang)])
        is_described |= kind.is_described or "error" in outcome
    if not is_described:
        return " ".join(told)
    (instructions, whole, shorter), ending = briefing.describing, "\n".join([*done, prompts.IN_PROSE[lang]])
    for text in (whole, shorter):
        try:
            return await model.write(instructions, f"{text}\n{ending}")
        except ModelError as error:
            if error.kind not in ("too_long", "cut_off"):
                raise
    return " ".join(told)  # The narrator still has the lines and the receipts.


async def _sort(model: ModelClient, runner: StoryToolRunner, line: PlayerLine) -> tuple[_Kind, Message]:
    """Ask for a line's kind, run its call, and return the kind with what came of the call."""
    tools = {each["name"]: each for each in await runner.schemas()}
    (kinds, messages, fields), _ = await runner.draft.run(partial(_question, line, tools))
    answer = reply_in(json_within((await model.ask(messages, fields, spare=2)).text))
    kind = kinds.get(str(answer.pop("kind", "")), kinds["talk"])
    if not kind.tool:
        return kind, {}
    (result,) = await runner.perform([ToolCall("", kind.tool, answer | {"character": line.user})])
    return kind, result if isinstance(result, dict) else {"result": result}


def _question(line: PlayerLine, tools: dict[str, Message], ctx: Context) -> _Question:
    """Return the request for a line. Only its last message changes from turn to turn."""
    table, outline = ctx.table, Outline.load(ctx.table)
    is_fight, choices = turn_order().is_open(table), _choices(table, outline)
    kinds = {
        name: kind
        for name, kind in _written()[0].items()
        if kind.when in ("always", "fight" if is_fight else "peace")
        and kind.tool in ("", *tools)
        and (kind.tool not in ("reveal", "end_story") or choices[kind.arguments[0]])
    }
    rows = [prompts.SORT, *(f"{name}: {kind.means}" for name, kind in kinds.items())]
    skills = ["Skills: " + ", ".join(choices["skill"])] if choices["skill"] and not is_fight else []
    messages: list[Message] = [
        {"role": "system", "content": "\n".join([*rows, *skills])},
        *_examples(table, kinds, tools),
        {"role": "user", "content": _situation(ctx, outline, line)},
    ]
    schemas = [_schema(name, kind, tools.get(kind.tool, _NO_TOOL), choices) for name, kind in kinds.items()]
    return _Question(kinds, messages, constrained_reply({"anyOf": schemas}))


def _choices(table: Table, outline: Outline) -> dict[str, list[str]]:
    """Return, by argument, the only values that it may have. With none listed, it may have any."""
    world, system = World(table), table.system
    clues = outline.of("clue", world.section(outline)) if outline.sections else []
    unfound = [each.name for each in clues if not world.knows("clue", each.name)]
    return {
        "skill": [system.label(key, table.lang) for key in system.skills()],
        "clue": unfound,
        "name": unfound,
        "target": [each.name for each in targets(table)],
        "next": [each.name for each in outline.of("scene")],
        "ending": [each.name for each in outline.of("ending")],
    }


def _schema(name: str, kind: _Kind, tool: Message, choices: dict[str, list[str]]) -> Message:
    wanted = [each.rstrip("?") for each in kind.arguments if each != "clue?" or choices["clue"]]
    properties = {
        each: {"type": "string", "enum": choices[each]} if choices.get(each) else own
        for each in wanted
        if (own := tool["parameters"]["properties"].get(each))
    }
    required = [each for each in kind.arguments if each in properties]
    return call_schema({"parameters": {"properties": properties, "required": required}}, "kind", name)


def _situation(ctx: Context, outline: Outline, line: PlayerLine) -> str:
    """Return the module's notes on the scene, what was last narrated, and the line."""
    table = ctx.table
    told = next((each.narration for each in reversed(Memory.load(table).turns) if each.narration), "")
    notes = present_scene(ctx, outline, line.text) if outline.sections else {}
    return as_json(
        endings=[f"{each.name}: {each.about}" for each in outline.of("ending")[:_MAX_ENDINGS]],
        notes=notes,
        fighters=[each.name for each in targets(table)],
        scene=cut_to(_MAX_NARRATION_TOKENS, told or Story.load(table).opening),
        player=line.text,
    )


def _examples(table: Table, kinds: dict[str, _Kind], tools: dict[str, Message]) -> Iterator[Message]:
    """Yield the examples that fit the table as earlier messages, which such a model follows best."""
    system = table.system
    actions = tools["act"]["parameters"]["properties"]["action"]["enum"] if "act" in tools else []
    for example in _written()[1]:
        scene, said, answer = example[table.lang]
        if example["kind"] not in kinds or ("action" in answer and answer["action"] not in actions):
            continue
        if keys := answer.get("skill"):
            answer = {"skill": system.label(next(filter(system.attribute, keys), keys[0]), table.lang)}
        yield {"role": "user", "content": as_json(scene=scene, player=said)}
        reply = {"reply": {"kind": example["kind"], **answer}}
        yield {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)}


@cache
def _written() -> tuple[dict[str, _Kind], list[dict[str, Any]]]:
    written = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text("utf-8"))
    return {name: _Kind(**each) for name, each in written["kinds"].items()}, written["examples"]
