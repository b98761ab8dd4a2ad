"""The routes under `/api/v1`."""

import json
from functools import lru_cache
from operator import attrgetter
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response

from tabard.actions import MAX_LINE_CHARS, Action, Call, registry
from tabard.app import runtime
from tabard.text import nearest, one_line
from tabard_web import site
from tabard_web.auth import Authenticator, Caller
from tabard_web.calls import CallRunner
from tabard_web.errors import Problem
from tabard_web.guards import DOWNLOAD, GuardedRoute, file_response, json_response, read_json
from tabard_web.live import LiveSockets
from tabard_web.openapi import ANSWERS, FAILURES, FILE_WITH_LINE, IDEMPOTENT, PUBLIC, describe_api
from tabard_web.preconditions import Preconditions
from tabard_web.queries import run_query, would_run
from tabard_web.rooms import Rooms
from tabard_web.schemas import (
    Answer,
    LinkCode,
    LinkInfo,
    NewLink,
    NewToken,
    Offers,
    TypedLine,
    answer_to_speaker,
)
from tabard_web.session import Hint, Session, hints, session
from tabard_web.uploads import FILE_NAME, FileRequest

_engine = runtime.engine()
_auth = Authenticator(_engine)
rooms = Rooms(_engine)
_runner = CallRunner(_engine, rooms)

router = APIRouter(
    prefix="/api/v1",
    route_class=GuardedRoute,
    responses=FAILURES,
    generate_unique_id_function=attrgetter("name"),
)
router.add_api_websocket_route("/live", LiveSockets(_engine, _auth, rooms).serve)

_Caller = Annotated[Caller, Depends(_auth.caller)]
_Reader = Annotated[Caller, Depends(_auth.reader)]


# All actions share two routes, since FastAPI tries routes in turn and builds every route's models at once.
@router.post("/actions/{name:path}", include_in_schema=False)
async def run_action(request: Request, caller: _Caller) -> Response:
    """Run an action. The table hears the reply."""
    action = _action(request)
    if request.scope["query_string"] and FILE_NAME in request.query_params:
        _limit_length(request.url.query)
        given, upload, preconditions = FileRequest.of(request)
        return _respond(await _runner.run(caller, Call(action, given), preconditions, upload))
    arguments = await read_json(request)
    _limit_length(json.dumps(arguments, ensure_ascii=False))
    return _respond(await _runner.run(caller, Call(action, arguments), Preconditions.of(request, arguments)))


@router.get("/actions/{name:path}", include_in_schema=False)
async def query_action(request: Request, caller: _Reader) -> Response:
    """Run an action that only reads. The table hears nothing."""
    action, query = _action(request), request.scope["query_string"].decode(errors="replace")
    _limit_length(query)
    reply, versions = await run_query(_engine, caller.origin, Call(action, dict(parse_qsl(query))))
    file = next((file for part in reply.speaker.filter(reply.parts) for file in part.files), None)
    if file and request.headers.get("accept") == DOWNLOAD:
        return file_response(file)
    answer = answer_to_speaker(reply)
    return _respond(answer if versions is None else {**answer, "versions": versions})


@router.post("/say", responses=ANSWERS, openapi_extra=IDEMPOTENT)
async def say(request: Request, caller: _Caller, line: TypedLine) -> Response:
    """Type a line."""
    return _respond(await _runner.hear(caller, line.text, Preconditions.of(request, line.model_dump())))


@router.post("/say/file", responses=ANSWERS, openapi_extra=FILE_WITH_LINE)
async def say_with_file(request: Request, caller: _Caller) -> Response:
    """Type a command, and attach a file to it."""
    given, upload, preconditions = FileRequest.of(request)
    return _respond(await _runner.hear(caller, str(given.get("text", "")), preconditions, upload))


@router.post("/offers")
async def offers(caller: _Reader, buttons: Offers) -> list[bool]:
    """Tell whether each button's call would run."""
    return await would_run(_engine, caller.origin, buttons.calls)


@router.get("/session", name="session")
async def read_session(caller: _Reader) -> Session:
    """Tell who and where the token is."""
    return (await _engine.draft(caller.origin).run(session)).value


@router.get("/commands")
async def commands(caller: _Reader) -> list[Hint]:
    """List the commands that the user has."""
    return (await _engine.draft(caller.origin).run(hints)).value


@router.post("/link", openapi_extra=PUBLIC)
async def link(given: LinkCode) -> LinkInfo:
    """Read a link without using it up."""
    return await _auth.read_link(given.code)


@router.post("/session", openapi_extra=PUBLIC)
async def sign_in(given: LinkCode) -> NewToken:
    """Use up a link for a token."""
    return {"token": await _auth.redeem(given.code, given.name)}


@router.post("/session/move")
async def move(caller: _Reader) -> NewLink:
    """Make a link that ends this token, and gives one with the same expiry in its place."""
    return {"link": site.link(_engine.settings, await _auth.issue_move(caller.key))}


@router.delete("/session")
async def sign_out(caller: _Caller) -> dict[str, bool]:
    """End this token."""
    await _auth.sign_out(caller.key)
    return {"ok": True}


@router.get("/openapi.json", include_in_schema=False)
async def openapi() -> object:
    """Describe the API."""
    return _document(site.address(_engine.settings))


@lru_cache(maxsize=1)
def _document(address: str) -> object:
    return describe_api(address, router)


def _action(request: Request) -> Action:
    if (name := request.path_params["name"].replace("/", " ")) in registry:
        return registry[name]
    likely = nearest(name, (action.name for action in registry), cutoff=0) or ""
    raise Problem(404, "no_action", name=one_line(name, 40), likely=likely.replace(" ", "/"))


def _limit_length(arguments: str) -> None:
    if len(arguments) > MAX_LINE_CHARS:
        raise Problem(413, "too_long", limit=MAX_LINE_CHARS)


def _respond(answer: Answer) -> Response:
    return json_response(answer, 422 if answer["ok"] is False else 200)
