"""Work on the whole database: backing it up, restoring it and migrating it.

A backup is an archive of a data folder, so either store restores the other's.
"""

import asyncio
import json
import logging
import shutil
from dataclasses import replace
from pathlib import Path

from tabard.store import model
from tabard.store.backup import archive, partial_restore
from tabard.store.backup.contents import foreign_names
from tabard.store.errors import StoreError
from tabard.store.folder import lock
from tabard.store.folder.files import PartitionFiles
from tabard.store.folder.store import FolderStore
from tabard.store.migrations import upgraded_patch
from tabard.store.model import PartitionId, Progress, unreported
from tabard.store.partition import Partition
from tabard.store.postgres import rows, schema
from tabard.store.postgres.database import SNAPSHOT, Connection, Database
from tabard.store.postgres.rows import RowReader, copy_in
from tabard.store.streams import Editor

log = logging.getLogger(__name__)

_BATCH = 500


def back_up(database: Database, folder: Path, target: Path, progress: Progress) -> int:
    """Write an archive of the database at one moment, and count its files."""
    with database.transaction(SNAPSHOT) as connection:
        return _back_up(connection, folder, target, progress)


def restore(database: Database, folder: Path, source: Path, progress: Progress) -> Path | None:
    """Replace all that the database holds, in one transaction, and return the backup of what that was."""
    schema.prepare(database)
    with archive.scratch(folder) as unpacked:
        archive.restore(unpacked, source, progress)
        if damage := partial_restore.damage_in(source, progress):
            raise StoreError(
                f"In {source}, {min(damage.values())} A database takes only a whole backup: restore this "
                "one into a data folder, mend it there with `tabard doctor`, and back that up."
            )
        asyncio.run(FolderStore(unpacked).close())  # Which replays its journal, and migrates.
        files = PartitionFiles(unpacked)
        ids = [PartitionId(kind, owner) for kind in ("users", "tables") for owner in files.owners(kind)]
        with database.transaction() as connection:
            schema.require_sole_use(connection, "a restore")
            has_data = _stored(connection) or any(archive.extras(folder))
            if kept := archive.new_path(folder, "before-restore") if has_data else None:
                _back_up(connection, folder, kept, progress)
            connection.execute(f"TRUNCATE {schema.DATA_TABLES}")
            schema.mark_current(connection)
            for done, id in enumerate(ids, 1):
                _insert(connection, files, files.load(id, []))
                progress("Filling the database", done, len(ids))
        archive.remove_operators_files(folder)
        foreign = foreign_names(folder)
        for name in (path.relative_to(unpacked) for path in archive.extras(unpacked)):
            if name.parts[0] not in foreign:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(unpacked / name, folder / name)
    return kept


def migrate(database: Database, folder: Path) -> None:
    """Back up a database of an earlier format, and bring it up to the present one in one transaction."""
    with database.transaction() as connection:
        connection.execute("SELECT pg_advisory_xact_lock(%s, %s)", (schema.STORE_LOCKS, schema.PREPARING))
        if (version := schema.read_format(connection)) == model.FORMAT:
            return  # Another process has just done it.
        schema.require_sole_use(connection, "this newer Tabard upgrades it")
        _back_up(connection, folder, kept := archive.new_path(folder, "before-migration"), unreported)
        ids = _stored(connection)
        for start in range(0, len(ids), _BATCH):
            for snapshot in rows.read(connection, ids[start : start + _BATCH]):
                if (patch := upgraded_patch(version, old := snapshot.as_patch())) != old:
                    rows.write(connection, patch, snapshot.stream_sizes)
        schema.mark_current(connection)
    log.info("The database now has format %d. What it held before is in %s.", model.FORMAT, kept)


def _back_up(connection: Connection, folder: Path, target: Path, progress: Progress) -> int:
    with archive.scratch(folder) as copy:
        lock.prepare(copy)
        files, ids, version = PartitionFiles(copy), _stored(connection), schema.read_format(connection)
        (copy / "format.json").write_text(json.dumps({"format": version}))
        for start in range(0, len(ids), _BATCH):
            snapshots = rows.read(connection, ids[start : start + _BATCH])
            for snapshot in snapshots:
                for stream in snapshot.stream_sizes:
                    files.write_stream(snapshot.id, stream, RowReader(connection, snapshot.id, stream))
            files.save([replace(snapshot, format=version) for snapshot in snapshots])
            progress("Reading the database", start + len(snapshots), len(ids))
        return archive.pack(folder, target, progress, store=copy)


def _stored(connection: Connection) -> list[PartitionId]:
    return [rows.named(name) for (name,) in connection.execute("SELECT partition FROM tabard_partitions")]


def _insert(connection: Connection, files: PartitionFiles, partition: Partition) -> None:
    sizes = {}
    for stream in partition.streams():
        with files.open_stream(partition.stream(stream)) as reader:
            # Through an editor, which leaves out damaged lines.
            sizes[stream] = copy_in(connection, partition.id, stream, Editor(lambda item: item).lines(reader))
    rows.write(connection, partition.snapshot().as_patch(), sizes)
    for stream in sizes:
        RowReader(connection, partition.id, stream).store_index(stream)
