"""Checks that the store opens, takes writes, reads back whole and is backed up."""

import os
import shlex
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from tabard.app.cli.common import ProgressLine
from tabard.app.cli.doctor.connections import RunningBot, find_bot
from tabard.app.cli.doctor.counts import count_of
from tabard.app.ipc.client import StoreClient
from tabard.app.ipc.server import TaskContext, store_task
from tabard.settings import Settings
from tabard.shell import Report
from tabard.store import FolderStore, PartitionId, Store, StoreError
from tabard.store.backup import archive, partial_restore
from tabard.store.backup.contents import BACKUPS
from tabard.store.folder import layout, orphan_lines
from tabard.store.folder.files import TO_GO_BACK, restore_command
from tabard.store.model import Owners
from tabard.wording import Text, say

_BATCH = 200
_MAX_LISTED = 10
_LOW_SPACE_BYTES = 200 << 20
_OLD_BACKUP_DAYS = 3

_Fault: TypeAlias = tuple[Owners, str, str]
"""A partition's kind and owner, and why it can't be read."""


async def check_store(report: Report, settings: Settings) -> RunningBot | None:
    """Report on the store. Return the bot's state, if the bot has the store open."""
    folder, bot, progress = settings.data.absolute(), None, ProgressLine()
    if _is_new(settings):
        _check_new_folder(report, folder)
        return None
    try:
        async with StoreClient(settings) as client:
            bot = await client.run(find_bot(), only_reads=True)
            tables, users, damage = await client.run(_read_all(), lambda update: progress(*update), True)
            name = "PostgreSQL" if settings.database_url else folder
            report.ok(
                say(
                    "doctor.holds",
                    name=str(name),
                    tables=count_of(tables, "table"),
                    users=count_of(users, "user"),
                )
            )
            _report_damage(report, folder, damage[:_MAX_LISTED])
            if len(damage) > _MAX_LISTED:
                report.fault(
                    say("doctor.more_damage", count=f"{len(damage) - _MAX_LISTED:,}"), say("doctor.restore")
                )
            await client.run(_try_write(), only_reads=True)
            report.ok(say("doctor.writable"))
    except StoreError as error:
        report.fault(str(error), _fix_for(error, settings))
        return bot
    with suppress(OSError):
        _check_privacy(report, folder)
        _check_leftovers(report, folder)
        _check_space_and_backups(report, settings, has_data=bool(tables or users))
    return bot


@store_task
async def _try_write(context: TaskContext) -> None:
    await context.engine.store.check()


@store_task
async def _read_all(context: TaskContext) -> tuple[int, int, list[_Fault]]:
    """Read every partition. Return how many tables and users there are, and those that are damaged."""
    store, damage = context.engine.store, []
    tables, users = await store.owners("tables"), await store.owners("users")
    # A database guards its own rows, and other processes may be playing at its tables.
    if isinstance(store, FolderStore):
        await store.audit()
        ids = [*(PartitionId("tables", id) for id in tables), *(PartitionId("users", id) for id in users)]
        for start in range(0, len(ids), _BATCH):
            damage += await _unreadable(store, batch := ids[start : start + _BATCH])
            context.progress("Reading the store", start + len(batch), len(ids))
    return len(tables), sum(not user.startswith("bot:") for user in users), damage


async def _unreadable(store: Store, ids: list[PartitionId]) -> list[_Fault]:
    """Return the partitions that can't be read, found by halving the batch."""
    try:
        async with store.batch(ids):
            return []
    except StoreError as error:
        if len(ids) == 1:
            return [(*ids[0], str(error))]
    half = len(ids) // 2
    return [*await _unreadable(store, ids[:half]), *await _unreadable(store, ids[half:])]


def _report_damage(report: Report, folder: Path, damage: list[_Fault]) -> None:
    faults = {PartitionId(kind, owner): fault for kind, owner, fault in damage}
    backups = partial_restore.newest_whole((folder / BACKUPS).glob("*.zip"), [*map(layout.name_of, faults)])
    for id, fault in faults.items():
        # The store's message ends with the command, but it can't know which backup to name.
        finding, _, command = fault.partition(f" {TO_GO_BACK} ")
        if backup := backups.get(layout.name_of(id)):
            made = time.strftime("%Y-%m-%d %H:%M", time.localtime(archive.made_at(backup)))
            advice = say("doctor.go_back", made=made, command=restore_command(id, backup))
        else:
            advice = say("doctor.no_copy", path=str(folder / BACKUPS), command=command)
        report.fault(finding, advice if command else "")


def _fix_for(error: StoreError, settings: Settings) -> Text:
    # Known by its words, since it may have come from another process.
    if "cannot be used" not in str(error):
        return ""  # The store's other messages end with their fix.
    if settings.database_url:
        return say("doctor.check_database")
    return say("doctor.check_folder")


def _is_new(settings: Settings) -> bool:
    return not settings.database_url and not os.path.lexists(settings.data)


def _check_new_folder(report: Report, folder: Path) -> None:
    parent = next(each for each in folder.parents if os.path.lexists(each))
    if parent.is_dir() and os.access(parent, os.W_OK | os.X_OK):
        report.note(
            say("doctor.new_folder", path=str(folder)),
            say("doctor.other_folder"),
        )
    else:
        report.fault(
            say("doctor.unmakeable", path=str(folder), parent=str(parent)), say("doctor.writable_folder")
        )


def _check_privacy(report: Report, folder: Path) -> None:
    inner = [path for name in ("tables", "users", BACKUPS) if (path := folder / name).exists()]
    if os.name == "posix" and any(
        path.stat().st_mode & folder.stat().st_mode & stat.S_IXOTH for path in inner
    ):
        report.note(
            say("doctor.open_folder", path=str(folder)),
            say("doctor.run", command=f"chmod 700 {shlex.quote(str(folder))}"),
        )


def _check_leftovers(report: Report, folder: Path) -> None:
    for torn in sorted(folder.glob("journal/*.damaged*"))[:_MAX_LISTED]:
        report.note(say("doctor.torn_journal", path=str(torn)), say("doctor.check_journal"))
    for kind in ("tables", "users"):
        for path in sorted(folder.glob(f"{kind}/*.{orphan_lines.PREFIX}*.jsonl"))[:_MAX_LISTED]:
            report.note(
                say("doctor.orphan_lines", path=str(path)),
                say("doctor.copy_lines"),
            )
        # While its document is missing, such a file is what keeps the partition from being read as empty.
        copies = folder.glob(f"{kind}/*.damaged*")
        spent = (path for path in copies if path.with_name(f"{path.name.partition('.')[0]}.json").exists())
        for path in sorted(spent)[:_MAX_LISTED]:
            report.note(say("doctor.old_damage", path=str(path)), say("doctor.delete_damaged"))


def _check_space_and_backups(report: Report, settings: Settings, has_data: bool) -> None:
    if settings.data.exists() and (free := shutil.disk_usage(settings.data).free) < _LOW_SPACE_BYTES:
        report.note(say("doctor.low_space", size=free >> 20), say("doctor.free_space"))
    backups = (settings.data / BACKUPS).glob("*.zip")
    # Either way round, so that one dated far ahead can't pass for recent.
    days = min((int(abs(time.time() - archive.made_at(path))) // 86_400 for path in backups), default=None)
    if days is not None and days < _OLD_BACKUP_DAYS:
        report.ok(
            say("doctor.backup_age", days=count_of(days, "day")) if days else say("doctor.fresh_backup")
        )
    elif has_data:
        finding = say("doctor.backup_age", days=count_of(days, "day")) if days else say("doctor.no_backup")
        report.note(finding, say("doctor.back_up" if settings.backups else "doctor.back_up_daily"))
