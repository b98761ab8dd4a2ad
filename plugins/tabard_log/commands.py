"""`/log`: starting, pausing, ending, sending and deleting logs."""

import logging
import re
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Request,
    Result,
    Text,
    TypedOnly,
    action,
    fill,
    lines,
    registry,
    say,
    syntax,
)
from tabard.actions.draft import Draft
from tabard.actions.reply import Reply
from tabard.game.cast import free_name
from tabard.text import flatten
from tabard.work import spend
from tabard_log import exports
from tabard_log.layouts import Format
from tabard_log.recalls import purge
from tabard_log.shelf import MOST_LINES, MOST_LOGS, Log, Name, NewName, Shelf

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


class New(Args):
    name: NewName = ""


class Which(Args):
    name: Name = ""


class One(Args):
    name: Name


class Form(Args):
    format: Annotated[Format, Named] = "text"
    ooc: Annotated[bool, Named] = True


class Wanted(Form, Which):
    pass


class OpenLog(Args):
    name: Annotated[str, TypedOnly] = ""
    """The log that a button was drawn for. If another is open by now, the call is refused."""


class Ending(Form, OpenLog):
    pass


@action("log new", aliases=["start", "新建"], rank=600)
def new(ctx: Context, args: New) -> Result:
    shelf = Shelf.of(ctx)
    logs = shelf.all()
    if shelf.open and (shelf.recording or not args.name):
        raise Refusal("log.another_open", name=shelf.open.name)
    if taken := shelf.named(args.name):
        raise Refusal("log.taken", name=taken.name)
    if len(logs) >= MOST_LOGS:
        raise Refusal("log.too_many", limit=MOST_LOGS)
    name = args.name or free_name(f"{datetime.fromtimestamp(ctx.now):%Y-%m-%d}", (log.name for log in logs))
    log = Log(ctx.table.new_id(name), name, ctx.speaker.user, ctx.now, ctx.now)
    return _record(ctx, log, say("log.started", name=name))


@action("log on", aliases=["resume", "继续"])
def resume(ctx: Context, args: Which) -> Result:
    shelf = Shelf.of(ctx)
    if not args.name and not shelf.open:
        raise Refusal("log.nothing_to_resume")
    log = shelf.find(args.name)
    if shelf.recording not in (None, log):
        raise Refusal("log.another_open", name=shelf.find("").name)
    if log.written >= MOST_LINES:
        raise Refusal("log.full", name=log.name, limit=MOST_LINES)
    if shelf.recording:
        raise Refusal("log.already_on", name=log.name)
    return _record(ctx, log._replace(latest=ctx.now), say("log.resumed", name=log.name))


@action("log off", aliases=["pause", "暂停"])
def pause(ctx: Context, args: OpenLog) -> Result:
    shelf = Shelf.of(ctx)
    if not (log := shelf.recording):
        raise Refusal("log.not_recording")
    _require_named(log, args)
    shelf.point_at(log, ctx.now, is_on=False)
    return Result(say("log.paused", name=log.name, count=log.length), {"name": log.name}, off_record=True)


@action("log end", aliases=["stop", "halt", "结束"])
def end(ctx: Context, args: Ending) -> Result:
    shelf = Shelf.of(ctx)
    if not (log := shelf.open):
        raise Refusal("log.none_open" if shelf.all() else "log.none")
    _require_named(log, args)
    shelf.point_at(None, ctx.now)
    return Result(job=partial(_send, log=log, form=args, has_ended=True))


@action("log get", aliases=["export", "导出"], only_reads=True)
def get(ctx: Context, args: Wanted) -> Result:
    return Result(job=partial(_send, log=Shelf.of(ctx).find(args.name), form=args, has_ended=False))


@action("log delete", aliases=["del", "rm", "删除"])
def delete(ctx: Context, args: One) -> Result:
    if not args.name:
        raise delete.missing("name")
    shelf = Shelf.of(ctx)
    log = shelf.find(args.name)
    ctx.table.require_admin(log.by)
    if log == shelf.open:
        raise Refusal("log.delete_open", name=log.name)
    shelf.delete(log)
    return Result(job=partial(_tidy, log=log))


def _require_named(log: Log, args: OpenLog) -> None:
    if args.name not in ("", log.name):
        raise Refusal("log.another_open", name=log.name)


def _names_no_other_bot(rest: str) -> bool:
    """A door takes out a mention of this bot, so one that is left means `.log new @another`."""
    return not _MENTION.search(rest)


@syntax("log", glued=lambda rest: bool(_GLUED.match(rest)), only_if=_names_no_other_bot)
def read_log(line: Line) -> Call:
    """A format and `ic` may close the line: `.log get Night one html ic`."""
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


def _record(ctx: Context, log: Log, text: Text) -> Result:
    if ctx.table.origin.chat.is_aside:  # Those who are to be recorded would not be told.
        raise Refusal("log.start_at_the_table")
    shelf = Shelf.of(ctx)
    paused = shelf.open
    shelf.put(log._replace(order=1 + max((each.order for each in shelf.all()), default=0)))
    shelf.point_at(log, ctx.now)
    result = Result(text, {"name": log.name}, requests=[Request("hear_talk", {})], off_record=True)
    if paused is None or paused.id == log.id:
        return result
    result = replace(result, text=lines(text, say("log.set_aside", name=paused.name)))
    return Result(job=partial(_set_aside, log=paused, result=result))


async def _set_aside(draft: Draft, log: Log, result: Result) -> Reply:
    await purge(draft.engine, draft.origin.chat.table, log)
    return await draft.answer(result)


async def _send(draft: Draft, log: Log, form: Form, has_ended: bool) -> Reply:
    engine, table = draft.engine, draft.origin.chat.table
    if has_ended:
        await purge(engine, table, log)
    try:
        async with engine.lanes.turn(f"export {table}"):
            lang = await draft.language()
            file, count = await exports.export(engine, table, log, form.format, form.ooc, lang)
    except OSError as error:
        logger.error("A log could not be written to %s: %s", engine.settings.data / exports.FOLDER, error)
        raise Refusal("log.not_written", name=log.name) from None
    text = say("log.ended" if has_ended else "log.sent", name=log.name, count=count)
    data = {"name": log.name, "lines": count, "file": file.name}
    return await draft.answer(Result(text, data, files=[file], off_record=True))


async def _tidy(draft: Draft, log: Log) -> Reply:
    await exports.discard(draft.engine.settings, log)
    result = Result(say("log.deleted", name=log.name), {"deleted": log.name}, off_record=True)
    return await draft.answer(result)
