"""A partition on disk: `tables/qq_30001.json` in TinyDB's format, and a `.jsonl` file for each stream."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from pydantic_core import to_json

from tabard.store import disk, model, stream_files
from tabard.store.errors import Damaged, Unavailable, as_unavailable
from tabard.store.migrations import refuse_newer, upgraded
from tabard.store.model import Owners, PartitionId, Patch, refuse_constant
from tabard.store.partition import Partition, Snapshot, StreamView
from tabard.store.stream_files import FileReader
from tabard.store.streams import Editor, Reader

_HEADER = "_partition"


class PartitionFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, id: PartitionId, journalled: Sequence[Patch]) -> Partition:
        """What the files hold, and then those of the patches that they lack."""
        with as_unavailable():
            return self._load(id, journalled)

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
        sizes = self.save_streams(snapshots)
        self._save_documents(*(replace(s, stream_sizes=new) for s, new in zip(snapshots, sizes, strict=True)))
        return sizes

    def _save_documents(self, *snapshots: Snapshot, **notes: str) -> None:
        contents = {}
        for snapshot in snapshots:
            header = {
                "format": model.FORMAT,
                "owner": snapshot.id.owner,
                "revision": snapshot.revision,
                "streams": snapshot.stream_sizes,
                **notes,
            }
            contents[self._path(snapshot.id, "json")] = to_json({_HEADER: {"1": header}, **snapshot.tables})
        disk.replace_all(contents)

    def save_streams(self, snapshots: list[Snapshot]) -> list[dict[str, int]]:
        """Write only the items. Until a header counts them, a restart takes them from the journal."""
        sizes = [dict(snapshot.stream_sizes) for snapshot in snapshots]
        grown: dict[Path, tuple[str, int, int]] = {}
        for snapshot, new in zip(snapshots, sizes, strict=True):
            for stream in {**snapshot.cleared, **snapshot.unsaved}:
                lines, old = snapshot.unsaved.get(stream, []), new.get(stream, 0)
                if stream in snapshot.cleared:
                    size = stream_files.start_over(path := self._stream_path(snapshot.id, stream), lines)
                elif lines:
                    size = stream_files.extend(path := self._stream_path(snapshot.id, stream), old, lines)
                if lines:
                    new[stream], grown[path] = size, (stream, old, size)
        disk.sync_files(grown)
        for folder in {path.parent for path, (_, old, _) in grown.items() if not old}:
            disk.sync_folder(folder)
        for path, growth in grown.items():
            stream_files.update_index(path, *growth)
        return sizes

    def write_stream(self, id: PartitionId, stream: str, source: Reader) -> None:
        """Copy a whole stream from another store. Not synced."""
        with (path := self._stream_path(id, stream)).open("wb") as file:
            file.writelines(line + b"\n" for _, line in source.forwards())
        stream_files.update_index(path, stream, 0, source.size)

    def open_stream(self, view: StreamView) -> FileReader:
        return FileReader(self._stream_path(view.partition, view.name), view.saved, view.unsaved)

    def rewrite(self, snapshot: Snapshot, stream: str, editor: Editor) -> None:
        """Edit a stream of a partition that is wholly saved.

        Two files can't be replaced at once, so meanwhile the header says to go by the stream's own size.
        """
        path, size = self._stream_path(snapshot.id, stream), snapshot.stream_sizes[stream]
        draft = disk.draft_of(path)
        try:
            with FileReader(path, size, []) as reader, draft.open("wb") as file:
                file.writelines(line + b"\n" for line in editor.lines(reader))
            if editor.changed:
                disk.write_from(path, size, b"")
                disk.sync_files([draft, path])
                stream_files.drop_index(path)
                snapshot = replace(snapshot, revision=snapshot.revision + 1)
                self._save_documents(snapshot, rewriting=stream)
                draft.replace(path)
                self._finish_rewrite(snapshot, stream)
                stream_files.update_index(path, stream, 0, snapshot.stream_sizes[stream])
        finally:
            draft.unlink(missing_ok=True)

    def _finish_rewrite(self, snapshot: Snapshot, stream: str) -> None:
        path = self._stream_path(snapshot.id, stream)
        disk.sync_folder(path.parent)
        snapshot.stream_sizes[stream] = path.stat().st_size
        self._save_documents(snapshot)

    def _path(self, id: PartitionId, suffix: str) -> Path:
        return self._folder / f"{id.kind}/{disk.file_stem(id.owner)}.{suffix}"

    def _stream_path(self, id: PartitionId, stream: str) -> Path:
        return self._path(id, f"{quote(stream, safe='')}.jsonl")

    def _load(self, id: PartitionId, journalled: Sequence[Patch]) -> Partition:
        path = self._path(id, "json")
        try:
            partition = Partition(self._parse(id, path))
        except FileNotFoundError:
            if (aside := self._path(id, "json.damaged")).exists():
                raise _damaged(path, aside) from None
            partition = Partition.empty(id)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise _damaged(path, disk.set_aside(path)) from error
        for patch in journalled:
            if patch.revision > partition.revision:
                partition.apply(patch)
        # Only now, since a stream that the journal empties may have lost its file already.
        for stream, size in partition.stream_sizes.items():
            stream_path = self._stream_path(id, stream)
            if not stream_path.exists() or stream_path.stat().st_size < size:
                raise Damaged(
                    f"{stream_path} is missing or cut short. Put back a copy from a backup, "
                    f'or to go on without it remove "{stream}" from "streams" in {path}.'
                )
        return partition

    def _parse(self, id: PartitionId, path: Path) -> Snapshot:
        tables: Any = json.loads(path.read_bytes(), parse_constant=refuse_constant)
        header = tables.pop(_HEADER)["1"]
        refuse_newer(path, header["format"])
        for collection, rows in tables.items():
            for row in rows.values():
                if not isinstance(row["body"], dict):
                    raise TypeError("a document is not an object")
                row["body"] = upgraded(header["format"], collection, row["body"])
        sizes = {stream: int(size) for stream, size in header["streams"].items()}
        snapshot = Snapshot(id, int(header["revision"]), tables, sizes, {})
        if (stream := header.get("rewriting")) and self._stream_path(id, stream).exists():
            self._finish_rewrite(snapshot, stream)
        return snapshot


def _damaged(path: Path, aside: Path) -> Damaged:
    return Damaged(
        f"{path} is damaged and was set aside as {aside.name}. Put back a mended copy or one from a backup; "
        f"to start it empty instead, move {aside.name} out of the folder."
    )
