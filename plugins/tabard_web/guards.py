"""What every HTTP request goes through: the check of its origin, the limits on its body, and its errors."""

from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine
from functools import cache, partial
from typing import Any, TypeAlias, cast
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import ClientDisconnect
from starlette.routing import request_response

from tabard.actions import File
from tabard.app import runtime
from tabard.engine import explain_failure
from tabard.store import JsonObject, StoreError
from tabard.text import one_line
from tabard.wording import Lang, plain, render
from tabard_web import site
from tabard_web.errors import Problem
from tabard_web.schemas import Failure

DOWNLOAD = "application/octet-stream"
MAX_BODY_BYTES = 320_000
"""Room for the longest typed line, even with every character escaped."""

Endpoint: TypeAlias = Callable[[Request], Coroutine[Any, Any, Response]]

_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"cross-origin-resource-policy", b"same-origin")]


def guarded(endpoint: Endpoint, is_static: bool = False) -> Endpoint:
    """Return an endpoint that refuses other sites, words its errors and adds the security headers.

    This is no middleware or exception handler, since those would also act on a host project's routes.

    Args:
        endpoint: What answers a request that is let in.
        is_static: Whether it gives the page's own files. Those may be cached, and load at any origin, so
            that a page at the wrong address can say what is wrong.
    """
    engine = runtime.engine()

    async def respond(request: Request) -> Response:
        try:
            if not site.is_ours(request, engine.settings, is_any_origin=is_static):
                raise Problem(403, "other_site")
            response, caching = await endpoint(request), b"no-cache" if is_static else b"no-store"
        except (Problem, StoreError) as error:
            response, caching = _failure(request, error), b"no-store"
        response.raw_headers += [(b"cache-control", caching), *_ALWAYS]
        return response

    return respond


class GuardedRoute(APIRoute):
    """A FastAPI route that is `guarded`, and is left out of a host project's own OpenAPI document.

    It passes its endpoint's arguments itself, since FastAPI's solver would add up to half to a call's cost,
    and would read a body of any size before the token is checked. So an endpoint may take only the request,
    dependencies that take only the request, and one body.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, self._handle, methods=options["methods"], include_in_schema=False)
        self.app = request_response(guarded(self._handle))
        self.typed = cache(partial(APIRoute, path, endpoint, **options))
        """Returns the route as it was declared. Its models take over a megabyte, so they wait until used."""

    async def _handle(self, request: Request) -> Response:
        wanted = self.typed().dependant
        given: dict[Any, Any] = {wanted.request_param_name: request} if wanted.request_param_name else {}
        for each in wanted.dependencies:
            given[each.name] = await cast(Endpoint, each.call)(request)
        for body in wanted.body_params:
            given[body.name] = _validate(body.field_info.annotation, await read_json(request))
        value = await self.typed().endpoint(**given)
        return value if isinstance(value, Response) else json_response(value)


async def read_json(request: Request) -> JsonObject:
    """Return a request's body, whatever its `Content-Type` is. An empty body is an empty object.

    Raises:
        Problem: If the body is too large, or is not one object in strict JSON.
    """
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise Problem(413, "too_large", limit=MAX_BODY_BYTES)
        given = from_json(body.removeprefix(BOM_UTF8) or b"{}", allow_inf_nan=False)
    except (ValueError, ClientDisconnect):
        given = None
    if not isinstance(given, dict):
        raise Problem(400, "not_json")
    return given


def json_response(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Return a response with a value as its JSON."""
    return Response(to_json(value), status, headers, "application/json")


def file_response(file: File) -> Response:
    """Return a response that downloads a file."""
    disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
    headers = {"content-disposition": disposition, "content-length": str(file.size)}
    return StreamingResponse(file.chunks(), headers=headers, media_type=DOWNLOAD)


def language_of(request: Request) -> Lang:
    """Return the language that a request asks for."""
    return "zh" if request.headers.get("accept-language", "").lower().startswith("zh") else "en"


def _validate(model: Any, body: JsonObject) -> object:
    try:
        return model.model_validate(body)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise Problem(400, "bad_field", name=one_line(str(error["loc"][0]), 40), why=error["msg"]) from None


def _failure(request: Request, error: Problem | StoreError) -> Response:
    status, code = (error.status, error.code) if isinstance(error, Problem) else (503, "store")
    failure = Failure(ok=False, error=code, text=plain(render(explain_failure(error), language_of(request))))
    if isinstance(error, Problem) and error.version:
        failure["version"] = error.version
    return json_response(failure, status, {"www-authenticate": "Bearer"} if status == 401 else None)
