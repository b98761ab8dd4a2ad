"""A partition on disk: `tables/qq_30001.json` in TinyDB's format, and a `.jsonl` file for each stream."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic_core import to_json

from tabard.store import disk, model
from tabard.store.errors import Damaged, Unavailable
from tabard.store.migrations import refuse_newer, upgraded
from tabard.store.model import Document, Owners, PartitionId
from tabard.store.partition import Partition, Snapshot

log = logging.getLogger(__name__)

_HEADER = "_partition"


class PartitionFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, id: PartitionId) -> Partition:
        try:
            return self._load(id)
        except OSError as error:
            raise Unavailable(error) from error

    def owners(self, kind: Owners) -> set[str]:
        """Read from the files' names, and from the header of one whose name was shortened."""
        try:
            files = [*(self._folder / kind).glob("*.json"), *(self._folder / kind).glob("*.json.damaged")]
            return {
                json.loads(path.read_bytes())[_HEADER]["1"]["owner"]
                if "~" in path.name
                else unquote(path.name.partition(".")[0].replace("_", ":"))
                for path in files
            }
        except OSError as error:
            raise Unavailable(error) from error
        except (ValueError, LookupError) as error:
            raise Damaged(f"A file in {self._folder / kind} with ~ in its name is damaged.") from error

    def save(self, snapshots: list[Snapshot]) -> list[dict[str, int]]:
        """Bring the files up to the snapshots, and give the streams' new sizes. Safe to repeat."""
        sizes, contents = [self._save_streams(snapshot) for snapshot in snapshots], {}
        for snapshot, streams in zip(snapshots, sizes, strict=True):
            header = {
                "format": model.FORMAT,
                "owner": snapshot.id.owner,
                "revision": snapshot.revision,
                "streams": streams,
            }
            contents[self._path(snapshot.id, "json")] = to_json({_HEADER: {"1": header}, **snapshot.tables})
        disk.replace_all(contents)
        return sizes

    def _save_streams(self, snapshot: Snapshot) -> dict[str, int]:
        sizes = dict(snapshot.stream_sizes)
        for stream, items in snapshot.unsaved.items():
            if items:
                path, offset = self._path(snapshot.id, f"{stream}.jsonl"), sizes.get(stream, 0)
                data = b"".join(item + b"\n" for item in items)
                if offset == 0 and path.exists() and not data.startswith(disk.first_line(path)):
                    log.warning(
                        "%s belongs to no stored table, so it is kept as %s.", path, disk.set_aside(path)
                    )
                disk.write_from(path, offset, data)
                if offset == 0:
                    disk.sync_folder(path.parent)
                sizes[stream] = offset + len(data)
        return sizes

    def read_stream(self, snapshot: Snapshot, stream: str) -> Iterator[Document]:
        """The saved part of a stream, newest first."""
        if size := snapshot.stream_sizes.get(stream):
            path = self._path(snapshot.id, f"{stream}.jsonl")
            try:
                for line in disk.lines_backwards(path, size):
                    try:
                        yield json.loads(line)
                    except ValueError:
                        log.error("%s has a damaged line, which is skipped.", path)
            except OSError as error:
                raise Unavailable(error) from error

    def _path(self, id: PartitionId, suffix: str) -> Path:
        return self._folder / id.kind / f"{disk.file_stem(id.owner)}.{suffix}"

    def _load(self, id: PartitionId) -> Partition:
        path = self._path(id, "json")
        try:
            snapshot = self._parse(id, path)
            partition = Partition(snapshot)
        except FileNotFoundError:
            if (aside := self._path(id, "json.damaged")).exists():
                raise _damaged(path, aside) from None
            return Partition.empty(id)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise _damaged(path, disk.set_aside(path)) from error
        for stream, size in snapshot.stream_sizes.items():
            stream_path = self._path(id, f"{stream}.jsonl")
            if not stream_path.exists() or stream_path.stat().st_size < size:
                raise Damaged(
                    f"{stream_path} is missing or cut short. Put back a copy from a backup, "
                    f'or to go on without it remove "{stream}" from "streams" in {path}.'
                )
        return partition

    def _parse(self, id: PartitionId, path: Path) -> Snapshot:
        tables: Any = json.loads(path.read_bytes(), parse_constant=_not_json)
        header = tables.pop(_HEADER)["1"]
        refuse_newer(path, header["format"])
        for collection, rows in tables.items():
            for row in rows.values():
                if not isinstance(row["body"], dict):
                    raise TypeError("a document is not an object")
                row["body"] = upgraded(header["format"], collection, row["body"])
        sizes = {stream: int(size) for stream, size in header["streams"].items()}
        return Snapshot(id, int(header["revision"]), tables, sizes, {})


def _not_json(constant: str) -> None:
    raise ValueError(constant)


def _damaged(path: Path, aside: Path) -> Damaged:
    return Damaged(
        f"{path} is damaged and was set aside as {aside.name}. Put back a mended copy or one from a backup; "
        f"to start it empty instead, move {aside.name} out of the folder."
    )
