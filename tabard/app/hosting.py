"""The process's one engine, for the doors that are NoneBot plugins."""

import nonebot

from tabard.actions.engine import Engine
from tabard.app.config import load_settings
from tabard.store import FolderStore

_engine: Engine | None = None


def host(engine: Engine) -> Engine:
    """Make `engine` the one that doors use, until NoneBot shuts down."""
    global _engine
    _engine = engine
    nonebot.get_driver().on_shutdown(engine.store.close)
    return engine


def engine() -> Engine:
    """The launcher's engine. In somebody else's NoneBot project, the first door to ask opens one."""
    if _engine is not None:
        return _engine
    settings = load_settings()
    return host(Engine(FolderStore(settings.data), settings))
