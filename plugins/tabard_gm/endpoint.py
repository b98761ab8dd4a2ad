"""Requests to the model, through the `openai` SDK, with one layer of retries."""

import asyncio
import importlib
import json
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from tabard.settings import Settings
from tabard.text import one_line
from tabard.wording import Phrase, say
from tabard_gm.answer import Answer, Message, ModelError, read_answer
from tabard_gm.tokens import tokens_in

if TYPE_CHECKING:
    from openai import AsyncOpenAI

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_REQUESTS = 8
MAX_TOKENS = 4_096
RETRY_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 20.0

# Providers agree on neither status nor code, so a failure is known by what its body says.
_SIGNS = {
    "too_long": r"context_length_exceeded|maximum context length|prompt is too long|range of input length"
    r"|exceed_context_size_error",
    "no_credit": r"insufficient_quota|exceeded_current_quota|arrearage|insufficient balance|\W1113\W",
    "filtered": r"content exists risk|data_inspection_failed|content_filter|\W1301\W|moderation|flagged",
}
_STATUSES = {401: "bad_key", 402: "no_credit", 403: "bad_key", 404: "not_found", 429: "busy"}

_newer_limit: set[str] = set()
"""The models that have asked for `max_completion_tokens`, so that each turn need not find it out."""


@dataclass
class Usage:
    requests: int = 0
    tokens: int = 0
    cached: int = 0


class Endpoint:
    """One turn's way to the model. Retries count towards its cap, so the cap holds whatever goes wrong."""

    def __init__(self, client: "AsyncOpenAI", settings: Settings, usage: Usage) -> None:
        self._client = client
        self.settings = settings
        self._usage = usage
        self._used_ids: set[str] = set()
        self._retry_after = 0.0

    @property
    def requests_left(self) -> int:
        return MAX_REQUESTS - self._usage.requests

    async def ask(self, messages: list[Message], fields: Mapping[str, Any] = {}, spare: int = 0) -> Answer:
        """Only the request is ever repeated, so no tool call can run twice. `spare` ones are left unused."""
        failure, pauses = ModelError("no_answer", "too many requests"), iter(RETRY_PAUSES)
        while self.requests_left > spare:
            try:
                return await self._ask_once(messages, fields)
            except ModelError as error:
                failure = error
            if failure.kind == "other_limit":
                failure = ModelError("rejected", "the token limit's name")
                continue
            pause = next(pauses, None)
            if (
                failure.kind not in ("busy", "unavailable")
                or pause is None
                or self._retry_after > _LONGEST_PAUSE
            ):
                break
            await asyncio.sleep(max(pause, self._retry_after))
        raise failure

    async def write(self, instructions: str, text: str, fields: Mapping[str, Any] = {}) -> str:
        """Plain text in answer to one message, with no tools."""
        answer = await self.ask(
            [{"role": "system", "content": instructions}, {"role": "user", "content": text}], fields
        )
        if not answer.text or answer.calls or answer.has_call_as_text:
            raise ModelError("no_answer")
        return answer.text

    async def _ask_once(self, messages: list[Message], fields: Mapping[str, Any]) -> Answer:
        import openai

        extra = self.settings.llm_extra_body
        request: dict[str, Any] = {"model": self.settings.llm_model, "messages": messages}
        if not extra.keys() & {"max_tokens", "max_completion_tokens"}:
            request["max_completion_tokens" if self._name in _newer_limit else "max_tokens"] = MAX_TOKENS
        self._usage.requests += 1
        self._retry_after = 0.0
        try:
            # As extra fields, the tools skip the SDK's type walk, which holds the loop for 20 ms.
            response = await self._client.chat.completions.with_raw_response.create(
                **request, extra_body={**fields, **extra}
            )
            body = json.loads(response.content, parse_constant=str)
        except openai.APIStatusError as error:
            text, wait = error.response.text, error.response.headers.get("retry-after", "")
            if "max_completion_tokens" in text and "max_tokens" in request:
                _newer_limit.add(self._name)
                raise ModelError("other_limit") from None
            self._retry_after = float(wait) if wait.replace(".", "", 1).isdecimal() else 0.0
            raise self._failure(error.status_code, text) from None
        except (openai.OpenAIError, ValueError, RecursionError) as error:
            raise ModelError("unavailable", type(error).__name__) from None
        if isinstance(body, dict) and body.get("error"):
            raise self._failure(502, json.dumps(body["error"], ensure_ascii=False))
        self._count({**request, **fields}, body)
        return read_answer(body, self._used_ids)

    @property
    def _name(self) -> str:
        return f"{self.settings.llm_base_url} {self.settings.llm_model}"

    def _count(self, request: Message, body: Any) -> None:
        spent = _count_at(body, "usage", "prompt_tokens") + _count_at(body, "usage", "completion_tokens")
        self._usage.tokens += spent or tokens_in(json.dumps([request, body], ensure_ascii=False))
        self._usage.cached += _count_at(body, "usage", "prompt_tokens_details", "cached_tokens") or _count_at(
            body, "usage", "prompt_cache_hit_tokens"
        )

    def _failure(self, status: int, body: str) -> ModelError:
        by_status = _STATUSES.get(
            status, "unavailable" if status >= 500 or status in (408, 409) else "rejected"
        )
        kind = next(
            (kind for kind, signs in _SIGNS.items() if re.search(signs, body, re.IGNORECASE)), by_status
        )
        if key := self.settings.llm_api_key:
            body = body.replace(key, "***")
        return ModelError(kind, f"HTTP {status} {one_line(body, 300)}")


def _count_at(value: Any, *path: str) -> int:
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value if isinstance(value, int) and 0 < value < 10**8 else 0


def failure_of(error: ModelError | TimeoutError) -> Phrase:
    """The table's one sentence. The cause goes to the log."""
    failure = error if isinstance(error, ModelError) else ModelError("timeout")
    log.warning("The model at TABARD_LLM_BASE_URL gave no answer (%s).", failure)
    return say(f"gm.failed.{failure.kind}")


@asynccontextmanager
async def connect(settings: Settings, usage: Usage) -> AsyncIterator[Endpoint]:
    def build() -> "AsyncOpenAI":
        openai = importlib.import_module("openai")
        client: AsyncOpenAI = openai.AsyncOpenAI(
            base_url=settings.llm_base_url,
            api_key=settings.llm_api_key or "none",  # Local servers need no key, but the SDK does.
            max_retries=0,
        )
        client.chat.completions  # noqa: B018 - the SDK imports this part on first use
        return client

    # Importing the SDK takes about a second, which must not be a second in which no table is served.
    async with await asyncio.to_thread(build) as client:
        yield Endpoint(client, settings, usage)


async def in_time(settings: Settings, usage: Usage, work: Callable[[Endpoint], Awaitable[T]]) -> T:
    """Work with a connection and a time limit of its own. Whatever goes wrong is a `ModelError`."""
    try:
        async with connect(settings, usage) as endpoint, asyncio.timeout(settings.llm_timeout):
            return await work(endpoint)
    except TimeoutError:
        raise ModelError("timeout") from None
