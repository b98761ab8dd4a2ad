"""Noticing that a local server has read only a part of a prompt.

Ollama and LM Studio cut a prompt that is longer than their context, and report no error. The only sign is the
count of tokens that they say they have read.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from tabard_gm.answer import Message
from tabard_gm.errors import ModelError
from tabard_gm.tokens import fewest_tokens_in

MIN_CONTEXT_TOKENS = 1_000
"""No server cuts a prompt to less. A lower count comes from a gateway that doesn't count truly."""


class TruncationCheck:
    """Follows one turn's requests, since each must be read as longer than the one that it continues."""

    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._read = 0

    def require_whole(self, messages: list[Message], fields: Mapping[str, Any], read: int) -> None:
        """Raise `ModelError` if `read` tokens are too few for this request."""
        tools = [tool["function"] for tool in fields.get("tools", ())]
        fewest = _fewest(messages) + sum(fewest_tokens_in(_descriptions(tool)) for tool in tools)
        if self._messages and messages[: len(self._messages)] == self._messages:
            fewest = max(fewest, self._read + _fewest(messages[len(self._messages) :]))
        if MIN_CONTEXT_TOKENS <= read < fewest:
            raise ModelError("too_long", f"the server read {read:,} tokens of at least {fewest:,}")
        self._messages, self._read = messages, read


def _fewest(messages: Sequence[Message]) -> int:
    """The model's own messages don't count, since a template may leave out their thoughts and calls."""
    return sum(fewest_tokens_in(each["content"]) for each in messages if each["role"] != "assistant")


def _descriptions(tool: Message) -> str:
    """What any template shows of a tool."""
    arguments = (f"{name} {each['description']}" for name, each in tool["parameters"]["properties"].items())
    return " ".join([tool["name"], tool["description"], *arguments])
