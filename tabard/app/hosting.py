"""The process's one engine, for the doors that are NoneBot plugins."""

import asyncio

import nonebot

from tabard.actions.engine import Engine
from tabard.app.backups import back_up_daily
from tabard.app.config import load_settings
from tabard.store import FolderStore

_engine: Engine | None = None


def host(engine: Engine) -> Engine:
    """Make `engine` the one that doors use, until NoneBot shuts down."""
    global _engine
    _engine = engine
    driver, stopping = nonebot.get_driver(), asyncio.Event()
    chores: list[asyncio.Task[None]] = []

    @driver.on_startup
    async def start() -> None:
        if isinstance(engine.store, FolderStore) and engine.settings.backups:
            chores.append(asyncio.create_task(back_up_daily(engine.store, engine.settings.backups, stopping)))

    @driver.on_shutdown
    async def stop() -> None:
        stopping.set()
        await asyncio.gather(*chores, return_exceptions=True)
        await engine.store.close()

    return engine


def engine() -> Engine:
    """The launcher's engine. In somebody else's NoneBot project, the first door to ask opens one."""
    if _engine is not None:
        return _engine
    settings = load_settings()
    return host(Engine(FolderStore(settings.data), settings))
