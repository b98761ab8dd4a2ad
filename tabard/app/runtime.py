"""The process's one engine, for the doors that are NoneBot plugins."""

import asyncio
import logging
import sys
from collections.abc import Callable
from functools import partial

import nonebot

from tabard import background
from tabard.app.config import load_settings, read_variables
from tabard.app.ipc.client import take_store
from tabard.app.ipc.server import StoreServer
from tabard.app.plugins import FEATURES, PLATFORMS, load_other_wording, plugin_faults
from tabard.app.recent_log import recent_log
from tabard.app.server.upkeep import BACKUP_TASK, alert_operators, back_up_daily
from tabard.app.streams import is_terminal
from tabard.app.terminal import Terminal
from tabard.engine import Engine
from tabard.game import Origin
from tabard.settings import Settings
from tabard.store import PersistentStore

log = logging.getLogger(__name__)

restart: Callable[[], None] | None = None
"""Stops the bot and starts it again. Only Tabard's own launcher can."""

_server: StoreServer | None = None
_has_terminal_table = False


def host(engine: Engine, has_terminal_table: bool = False) -> Engine:
    """Make `engine` the one that doors and other processes' commands use, until NoneBot shuts down."""
    global _server, _has_terminal_table
    _has_terminal_table = has_terminal_table
    load_other_wording()
    _server = server = StoreServer(engine)
    for name in ("tabard", *FEATURES, *PLATFORMS, *engine.settings.plugins):
        logging.getLogger(name).addHandler(recent_log)
    driver, stopping = nonebot.get_driver(), asyncio.Event()
    tasks: list[asyncio.Task[None]] = []

    @driver.on_startup
    async def start() -> None:
        for fault in plugin_faults():
            log.warning("%s", fault)
        await server.listen()
        tasks.append(background.keep_running("alerts", partial(alert_operators, engine, stopping), stopping))
        if isinstance(engine.store, PersistentStore) and engine.settings.backups:
            back_up = partial(back_up_daily, engine.store, engine.settings.backups, stopping)
            tasks.append(background.keep_running(BACKUP_TASK, back_up, stopping))

    @driver.on_shutdown
    async def stop() -> None:
        stopping.set()
        await asyncio.gather(*tasks)
        await server.close()

    return engine


def engine() -> Engine:
    """Return the launcher's engine. In somebody else's NoneBot project, the first door to ask opens one."""
    return store_server().engine


def store_server() -> StoreServer:
    """Return this process's `StoreServer`, and open the store first if nothing has yet."""
    if _server is None:
        settings = load_settings()
        _warn_of_unread_settings()
        host(Engine(take_store(settings), settings))
    assert _server is not None
    return _server


def terminal_admin() -> Origin:
    """Return the origin of the admin at the terminal's first table."""
    return Terminal(engine()).origin


def operator_at_terminal() -> Origin | None:
    """Return the terminal's admin if a person reads the log as it is written, and None for a service."""
    return terminal_admin() if _has_terminal_table or is_terminal(sys.stderr) else None


def _warn_of_unread_settings() -> None:
    """Warn of settings in `.env.prod` and its like, which NoneBot reads and Tabard doesn't."""
    theirs = {name.upper() for name, text in (nonebot.get_driver().config.model_extra or {}).items() if text}
    for name in sorted(theirs & Settings.names().keys() - read_variables().keys()):
        if name.startswith("TABARD_"):
            log.warning("%s is ignored where it is. Tabard reads only .env and the environment.", name)
