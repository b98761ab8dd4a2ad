"""The door to the operator's console. It shares no key and no route with the tables."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from fastapi import Request, Response
from starlette.routing import Route

from tabard.actions import Args, Context, Refusal, Reply, Result, Role, action, as_text, lines, say
from tabard.app import runtime
from tabard.app.console import LINK_SECONDS, ConsoleKeys, call_console, console_link
from tabard.console import console_action
from tabard.engine import Draft, Services
from tabard.game import UserId
from tabard.store import Unavailable
from tabard_web import site
from tabard_web.actions import open_table, secret_reply
from tabard_web.errors import Problem
from tabard_web.guards import file_response, guarded, json_response, language_of, read_json
from tabard_web.uploads import FILE_NAME, FileRequest

T = TypeVar("T")


def routes() -> list[Route]:
    """Return the routes. All take POST, since with that a browser says which page is asking."""
    paths = {"sign-in": _sign_in, "sign-out": _sign_out, "actions/{name:path}": _run}
    return [Route(f"/api/console/{path}", guarded(each), methods=["POST"]) for path, each in paths.items()]


@action("admin console", aliases=["控制台", "后台"], role=Role.OPERATOR)
def send_link(ctx: Context, args: Args) -> Result:
    """Send an operator a link to the console."""
    user = ctx.speaker.user
    return Result(job=partial(_send_link, user if user in ctx.settings.operators else None))


@console_action("table open")
async def open_own_table(draft: Draft, args: Args) -> Result:
    """Give a link to the terminal's table, as its admin."""
    reply = await runtime.engine().run(runtime.terminal_admin(), open_table.call())
    if not reply.ok:
        raise Refusal("console.failed", cause=as_text(list(reply.parts)))
    return Result(data=reply.data)


async def new_link(engine: Services, user: UserId | None = None, is_local: bool = False) -> str:
    """Return a new link to the console, or raise `Refusal`."""
    try:
        secret = await asyncio.to_thread(ConsoleKeys(engine.settings, engine.clock()).new_link, user)
    except OSError as error:
        raise Refusal("web.console_unwritable", cause=str(error.strerror)) from None
    return console_link(engine.settings, secret, is_local)


async def _send_link(user: UserId | None, draft: Draft) -> Reply:
    link = await new_link(draft.engine, user)
    warning = say("web.console_local") if user and link.startswith("http:") else ""
    text = lines(say("web.console_link", link=link, minutes=LINK_SECONDS // 60), warning)
    return secret_reply(draft.origin, await draft.language(), Result(text, {"link": link}))


async def _sign_in(request: Request) -> Response:
    _require_privacy(request)
    code = str((await read_json(request)).get("code"))
    if token := await _with_keys(ConsoleKeys.redeem, code):
        return json_response({"token": token})
    raise Problem(410, "bad_console_link")


async def _sign_out(request: Request) -> Response:
    await _with_keys(ConsoleKeys.end, await _token(request))
    return json_response({"ok": True})


async def _run(request: Request) -> Response:
    await _token(request)
    if FILE_NAME in request.query_params:
        arguments, upload, _ = FileRequest.of(request)
    else:
        arguments, upload = await read_json(request), None
    name = request.path_params["name"].replace("/", " ")
    reply = await call_console(runtime.engine(), name, arguments, language_of(request), upload)
    if file := next((file for part in reply.parts for file in part.files), None):
        return file_response(file)
    answer = {"ok": reply.ok, "text": as_text(list(reply.parts)), "data": reply.data}
    return json_response(answer, 200 if reply.ok else 422)


async def _token(request: Request) -> str:
    """Return a request's token, or raise a `Problem` unless it is that of a console's session."""
    _require_privacy(request)
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    if not await _with_keys(ConsoleKeys.admits, token):
        raise Problem(401, "no_console")
    return token


def _require_privacy(request: Request) -> None:
    if not site.is_private(request):
        raise Problem(403, "needs_https")


async def _with_keys(use: Callable[[ConsoleKeys, str], T], secret: str) -> T:
    engine = runtime.engine()
    try:
        return await asyncio.to_thread(use, ConsoleKeys(engine.settings, engine.clock()), secret)
    except OSError as error:
        raise Unavailable(error) from error
