"""The commands `/story list` and `/story upload`."""

from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Button,
    Context,
    Refusal,
    Reply,
    Result,
    Text,
    Trait,
    action,
    lines,
    listed,
    registry,
    say,
)
from tabard.engine import Draft
from tabard.game import Json, system_names
from tabard_gm.model.budget import require_model
from tabard_gm.story.modules.library import Choice, choices
from tabard_gm.story.modules.sending import (
    ModuleFile,
    OpenedFile,
    SentFile,
    describe_offer,
    file_sent,
    open_file,
)
from tabard_gm.story.private_chat import (
    Answers,
    TableChat,
    answer_from_table,
    in_language_of,
    note_table,
    table_meant,
)
from tabard_gm.story.scenario import shipped_for

_MAX_LISTED = 60


class UploadArgs(Args):
    """A module's file, and its title if that is not to be the file's name."""

    title: Annotated[str, Field(max_length=200)] = ""
    file: ModuleFile = None


@action("story list", aliases=["列表"], only_reads=True)
def list_scenarios(ctx: Context, args: Args) -> Result:
    """List the titles that this table can start."""
    groups: dict[str, list[str]] = {"shipped": [], "operators": [], "uploads": []}
    for each in choices(ctx):
        groups[_source(each)].append(each.title)
    rows = (say(f"module.{source}", titles=_some(titles)) for source, titles in groups.items() if titles)
    data: dict[str, Json] = {source: list(titles) for source, titles in groups.items()}
    shipped = ((shipped_for(name, ctx.table.lang), system) for name, system in system_names().items())
    data["games"] = {
        scenario.title: system.title_in(ctx.table.lang) for scenario, system in shipped if scenario
    }
    return Result(lines(*rows, say("module.pick")), data)


def _source(choice: Choice) -> str:
    return "uploads" if choice.file is None else "shipped" if choice.file.is_shipped else "operators"


def _some(titles: list[str]) -> Text:
    more = [say("module.more", count=len(titles) - _MAX_LISTED)] if len(titles) > _MAX_LISTED else []
    return listed([*(say("module.title", title=each) for each in titles[:_MAX_LISTED]), *more])


@action("story upload", aliases=["上传"], traits=Trait.ANNOUNCED)
def upload(ctx: Context, args: UploadArgs) -> Result:
    """Keep a module for the table, or for the speaker's last table if this is a private chat."""
    if (chat := table_meant(ctx)) is None:
        require_model(ctx)
        note_table(ctx)
    is_private = ctx.table.origin.chat.is_private
    if not ((sent := file_sent(ctx, args.title.strip(), is_wanted=is_private)) or is_private):
        return Result(lines(describe_offer(ctx), say("module.formats")))
    job = partial(_keep, sent, chat)
    return in_language_of(chat, job) if chat else Result(job=job)


async def _keep(sent: SentFile | None, chat: TableChat | None, draft: Draft) -> Reply:
    if sent is None:
        raise Refusal("module.no_file")
    opened = await open_file(sent, draft)
    if chat is None:
        return await draft.commit_one(partial(_announce, opened))
    private = say("module.passed_on", title=opened.module.scenario.title)
    return await answer_from_table(chat, lambda ctx: Answers(private, _announce(opened, ctx)), draft)


def _announce(opened: OpenedFile, ctx: Context) -> Result:
    """Store an upload, and tell the table its title and what reading it would cost."""
    require_model(ctx)
    module, remarks = opened.module, opened.keep(ctx)
    title, tokens = module.scenario.title, module.likely_tokens(ctx) if module.unread(ctx) else 0
    text = lines(
        say("module.sent", name=ctx.table.roster.name_of(ctx.speaker.user), title=title),
        say("module.cost", tokens=f"{tokens:,}") if tokens else "",
        remarks,
        say("module.kept_here") if ctx.table.origin.chat.is_solo else "",
    )
    button = Button(say("module.start_button"), registry["story start"].call(premise=title))
    return Result(text, {"title": title, "tokens": tokens}, buttons=[button])
