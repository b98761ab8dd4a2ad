"""The door for browsers and programs: one page, and an HTTP API."""

import logging
from contextlib import suppress

import nonebot
from fastapi import FastAPI
from nonebot.plugin import PluginMetadata
from starlette.routing import Match

from tabard.actions import Refusal, load_wording
from tabard.app import runtime
from tabard_web import actions, console, site
from tabard_web.page import page_routes
from tabard_web.routes import rooms, router

__plugin_meta__ = PluginMetadata(
    name="Tabard in a browser",
    description=__doc__,
    usage="/web",
    type="application",
)

log = logging.getLogger(__name__)

load_wording(__file__)

_engine = runtime.engine()


@nonebot.get_driver().on_startup
async def _add_routes() -> None:
    """Add the routes. That waits for the start, so that a host project's own routes come first."""
    app = getattr(nonebot.get_driver(), "server_app", None)
    if not isinstance(app, FastAPI):
        log.warning("The page and the HTTP API need NoneBot's ~fastapi driver, so they are not served.")
        return
    await rooms.start()
    nonebot.get_driver().on_shutdown(rooms.flush)
    root = {"type": "http", "method": "GET", "path": "/", "headers": []}
    if any(route.matches(root)[0] is Match.FULL for route in app.routes):
        site.page_path = site.SIDE_PATH
    # `include_router` would put them behind a host project's dependencies.
    app.router.routes += [*router.routes, *console.routes(), *page_routes()]
    await _log_address()


async def _log_address() -> None:
    """Say where the page is. A link gives access, so it is shown at a terminal, never in a service's log."""
    if not log.isEnabledFor(logging.INFO):
        return
    if operator := runtime.operator_at_terminal():
        reply = await _engine.run(operator, actions.open_table.call())
        if isinstance(reply.data, dict):
            log.info("Play in a browser: %s", reply.data["link"], extra={"is_secret": True})
        with suppress(Refusal):  # The store's own check reports a data folder that can't be written.
            link = await console.new_link(_engine, is_local=True)
            log.info("Set up a model, QQ or Discord in the console: %s", link, extra={"is_secret": True})
    else:
        log.info("The page is at %s and `/web` in any chat gives a link to it.", site.page(_engine.settings))
        log.info("`tabard console` prints a link to the operator's console.")
