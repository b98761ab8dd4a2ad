"""`/log`: starting, pausing, ending, sending, deleting, listing and reading logs."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Reply,
    Request,
    Result,
    Text,
    Trait,
    TypedOnly,
    action,
    fill,
    lines,
    registry,
    say,
    syntax,
)
from tabard.engine import Draft
from tabard.game import Json, free_name
from tabard.store import JsonObject
from tabard.text import flatten, one_line
from tabard.work import spend
from tabard_log import exports
from tabard_log.amendments import purge
from tabard_log.exports import Format
from tabard_log.storage import MAX_LINES, MAX_LOGS, Log, LogStorage, Name, NewName

logger = logging.getLogger(__name__)

_OPTIONS: dict[str, dict[str, Any]] = {
    **{word: {"format": "text"} for word in ("text", "txt", "文本")},
    **{word: {"format": "markdown"} for word in ("markdown", "md")},
    **{word: {"format": "html"} for word in ("html", "网页")},
    **{word: {"ooc": False} for word in ("ic", "无场外")},
}
_LAST_OPTION = re.compile(rf"(?:^|\s)({'|'.join(_OPTIONS)})\s*$")
_GLUED = re.compile(r"(?:new|on|off|end|halt|get|del|list|stat)(?![a-z])", re.IGNORECASE)
_MENTION = re.compile(r"(?:^\s*[a-z]+|(?<![a-z0-9]))@\S", re.IGNORECASE)

_MAX_ROWS = 30
_MAX_SHOWN_CHARS = 140
_AS_DATA = ("number", "at", "kind", "user", "name", "text")


class NewLog(Args):
    """The name for a new log. With none, it is named after the day."""

    name: NewName = ""


class LogName(Args):
    """The name of a log. With none, it is the open one, or else the one that was used last."""

    name: Name = ""


class RequiredLogName(Args):
    """The name of a log, which must be given."""

    name: Name


class ExportOptions(Args):
    """The format of a log's file, and whether it includes commands and out-of-character talk."""

    format: Annotated[Format, Named] = "text"
    ooc: Annotated[bool, Named] = True


class ExportArgs(ExportOptions, LogName):
    """The arguments of `/log get`."""


class OpenLog(Args):
    """The arguments of an action on the open log."""

    name: Annotated[str, TypedOnly] = ""
    """The log that a button was drawn for. If another is open by now, the call is refused."""


class EndArgs(ExportOptions, OpenLog):
    """The arguments of `/log end`."""


@action("log new", aliases=["start", "新建"], rank=600, traits=Trait.ANNOUNCED)
def new(ctx: Context, args: NewLog) -> Result:
    """Start a new log. With a name, it takes the place of one that is paused."""
    storage = LogStorage.of(ctx)
    logs = storage.all()
    if (opened := storage.open and storage.find("")) and (storage.recording or not args.name):
        raise Refusal("log.another_open", name=opened.name)
    if taken := storage.named(args.name):
        raise Refusal("log.taken", name=taken.name)
    if len(logs) >= MAX_LOGS:
        raise Refusal("log.too_many", limit=MAX_LOGS)
    name = args.name or free_name(f"{datetime.fromtimestamp(ctx.now):%Y-%m-%d}", (log.name for log in logs))
    log = Log(id=ctx.table.new_id(name), name=name, by=ctx.speaker.user, started=ctx.now, latest=ctx.now)
    return _start_recording(ctx, log, say("log.started", name=name))


@action("log on", aliases=["resume", "继续"], traits=Trait.ANNOUNCED)
def resume(ctx: Context, args: LogName) -> Result:
    """Go on recording the paused log, or an ended one that is named."""
    storage = LogStorage.of(ctx)
    if not args.name and not storage.open:
        raise Refusal("log.nothing_to_resume")
    log = storage.find(args.name)
    if storage.recording not in (None, log):
        raise Refusal("log.another_open", name=storage.find("").name)
    if log.written >= MAX_LINES:
        raise Refusal("log.full", name=log.name, limit=MAX_LINES)
    if storage.recording:
        raise Refusal("log.already_on", name=log.name)
    return _start_recording(ctx, log, say("log.resumed", name=log.name))


@action("log off", aliases=["pause", "暂停"], traits=Trait.ANNOUNCED)
def pause(ctx: Context, args: OpenLog) -> Result:
    """Pause the log that is recording."""
    storage = LogStorage.of(ctx)
    if not storage.recording:
        raise Refusal("log.not_recording")
    _require_named(log := storage.find(""), args)
    storage.set_open(log, ctx.now, is_on=False)
    return Result(say("log.paused", name=log.name, count=log.length), {"name": log.name}, off_record=True)


@action("log end", aliases=["stop", "halt", "结束"], traits=Trait.ANNOUNCED | Trait.FOLLOWS_RULES)
def end(ctx: Context, args: EndArgs) -> Result:
    """End the open log, and send it as a file."""
    storage = LogStorage.of(ctx)
    if not storage.open:
        raise Refusal("log.none_open" if storage.all() else "log.none")
    _require_named(log := storage.find(""), args)
    storage.set_open(None, ctx.now)
    ctx.table.system.end_session(ctx.table)
    return Result(job=partial(_send, log=log, options=args, has_ended=True))


@action("log get", aliases=["export", "导出"], only_reads=True)
def get(ctx: Context, args: ExportArgs) -> Result:
    """Send a log as a file."""
    return Result(job=partial(_send, log=LogStorage.of(ctx).find(args.name), options=args, has_ended=False))


@action("log delete", aliases=["del", "rm", "删除"], traits=Trait.ANNOUNCED)
def delete(ctx: Context, args: RequiredLogName) -> Result:
    """Delete a log that has ended. Only an admin or whoever started it may."""
    if not args.name:
        raise delete.missing("name")
    storage = LogStorage.of(ctx)
    log = storage.find(args.name)
    ctx.table.require_admin(log.by)
    if log == storage.open:
        raise Refusal("log.delete_open", name=log.name)
    storage.delete(log)
    return Result(job=partial(_discard_files, log=log))


def _require_named(log: Log, args: OpenLog) -> None:
    if args.name not in ("", log.name):
        raise Refusal("log.another_open", name=log.name)


def _names_no_other_bot(rest: str) -> bool:
    """Whether a line mentions nobody. A door takes out a mention of this bot, so any left is another's."""
    return not _MENTION.search(rest)


@syntax("log", glued=lambda rest: bool(_GLUED.match(rest)), only_if=_names_no_other_bot)
def read_log(line: Line) -> Call:
    """Parse `/log`. A format and `ic` may close the line: `.log get Night one html ic`."""
    chosen, given = registry.command("log").choose(line), {}
    text = line.rest()
    if chosen.name == "log stat":  # SealDice needs this to count everyone.
        text = text.removesuffix("--all")
    if chosen.name == "log read" and (page := re.search(r"(?:^|\s)#([0-9]{1,9})$", flatten(text))):
        text, given = text[: page.start()], {"page": int(page[1])}
    while "format" in chosen.options and (option := _LAST_OPTION.search(flatten(text[-200:]))):
        spend(20)
        text, given = text[: -len(option[0])], {**_OPTIONS[option[1]], **given}
    return fill(chosen, Line(text), **given)


def _start_recording(ctx: Context, log: Log, text: Text) -> Result:
    if ctx.table.origin.chat.is_aside:  # Those who are to be recorded would not be told.
        raise Refusal("log.start_at_the_table")
    storage = LogStorage.of(ctx)
    paused = storage.open
    storage.save(log, latest=ctx.now, order=1 + max((each.order for each in storage.all()), default=0))
    storage.set_open(log, ctx.now)
    result = Result(text, {"name": log.name}, requests=[Request("hear_talk", {})], off_record=True)
    if paused is None or paused.id == log.id:
        return result
    result = replace(result, text=lines(text, say("log.set_aside", name=paused.name)))
    return Result(job=partial(_purge_and_answer, log=paused, result=result))


async def _purge_and_answer(draft: Draft, log: Log, result: Result) -> Reply:
    await purge(draft.engine, draft.origin.chat.table, log)
    return await draft.answer(result)


async def _send(draft: Draft, log: Log, options: ExportOptions, has_ended: bool) -> Reply:
    engine, table = draft.engine, draft.origin.chat.table
    if has_ended:
        await purge(engine, table, log)
    try:
        async with engine.queues.turn(f"export {table}"):
            lang = await draft.language()
            file, count = await exports.export(engine, table, log, options.format, options.ooc, lang)
    except OSError as error:
        logger.error("A log could not be written to %s: %s", engine.settings.data / exports.FOLDER, error)
        raise Refusal("log.not_written", name=log.name) from None
    text = say("log.ended" if has_ended else "log.sent", name=log.name, count=count)
    data = {"name": log.name, "lines": count, "file": file.name}
    return await draft.answer(Result(text, data, files=[file], off_record=True))


async def _discard_files(draft: Draft, log: Log) -> Reply:
    await exports.discard(draft.engine.settings, log)
    result = Result(say("log.deleted", name=log.name), {"deleted": log.name}, off_record=True)
    return await draft.answer(result)


class ReadArgs(LogName):
    """A log, and which page of it to read. The default is the last page."""

    page: Annotated[int | None, Named] = Field(None, ge=1, le=1_000_000)
    size: Annotated[int, Named] = Field(10, ge=1, le=500)


@action("log list", aliases=["ls", "列表"], default=True, only_reads=True)
def list_logs(ctx: Context, args: Args) -> Result:
    """List the table's logs, the one that was used last first.

    The data is a list of objects with `name`, `state`, `lines`, `started` and `latest`.
    """
    storage = LogStorage.of(ctx)
    logs = storage.readable()

    def state(log: Log) -> str:
        return "recording" if log == storage.recording else "paused" if log == storage.open else "ended"

    def row(log: Log) -> Text:
        day = f"{datetime.fromtimestamp(log.started):%Y-%m-%d}"
        return say("log.row", name=log.name, count=log.length, day=day, state=say(f"log.state.{state(log)}"))

    rest = say("log.more", count=len(logs) - _MAX_ROWS) if len(logs) > _MAX_ROWS else ""
    data: list[Json] = [
        {"name": g.name, "state": state(g), "lines": g.length, "started": g.started, "latest": g.latest}
        for g in logs
    ]
    unlisted = say("log.unlisted") if storage.recording not in (None, *logs) else ""
    text = lines(unlisted, *map(row, logs[:_MAX_ROWS]), rest) or say("log.none")
    return Result(text, data, off_record=True)


@action("log read", aliases=["show", "查看"], only_reads=True)
def read(ctx: Context, args: ReadArgs) -> Result:
    """Show one page of a log.

    The data has `name`, `page`, `pages` and that page's `lines`, oldest first.
    """
    storage = LogStorage.of(ctx)
    log = storage.find(args.name)
    pages, changes = max(1, -(-log.written // args.size)), storage.changes(log)
    if (page := args.page or pages) > pages:
        raise Refusal("log.no_page", name=log.name, pages=pages)

    def pick(items: Iterator[JsonObject]) -> list[JsonObject]:
        since = takewhile(lambda item: item["number"] > (page - 1) * args.size, items)
        on_page = (changes.applied_to(item) for item in since if item["number"] <= page * args.size)
        return [*filter(None, on_page)][::-1]

    found = storage.search(log.stream, pick)
    rows = (say("log.line", name=i["name"], text=one_line(i["text"], _MAX_SHOWN_CHARS)) for i in found)
    shown: list[Json] = [{field: item[field] for field in _AS_DATA} for item in found]
    text = lines(say("log.page", name=log.name, page=page, pages=pages), *rows)
    return Result(text, {"name": log.name, "page": page, "pages": pages, "lines": shown}, off_record=True)
