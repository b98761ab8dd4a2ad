"""Starts the bot: its socket, NoneBot, the plugins and the server."""

import atexit
import ctypes
import errno
import gc
import ipaddress
import logging
import os
import platform
import signal
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import nonebot
import uvicorn
from nonebot.config import Config

from tabard import __version__, background
from tabard.app import event_loop, runtime
from tabard.app.health import serve_health
from tabard.app.plugins import FEATURES, PLATFORMS, find_extra
from tabard.engine import Engine
from tabard.settings import SettingError, Settings
from tabard.store import StoreError

log = logging.getLogger(__name__)

_M_ARENA_MAX = -8
"""From glibc's malloc.h."""
_SHUTDOWN_SECONDS = 10
_KEEP_ALIVE_SECONDS = 130
"""Longer than clients and proxies keep an idle connection. Closing first loses a request on its way."""
_LOOPBACK = ipaddress.ip_address("127.0.0.1")
_CAUSES: dict[int | None, str] = {
    errno.EADDRINUSE: "another program is using that port",
    errno.EACCES: "the system has reserved that port",
    errno.EADDRNOTAVAIL: "this machine has no such address",
}


def listen(settings: Settings) -> socket.socket:
    """Return the bot's listening socket, or raise `SettingError` with why it can't be opened."""
    address = _LOOPBACK if host_warning(settings) else _address(settings)
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(address), settings.port), family=family)
    except OSError as error:
        cause = _CAUSES.get(error.errno, error)
        raise SettingError(
            f"Can't listen on HOST={address} PORT={settings.port}: {cause}. Set another in .env."
        ) from None


def host_warning(settings: Settings) -> str | None:
    """Return why HOST is not listened on, or None if it is."""
    if (address := _address(settings)).is_loopback or settings.onebot_token:
        return None
    return f"HOST={address} needs ONEBOT_ACCESS_TOKEN. Until that is set, only 127.0.0.1 is listened on."


def _address(settings: Settings) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    # Checked only here, since some shells export HOST as the machine's name, and only serving uses it.
    try:
        return _LOOPBACK if settings.host.lower() == "localhost" else ipaddress.ip_address(settings.host)
    except ValueError:
        raise SettingError("HOST must be an IP address, such as 127.0.0.1.") from None


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn closes the QQ client's socket first of all, after which no reply could be sent.
        await runtime.store_server().shut_down()
        await super().shutdown(sockets)


def serve(engine: Engine, companion: Callable[[], Awaitable[bool]] | None = None) -> None:
    """Run until stopped by a signal, or until `companion`, which runs beside the server, returns True."""
    if warning := host_warning(engine.settings):
        log.warning("%s", warning)
    listener = listen(engine.settings)
    _start_nonebot(engine, has_terminal_table=companion is not None)
    # The store's threads wait this long after each system call while the loop is busy. At Python's 5 ms,
    # a checkpoint under load takes many seconds, and unsaved changes pile up in memory meanwhile.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # What is loaded by now stays for good, so no collection need ever look at it again.
    gc.set_threshold(10_000)  # At Python's 700, collections go over the commands in flight again and again.
    config = uvicorn.Config(
        nonebot.get_asgi(),
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    server = _Server(config)

    def restart() -> None:
        if not server.should_exit:
            atexit.register(_start_again)  # By then the store is closed, and the terminal is as it was.
            server.should_exit = True

    runtime.restart = restart

    async def accompany() -> None:
        if companion and await companion():
            server.should_exit = True

    async def run() -> None:
        try:
            await engine.store.check()
        except StoreError as error:
            log.error("Changes are refused until this is put right. %s", error)
        host, port = listener.getsockname()[:2]
        address = f"[{host}]" if ":" in host else host
        log.info("Tabard %s is ready for a QQ client at ws://%s:%d/onebot/v11/ws", __version__, address, port)
        beside = background.start(accompany())
        await server.serve([listener])
        beside.cancel()

    with suppress(KeyboardInterrupt):
        event_loop.run(run(), config.get_loop_factory())


def _start_again() -> None:
    """Run the command that started this process, in its place."""
    command = [sys.executable, *sys.orig_argv[1:]]
    sys.stdout.flush()
    if sys.platform != "win32":
        os.execv(sys.executable, command)
    # There, `execv` would end this process, and the shell would take the console back from the new one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os._exit(subprocess.call(command))


def share_one_heap() -> None:
    """Have threads that start later use one heap. With glibc each would keep the most that it ever used."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _start_nonebot(engine: Engine, has_terminal_table: bool) -> None:
    # NoneBot's own sink builds a record for every event, and would log what people type.
    nonebot.logger.remove()
    nonebot.logger.add(
        lambda line: log.warning("%s", line.rstrip()), level="WARNING", format="{message}", diagnose=False
    )
    extra = find_extra(engine.settings)
    settings = engine.settings
    # Only the doors that dial out need the client library.
    dials = settings.discord_token or settings.milky_url or settings.qq_app_id
    driver = "~fastapi+~aiohttp" if dials else "~fastapi"
    with _hidden_from_nonebot():
        nonebot.init(driver=driver, _env_file=(os.devnull,))
        runtime.host(engine, has_terminal_table)
        serve_health()
        names = (*FEATURES, *PLATFORMS, *extra)
        # In one batch: loading a plugin that another has already required is an error.
        loaded = {plugin.module_name for plugin in nonebot.load_all_plugins(names, [])}
    if failed := set(names) - loaded:
        raise SettingError(f"The plugin {min(failed)} failed to load. Its error is above.")


@contextmanager
def _hidden_from_nonebot() -> Iterator[None]:
    """Hide `.env` and the environment from NoneBot, which always reads them and fails on `SUPERUSERS=123`."""
    names = [name for name in os.environ if name.lower() in Config.model_fields or "ACCESS_TOKEN" in name]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        with chdir(Path(__file__).parent):
            yield
    finally:
        os.environ.update(hidden)
