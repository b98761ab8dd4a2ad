"""One commit, with a receipt by which to learn its fate if the answer is lost."""

import uuid
from dataclasses import dataclass, field

from tabard.store.model import PartitionId, Patch
from tabard.store.postgres import rows
from tabard.store.postgres.database import Connection, Database


@dataclass(frozen=True)
class Commit:
    holder: int
    revisions: dict[PartitionId, int]
    """Of every partition that it read, and so of those that it writes."""
    changes: list[tuple[Patch, dict[str, int]]]
    """Each patch, and the sizes of its partition's streams before it."""
    spent_receipts: list[uuid.UUID] = field(default_factory=list)
    receipt: uuid.UUID = field(default_factory=uuid.uuid4)

    def attempt(self, database: Database) -> list[PartitionId]:
        """Land it, or give the partitions that have changed or passed to another process."""
        with database.transaction() as connection:
            if outdated := self.lock(connection):
                return outdated
            with connection.pipeline():
                for patch, sizes in self.changes:
                    rows.write(connection, patch, sizes)
                self.sign(connection)
        return []

    def has_landed(self, database: Database) -> bool:
        """An attempt that the server is still working on holds the locks, so the answer is final."""
        with database.transaction() as connection:
            self.lock(connection)
            found = connection.execute("SELECT FROM tabard_receipts WHERE receipt = %s", (self.receipt,))
            return bool(found.rowcount)

    def lock(self, connection: Connection) -> list[PartitionId]:
        """Gives the partitions that are not as they were read."""
        rows.lock(connection, self.revisions, (patch.partition for patch, _ in self.changes))
        ids = {rows.name(id): id for id in self.revisions}
        present = connection.execute(
            """SELECT partition, coalesce(revision, 0), holder FROM unnest(%s::text[]) AS names (partition)
               LEFT JOIN tabard_partitions USING (partition) LEFT JOIN tabard_holders USING (partition)""",
            (list(ids),),
        )
        return [
            id
            for name, revision, holder in present
            if revision != self.revisions[id := ids[name]] or (id.kind == "tables" and holder != self.holder)
        ]

    def sign(self, connection: Connection) -> None:
        connection.execute(
            """WITH spent AS (DELETE FROM tabard_receipts WHERE receipt = ANY(%s::uuid[]))
               INSERT INTO tabard_receipts VALUES (%s)""",
            (self.spent_receipts, self.receipt),
        )
