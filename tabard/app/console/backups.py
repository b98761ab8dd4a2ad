"""The console's actions on backups: making, moving and restoring them."""

import asyncio
import logging
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, SavedFile, Upload, say
from tabard.app import runtime
from tabard.app.cli.backup import make_backup, put_back
from tabard.app.ipc.server import WIND_DOWN_SECONDS, TaskContext, store_task
from tabard.console import console_action
from tabard.engine import Draft
from tabard.settings import DEFAULT_PLATFORM
from tabard.store import PartitionId, PersistentStore, StoreError
from tabard.store.backup import archive, partial_restore
from tabard.store.backup.contents import BACKUPS
from tabard.store.folder import disk
from tabard.store.model import Owners
from tabard.text import is_whole, narrow, one_line
from tabard.transfer import LargeSource, TransferError, read_source

log = logging.getLogger(__name__)

MAX_UPLOAD_BYTES = 4_000_000_000
MAX_UPLOAD_SECONDS = 3_600
_QUEUE = "console backups"


class BackupName(Args):
    """A backup, as it is listed."""

    name: str = Field(max_length=300)


class Restore(BackupName):
    """A backup, and the one table or user to take from it. With no `owner`, all of it is restored."""

    kind: Owners = "tables"
    owner: str = Field("", max_length=120)


@console_action("backups list")
async def list_backups(draft: Draft, args: Args) -> Result:
    """List the backups in the data folder, newest first."""

    def describe() -> list[Any]:
        paths = reversed(_backups(draft).values())
        return [
            {"name": each.name, "size": each.stat().st_size, "at": archive.made_at(each)} for each in paths
        ]

    found = await asyncio.to_thread(describe)
    has_parts = not draft.engine.settings.database_url
    return Result(data={"backups": found, "max_bytes": MAX_UPLOAD_BYTES, "can_restore_part": has_parts})


@console_action("backups make")
async def make(draft: Draft, args: Args) -> Result:
    """Make a backup while play goes on."""
    _, name, damage = await runtime.store_server().run(make_backup(None))
    return Result(
        say("console.backed_up_damage" if damage else "console.backed_up", name=str(name)), {"name": name}
    )


@console_action("backups download")
async def download(draft: Draft, args: BackupName) -> Result:
    """Send a backup."""
    return Result(files=[SavedFile(args.name, await _find(draft, args))])


@console_action("backups upload")
def upload(ctx: Context, args: Args) -> Result:
    """Add a backup from elsewhere to the list, once all of it is verified."""
    if ctx.upload is None:
        raise Refusal("console.no_upload")
    return Result(job=partial(_receive, ctx.upload))


@console_action("backups remove")
async def remove(draft: Draft, args: BackupName) -> Result:
    """Delete a backup."""
    async with draft.engine.queues.turn(_QUEUE):
        await asyncio.to_thread(disk.delete, await _find(draft, args))
    return Result(say("console.removed", name=args.name))


@console_action("backups restore")
async def restore(draft: Draft, args: Restore) -> Result:
    """Restore a backup, after making one of what it replaces. Play pauses, unless only a part is restored."""
    server, owner = runtime.store_server(), narrow(args.owner).strip()
    async with draft.engine.queues.turn(_QUEUE):
        source = await _find(draft, args)
        if owner:
            id = PartitionId(args.kind, owner if ":" in owner else f"{DEFAULT_PLATFORM}:{owner}")
            kept = await _restore_part(draft, source, id)
        elif server.is_busy:
            raise Refusal("console.busy")
        else:
            await _verify(source, source.name)
            kept = await server.run(_restore_all(str(source)))
    log.info("The console restored %s from %s.", one_line(owner, 120) or "everything", source.name)
    return Result(
        say("console.restored_part" if owner else "console.restored", owner=owner, name=args.name, kept=kept),
        {"kept": kept},
    )


@store_task
async def _restore_all(context: TaskContext, source: str) -> str:
    store = context.engine.store
    assert isinstance(store, PersistentStore)
    async with context.engine.restoring(WIND_DOWN_SECONDS):
        kept = await store.restore(Path(source))
    return kept.name if kept else "-"


async def _restore_part(draft: Draft, source: Path, id: PartitionId) -> str:
    settings = draft.engine.settings
    if settings.database_url:
        raise Refusal("console.no_parts")
    with ExitStack() as stack:
        try:
            unpacking = partial_restore.taken_out(source, [id], settings.data.absolute())
            copy = await asyncio.to_thread(stack.enter_context, unpacking)
        except partial_restore.NotInBackup:
            raise Refusal("console.not_in_backup", owner=one_line(id.owner, 60)) from None
        return await runtime.store_server().run(put_back(copy.name, [tuple(id)]))


async def _receive(upload: Upload, draft: Draft) -> Result:
    data = draft.engine.settings.data
    with archive.scratch(data) as folder:
        (received := folder / "backup.zip").touch(0o600)
        await upload.save(received, MAX_UPLOAD_BYTES, MAX_UPLOAD_SECONDS)
        await _verify(received, upload.name)
        await asyncio.to_thread(disk.sync_files, [received])
        received.replace(path := archive.new_path(data, "uploaded"))
    return Result(say("console.backup_added", name=path.name), {"name": path.name})


def _is_to_import(path: Path) -> bool:
    """Whether a file is another bot's backup, which is imported and not restored."""
    try:
        return isinstance(read_source(path, time.time()), LargeSource)
    except TransferError:
        return False


async def _verify(path: Path, name: str) -> None:
    """Refuse a file that is no whole backup. `name` is what the operator knows it by."""
    try:
        await asyncio.to_thread(archive.unpack, path, None)
    except StoreError as error:
        if await asyncio.to_thread(_is_to_import, path):
            raise Refusal("console.import_instead", name=name) from None
        raise Refusal("console.no_backup", name=name, cause=str(error).replace(str(path), name)) from None


def _backups(draft: Draft) -> dict[str, Path]:
    paths = (path for path in (draft.engine.settings.data / BACKUPS).glob("*.zip") if path.is_file())
    return {path.name: path for path in archive.oldest_first(paths) if is_whole(path.name)}


async def _find(draft: Draft, args: BackupName) -> Path:
    if path := (await asyncio.to_thread(_backups, draft)).get(args.name):
        return path
    raise Refusal("console.no_file", name=one_line(args.name, 100))
