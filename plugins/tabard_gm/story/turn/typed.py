"""What follows a command that a player types in a story: the model is told of it, and a fight goes on."""

from dataclasses import replace

from tabard.actions import Context, Result, lines
from tabard.fights import FightTurn, fight_rules, turn_order
from tabard.game import Viewer
from tabard.text import clip
from tabard_gm.receipts import receipts
from tabard_gm.story import fighting
from tabard_gm.story.state import PlayerLine, Story, TurnState
from tabard_gm.story.turn.turn import take_turn

_MAX_TYPED_LINES = 30
_MAX_TYPED_CHARS = 600


def note_typed(ctx: Context, result: Result) -> Result:
    """Keep what a command rolled and changed, to tell the model at its next turn. Return its result."""
    table = ctx.table
    if (table.rolls or table.changes) and not ctx.speaker.is_anonymous and Story.exists(table):
        with TurnState.edit(table) as state:
            state.typed = [*state.typed, _line(ctx, result)][-_MAX_TYPED_LINES:]
    return result


def with_fight_played(ctx: Context, result: Result, before: FightTurn, passes_turn: bool = False) -> Result:
    """Play a fight on after a command, and return the command's result with what followed.

    Args:
        before: Whom the fight was waiting for before the command. Once its round is over, it is narrated.
        passes_turn: Whether to go on without the player who is being waited for.
    """
    table = ctx.table
    line = _line(ctx, result)
    if isinstance(result.data, dict) and "planned" in result.data:
        line.text = ""
    waited_for, played = turn_order().turn(table), fighting.play_on(ctx, passes_turn)
    now = turn_order().turn(table)
    is_told = waited_for != before and now == waited_for  # The command has passed the turn, and said so.
    if not is_told and (now != waited_for or result.receipt == result.text):
        buttons = [*played.buttons, *(each for each in result.buttons if each.call.action.name == "undo")]
        # If the command has named the next player, who has now acted too, that must not call them.
        own = (result.receipt or result.text) if waited_for != before else result.text
        text = lines(own, played.text, fighting.describe_wait(table))
        result = replace(result, text=text, buttons=buttons, checks=[*result.checks, *played.checks])
    with TurnState.edit(table) as state:
        if line.is_hidden:  # Only the resolving step may read it, but what followed is for the narrator too.
            state.typed.append(line.model_copy(update={"id": table.new_id("hidden")}))
            line.text, line.is_hidden = "", False
        line.text = clip(ctx.worded(lines(line.text, played.text)), 2 * _MAX_TYPED_CHARS)
        if not fighting.has_moved_on(before, now):
            state.typed = [*state.typed, line][-_MAX_TYPED_LINES:] if line.text else state.typed
            return result
        # Where the rules can't play monsters, the model does so at the end of each round.
        line.is_settled = now is None or fight_rules(table).has_monsters
        state.waiting.append(line)
    return replace(result, job=take_turn)


def _line(ctx: Context, result: Result) -> PlayerLine:
    """Return what a command has done, as a line for the model. It is hidden if the table saw less."""
    table = ctx.table
    seen = ctx.worded(lines(*receipts(result, table, Viewer(ctx.speaker.user, is_keeper=True))))
    public = ctx.worded(lines(*receipts(result, table, Viewer())))
    is_open = result.discloses and Viewer().sees(result.audience) and not table.origin.chat.is_aside
    is_hidden = not is_open and (table.has_read_secret or table.origin.chat.is_aside or seen != public)
    told = public if is_open else seen
    return PlayerLine(
        id=table.mark.entry,
        user=ctx.speaker.user,
        name=table.characters.active().owner,
        text=clip(f"(undone) {told}" if table.undone else told, _MAX_TYPED_CHARS),
        is_typed=True,
        is_hidden=is_hidden,
    )
