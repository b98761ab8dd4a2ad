"""The steps of reading a whole SealDice bot."""

import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from tabard.content import stamp_of
from tabard.store import Progress
from tabard.transfer import content_faults
from tabard.wording import Lang, Phrase, say, worded
from tabard_sealdice.backup import Member, data_folder, failure, members_of
from tabard_sealdice.reading import config, phrases
from tabard_sealdice.reading.attributes import AttributeReader
from tabard_sealdice.reading.database import Database
from tabard_sealdice.reading.files import DATA, DATABASES, choose_files, copy_file
from tabard_sealdice.reading.groups import read_groups, read_players, read_standings
from tabard_sealdice.reading.logs import list_logs
from tabard_sealdice.staged import FILES, LOGS, SUMMARY, Staged, Summary

MAX_UNPACKED_BYTES = 20_000_000_000


def read_bot(path: Path, folder: Path, lang: Lang, progress: Progress) -> None:
    """Stage a backup or a folder, or raise `TransferError` if none of it can be."""
    if (data := data_folder(path)) and folder.resolve().is_relative_to(data.resolve()):
        raise failure(lang, "same_folder", path=str(data))
    summary = Summary()
    try:
        with members_of(path, lang) as members:
            _copy_files(path, members, folder, summary, lang, progress)
            accounts = config.read_config(members.get(config.FILE), summary)
            if wording := members.get(phrases.FILE):
                summary.phrases = phrases.read_phrases(wording, folder / FILES, summary.report)
        _check_content(folder / FILES, summary, lang)
        _read_databases(folder, summary, accounts, lang, progress)
        (folder / SUMMARY).write_text(summary.model_dump_json(), "utf-8")
    except (OSError, sqlite3.OperationalError) as error:
        raise failure(lang, "disk", cause=str(error)) from None


def _copy_files(
    path: Path, members: dict[str, Member], folder: Path, summary: Summary, lang: Lang, progress: Progress
) -> None:
    chosen = choose_files(members, summary.report)
    # An archive never yields more of a file than it says that the file has.
    if (total := sum(members[name].size for name in chosen)) > MAX_UNPACKED_BYTES:
        raise failure(lang, "too_large", path=str(path), limit=f"{MAX_UNPACKED_BYTES / 1e9:g}")
    if total > shutil.disk_usage(folder).free:
        raise failure(lang, "no_room", folder=str(folder.parent), size=f"{_megabytes(total):,}")
    doing, done, before = worded(say("sealdice.doing.unpacking"), lang), 0, _stamps(path)

    def count(size: int) -> None:
        nonlocal done
        done += size
        progress(doing, _megabytes(min(done, total)), _megabytes(total))

    for name, place in chosen.items():
        if (digest := copy_file(members[name], folder / place, count)) is None:
            summary.report.leave_out("broken_file", name)
        elif name not in DATABASES:
            summary.files[place.removeprefix(f"{FILES}/")] = digest
    if _stamps(path) != before:
        raise failure(lang, "running")
    for name in (DATA, LOGS):
        if f"default/{name}" not in members:
            summary.report.leave_out("no_database", f"default/{name}")


def _check_content(files: Path, summary: Summary, lang: Lang) -> None:
    """Report the faults in the copied files. Each is named by its path, since two may share a name."""
    for folder in sorted(summary.folders):
        for fault in content_faults(files, [folder]):
            if (path := f"{folder}/{fault.values.get('file')}") in summary.files:
                fault = Phrase(fault.key, {**fault.values, "file": path})
            summary.report.leave_out("content", worded(fault, lang))


def _read_databases(
    folder: Path, summary: Summary, accounts: set[str], lang: Lang, progress: Progress
) -> None:
    report = summary.report
    with closing(Staged(folder)) as staged:
        with closing(Database(folder / DATA, report)) as database:
            read_groups(database, staged, summary, accounts)
            read_players(database, staged, summary)
            read_standings(database, summary)
            reading = partial(progress, worded(say("sealdice.doing.reading"), lang))
            AttributeReader(database, staged, report).read(reading)
        (folder / DATA).unlink()
        with closing(Database(folder / LOGS, report)) as database:
            list_logs(database, staged, report)


def _stamps(path: Path) -> list[object]:
    """Return something that changes when SealDice writes to the databases in its folder."""
    return [stamp_of(data / name) for name in DATABASES] if (data := data_folder(path)) else []


def _megabytes(size: int) -> int:
    return -(-size // 10**6)
