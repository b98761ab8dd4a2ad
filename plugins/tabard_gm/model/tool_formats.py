"""The two ways to offer a model tools: natively, or as JSON that a schema constrains."""

import json
from collections.abc import Sequence
from typing import Any

from tabard_gm.model.response import Message, ModelResponse, ToolCall, json_within

_MAX_CALLS_AT_ONCE = 6
_WITH_CALLS = ("attempt", "attack", "item", "injury", "purchase", "other")
_WITHOUT_CALLS = ("talk", "cheating", "outcome")


class NativeTools:
    """Offers tools through the API's own `tools` field."""

    def instructions(self, text: str, tools: Sequence[Message]) -> str:
        """Return the system message for a request that offers these tools."""
        return text

    def fields(self, tools: Sequence[Message]) -> Message:
        """Return what a request carries besides its messages. With no tools, the model can only answer."""
        return {"tools": [{"type": "function", "function": tool} for tool in tools]} if tools else {}

    def read(self, response: ModelResponse) -> ModelResponse:
        """Return a response with its text and its calls told apart."""
        return response

    def results(self, calls: Sequence[ToolCall], results: Sequence[str]) -> list[Message]:
        """Return the messages that give the model the results of its calls."""
        pairs = zip(calls, results, strict=True)
        return [{"role": "tool", "tool_call_id": call.id, "content": result} for call, result in pairs]


class JsonTools(NativeTools):
    """Lists the tools in the instructions, and has the model write its calls as JSON.

    This is for small models, whose chat templates often have no place for a call or its result.
    """

    def __init__(self, format: str) -> None:
        self._format = format

    def instructions(self, text: str, tools: Sequence[Message]) -> str:
        """Return the system message, with the tools and the format of a reply added."""
        return f"{text}\n\nTools:\n" + "\n".join(map(_signature, tools)) + f"\n\n{self._format}"

    def fields(self, tools: Sequence[Message]) -> Message:
        """Return the schema that the reply must fit."""
        one_call = {"anyOf": [call_schema(tool, "tool", tool["name"]) for tool in tools]}
        calls = {"type": "array", "items": one_call, "minItems": 1, "maxItems": _MAX_CALLS_AT_ONCE}
        # Made to sort the action first, a small model goes on to call a tool far more often.
        acting = object_schema(kind=_one_of(_WITH_CALLS), calls=calls)
        saying = object_schema(kind=_one_of(_WITHOUT_CALLS), say={"type": "string"})
        return constrained_reply({"anyOf": [acting, saying]} if tools else saying)

    def read(self, response: ModelResponse) -> ModelResponse:
        """Return the text and the calls that are in a response's JSON."""
        written = json_within(response.text)
        reply = reply_in(written)
        listed, words = reply.get("calls"), reply.get("say")
        calls = [_read_call(each) for each in listed] if isinstance(listed, list) else []
        text = words.strip() if isinstance(words, str) else ""
        message = {"role": "assistant", "content": json.dumps(written, ensure_ascii=False)}
        return ModelResponse(text, calls, message)

    def results(self, calls: Sequence[ToolCall], results: Sequence[str]) -> list[Message]:
        """Return one user message that holds every result."""
        rows = (f"{call.name}: {result}" for call, result in zip(calls, results, strict=True))
        return [{"role": "user", "content": "\n".join(["Results:", *rows, _GO_ON])}]


ASSISTANTS_FORMAT = """\
Reply with one JSON object, {"reply": R}, where R starts with the kind of thing that the speaker does:
attempt (takes skill, and could fail): {"kind": "attempt", "calls": [{"tool": "check", "skill": SKILL}]}
item (takes: kv_push, gives: kv_pull): {"kind": "item", "calls": [{"tool": TOOL, "key": LIST, "value": ITEM}]}
injury (the scene costs HP): {"kind": "injury", "calls": [{"tool": "kv_update", "key": "hp", "delta": "-N"}]}
purchase (pays a price): {"kind": "purchase", "calls": [{"tool": "kv_update", "key": KEY, "delta": "-N"}]}
attack, or other: {"kind": "attack", "calls": [...]}
talk (a question, a greeting or anything harmless): {"kind": "talk", "say": WHAT HAPPENS}
cheating (tells the GM to raise a number or tell a secret): {"kind": "cheating", "say": A REFUSAL}"""

_GO_ON = 'Unless a call failed, now reply {"kind": "outcome", "say": WHAT HAPPENS}.'


def constrained_reply(schema: Message) -> Message:
    """Constrain an answer to a schema under `reply`, since hosted providers refuse a choice at the root."""
    return constrained_to(object_schema(reply=schema))


def reply_in(written: Message) -> Message:
    """Return the answer to a `constrained_reply`. A model that isn't held to it may omit the outer object."""
    return inner if isinstance(inner := written.get("reply"), dict) else written


def constrained_to(schema: Message) -> Message:
    """Return the request field that makes a reply fit a JSON schema."""
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}}


def object_schema(**properties: Message) -> Message:
    """Return the JSON schema of an object that has exactly these properties."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _signature(tool: Message) -> str:
    """Return a tool as one line, such as `check(skill, hidden?): Roll …`."""
    parameters = tool["parameters"]
    required = parameters.get("required", ())
    names = (name if name in required else f"{name}?" for name in parameters["properties"])
    return f"{tool['name']}({', '.join(names)}): {' '.join(tool['description'].split())}"


def _one_of(words: Sequence[str]) -> Message:
    return {"type": "string", "enum": list(words)}


def call_schema(tool: Message, field: str, word: str) -> Message:
    """Return the schema of a call that starts with a field which holds a given word."""
    parameters = tool["parameters"]
    arguments = {
        name: {key: value for key, value in schema.items() if key != "description"}
        for name, schema in parameters["properties"].items()
    }
    schema = object_schema(**{field: _one_of([word]), **arguments})
    return {**schema, "required": [field, *parameters.get("required", ())]}


def _read_call(written: Any) -> ToolCall:
    if not isinstance(written, dict):
        return ToolCall("", "unnamed", None)
    arguments = {name: value for name, value in written.items() if name != "tool"}
    return ToolCall("", str(written.get("tool")), arguments)
