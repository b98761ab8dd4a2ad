"""The tool-calling loop. Every call that the model makes is a step of one draft."""

import json
from typing import Any

from tabard.actions import Action, Refusal
from tabard.actions.draft import Draft
from tabard.actions.failures import explain_failure
from tabard.actions.tools import tool_call, tool_schema
from tabard.dice import DiceError
from tabard.text import clip
from tabard.wording import plain, render
from tabard_gm.answer import Answer, Message, ModelError, ToolCall
from tabard_gm.endpoint import Endpoint

MAX_REQUESTS = 8
MAX_TOOL_CALLS = 24
_LONGEST_RESULT = 12_000

_TRY_AGAIN = {
    "role": "user",
    "content": "That was not an answer. Call a tool properly, or answer in plain text.",
}
_WRAP_UP = {"role": "user", "content": "No more tools can be used. Answer now, from the results so far."}


class Loop:
    def __init__(
        self, endpoint: Endpoint, draft: Draft, opening: list[Message], tools: dict[str, Action]
    ) -> None:
        self._endpoint = endpoint
        self._draft = draft
        self._instructions, *self._past, now = opening
        self._turn = [now]
        self._tools = tools
        self._calls_left = MAX_TOOL_CALLS
        self._requests_left = MAX_REQUESTS

    async def run(self) -> str:
        """The model's closing words."""
        offered = [{"type": "function", "function": tool_schema(action)} for action in self._tools.values()]
        rounds: list[object] = []
        has_fumbled = False
        while self._requests_left > 1 and self._calls_left > 0:
            answer = await self._ask(offered)
            if answer.calls:
                self._turn.append(answer.message)
                for call in answer.calls:
                    result = clip(json.dumps(await self._perform(call), ensure_ascii=False), _LONGEST_RESULT)
                    self._turn.append({"role": "tool", "tool_call_id": call.id, "content": result})
                rounds.append([(call.name, call.arguments) for call in answer.calls])
                if rounds[-3:] == [rounds[-1]] * 3:  # Twice may be two attacks; three times is a rut.
                    break
            elif _is_final(answer):
                return answer.text
            elif has_fumbled:
                raise ModelError("no_answer")
            else:
                has_fumbled = True
                self._turn.append(_TRY_AGAIN)
        self._turn.append(_WRAP_UP)
        if not _is_final(answer := await self._ask([])):
            raise ModelError("no_answer")
        return answer.text

    async def _ask(self, offered: list[Message]) -> Answer:
        self._requests_left -= 1
        try:
            return await self._endpoint.ask([self._instructions, *self._past, *self._turn], offered)
        except ModelError as error:
            if error.kind != "too_long" or not self._past:
                raise
        self._past = []
        return await self._endpoint.ask([self._instructions, *self._turn], offered)

    async def _perform(self, call: ToolCall) -> Any:
        self._calls_left -= 1
        if self._calls_left < 0:
            return {"error": f"Not run: a turn has at most {MAX_TOOL_CALLS} tool calls."}
        if call.name not in self._tools:
            return {"error": f"There is no such tool. The tools are: {', '.join(self._tools)}."}
        if call.arguments is None:
            return {"error": "The arguments are not a valid JSON object. Nothing was done."}
        try:
            return (await self._draft.run(tool_call(self._tools[call.name], call.arguments))).value.data
        except (Refusal, DiceError) as refusal:
            return {"error": plain(render(explain_failure(refusal), "en"))}


def _is_final(answer: Answer) -> bool:
    return bool(answer.text) and not answer.calls and not answer.has_call_as_text
