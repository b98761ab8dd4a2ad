"""Taking a module's file from a player, at the table or from a private chat, and keeping it for the table."""

import asyncio
from dataclasses import dataclass, replace
from typing import Annotated

from tabard.actions import Attached, Attachment, Context, Refusal, Text, lines, listed, say
from tabard.engine import Draft
from tabard.game import accounts_of
from tabard.text import one_line
from tabard.wording import catalog
from tabard_gm.story.modules.files import MAX_BYTES, OTHER_DOCUMENTS, SUFFIXES, suffix_of, text_in
from tabard_gm.story.modules.library import SentModule, is_named, keep
from tabard_gm.story.modules.progress import Reading
from tabard_gm.story.modules.reading import Module
from tabard_gm.story.scenario import MAX_TITLE_CHARS, scenario_in

ModuleFile = Annotated[Attachment | None, Attached(MAX_BYTES, unless=lambda given: True)]
"""The argument by which doors offer a file. It is never filled: `file_sent` decides whether one is meant."""

_QUEUE = "module files"
_MAX_WAITING_FILES = 4


@dataclass(frozen=True)
class SentFile:
    """A file that came with a call."""

    attachment: Attachment
    title: str
    """What the sender wants it called, if anything."""
    is_public: bool
    """Whether it was sent where the others can open it."""


@dataclass(frozen=True)
class OpenedFile:
    """A sent file whose text has been found usable."""

    sent: SentFile
    text: str
    module: Module

    def keep(self, ctx: Context) -> Text:
        """Store it as the table's newest upload, and return what else the table should know of that."""
        scenario, reading = self.module.scenario, Reading.find(ctx.table)
        stored = SentModule(
            user=ctx.speaker.user, file=self.sent.attachment.name, title=scenario.title, text=self.text
        )
        dropped = keep(ctx.table, scenario.digest, stored, reading.digest if reading else "")
        return lines(
            say("module.open_to_all") if self.sent.is_public else "",
            say("module.made_room", titles=listed(dropped)) if dropped else "",
        )


def describe_offer(ctx: Context) -> Text:
    """Say how a module can be sent from here without showing it to the table."""
    origin = ctx.table.origin
    if not origin.is_overheard or origin.door == "terminal":
        return say("module.offer_here")
    own = f"module.offer_{origin.door}"
    return say(own if own in catalog and not ctx.table.links.bridges.chats else "module.offer")


def file_sent(ctx: Context, typed: str, is_wanted: bool) -> SentFile | None:
    """Return the file that a handler's call is about, or None. What was `typed` is its name or its title.

    Args:
        is_wanted: Whether the command is of use only with a file. If not, a file that was merely sent a
            moment ago, as on QQ, counts only if it is named, or is a document and nothing else is.
    """
    if (upload := ctx.upload) is None:
        return None
    is_its_name = is_named(upload.name, typed)
    is_document = suffix_of(upload.name) in (*SUFFIXES, *OTHER_DOCUMENTS)
    if upload.is_earlier and not (is_wanted or is_its_name or (is_document and not typed)):
        return None
    is_public = upload.is_in_chat and not ctx.table.origin.chat.is_private
    return SentFile(upload.get(MAX_BYTES), "" if is_its_name else one_line(typed, MAX_TITLE_CHARS), is_public)


async def open_file(sent: SentFile, draft: Draft) -> OpenedFile:
    """Get a file's text, or refuse. The bot opens one file at a time, and one for each sender may wait."""
    accounts = await draft.engine.store.transact(lambda view: accounts_of(view, draft.origin.speaker.user))
    queues, own = draft.engine.queues, f"{_QUEUE} {min(accounts)}"
    if queues.length(own) or queues.length(_QUEUE) >= _MAX_WAITING_FILES:
        raise Refusal("module.busy")
    name = sent.attachment.name
    async with queues.turn(own), queues.turn(_QUEUE):
        text = await asyncio.to_thread(text_in, name, sent.attachment.content)
        scenario = await asyncio.to_thread(scenario_in, name, text)
        return OpenedFile(sent, text, await Module.of(replace(scenario, title=sent.title or scenario.title)))
