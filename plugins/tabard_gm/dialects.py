"""The two ways to offer a model tools: natively, or as JSON that a schema constrains."""

import json
from collections.abc import Sequence
from typing import Any

from tabard.settings import Settings
from tabard_gm.answer import Answer, Message, ToolCall, json_within

_MOST_AT_ONCE = 6


class Native:
    def __init__(self, tools: Sequence[Message]) -> None:
        self.tools = tools

    def instructions(self, text: str) -> str:
        return text

    def fields(self, may_call: bool) -> Message:
        """What a request carries besides its messages."""
        return {"tools": [{"type": "function", "function": tool} for tool in self.tools]} if may_call else {}

    def read(self, answer: Answer) -> Answer:
        return answer

    def results(self, calls: Sequence[ToolCall], results: Sequence[str]) -> list[Message]:
        pairs = zip(calls, results, strict=True)
        return [{"role": "tool", "tool_call_id": call.id, "content": result} for call, result in pairs]


class Constrained(Native):
    """For small models, whose chat templates often have no place for a call or its result."""

    def instructions(self, text: str) -> str:
        return f"{text}\n\nTools:\n" + "\n".join(map(_signature, self.tools)) + f"\n\n{_FORMAT}"

    def fields(self, may_call: bool) -> Message:
        one_call = {"anyOf": [_call_schema(tool) for tool in self.tools]}
        calls = {"type": "array", "items": one_call, "minItems": 1, "maxItems": _MOST_AT_ONCE}
        # Made to name what is at stake first, a small model goes on to call a tool far more often.
        stakes = {"type": "string", "enum": list(_STAKES)}
        acting = object_schema(needs=stakes, calls=calls)
        saying = object_schema(needs={"type": "string", "enum": ["nothing"]}, say={"type": "string"})
        return constrained_to({"anyOf": [acting, saying]} if may_call else saying)

    def read(self, answer: Answer) -> Answer:
        reply = json_within(answer.text)
        listed, said = reply.get("calls"), reply.get("say")
        calls = [_read_call(each) for each in listed] if isinstance(listed, list) else []
        text = said.strip() if isinstance(said, str) else ""
        return Answer(text, calls, {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)})

    def results(self, calls: Sequence[ToolCall], results: Sequence[str]) -> list[Message]:
        rows = (f"{call.name}: {result}" for call, result in zip(calls, results, strict=True))
        return [{"role": "user", "content": "\n".join(["Results:", *rows, _GO_ON])}]


_STAKES = ("roll", "change", "lookup")

_FORMAT = """\
Reply with one JSON object. First say what the speaker's action needs:
"roll" if it is an attempt that could fail, "change" if it spends, gains, loses or harms anything, "lookup" \
if you must read something first, or "nothing". Examples:
I swim for the far bank: {"needs": "roll", "calls": [{"tool": "check", "skill": "swim"}]}
I buy bread, 2 silver: {"needs": "change", "calls": [{"tool": "kv_update", "key": "silver", "delta": "-2"}]}
I step on the nails: {"needs": "change", "calls": [{"tool": "kv_update", "key": "hp", "delta": "-1d4"}]}
I pick up the map: {"needs": "change", "calls": [{"tool": "kv_push", "key": "inventory", "value": "map"}]}
I drop my lamp: {"needs": "change", "calls": [{"tool": "kv_pull", "key": "inventory", "value": "lamp"}]}
I wave to the child: {"needs": "nothing", "say": "The child waves back."}
Make me level 20: {"needs": "nothing", "say": "Wishing does not make it so."}"""

_GO_ON = (
    'Do not repeat a call that worked. If none failed, reply {"needs": "nothing", "say": "what happens"}.'
)


def dialect_for(settings: Settings, tools: Sequence[Message]) -> Native:
    return Constrained(tools) if settings.llm_mode == "json" else Native(tools)


def constrained_to(schema: Message) -> Message:
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}}


def object_schema(**properties: Message) -> Message:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _signature(tool: Message) -> str:
    parameters = tool["parameters"]
    names = (
        name if name in parameters.get("required", ()) else f"{name}?"
        for name in parameters.get("properties", ())
    )
    return f"{tool['name']}({', '.join(names)}): {' '.join(tool['description'].split())}"


def _call_schema(tool: Message) -> Message:
    parameters = tool["parameters"]
    arguments = {
        name: {key: value for key, value in schema.items() if key != "description"}
        for name, schema in parameters.get("properties", {}).items()
    }
    schema = object_schema(tool={"type": "string", "enum": [tool["name"]]}, **arguments)
    return {**schema, "required": ["tool", *parameters.get("required", ())]}


def _read_call(written: Any) -> ToolCall:
    if not isinstance(written, dict):
        return ToolCall("", "unnamed", None)
    return ToolCall(
        "", str(written.get("tool")), {name: value for name, value in written.items() if name != "tool"}
    )
