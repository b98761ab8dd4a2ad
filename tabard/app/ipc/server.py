"""Tasks on the store, and the server that runs them in the process that has the store open."""

import asyncio
import importlib
import io
import logging
import pickle
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeAlias, TypeVar

from tabard import background
from tabard.app.ipc import address_file
from tabard.app.ipc.connection import BROKEN, LOOPBACK, Connection
from tabard.engine import Engine
from tabard.store import StoreError
from tabard.transfer import TransferError
from tabard.transfer.pickling import PortableUnpickler

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

Listener: TypeAlias = Callable[[Any], None]
"""Gets what a task has to tell before its answer. It may be called from any thread."""

HAND_OVER = b"make way"
"""What a bot that is starting sends in place of a task."""

WIND_DOWN_SECONDS = 10
_GRACE_SECONDS = 1
_FINISHING_SECONDS = 90
_TRANSFER_SECONDS = 60
_RETRY_SECONDS = 2
_PROGRESS_SECONDS = 0.2
_TASK = "command-listener"

_work: dict[str, Callable[..., Awaitable[Any]]] = {}


@dataclass
class TaskContext:
    """What a task can reach: the engine, and a way to tell its sender how it is going."""

    engine: Engine
    tell: Listener
    is_remote: bool
    """Whether it came from another process, which may have other files in view than this one has."""
    is_at_bot: bool
    _last_progress: float = 0.0

    def progress(self, doing: str, done: int, total: int) -> None:
        """Tell the sender how far the task is, at most a few times a second."""
        if done == total or time.monotonic() - self._last_progress >= _PROGRESS_SECONDS:
            self._last_progress = time.monotonic()
            self.tell([doing, done, total])


@dataclass(frozen=True)
class StoreTask(Generic[T]):
    """One call of a function that was declared with `store_task`, ready to run in any process."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    async def __call__(self, context: TaskContext) -> T:
        answer: T = await _work[self.name](context, *self.args, **self.kwargs)
        return answer


class TaskRunner(Protocol):
    """Whatever can run a task: a `StoreClient` or a `StoreServer`."""

    async def run(self, task: StoreTask[T], listener: Listener | None = None, only_reads: bool = False) -> T:
        """Return a task's answer. Raise `StoreError` or `TransferError` with a message for the operator."""


def store_task(work: Callable[Concatenate[TaskContext, P], Awaitable[T]]) -> Callable[P, StoreTask[T]]:
    """Declare an async function as a task. Calling it then returns a `StoreTask`.

    Its first parameter is a `TaskContext`, and the others are plain data or `portable`. What it tells and
    returns must be JSON data.
    """
    _work[name := f"{work.__module__}:{work.__qualname__}"] = work
    return lambda *args, **kwargs: StoreTask(name, args, kwargs)


def pack(task: StoreTask[Any]) -> bytes:
    """Return a task as bytes to send."""
    return f"{task.name}\n".encode() + pickle.dumps((task.args, task.kwargs))


def _unpack(data: bytes) -> StoreTask[Any]:
    """Return the task in some bytes. Raise `pickle.UnpicklingError` if an argument is not portable."""
    stream = io.BytesIO(data)
    name = stream.readline().decode().strip()
    if (module := name.partition(":")[0]).startswith("tabard.app."):
        importlib.import_module(module)  # The bot need not have loaded the command that declares it.
    return StoreTask(name, *PortableUnpickler(stream).load())


class StoreServer:
    """Runs tasks on an open store.

    Args:
        engine: The engine whose store it is.
        hand_over: What to call when a bot that is starting asks for the store. The bot itself has none.
    """

    def __init__(self, engine: Engine, hand_over: Callable[[], None] | None = None) -> None:
        self.engine = engine
        self.is_stopping = False
        self._hand_over = hand_over
        self._is_bot = hand_over is None
        self._secret = secrets.token_hex(32)
        self._address: address_file.AddressFile | None = None
        self._listener: asyncio.Server | None = None
        self._retrying: asyncio.Task[None] | None = None
        self._running_tasks = 0

    @property
    def is_busy(self) -> bool:
        """Whether a task is running."""
        return self._running_tasks > 0

    async def run(self, task: StoreTask[T], listener: Listener | None = None, only_reads: bool = False) -> T:
        """Run a task of this process, and return its answer."""
        with self._counting_task():
            return await task(TaskContext(self.engine, listener or (lambda _: None), False, self._is_bot))

    async def listen(self) -> None:
        """Take other processes' tasks. While that can't be done, as on a full disk, keep trying."""
        if error := await self._try_listening():
            log.warning("Other `tabard` commands can't go through this one yet: %s", error)
            self._retrying = background.keep_running(_TASK, self._retry_listening)

    async def _retry_listening(self) -> None:
        while error := await self._try_listening():
            background.note_failure(_TASK, str(error))
            await asyncio.sleep(_RETRY_SECONDS)
        background.note_success(_TASK)
        log.info("Other `tabard` commands can go through this one now.")

    async def _try_listening(self) -> OSError | None:
        try:
            self._listener = self._listener or await asyncio.start_server(self._serve, LOOPBACK, 0)
            port = self._listener.sockets[0].getsockname()[1]
            self._address = address_file.AddressFile(port, self._secret, address_file.VERSION, self._is_bot)
            address_file.write(address_file.path_for(self.engine.settings), self._address)
        except OSError as error:
            return error
        return None

    async def shut_down(self, grace: float = _GRACE_SECONDS) -> None:
        """Take no more tasks, give the running ones `grace` seconds, then cancel the engine's slow work."""
        if self.is_stopping:
            return
        self.is_stopping = True
        if self._retrying:
            self._retrying.cancel()
        if self._listener and self._address:
            address_file.remove(address_file.path_for(self.engine.settings), only=self._address)
            self._listener.close()
        await self._until(lambda: not self._running_tasks and not self.engine.background_tasks, grace)
        await self.engine.shut_down(WIND_DOWN_SECONDS)

    async def close(self, grace: float = _GRACE_SECONDS) -> None:
        """Shut down, wait for the running tasks, and close the store."""
        try:
            await self.shut_down(grace)
            # Tasks are not cancelled: an import would be left half done, and a backup's thread can't be.
            await self._until(lambda: not self._running_tasks, _FINISHING_SECONDS)
            # Work that ended just now may have started more, and none of it may outlive the store.
            for task in (background_tasks := list(self.engine.background_tasks)):
                task.cancel()
            await asyncio.gather(*background_tasks, return_exceptions=True)
        finally:
            await self.engine.store.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(reader, writer)
        # From before the handshake, so that nobody is admitted to a store that has closed meanwhile.
        with suppress(*BROKEN), closing(writer), self._counting_task():
            if not self.is_stopping:
                await connection.admit(self._secret)
                await self._answer(connection)

    async def _answer(self, connection: Connection) -> None:
        async with asyncio.timeout(_TRANSFER_SECONDS):
            request = await connection.receive()
        if request != HAND_OVER:
            connection.send_json(*await self._outcome(request, connection))
        elif self._hand_over:
            self._hand_over()
        connection.writer.close()
        async with asyncio.timeout(_TRANSFER_SECONDS):
            await connection.writer.wait_closed()

    async def _outcome(self, request: bytes, connection: Connection) -> tuple[str, object]:
        loop = asyncio.get_running_loop()

        def tell(update: object) -> None:
            loop.call_soon_threadsafe(connection.send_json, "news", update)

        try:
            return "answer", await _unpack(request)(TaskContext(self.engine, tell, True, self._is_bot))
        except (StoreError, TransferError) as error:
            return "error", str(error)
        except pickle.UnpicklingError:
            log.exception("A command from another process was refused.")
            return "error", "The running Tabard may lack a plugin. Restart it. Its log has the details."
        except Exception:
            log.exception("A command from another process failed.")
            return "error", "The running Tabard met a fault of its own. Its log has the details."
        finally:
            await asyncio.sleep(0)  # Lets the last news go out first.

    @contextmanager
    def _counting_task(self) -> Iterator[None]:
        self._running_tasks += 1
        try:
            yield
        finally:
            self._running_tasks -= 1

    @staticmethod
    async def _until(is_done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not is_done() and time.monotonic() < deadline:  # noqa: ASYNC110 - the engine has no such event
            await asyncio.sleep(0.01)
