"""The console's actions on another bot's backup: an upload, a dry run, and then the import itself.

Both runs go on in the background, so that neither depends on the page staying open.
"""

import asyncio
import logging
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tabard.actions import Args, Context, Refusal, Result, Text, Upload, say
from tabard.app import runtime
from tabard.app.cli.common import DEFAULT_TABLE
from tabard.app.cli.transfer import store_source
from tabard.app.console.backups import MAX_UPLOAD_BYTES, MAX_UPLOAD_SECONDS
from tabard.console import console_action
from tabard.engine import Draft
from tabard.settings import DEFAULT_PLATFORM
from tabard.store import StoreError, unreported
from tabard.store.backup import archive
from tabard.transfer import LargeSource, Section, TransferError, read_source
from tabard.transfer.reading import UnknownFormat
from tabard.wording import Lang, worded

log = logging.getLogger(__name__)

WAITING_SECONDS = 3_600
"""How long an upload is kept after its dry run."""


@dataclass
class _Import:
    """How far one uploaded backup has come."""

    name: str = ""
    stage: Literal["none", "uploading", "checking", "checked", "importing", "done", "failed"] = "none"
    progress: tuple[str, int, int] | None = None
    report: list[Section] = field(default_factory=list)
    fault: Text = ""
    decided: asyncio.Event = field(default_factory=asyncio.Event)

    def note_progress(self, doing: str, done: int, total: int) -> None:
        self.progress = doing, done, total

    def discard(self) -> None:
        """Forget the report, and let the upload go if it is waiting."""
        if self.stage in ("uploading", "checking", "importing"):
            raise Refusal("console.import_busy")
        self.stage, self.report, self.fault = "none", [], ""
        self.decided.set()


_latest = _Import()


@console_action("import show")
async def show(draft: Draft, args: Args) -> Result:
    """Say how far the latest import has come, with its report."""
    data: dict[str, Any] = {
        "name": _latest.name,
        "stage": _latest.stage,
        "progress": _latest.progress,
        "report": [section._asdict() for section in _latest.report],
        "fault": worded(_latest.fault, draft.origin.chat.lang),
        "max_bytes": MAX_UPLOAD_BYTES,
    }
    return Result(data=data)


@console_action("import upload")
def upload(ctx: Context, args: Args) -> Result:
    """Take a backup in place of any that is waiting, and start its dry run."""
    if ctx.upload is None:
        raise Refusal("console.no_upload")
    return Result(job=partial(_receive, ctx.upload))


@console_action("import start")
async def start(draft: Draft, args: Args) -> Result:
    """Import the backup whose dry run is done."""
    if _latest.stage != "checked":
        raise Refusal("console.nothing_to_import")
    _latest.stage, _latest.report = "importing", []
    _latest.decided.set()
    return Result()


@console_action("import discard")
async def discard(draft: Draft, args: Args) -> Result:
    """Delete the backup that is waiting, or close the last report."""
    _latest.discard()
    return Result()


async def _receive(upload: Upload, draft: Draft) -> Result:
    global _latest
    _latest.discard()
    _latest = state = _Import(upload.name, "uploading")
    try:
        with ExitStack() as stack:
            folder = stack.enter_context(archive.scratch(draft.engine.settings.data))
            (received := folder / "backup.zip").touch(0o600)
            await upload.save(received, MAX_UPLOAD_BYTES, MAX_UPLOAD_SECONDS)
            source = await asyncio.to_thread(_read, received, upload.name, draft.origin.chat.lang)
            draft.engine.in_background(_check_and_import(state, source, received, stack.pop_all()))
    except BaseException:
        state.stage = "none"
        raise
    state.stage = "checking"
    return Result()


def _read(path: Path, name: str, lang: Lang) -> LargeSource:
    try:
        with suppress(UnknownFormat):
            source = read_source(path, time.time(), DEFAULT_PLATFORM, unreported, lang)
            if isinstance(source, LargeSource):
                return source
    except TransferError as error:
        raise Refusal("console.failed", cause=str(error).replace(str(path), name)) from None
    raise Refusal("console.not_importable", name=name)


async def _check_and_import(state: _Import, source: LargeSource, received: Path, scratch: ExitStack) -> None:
    def unpack() -> None:
        (folder := received.with_name("unpacked")).mkdir()
        source.unpack(folder, state.note_progress)
        received.unlink()  # It holds the other bot's tokens.

    try:
        await asyncio.to_thread(unpack)
        await _run(state, source, is_dry_run=True)
        with suppress(TimeoutError):
            await asyncio.wait_for(state.decided.wait(), WAITING_SECONDS)
        if state.stage == "importing":
            await _run(state, source, is_dry_run=False)
            log.info("The console imported %s.", state.name)
    except (StoreError, TransferError) as error:
        state.stage, state.fault = "failed", str(error).replace(str(received), state.name)
    finally:
        if state.stage == "checked":
            state.discard()
        elif state.stage in ("checking", "importing"):
            state.stage, state.fault = "failed", say("console.import_stopped")
        await asyncio.to_thread(scratch.close)


async def _run(state: _Import, source: LargeSource, is_dry_run: bool) -> None:
    task = store_source(source, DEFAULT_TABLE, DEFAULT_PLATFORM, is_dry_run, False)
    state.report, *_ = await runtime.store_server().run(task, lambda update: state.note_progress(*update))
    state.stage, state.progress = "checked" if is_dry_run else "done", None
