"""Trying the configured model for `tabard doctor`, by the requests that a turn would make."""

import asyncio

from tabard.settings import Settings
from tabard_gm.answer import Answer, Message, ModelError
from tabard_gm.dialects import dialect_for
from tabard_gm.endpoint import Usage, connect

_ROLL = {
    "name": "roll_dice",
    "description": "Roll dice, such as 3d6+2. Never make up a roll.",
    "parameters": {
        "type": "object",
        "properties": {"expression": {"type": "string", "description": "The dice"}},
        "required": ["expression"],
    },
}


async def try_talking(settings: Settings) -> ModelError | None:
    """Gives what went wrong, if anything did."""
    try:
        await _ask(settings, "Answer in one word.", "Say: ready", {})
    except ModelError as error:
        return error
    return None


async def try_calling(settings: Settings) -> ModelError | None:
    """Whether it calls a tool when plainly told to, in the settings' mode."""
    dialect = dialect_for(settings, [_ROLL])
    instructions = dialect.instructions("You run a tabletop game. You can roll only with roll_dice.")
    try:
        answer = await _ask(settings, instructions, "Roll 2d6 with roll_dice.", dialect.fields(True))
    except ModelError as error:
        return error
    if any(call.name == _ROLL["name"] and call.arguments for call in dialect.read(answer).calls):
        return None
    return ModelError(
        "no_answer", "it wrote a call as text" if answer.has_call_as_text else "it made no call"
    )


async def _ask(settings: Settings, instructions: str, text: str, fields: Message) -> Answer:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
    try:
        async with connect(settings, Usage()) as endpoint, asyncio.timeout(settings.llm_timeout):
            return await endpoint.ask(messages, fields)
    except TimeoutError:
        raise ModelError("timeout") from None
