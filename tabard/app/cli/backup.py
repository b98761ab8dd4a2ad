"""The commands `tabard backup` and `tabard restore`."""

import argparse
import filecmp
import shutil
import sys
from pathlib import Path
from typing import Any

from tabard.app.cli.common import Commands, ProgressLine, check_target, full_id, run_task
from tabard.app.ipc.server import TaskContext, store_task
from tabard.app.server.upkeep import damage_lines
from tabard.settings import Settings
from tabard.store import FolderStore, PartitionId, PersistentStore, StoreError, restore_store
from tabard.store.backup import archive, partial_restore
from tabard.store.backup.contents import BACKUPS, foreign_names
from tabard.store.errors import as_unavailable
from tabard.text import counted
from tabard.transfer import TransferError


def declare(commands: Commands) -> None:
    """Add both commands and their options."""
    backup = commands.add_parser("backup", help="write all that is stored to one verified archive")
    backup.add_argument("file", nargs="?", type=Path, help="default: a new file in the data folder's backups")
    backup.set_defaults(run=_backup)

    restore = commands.add_parser("restore", help="put a backup in the store, keeping what was there")
    restore.add_argument("file", type=Path)
    for kind, example in (("table", "qq:30001"), ("user", "qq:20001")):
        about = f"restore only this {kind}, such as {example}; the bot may be running"
        restore.add_argument(f"--{kind}", type=full_id, action="append", default=[], help=about)
    restore.set_defaults(run=_restore)


def _backup(settings: Settings, options: argparse.Namespace) -> int:
    if not settings.database_url and not settings.data.is_dir():
        raise TransferError(f"There is nothing to back up: {settings.data} (TABARD_DATA) does not exist.")
    wanted: Path | None = options.file
    replacing = check_target(wanted, settings, "backup", archive.is_backup) if wanted else ""
    try:
        count, name, damage = run_task(
            settings, make_backup(str(wanted.absolute()) if wanted else None), only_reads=True
        )
    except StoreError:
        if not wanted or settings.database_url:
            raise
        # A backup to another disk is needed most when the data folder is full, read-only or won't open.
        count, name = archive.pack_unlocked(settings.data, wanted.absolute(), ProgressLine()), None
        damage = partial_restore.damage_in(wanted, ProgressLine())
    written = settings.data.absolute() / BACKUPS / name if name else None
    if wanted and written:
        _move(written, wanted.absolute())
    verdict = "" if damage else ", and verified it"
    print(f"Backed up {counted(count, 'file')} to {wanted or written}{replacing}{verdict}.", flush=True)
    return _report(damage, "Part of the store is damaged, and so is its copy in this backup:")


@store_task
async def make_backup(context: TaskContext, target: str | None) -> tuple[int, str | None, dict[str, str]]:
    """Make a backup. Return its count of files, its name if it is in the data folder, and its damage."""
    store = context.engine.store
    assert isinstance(store, PersistentStore)
    # A bot in a sandbox may see another /tmp or no /home, so it writes only inside the data folder.
    if target and not context.is_remote:
        return await store.back_up(Path(target), context.progress), None, store.damage()
    async with context.engine.queues.turn("manual backup"):  # Two at once would choose the same name.
        with as_unavailable():
            path = archive.new_path(store.folder, "manual")
        return await store.back_up(path, context.progress), path.name, store.damage()


def _move(source: Path, target: Path) -> None:
    """Move an archive, perhaps to another disk, and check the copy."""
    try:
        with archive.placing(target) as draft:
            shutil.copyfile(source, draft)
            if not filecmp.cmp(source, draft, shallow=False):
                raise OSError("the copy differs from what was written")
    finally:
        source.unlink(missing_ok=True)


def _restore(settings: Settings, options: argparse.Namespace) -> int:
    ids = [PartitionId("tables", id) for id in options.table]
    ids += [PartitionId("users", id) for id in options.user]
    if ids:
        _restore_some(settings, options.file, list(dict.fromkeys(ids)))
        return 0
    foreign = foreign_names(settings.data)
    kept = restore_store(settings.data.absolute(), settings.database_url, options.file, ProgressLine())
    print(f"Restored {options.file}." + (f" What it replaced is in {kept}." if kept else ""))
    if foreign:
        print(f"These are not Tabard's, and were left as they are: {', '.join(sorted(foreign))}")
    damage = {} if settings.database_url else partial_restore.damage_in(options.file, ProgressLine())
    return _report(damage, "Part of the store was damaged when that backup was made, and still is:")


def _restore_some(settings: Settings, source: Path, ids: list[PartitionId]) -> None:
    if settings.database_url:
        raise TransferError(
            "--table and --user work on a data folder, not on PostgreSQL. Restore the backup into another "
            "TABARD_DATA, then use `tabard export --table` there and `tabard import` here."
        )
    # Unpacked here, since the bot may not see the archive.
    with partial_restore.taken_out(source, ids, settings.data.absolute()) as copy:
        kept = run_task(settings, put_back(copy.name, [tuple(id) for id in ids]))
    names = ", ".join(id.owner for id in ids)
    print(f"Restored {names} from {source}. What it replaced is in {settings.data / BACKUPS / kept}.")


@store_task
async def put_back(context: TaskContext, copy: str, ids: list[Any]) -> str:
    """Restore some partitions from an unpacked copy. Return the name of the backup of what they replace."""
    store = context.engine.store
    assert isinstance(store, FolderStore)
    kept = await store.put_back([PartitionId(*id) for id in ids], store.folder / copy, context.progress)
    return kept.name


def _report(damage: dict[str, str], heading: str) -> int:
    """Print any damage and return the exit code, so that a script which deletes older backups can tell."""
    if damage:
        print(heading, *damage_lines(damage), sep="\n  ", file=sys.stderr)
        print("Run `tabard doctor`, and keep your earlier backups.", file=sys.stderr)
    return 1 if damage else 0
