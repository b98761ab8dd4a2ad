"""The commands `/story join`, `stop`, `recap` and `spoil`."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, Suggest, Text, action, describe_value, lines, say
from tabard.game.collections import SECRETS
from tabard.game.targets import pick
from tabard_gm.story.commands.start import require_starter
from tabard_gm.story.commands.writing import recap
from tabard_gm.story.modules.progress import Reading, stop_reading
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import bring_into_play, how_to_get_a_character, require_accepted, require_player
from tabard_gm.story.state import Story, TurnState, require_at_table, turn_number


def _ready(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return (sheet.name for sheet in Story.load(ctx.table).ready)


class JoinArgs(Args):
    """The ready character to play, if the speaker wants a particular one."""

    name: Annotated[str, Field(max_length=100), Suggest(_ready)] = ""


@action("story join", aliases=["加入"])
def join(ctx: Context, args: JoinArgs) -> Result:
    """Bring the speaker's character into play, or give them a ready one."""
    story, table = Story.required(ctx.table), ctx.table
    require_at_table(table)
    if args.name and (table.character().peek_all() or ctx.speaker.user in story.in_play or not story.ready):
        wording = "story_cast.has_one" if story.ready else how_to_get_a_character(table)
        raise Refusal(wording, name=table.character().owner)
    wanted = pick(args.name, [(sheet.name, sheet) for sheet in story.ready]) if args.name else None
    if request := bring_into_play(ctx, wanted):
        return request
    return Result("" if table.notices else say("story_cast.in_play", name=table.character().owner))


@action("story stop", aliases=["pause", "暂停"])
def stop(ctx: Context, args: Args) -> Result:
    """Pause the story, which cancels any turn that is under way. While a module is read, stop that."""
    if Reading.exists(ctx.table):
        require_starter(ctx)
        return Result(stop_reading(ctx.table))
    require_player(ctx)
    story = Story.running(ctx.table)
    story.is_paused, story.session_id = True, ctx.table.mark.entry
    story.save(ctx.table)
    with TurnState.edit(ctx.table) as state:
        state.set_aside([line for line in state.waiting if not line.is_typed], turn_number(ctx.table))
    return Result(say("story.stopped", title=story.title))


@action("story recap", aliases=["回顾"])
def show_recap(ctx: Context, args: Args) -> Result:
    """Tell the story so far."""
    return recap(ctx, say("story.title", title=Story.required(ctx.table).title))


@action("story spoil", aliases=["剧透"])
def spoil(ctx: Context, args: Args) -> Result:
    """Send the speaker the story's secrets in private, and tell the table that they have looked."""
    table, chat, story = ctx.table, ctx.table.origin.chat, require_player(ctx)
    if story.is_assisted:
        table.require_keeper()
    elif chat.linked_from and chat.id not in table.links.bridges.chats:  # Only that chat would be told.
        raise Refusal("story.at_the_table")
    else:
        if story.is_operators:
            require_accepted(ctx)
        story.spoiled_by = list(dict.fromkeys([*story.spoiled_by, ctx.speaker.name]))
        story.save(table)
        with TurnState.edit(table) as state:
            state.spoilers = list(dict.fromkeys([*state.spoilers, ctx.speaker.name]))
    outline = Outline.load(table)
    texts = [*outline.sections.items(), *((each.name, each.about) for each in outline.of("clue"))]
    rows: list[Text] = [say("spoil.row", name=name, text=text) for name, text in texts]
    # What a human keeper hid before the story began is not the story's to give away.
    kept = () if story.is_assisted else story.earlier
    npcs = {id: name for id, name in table.characters.npcs.peek_all().items() if id not in kept}
    secrets = {
        **{name: value for name, value in table.record(SECRETS).peek_all().items() if name not in kept},
        **{str(name): table.characters.npc(id).peek_all() for id, name in npcs.items()},
    }
    rows += [say("spoil.row", name=name, text=describe_value(value)) for name, value in secrets.items()]
    private = Result(lines(*rows) or say("spoil.nothing"), audience=ctx.speaker.user)
    return Result(say("spoil.announced", name=ctx.speaker.name), also=[private])
