"""The command `/story end`, and all that follows the end of a story."""

from tabard.actions import (
    Args,
    Call,
    Context,
    Result,
    Text,
    action,
    say,
)
from tabard.game import MILESTONES
from tabard.game.collections import SECRETS
from tabard.game.targets import scenes
from tabard_gm.story.approval.requests import request_approval, unlisted_action
from tabard_gm.story.memory.memory import Memory, Notes
from tabard_gm.story.memory.summariser import Workers
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import require_player
from tabard_gm.story.state import HIDDEN, TURNS, Story, TurnState, as_narrator


@action("story end", aliases=["结束"])
def end(ctx: Context, args: Args) -> Result:
    """Ask for approval to end the story."""
    story = require_player(ctx)
    what = say("approval.end", name=ctx.speaker.name, title=story.title)
    return ask_to_leave(ctx, story, finish.call(), what)


@unlisted_action("finish")
def finish(ctx: Context, args: Args) -> Result:
    """End the story."""
    title, label = Story.required(ctx.table).title, clear_story(ctx)
    return Result(say("story.ended", title=title, label=label))


def ask_to_leave(ctx: Context, story: Story, call: Call, what: Text) -> Result:
    """Hold a call that leaves the story, since leaving lifts its limits.

    A player needs another's approval. An admin who only watches confirms it alone.
    """
    return request_approval(ctx, call, what, needs_other=ctx.speaker.user in story.players)


def clear_story(ctx: Context) -> str:
    """Remove the story and its secrets, and return the label of the sealed snapshot taken beforehand."""
    table, narrator = ctx.table, as_narrator(ctx)
    story, label = Story.load(table), table.snapshots.take_before("story").label
    if table.is_sealed:
        for scene in scenes.values():
            scene.end(narrator.table)
        secrets, characters = narrator.table.record(SECRETS), narrator.table.characters
        for name in secrets.peek_all().keys() - story.earlier:
            secrets.delete(name)
        for id in characters.npcs.peek_all().keys() - story.earlier:
            characters.npc(id).load({})
            characters.npcs.delete(id)
    for document in (Story, Outline, TurnState, Memory, Workers):
        document.delete(table)
    Notes(table).clear()
    for collection in (TURNS, HIDDEN):
        table.transaction.put(table.address(collection.name), None)
    table.set_seal(False)
    table.record(MILESTONES).set("story", label)
    return label
