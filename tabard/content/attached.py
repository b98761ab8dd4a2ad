"""A file that a user sends with a call: first as an `Upload`, and once it is fetched as an `Attachment`."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Hashable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar, TypeVarTuple, cast

from pydantic_core import CoreSchema, core_schema

from tabard.content.files import CachedRead
from tabard.store.transaction import NotReady
from tabard.text import one_line
from tabard.wording import Refusal

T = TypeVar("T")
Given = TypeVarTuple("Given")

MAX_ATTACHMENT_BYTES = 25_000_000
"""The highest limit that an action may set."""

FETCH_SECONDS = 60

_MAX_NAME_CHARS = 100
_MAX_PARSERS = 8

Chunks: TypeAlias = AsyncGenerator[bytes, None]


@dataclass(frozen=True)
class Attachment:
    """A file that came with a call. An action gets one by marking an argument with `Attached`."""

    name: str
    """What the sender called it, on one line. It may be shown, and is never a path to open."""
    content: bytes = field(repr=False)
    _parsings: dict[Hashable, CachedRead[Any]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def parsed(self, parse: Callable[["Attachment", *Given], T], *given: *Given) -> T:
        """Return `parse(self, *given)` to a handler, or raise what that raises, such as a `Refusal`.

        It runs once, in a thread and outside the budget of work. Meanwhile the handler is interrupted, and
        then run again, so only its table waits. Every run gets the same value, so don't change it.

        Args:
            parse: A function that is the same at every run, so no lambda or `partial`. It must not use the
                handler's context.
            given: More arguments for it, which must be hashable.

        Example:
            `sheet = args.file.parsed(read_sheet, ctx.table.lang)`
        """
        if (key := (parse, *given)) not in self._parsings:
            if len(self._parsings) == _MAX_PARSERS:
                raise TypeError(f"{parse} or its arguments are new at every run of the handler.")
            self._parsings[key] = CachedRead(partial(_value_or_error, partial(parse, self, *given)))
        value, error = self._parsings[key].get(lambda _: True)
        if error:
            raise error
        return cast(T, value)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.is_instance_schema(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, Any]:
        return {"type": "string", "format": "binary"}


class Upload:
    """A file that a door offers with one call. It is fetched only if the call's action takes a file.

    Args:
        name: What the sender called it.
        chunks: An async generator function that yields the content piece by piece, and is closed once the
            limit or the time is passed. It may raise `Refusal`, for which it is given the shown name.
        size: The length that the platform states. A file that is said to be too large is not fetched.
        is_in_chat: Whether it was posted as a message, so that all who read the chat can open it.
        is_earlier: Whether it was only sent a moment before the call, which may not be about it.
    """

    def __init__(
        self,
        name: str,
        chunks: Callable[[str], Chunks],
        size: int = 0,
        *,
        is_in_chat: bool = False,
        is_earlier: bool = False,
    ) -> None:
        self.is_in_chat = is_in_chat
        self.is_earlier = is_earlier
        self.name = one_line(name.encode(errors="replace").decode(), _MAX_NAME_CHARS) or "?"
        self._chunks = chunks
        self._size = size
        self._outcome: Attachment | Refusal | None = None

    @classmethod
    def of(cls, file: Attachment) -> Self:
        """Return the upload of a file that is in memory already."""

        async def whole(name: str) -> Chunks:
            yield file.content

        return cls(file.name, whole, len(file.content))

    @property
    def is_used(self) -> bool:
        """Whether a handler has been given the file."""
        return isinstance(self._outcome, Attachment)

    def get(self, max_bytes: int) -> Attachment:
        """Return the file to a call. While it is fetched the call is interrupted, so only its table waits.

        Raises:
            Refusal: If the file is too large or can't be fetched.
        """
        self._check_size(self._size, max_bytes)
        if self._outcome is None:
            raise NotReady(partial(self._fetch, max_bytes))
        if isinstance(self._outcome, Refusal):
            raise self._outcome
        return self._outcome

    def _check_size(self, size: int, max_bytes: int) -> None:
        if size > max_bytes:
            raise Refusal("attachment.too_large", name=self.name, limit=f"{max_bytes / 1e6:,g}")

    async def save(self, path: Path, max_bytes: int, seconds: int) -> None:
        """Write the file to a path piece by piece, for a job whose file may be too large for memory.

        Raises:
            Refusal: If the file is too large or can't be fetched.
        """
        self._check_size(self._size, max_bytes)
        with await asyncio.to_thread(path.open, "wb") as file:
            await self._pass_on(lambda piece: asyncio.to_thread(file.write, piece), max_bytes, seconds)

    async def _fetch(self, max_bytes: int) -> None:
        pieces = []

        async def keep(piece: bytes) -> None:
            pieces.append(piece)

        try:
            await self._pass_on(keep, max_bytes, FETCH_SECONDS)
            self._outcome = Attachment(self.name, b"".join(pieces))
        except Refusal as refusal:
            self._outcome = refusal

    async def _pass_on(
        self, take: Callable[[bytes], Awaitable[object]], max_bytes: int, seconds: int
    ) -> None:
        self._size = 0
        try:
            async with asyncio.timeout(seconds), aclosing(self._chunks(self.name)) as chunks:
                async for piece in chunks:
                    self._size += len(piece)
                    self._check_size(self._size, max_bytes)
                    await take(piece)
        except TimeoutError:
            raise Refusal("attachment.slow", name=self.name, seconds=seconds) from None


def _value_or_error(work: Callable[[], T]) -> tuple[T | None, Exception | None]:
    """Return an error as a value, so that it is raised in the handler, which may want to catch it."""
    try:
        return work(), None
    except Exception as error:
        return None, error
