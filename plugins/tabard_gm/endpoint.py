"""Requests to the model, through the `openai` SDK, with one layer of retries."""

import asyncio
import importlib
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from tabard.settings import Settings
from tabard.text import one_line
from tabard_gm.answer import Answer, Message, ModelError, read_answer

if TYPE_CHECKING:
    from openai import AsyncOpenAI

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


class Endpoint:
    def __init__(self, client: "AsyncOpenAI", settings: Settings) -> None:
        self._client = client
        self._settings = settings
        self._used_ids: set[str] = set()
        self._limit_name = "max_tokens"
        self._retry_after = 0.0

    async def ask(self, messages: list[Message], tools: list[Message]) -> Answer:
        """Only the request is ever repeated, so no tool call can run twice."""
        for pause in RETRY_PAUSES:
            try:
                return await self._ask_once(messages, tools)
            except ModelError as error:
                if error.kind not in ("busy", "unavailable") or self._retry_after > _LONGEST_PAUSE:
                    raise
            await asyncio.sleep(max(pause, self._retry_after))
        return await self._ask_once(messages, tools)

    async def _ask_once(self, messages: list[Message], tools: list[Message]) -> Answer:
        import openai

        extra = self._settings.llm_extra_body
        request: dict[str, Any] = {"model": self._settings.llm_model, "messages": messages}
        if tools:
            request["tools"] = tools
        if not extra.keys() & {"max_tokens", "max_completion_tokens"}:
            request[self._limit_name] = MAX_TOKENS
        self._retry_after = 0.0
        try:
            response = await self._client.chat.completions.with_raw_response.create(
                **request, extra_body=extra
            )
            body = json.loads(response.content, parse_constant=str)
        except openai.APIStatusError as error:
            text, wait = error.response.text, error.response.headers.get("retry-after", "")
            if "max_completion_tokens" in text and "max_tokens" in request:
                self._limit_name = "max_completion_tokens"
                return await self._ask_once(messages, tools)
            self._retry_after = float(wait) if wait.replace(".", "", 1).isdecimal() else 0.0
            raise self._failure(error.status_code, text) from None
        except (openai.OpenAIError, ValueError, RecursionError) as error:
            raise ModelError("unavailable", type(error).__name__) from None
        if isinstance(body, dict) and body.get("error"):
            raise self._failure(502, json.dumps(body["error"], ensure_ascii=False))
        return read_answer(body, self._used_ids)

    def _failure(self, status: int, body: str) -> ModelError:
        by_status = _STATUSES.get(
            status, "unavailable" if status >= 500 or status in (408, 409) else "rejected"
        )
        kind = next(
            (kind for kind, signs in _SIGNS.items() if re.search(signs, body, re.IGNORECASE)), by_status
        )
        if key := self._settings.llm_api_key:
            body = body.replace(key, "***")
        return ModelError(kind, f"HTTP {status} {one_line(body, 300)}")


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Endpoint]:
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
        yield Endpoint(client, settings)
