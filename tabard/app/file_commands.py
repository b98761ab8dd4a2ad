"""`tabard import`, `export`, `backup` and `restore`."""

import argparse
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabard.actions.engine import Engine
from tabard.app.shell import DEFAULT_TABLE, ProgressLine, add_table_option, with_engine
from tabard.settings import Settings
from tabard.store import FolderStore, StoreError, Unavailable, archive, claim, disk
from tabard.transfer import FORMATS, TransferError, Work, export, read_source, run_import
from tabard.transfer.kv import KvFile
from tabard.transfer.work import counted

if TYPE_CHECKING:
    from tabard.app.shell import Commands


def declare(commands: "Commands") -> None:
    taking = commands.add_parser("import", help="read a kv.json, kv_store.json, spire run or export")
    taking.add_argument("path", type=Path, help="a file, or a folder of runs")
    taking.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
    taking.add_argument(
        "--keep-invalid", action="store_true", help="keep values outside the schema as they are"
    )
    taking.set_defaults(run=_import)

    giving = commands.add_parser("export", help="write what is stored in one of those formats")
    giving.add_argument("file", nargs="?", type=Path, help="where to write (default: standard output)")
    giving.add_argument("-o", "--output", type=Path, metavar="FILE", help="the same, as an option")
    giving.add_argument("--format", choices=FORMATS, default="tabard", help="default: tabard")
    giving.add_argument("--campaign", help="for spire and kv-store (default: the active one)")
    giving.set_defaults(run=_export)

    for parser in (taking, giving):
        add_table_option(parser)
        parser.add_argument(
            "--platform", type=_platform, default="qq", help="of a kv.json's ids (default: qq)"
        )

    backup = commands.add_parser("backup", help="write the data folder to one verified archive")
    backup.add_argument("file", nargs="?", type=Path, help="default: a new file in the data folder's backups")
    backup.set_defaults(run=_backup)

    restore = commands.add_parser("restore", help="put a backup in the data folder, keeping what is there")
    restore.add_argument("file", type=Path)
    restore.set_defaults(run=_restore)


def _platform(text: str) -> str:
    if not re.fullmatch("[a-z]{1,20}", text):
        raise argparse.ArgumentTypeError("write a platform's name, such as qq or discord")
    return text


def _import(settings: Settings, options: argparse.Namespace) -> None:
    progress = ProgressLine()
    source = read_source(options.path, time.time(), options.platform, progress)

    async def take(engine: Engine) -> Work:
        work = Work(engine, options.table or DEFAULT_TABLE, options.platform, options.dry_run, progress)
        await run_import(work, source, options.keep_invalid)
        return work

    work = with_engine(settings, take, only_reads=options.dry_run)
    if work.done:
        verb = "Dry run, so nothing was changed. It would import" if options.dry_run else "Imported"
        print(f"{verb} {source.title}:", *work.done, sep="\n  ")
    else:
        print(f"Nothing was changed: {work.why_unchanged} ({source.title}).")
    if options.table and isinstance(source, KvFile):
        print(f"--table {options.table} does not move a kv.json's records: each group goes to its own table.")
    for note in work.notes:
        print(note)


def _export(settings: Settings, options: argparse.Namespace) -> None:
    async def give(engine: Engine) -> Any:
        work = Work(engine, options.table or DEFAULT_TABLE, options.platform, progress=ProgressLine())
        return await export(work, options.format, options.campaign, is_whole_store=not options.table)

    text = json.dumps(with_engine(settings, give, only_reads=True), ensure_ascii=False, indent=2)
    if (path := options.output or options.file) in (None, Path("-")):
        with suppress(BrokenPipeError):
            print(text, flush=True)
        return
    replacing = _check_target(path, settings, "export", _is_export)
    try:
        disk.replace_all({path: f"{text}\n".encode()})
    except OSError as error:
        raise TransferError(f"{path} can't be written: {error.strerror}.") from None
    print(f"Wrote {path}{replacing}.")


def _backup(settings: Settings, options: argparse.Namespace) -> None:
    async def back_up(engine: Engine) -> None:
        assert isinstance(engine.store, FolderStore)
        path = options.file or archive.new_path(engine.store.folder, "manual")
        count = await engine.store.back_up(path.absolute(), ProgressLine())
        print(f"Backed up {counted(count, 'file')} to {path}{replacing}, and verified it.")

    if not settings.data.is_dir():
        raise TransferError(f"There is nothing to back up: {settings.data} (TABARD_DATA) does not exist.")
    replacing = _check_target(options.file, settings, "backup", archive.is_backup) if options.file else ""
    with_engine(settings, back_up)


def _restore(settings: Settings, options: argparse.Namespace) -> None:
    # Only the lock is taken: a folder too damaged to open is the likeliest to need this.
    held = claim.lock(folder := settings.data.absolute())
    try:
        kept = archive.restore(folder, options.file, ProgressLine())
    except OSError as error:
        raise Unavailable(error) from error
    finally:
        held.release()
    print(f"Restored {options.file}." + (f" What it replaced is in {kept}." if kept else ""))


def _is_export(path: Path) -> bool:
    with suppress(TransferError, StoreError):
        read_source(path, time.time())
        return True
    return False


def _check_target(path: Path, settings: Settings, kind: str, is_ours: Callable[[Path], bool]) -> str:
    """Refuse a place that must not be written. Gives the words for what writing there replaces."""
    if path.exists() and not path.is_file():
        raise TransferError(f"{path} is a folder or a device. Name a file.")
    if any(path.resolve().is_relative_to(settings.data.resolve() / name) for name in archive.STORE):
        raise TransferError(f"{path} is part of the store itself. Name a file elsewhere.")
    if not path.exists() or not path.stat().st_size:
        return ""
    if not is_ours(path):
        raise TransferError(
            f"{path} exists and is no {kind} that Tabard reads. Name another file, or remove it."
        )
    return ", replacing the file that was there"
