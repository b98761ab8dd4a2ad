"""The tool-calling loop: ask, run the calls, and ask again, until the model has its closing words."""

import json
from collections.abc import Callable
from typing import NamedTuple

from tabard.text import clip
from tabard_gm.answer import Answer, Message, ModelError
from tabard_gm.dialects import dialect_for
from tabard_gm.endpoint import Endpoint
from tabard_gm.toolbox import Toolbox

_LONGEST_RESULT = 12_000

_TRY_AGAIN = "That was not an answer. Call a tool properly, or give your closing words."
_WRAP_UP = "No more tools can be used. Answer now, from the results so far."


class Opening(NamedTuple):
    instructions: str
    messages: list[Message]
    shorter: list[Message]
    """The same with less of the past, for a model that can't read it all."""


class Loop:
    def __init__(self, endpoint: Endpoint, toolbox: Toolbox, opening: Opening, spare: int = 0) -> None:
        """`spare` requests are left for what follows the loop."""
        self._endpoint = endpoint
        self._toolbox = toolbox
        self._opening = opening
        self._spare = spare
        self._dialect = dialect_for(endpoint.settings, toolbox.schemas)
        self._turn: list[Message] = []

    async def run(self, objection: Callable[[str], str | None] = lambda words: None) -> str:
        """The model's closing words. An `objection` to them is put to it once."""
        rounds: list[object] = []
        has_fumbled = has_objected = False
        while self._requests_left > 1 and self._toolbox.calls_left > 0:
            answer = await self._ask(may_call=True)
            if answer.calls:
                results = await self._toolbox.perform(answer.calls)
                shown = [clip(json.dumps(each, ensure_ascii=False), _LONGEST_RESULT) for each in results]
                self._turn += [answer.message, *self._dialect.results(answer.calls, shown)]
                rounds.append([(call.name, call.arguments) for call in answer.calls])
                if rounds[-3:] == [rounds[-1]] * 3:  # Twice may be two attacks; three times is a rut.
                    break
            elif not _is_final(answer):
                if has_fumbled:
                    raise ModelError("no_answer")
                has_fumbled = True
                self._add(_TRY_AGAIN)
            elif has_objected or self._requests_left < 2 or not (fault := objection(answer.text)):
                return answer.text
            else:
                has_objected = True
                self._turn.append(answer.message)
                self._add(fault)
        self._add(_WRAP_UP)
        if not _is_final(answer := await self._ask(may_call=False)):
            raise ModelError("no_answer")
        return answer.text

    @property
    def _requests_left(self) -> int:
        return self._endpoint.requests_left - self._spare

    def _add(self, text: str) -> None:
        self._turn.append({"role": "user", "content": text})

    async def _ask(self, may_call: bool) -> Answer:
        instructions, messages, shorter = self._opening
        system = {"role": "system", "content": self._dialect.instructions(instructions)}
        try:
            fields = self._dialect.fields(may_call)
            return self._dialect.read(
                await self._endpoint.ask([system, *messages, *self._turn], fields, self._spare)
            )
        except ModelError as error:
            if error.kind != "too_long" or messages == shorter:
                raise
        self._opening = self._opening._replace(messages=shorter)
        return await self._ask(may_call)


def _is_final(answer: Answer) -> bool:
    return bool(answer.text) and not answer.calls and not answer.has_call_as_text
