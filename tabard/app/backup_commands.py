"""`tabard backup` and `restore`."""

import argparse
import filecmp
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from tabard.app.errands import Visit, errand
from tabard.app.shell import ProgressLine, check_target, run_errand
from tabard.settings import Settings
from tabard.store import LastingStore, archive, restore_store
from tabard.store.errors import as_unavailable
from tabard.transfer import TransferError
from tabard.transfer.work import counted

if TYPE_CHECKING:
    from tabard.app.shell import Commands


def declare(commands: "Commands") -> None:
    backup = commands.add_parser("backup", help="write all that is stored to one verified archive")
    backup.add_argument("file", nargs="?", type=Path, help="default: a new file in the data folder's backups")
    backup.set_defaults(run=_backup)

    restore = commands.add_parser("restore", help="put a backup in the store, keeping what was there")
    restore.add_argument("file", type=Path)
    restore.set_defaults(run=_restore)


def _backup(settings: Settings, options: argparse.Namespace) -> None:
    if not settings.database_url and not settings.data.is_dir():
        raise TransferError(f"There is nothing to back up: {settings.data} (TABARD_DATA) does not exist.")
    wanted: Path | None = options.file
    replacing = check_target(wanted, settings, "backup", archive.is_backup) if wanted else ""
    count, name = run_errand(settings, _archive(str(wanted.absolute()) if wanted else None), only_reads=True)
    written = settings.data.absolute() / archive.BACKUPS / name if name else None
    if wanted and written:
        _move(written, wanted.absolute())
    print(f"Backed up {counted(count, 'file')} to {wanted or written}{replacing}, and verified it.")


@errand
async def _archive(visit: Visit, target: str | None) -> tuple[int, str | None]:
    """Gives the count of files, and the archive's name if it was left among the folder's backups."""
    store = visit.engine.store
    assert isinstance(store, LastingStore)
    # A bot in a sandbox may see another /tmp or no /home, so it writes only inside the data folder.
    if target and not visit.is_remote:
        return await store.back_up(Path(target), visit.progress), None
    async with visit.engine.lanes.turn("manual backup"):  # Two at once would choose the same name.
        with as_unavailable():
            path = archive.new_path(store.folder, "manual")
        return await store.back_up(path, visit.progress), path.name


def _move(source: Path, target: Path) -> None:
    """Perhaps to another disk."""
    try:
        with archive.placing(target) as draft:
            shutil.copyfile(source, draft)
            if not filecmp.cmp(source, draft, shallow=False):
                raise OSError("the copy differs from what was written")
    finally:
        source.unlink(missing_ok=True)


def _restore(settings: Settings, options: argparse.Namespace) -> None:
    kept = restore_store(settings.data.absolute(), settings.database_url, options.file, ProgressLine())
    print(f"Restored {options.file}." + (f" What it replaced is in {kept}." if kept else ""))
