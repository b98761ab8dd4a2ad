"""The tool-calling loop: ask the model, run its calls on a draft, and ask again until it has finished."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from tabard.actions import Action, Refusal
from tabard.actions.tools import tool_call, tool_schema
from tabard.dice import DiceError
from tabard.engine import Draft, explain_failure
from tabard.game import Json
from tabard.text import clip
from tabard.wording import plain, render
from tabard_gm.model.client import ModelClient
from tabard_gm.model.errors import ModelError
from tabard_gm.model.response import Message, ModelResponse, ToolCall
from tabard_gm.model.tool_formats import ASSISTANTS_FORMAT, JsonTools, NativeTools

MAX_TOOL_CALLS = 24
MAX_RESULT_CHARS = 12_000

_TRY_AGAIN = "That was not an answer. Call a tool properly, or give your closing words."
_WRAP_UP = "No more tools can be used. Answer now, from the results so far."


class ToolRunner:
    """Offers a model its tools, and runs the calls that it makes."""

    json_format = ASSISTANTS_FORMAT
    """How a model with no native tools is to write its calls."""

    def __init__(self, draft: Draft, tools: dict[str, Action]) -> None:
        self.draft = draft
        self.tools = tools
        self.withheld: set[Action] = set()
        """The tools that are not on offer. A call of one runs all the same, since this only saves tokens."""
        self.calls_left = MAX_TOOL_CALLS

    @property
    def offered(self) -> dict[str, Action]:
        """The tools that the model is offered, by name."""
        return {name: action for name, action in self.tools.items() if action not in self.withheld}

    def closing_words(self) -> str | None:
        """Return the closing words if the last calls have given them, so that none are asked for."""
        return None

    async def schemas(self) -> list[Message]:
        """Return the definitions of the tools for the next request."""
        return [tool_schema(action) for action in self.offered.values()]

    async def perform(self, calls: list[ToolCall]) -> list[Json]:
        """Run one response's calls in order. A refused call gives an error that the model can act on."""
        return [await self._perform(call) for call in calls]

    async def run(self, action: Action, arguments: dict[str, Any]) -> Json:
        """Run one call as a step of the draft, and return its data."""
        return (await self.draft.run(tool_call(action, arguments))).value.data

    def explain(self, refusal: Refusal | DiceError) -> str:
        """Return a refusal as the model is told of it."""
        return plain(render(explain_failure(refusal), "en"))

    async def _perform(self, call: ToolCall) -> Json:
        self.calls_left -= 1
        if self.calls_left < 0:
            return {"error": f"Not run: a turn has at most {MAX_TOOL_CALLS} tool calls."}
        if call.name not in self.tools:
            return {"error": f"There is no such tool. The tools are: {', '.join(self.offered)}."}
        if call.arguments is None:
            return {"error": "The arguments are not a valid JSON object. Nothing was done."}
        try:
            return await self.run(self.tools[call.name], call.arguments)
        except (Refusal, DiceError) as refusal:
            error = self.explain(refusal)
        if call.name not in self.offered and (toolset := self.tools[call.name].toolset):
            error += f" {toolset.hint}"
        return {"error": error.strip()}


class TurnPrompt(NamedTuple):
    """The first messages of a turn.

    Earlier turns are part of `text`, since providers want fields of their own on old assistant messages.
    """

    instructions: str
    text: str
    shorter: str
    """The same with less of the past, for a model that can't read it all."""


class ToolLoop:
    """One turn's exchange with the model, from the prompt to its closing words.

    Args:
        spare: How many requests to leave for what follows the loop.
    """

    def __init__(self, model: ModelClient, runner: ToolRunner, prompt: TurnPrompt, spare: int = 0) -> None:
        self._model = model
        self._runner = runner
        self._prompt = prompt
        self._spare = spare
        self.tool_format = (
            JsonTools(runner.json_format) if model.settings.llm_mode == "json" else NativeTools()
        )
        self._turn: list[Message] = []
        self._done: list[str] = []
        """Each call with its result, as a line of text."""

    async def run(self, objection: Callable[[str], str | None] = lambda words: None) -> str:
        """Run the model's calls until it has finished, and return its closing words.

        Args:
            objection: Returns what is wrong with the words, if anything. The model is told of it only once.

        Raises:
            ModelError: If the model gives no usable answer.
        """
        rounds: list[object] = []
        has_failed = has_objected = False
        while self._requests_left > 1 and self._runner.calls_left > 0:
            response = await self._ask(may_call=True)
            if response.calls:
                rounds.append([(call.name, call.arguments) for call in response.calls])
                # Twice may be two attacks; a third time means that it is stuck.
                if rounds[-3:] == [rounds[-1]] * 3:
                    break
                await self._perform(response)
                if (words := self._runner.closing_words()) is not None:
                    if has_objected or not (fault := objection(words)):
                        return words
                    has_objected = True
                    self._add(fault)
            elif response.fault:
                if has_failed:
                    raise ModelError("no_answer", response.fault)
                has_failed = True
                self._add(_TRY_AGAIN)
            elif has_objected or self._requests_left < 2 or not (fault := objection(response.text)):
                return response.text
            else:
                has_objected = True
                self._turn.append(response.message)
                self._add(fault)
        # Some providers refuse past calls in a request with no tools, and others ignore `tool_choice`.
        self._turn = []
        self._add("\n".join(["Your calls so far:", *self._done, _WRAP_UP]))
        if (response := await self._ask(may_call=False)).fault:
            raise ModelError("no_answer", response.fault)
        return response.text

    @property
    def _requests_left(self) -> int:
        return self._model.requests_left - self._spare

    async def _perform(self, response: ModelResponse) -> None:
        results = await self._runner.perform(response.calls)
        shown = [clip(json.dumps(each, ensure_ascii=False), MAX_RESULT_CHARS) for each in results]
        self._turn += [response.message, *self.tool_format.results(response.calls, shown)]
        self._done += [
            f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)} gave {result}"
            for call, result in zip(response.calls, shown, strict=True)
        ]

    def _add(self, text: str) -> None:
        self._turn.append({"role": "user", "content": text})

    async def _ask(self, may_call: bool) -> ModelResponse:
        """Send the turn so far. Shorten the prompt, or switch to JSON tools, if a refusal calls for it."""
        instructions, text, shorter = self._prompt
        tools = await self._runner.schemas()
        system = {"role": "system", "content": self.tool_format.instructions(instructions, tools)}
        messages = _in_turns([system, {"role": "user", "content": text}, *self._turn])
        fields = self.tool_format.fields(tools if may_call else [])
        try:
            return self.tool_format.read(await self._model.ask(messages, fields, self._spare))
        except ModelError as error:
            if error.kind == "too_long" and text != shorter:
                self._prompt = self._prompt._replace(text=shorter)
            elif error.kind == "no_tools" and not isinstance(self.tool_format, JsonTools):
                self.tool_format = JsonTools(self._runner.json_format)
            else:
                raise
        return await self._ask(may_call)


def _in_turns(messages: list[Message]) -> list[Message]:
    """Join each user message to a user or tool message before it. Many chat templates refuse them apart."""
    joined: list[Message] = []
    for message in messages:
        if message["role"] == "user" and joined[-1]["role"] in ("user", "tool"):
            joined[-1] = {**joined[-1], "content": f"{joined[-1]['content']}\n\n{message['content']}"}
        else:
            joined.append(message)
    return joined
