"""Sends requests to the model through the `openai` SDK, with one layer of retries."""

import asyncio
import ipaddress
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from tabard.engine import Draft
from tabard.settings import Settings
from tabard.text import is_whole, one_line
from tabard_gm.model.budget import Meter
from tabard_gm.model.errors import ModelError, read_refusal
from tabard_gm.model.providers import RequestForm, host_of
from tabard_gm.model.response import Message, ModelResponse, read_response
from tabard_gm.model.tokens import Prompt, require_whole, tokens_in

if TYPE_CHECKING:
    from openai import AsyncOpenAI

T = TypeVar("T")

MAX_REQUESTS = 8
MAX_LISTED_MODELS = 1_000
RETRY_PAUSES = (0.5, 2.0)
MAX_PAUSE_SECONDS = 20.0
CONNECT_SECONDS = 10.0

_WORTH_A_RETRY = ("busy", "unavailable", "interrupted", "proxy")


class ModelClient:
    """One turn's connection to the model. Retries count towards `MAX_REQUESTS`, so it always holds."""

    def __init__(self, client: "AsyncOpenAI", settings: Settings, meter: Meter) -> None:
        self._client = client
        self.settings = settings
        self.requests_left = MAX_REQUESTS
        self._meter = meter
        self._form = RequestForm(settings)
        self._last_prompt: Prompt | None = None
        self._used_ids: set[str] = set()

    async def ask(
        self, messages: list[Message], fields: Mapping[str, Any] = {}, spare: int = 0
    ) -> ModelResponse:
        """Send messages and return the response.

        Only the request is ever repeated, so no tool call can run twice.

        Args:
            fields: What the request carries besides its messages, such as tools.
            spare: How many of the turn's requests to leave unused.

        Raises:
            ModelError: If no usable response came.
        """
        failure, pauses = ModelError("no_answer", "too many requests"), iter(RETRY_PAUSES)
        while self.requests_left > spare:
            try:
                return await self._ask_once(messages, self._form.fields(fields))
            except ModelError as error:
                failure = error
            if self._form.adjust(failure):
                continue
            pause = next(pauses, None)
            if failure.kind not in _WORTH_A_RETRY or pause is None or failure.retry_after > MAX_PAUSE_SECONDS:
                break
            await asyncio.sleep(max(pause, failure.retry_after))
        raise failure

    async def write(self, instructions: str, text: str, fields: Mapping[str, Any] = {}) -> str:
        """Return the model's plain text in answer to one message, with no tools offered."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        response = await self.ask(messages, fields)
        if response.fault:
            raise ModelError("no_answer", response.fault)
        return response.text

    async def _ask_once(self, messages: list[Message], fields: Message) -> ModelResponse:
        sent = tokens_in(json.dumps([messages, fields], ensure_ascii=False))
        # Charged before it goes, as a provider also bills a request that is called off or times out.
        await self._meter.charge(charged := sent + self._form.limit)
        self.requests_left -= 1
        try:
            body = await self._post(messages, fields)
        except _Unbilled as refused:
            await self._meter.correct(-charged)
            raise refused.error from None
        read, cached = _count(body, "prompt_tokens"), _cached(body)
        # Gemini counts its thoughts only in the total.
        spent = max(_count(body, "total_tokens"), read + _count(body, "completion_tokens"))
        spent = spent or sent + tokens_in(json.dumps(body, ensure_ascii=False))
        await self._meter.correct(spent - charged, cached)
        # A gateway on this machine may leave cached tokens out of its count.
        if read and (
            body.get("system_fingerprint") == "fp_ollama" or (_is_local(self.settings) and not cached)
        ):
            require_whole(prompt := Prompt(messages, fields.get("tools", ()), read), self._last_prompt)
            self._last_prompt = prompt
        try:
            return read_response(body, self._used_ids)
        except ModelError as error:
            if error.kind != "cut_off":
                raise
            detail = f"{error.detail}, with a limit of {self._form.limit:,} tokens, thinking included"
            raise ModelError(error.kind, detail, text=error.text) from None

    async def _post(self, messages: list[Message], fields: Message) -> Any:
        """Return the response's JSON. Raise `_Unbilled` if the request was refused or never arrived."""
        import httpx2
        import openai

        key, request = self.settings.llm_api_key, {"model": self.settings.llm_model, "messages": messages}
        try:
            # As extra fields, the tools skip the SDK's type walk, which holds the loop for 20 ms.
            response = await self._client.chat.completions.with_raw_response.create(
                **request,  # type: ignore[call-overload]
                extra_body=fields,
            )
            body = json.loads(response.content, parse_constant=str)
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after", "")
            raise _Unbilled(read_refusal(error.status_code, error.response.text, wait, key)) from None
        except openai.OpenAIError as error:
            cause = error.__cause__ or error
            detail = f"{type(cause).__name__} {cause}".strip()
            if not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise ModelError("unavailable", detail) from None
            is_proxied = await asyncio.to_thread(_is_proxied, self.settings)
            raise _Unbilled(ModelError("proxy" if is_proxied else "unavailable", detail)) from None
        except (ValueError, RecursionError):
            raise _Unbilled(ModelError("unavailable", "the response is not JSON")) from None
        if isinstance(body, dict) and body.get("error"):  # OpenRouter passes on a failure with status 200.
            raise _Unbilled(read_refusal(502, response.text, "", key))
        return body


class _Unbilled(Exception):
    """A failure for which no provider charges."""

    def __init__(self, error: ModelError) -> None:
        self.error = error


@asynccontextmanager
async def connect(draft: Draft) -> AsyncIterator[ModelClient]:
    """Open a client whose requests are charged to the draft's table, or raise `ModelError`."""
    settings, meter = draft.engine.settings, Meter(draft)
    # Importing the SDK takes about a second, which must not be a second in which no table is served.
    async with await asyncio.to_thread(_new_client, settings) as client:
        try:
            yield ModelClient(client, settings, meter)
        finally:
            draft.engine.in_background(meter.report())


async def with_model(draft: Draft, work: Callable[[ModelClient], Awaitable[T]]) -> T:
    """Run `work` with a connection and a time limit of its own. Any failure is raised as a `ModelError`."""
    try:
        async with connect(draft) as model, asyncio.timeout(draft.engine.settings.llm_timeout):
            return await work(model)
    except TimeoutError:
        raise ModelError("timeout", "TABARD_LLM_TIMEOUT ran out") from None


async def model_names(settings: Settings) -> list[str]:
    """Return the names of the models that an endpoint lists, or raise `ModelError`."""
    async with await asyncio.to_thread(_new_client, settings) as client:
        import openai  # It is loaded by now.

        try:
            response = await client.models.with_raw_response.list(timeout=CONNECT_SECONDS)
            ids = [each["id"] for each in json.loads(response.content)["data"][:MAX_LISTED_MODELS]]
            return sorted({one_line(id, 200) for id in ids if is_whole(id)})
        except openai.APIStatusError as error:
            raise read_refusal(error.status_code, error.response.text, "", settings.llm_api_key) from None
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError("unavailable", type(error).__name__) from None


def _new_client(settings: Settings) -> "AsyncOpenAI":
    import httpx2
    import openai

    # The SDK takes the system's proxy but not Windows' list of exceptions. Given a transport, it takes none.
    transport = None if _is_proxied(settings) else httpx2.AsyncHTTPTransport()
    try:
        http = openai.DefaultAsyncHttpxClient(transport=transport)
    except (ValueError, httpx2.InvalidURL):
        # The error's own text is left out, since a proxy's address may hold a password.
        raise ModelError("proxy", "the system's proxy is not http://, https:// or socks5://") from None
    client = openai.AsyncOpenAI(
        base_url=settings.llm_base_url,
        api_key=settings.llm_api_key or "none",  # Local servers need no key, but the SDK does.
        max_retries=0,
        timeout=httpx2.Timeout(settings.llm_timeout, connect=CONNECT_SECONDS),
        http_client=http,
    )
    client.chat.completions  # noqa: B018 - the SDK imports this part on first use
    return client


def _is_proxied(settings: Settings) -> bool:
    """Whether the system has a proxy for the model's address. On Windows, finding out may look up names."""
    from urllib.request import getproxies, proxy_bypass

    has_proxy = getproxies().keys() & {"all", str(settings.llm_base_url).partition(":")[0]}
    return bool(has_proxy) and not _is_local(settings) and not proxy_bypass(host_of(settings))


def _is_local(settings: Settings) -> bool:
    """Whether the model is served by this machine."""
    try:
        address = ipaddress.ip_address(host_of(settings))
    except ValueError:
        return host_of(settings) in ("localhost", "host.docker.internal")
    return address.is_loopback or address.is_unspecified


def _cached(body: Any) -> int:
    return _count(body, "prompt_tokens_details", "cached_tokens") or _count(body, "prompt_cache_hit_tokens")


def _count(body: Any, *path: str) -> int:
    """Return a number from a response's `usage`, or 0 if it gives none that can be true."""
    value = body
    for step in ("usage", *path):
        value = value.get(step) if isinstance(value, dict) else None
    return value if isinstance(value, int) and 0 < value < 10**8 else 0
