"""The commands `tabard import` and `tabard export`."""

import argparse
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tabard.app.cli.common import (
    DEFAULT_TABLE,
    Commands,
    ProgressLine,
    add_table_option,
    check_target,
    run_reading,
    run_task,
)
from tabard.app.ipc.server import TaskContext, store_task
from tabard.app.terminal import system_language
from tabard.settings import DEFAULT_PLATFORM, Settings
from tabard.store import StoreError
from tabard.store.backup import archive
from tabard.store.folder import disk
from tabard.transfer import LargeSource, Section, Source, TransferError, Work, export, read_source, run_import
from tabard.transfer.formats.kv import KvFile
from tabard.transfer.importers import campaign_formats, exporters
from tabard.transfer.reading import read_object


def declare(commands: Commands) -> None:
    """Add both commands and their options."""
    reader = commands.add_parser("import", help="read a SealDice backup, an export or another known format")
    reader.add_argument("path", type=Path, help="a file or a folder")
    reader.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
    reader.add_argument(
        "--keep-invalid", action="store_true", help="keep values outside the schema as they are"
    )
    reader.set_defaults(run=_import)

    writer = commands.add_parser("export", help="write what is stored in one of those formats")
    writer.add_argument("file", nargs="?", type=Path, help="where to write (default: standard output)")
    writer.add_argument("-o", "--output", type=Path, metavar="FILE", help="the same, as an option")
    writer.add_argument("--format", choices=sorted(exporters), default="tabard", help="default: tabard")
    writer.add_argument("--campaign", help=f"for {' and '.join(campaign_formats)} (default: the active one)")
    writer.set_defaults(run=_export)

    for parser in (reader, writer):
        add_table_option(parser)
        parser.add_argument(
            "--platform",
            type=_platform,
            default=DEFAULT_PLATFORM,
            help="of a kv.json's ids (default: %(default)s)",
        )


def _platform(text: str) -> str:
    if not re.fullmatch("[a-z]{1,20}", text):
        raise argparse.ArgumentTypeError("write a platform's name, such as qq or discord")
    return text


def _import(settings: Settings, options: argparse.Namespace) -> None:
    # Read here: the bot may work in another folder, or in a sandbox, and has no share in this one's pipes.
    lang = settings.lang or system_language()
    source = read_source(options.path, time.time(), options.platform, ProgressLine(), lang)
    table = options.table or DEFAULT_TABLE
    importing = store_source(source, table, options.platform, options.dry_run, options.keep_invalid)
    with _unpacked(source, settings.data.absolute(), options.dry_run):
        report, done, notes, why_unchanged = run_task(settings, importing, options.dry_run)
    if report:
        print("\n\n".join("\n  ".join([heading, *lines]) for heading, lines in report))
    elif done:
        verb = "Dry run, so nothing was changed. It would import" if options.dry_run else "Imported"
        print(f"{verb} {source.title}:", *done, sep="\n  ")
    else:
        print(f"Nothing was changed: {why_unchanged} ({source.title}).")
    if options.table and isinstance(source, KvFile):
        print(f"--table {options.table} does not move a kv.json's records: each group goes to its own table.")
    for note in notes:
        print(note)


@contextmanager
def _unpacked(source: Source, data: Path, is_dry_run: bool) -> Iterator[None]:
    """Keep a large source unpacked in the data folder, which is all that a bot in a sandbox may see."""
    if not isinstance(source, LargeSource):
        yield
        return
    with TemporaryDirectory() if is_dry_run and not data.exists() else archive.scratch(data) as folder:
        source.unpack(Path(folder), ProgressLine())
        yield


@store_task
async def store_source(
    context: TaskContext, source: Source, table: str, platform: str, is_dry_run: bool, keep_invalid: bool
) -> tuple[list[Section], list[str], list[str], str]:
    """Import a source. Return its own report, what changed, the notes, and why nothing did if so."""
    work = Work(context.engine, table, platform, is_dry_run, context.progress)
    await run_import(work, source, keep_invalid)
    return work.report, work.done, work.notes, work.why_unchanged


@store_task
async def _export_content(
    context: TaskContext, table: str | None, platform: str, format: str, campaign: str | None
) -> tuple[Any, bool]:
    """Return the file's content, and whether the table that was named is one that the store knows."""
    is_known = not table or table in await context.engine.store.owners("tables")
    work = Work(context.engine, table or DEFAULT_TABLE, platform, progress=context.progress)
    return await export(work, format, campaign, is_whole_store=not table), is_known


def _export(settings: Settings, options: argparse.Namespace) -> None:
    exporting = _export_content(options.table, options.platform, options.format, options.campaign)
    content, is_known = run_reading(settings, exporting)
    if not is_known:
        print(f"Nothing is stored for {options.table}. Check --table and TABARD_DATA.", file=sys.stderr)
    text = json.dumps(content, ensure_ascii=False, indent=2)
    if (path := options.output or options.file) in (None, Path("-")):
        with suppress(BrokenPipeError):
            print(text, flush=True)
        return
    replacing = check_target(path, settings, "export", _is_export)
    try:
        disk.temporary_path(path).touch(0o600)  # It holds the keeper's secrets.
        disk.replace_all({path: f"{text}\n".encode()})
    except OSError as error:
        raise TransferError(f"{path} can't be written: {error.strerror}.") from None
    print(f"Wrote {path}{replacing}.")


def _is_export(path: Path) -> bool:
    with suppress(TransferError, StoreError):
        read_object(path)  # Every export is JSON. What else an importer reads may be somebody's only copy.
        read_source(path, time.time())
        return True
    return False
