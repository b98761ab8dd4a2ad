"""Storing the logs that another bot kept."""

from tabard.actions import Refusal
from tabard.game import OPERATOR, Table, free_name
from tabard.text import one_line
from tabard.transfer.handover import LogLines, OpenLog, receives
from tabard_log.lines import storable
from tabard_log.storage import MAX_NAME_CHARS, Line, Log, LogStorage


@receives(LogLines)
def add_lines(table: Table, given: LogLines) -> None:
    """Add lines, and the checks that they show, to the end of a log. The first ones start it."""
    storage = LogStorage(table.transaction, table.partition.owner)
    if not (log := storage.get(given.id)):
        if not given.are_first:
            raise Refusal("log.deleted_since", name=given.name)
        name = free_name(one_line(given.name, MAX_NAME_CHARS), (each.name for each in storage.all()))
        log = Log(id=given.id, name=name, by=OPERATOR, started=given.started, latest=given.started)
    stream = log.stream
    for number, (at, kind, user, name, text, checks) in enumerate(given.lines, log.written + 1):
        for character, level, success in checks:
            check = {"user": user, "name": character, "level": level, "success": success}
            storage.append(log.checks, {**check, "after": number - 1})
        # It has no id, since the platform may give the other bot's ids to new messages.
        storage.append(stream, Line(number, at, kind, user, name, storable(text), "")._asdict())
    latest = max([log.latest, *(line.at for line in given.lines)])
    storage.save(log, written=log.written + len(given.lines), latest=latest)


@receives(OpenLog)
def open_log(table: Table, given: OpenLog) -> None:
    """Make a log the one that is recording or paused, or end the one that is."""
    storage = LogStorage(table.transaction, table.partition.owner)
    storage.set_open(storage.get(given.id) if given.id else None, table.mark.at, given.is_on)
