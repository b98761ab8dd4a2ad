"""Acting at a table from a private chat that has no link to it, and speaking there unasked.

A private chat is a table of its own. So each user's last story table is remembered, and a command that is
meant for that table runs its step there.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

from tabard.actions import Context, Instead, Knock, Refusal, Reply, Result, Text
from tabard.engine import Draft, Engine, MembershipCheck
from tabard.game import (
    GUEST,
    NARRATOR,
    Chat,
    Document,
    DocumentPart,
    Origin,
    Owner,
    Speaker,
    user_of_chat,
)
from tabard.wording import Lang

_DOOR = "private"


class TableChat(DocumentPart):
    """The chat in which a table plays, as it is stored."""

    id: str
    table: str
    lang: Lang
    system: str
    is_private: bool = False

    @classmethod
    def of(cls, chat: Chat) -> Self:
        """Return a chat as it is, or for a linked one, the own chat of the table that it plays at."""
        id = chat.table if chat.linked_from else chat.id
        is_private = bool(user_of_chat(id)) if chat.linked_from else chat.is_private
        return cls(id=id, table=chat.table, lang=chat.lang, system=chat.system, is_private=is_private)

    def origin(self, user: str, name: str) -> Origin:
        """Return the origin of a user who isn't speaking there. As a visitor, they have the table's rank."""
        chat = Chat(self.id, self.table, self.lang, self.system, self.is_private, hides_calls=True)
        return Origin(_DOOR, chat, Speaker(user, name, is_visitor=True))


class LastTable(Document):
    """The shared table at which a user last used a story."""

    OWNER, COLLECTION, KEY = "user", "story_tables", "last"

    chat: TableChat


class Answers(NamedTuple):
    """What a step at the table has to say."""

    private: Text
    """For the speaker, in their private chat."""
    public: Result = Result()
    """For the table's chat, its page and its log. Its job runs at the table, and is answered there."""


def note_table(ctx: Context) -> None:
    """Remember this table as the one that the speaker means in private. It writes only when that changes."""
    chat, user = ctx.table.origin.chat, ctx.speaker.user
    if not (chat.is_solo or ctx.speaker.is_anonymous or user == NARRATOR or user.startswith(GUEST)):
        LastTable(chat=TableChat.of(replace(chat, lang=ctx.table.lang))).save(
            Owner(ctx.table.transaction, user)
        )


def table_meant(ctx: Context) -> TableChat | None:
    """Return the other table that a speaker in a private chat means: the linked one, or else their last.

    Return None in any other chat, and for someone who has used a story nowhere else.
    """
    chat = ctx.table.origin.chat
    if not chat.is_private:
        return None
    if chat.linked_from:
        return TableChat.of(chat)
    last = LastTable.find(Owner(ctx.table.transaction, ctx.speaker.user))
    return last.chat if last else None


def run_at_table(chat: TableChat, step: Callable[[Context], Answers]) -> Result:
    """Return the result whose job is `answer_from_table`.

    Example:
        if chat := table_meant(ctx):
            return run_at_table(chat, lambda there: Answers("Done.", Result("Somebody knocks.")))
    """
    return in_language_of(chat, partial(answer_from_table, chat, step))


def in_language_of(chat: TableChat, job: Callable[[Draft], Awaitable[Reply]]) -> Result:
    """Return the result whose job answers in a table's language, unless the private chat has chosen one."""

    async def run(draft: Draft) -> Reply:
        draft = draft.restart(replace(draft.origin, chat=replace(draft.origin.chat, lang=chat.lang)))
        try:
            return await job(draft)
        except Refusal as refusal:
            return await draft.refuse(refusal)

    return Result(job=run)


async def answer_from_table(chat: TableChat, step: Callable[[Context], Answers], draft: Draft) -> Reply:
    """Commit a step at a table as the speaker of a private chat's draft, and return the private reply.

    The step's context has the speaker's rank at that table. The table hears only `Answers.public`, and what
    the step announces. It hears nothing of a refusal, which is raised here for the private chat. So is the
    refusal of someone who has left the table, or whom a gate turns away there.
    """
    there, engine = (
        draft.restart(chat.origin(draft.origin.speaker.user, draft.origin.speaker.name)),
        draft.engine,
    )
    assert isinstance(engine, Engine)
    if not await engine.admits(Knock(there.origin, "story")):
        raise Refusal("private_chat.shut_out")
    await MembershipCheck(engine.ranks).admit(there.origin)
    outcomes: list[Answers | Refusal] = []

    def quietly(ctx: Context) -> Result:
        try:
            outcomes.append(answers := step(ctx))
        except Refusal as refusal:
            outcomes.append(refusal)
            raise Instead(lambda ctx: Result()) from None
        return replace(answers.public, job=None)

    reply = await there.commit_one(quietly)
    if not reply.ok:
        return replace(reply, origin=draft.origin)
    if isinstance(outcome := outcomes[-1], Refusal):
        raise outcome
    engine.in_background(_post_with_job(there, reply, outcome.public))
    return await draft.answer(Result(outcome.private))


async def post(draft: Draft, reply: Reply) -> None:
    """Send a committed reply, which no door is waiting for, to its table's chats. Pages and logs have it."""
    assert isinstance(draft.engine, Engine)
    if reply.parts:
        await draft.engine.relay.post(reply, is_announced=True)


async def _post_with_job(draft: Draft, reply: Reply, result: Result) -> None:
    await post(draft, reply)
    if result.job:
        try:
            outcome = await result.job(draft.restart())
        except Exception as error:
            outcome = await draft.refuse(error)
        await post(draft, outcome if isinstance(outcome, Reply) else await draft.answer(outcome))
