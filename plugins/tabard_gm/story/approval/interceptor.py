"""What every call at a table with a story passes through, whether a player or the model makes it."""

from tabard.actions import Action, Call, Context, Proceed, Refusal, Result, Trait, intercept, say
from tabard.fights import turn_order
from tabard.game import NARRATOR, Table, Viewer
from tabard.game.collections import OPTIONS
from tabard.text import one_line
from tabard.wording import joined
from tabard_gm.receipts import describe_plainly
from tabard_gm.story import fighting
from tabard_gm.story.approval.gains import gains_by
from tabard_gm.story.approval.requests import entry_to_undo, undo_request
from tabard_gm.story.approval.sources import actor_of, held, within_allowance
from tabard_gm.story.memory.memory import forget_undone
from tabard_gm.story.players import bring_into_play, count_gains_elsewhere
from tabard_gm.story.state import Story, TurnState, as_narrator, turn_number
from tabard_gm.story.turn.checks import AsAsked, answer_before_rolling, answer_with, owed_checks
from tabard_gm.story.turn.turn import take_turn
from tabard_gm.story.turn.typed import note_typed, with_fight_played
from tabard_gm.story.world import World

_CHANGES_NOTHING = Trait.READS_ONLY | Trait.PLAIN_ROLL
_LOCKED_SCENE_SECONDS = 3_600


@intercept
def apply_story_rules(ctx: Context, call: Call, proceed: Proceed) -> Result:
    """Run a call, or hold it for approval, and note what a typed one did for the next turn."""
    table = ctx.table
    if isinstance(call, AsAsked):
        return proceed(call)
    if not (story := Story.find(table)):
        is_bound = table.origin.door == "gm" and table.is_locked
        return _as_assistant(ctx, call, proceed) if is_bound else proceed(call)
    if not table.origin.chat.is_aside:
        count_gains_elsewhere(ctx, story)
    if call.action.command in ("story", "gm"):
        return proceed(call)
    if ctx.speaker.user == NARRATOR:
        return _in_turn(ctx, story, call, proceed)
    if table.is_keeper:  # The keeper of an assisted story gives approval, and so needs none.
        result = proceed(call)
        forget_rewound(table, call.action)
        return note_typed(ctx, result)
    if call.action.traits & _CHANGES_NOTHING:
        return note_typed(ctx, proceed(call))
    if call.action.name == "undo" and (entry := entry_to_undo(ctx, story, call)):
        raise undo_request(ctx, story, call.action.call(entry=entry.id), entry)
    return _as_player(ctx, story, call, proceed)


def forget_rewound(table: Table, action: Action) -> None:
    """Drop the turns, checks and requests that an undo or a restore has just taken back."""
    if not Story.exists(table):
        return
    if Trait.RESTORES_SNAPSHOT in action.traits:
        with Story.edit(table) as story:
            story.session_id = table.mark.entry
        restored = TurnState.load(table)
        TurnState(requests_made=restored.requests_made, gained=restored.gained).save(table)
    elif table.undone:
        forget_undone(table)


def _as_player(ctx: Context, story: Story, call: Call, proceed: Proceed) -> Result:
    """Run a player's call. Roll an asked check as it was asked, and go on with any fight."""
    table, traits = ctx.table, call.action.traits
    is_live = not (story.is_paused or table.origin.chat.is_aside)
    if is_live:
        answer_before_rolling(ctx, call, take_turn)
        # Else a push, say, would reroll some earlier check when the player means the one that is asked for.
        if Trait.ACT in traits and not turn_order().is_open(table) and (owed := owed_checks(table)):
            raise Refusal("asked.first", wording=owed[0].shown)
    if Trait.RESTORES_SNAPSHOT in traits:
        proceed(call)  # Nobody is asked to approve a restore that would be refused.
        label = one_line(str(call.arguments[next(iter(call.action.options))]), 64)
        raise held(ctx, call, say("approval.restore", name=ctx.speaker.name, label=label))
    before = turn_order().turn(table) if is_live and traits & fighting.BEARS_ON_FIGHT else None
    if before and traits & fighting.TAKES_TURN:
        if request := bring_into_play(ctx):
            return request
        story = Story.load(table)

    def unless_asked(call: Call) -> Result:
        result = proceed(call)
        return answer_with(ctx, call, result, take_turn) if is_live else result

    result = _in_turn(ctx, story, call, unless_asked)
    # Another system has other allowances.
    if any((change.record.collection, change.key) == (OPTIONS.name, "system") for change in table.changes):
        raise held(ctx, call, say("approval.system", name=ctx.speaker.name, system=table.system_title))
    if result.job:  # It has answered an asked check, and is among the next turn's lines.
        return result
    return with_fight_played(ctx, result, before) if before else note_typed(ctx, result)


def _in_turn(ctx: Context, story: Story, call: Call, proceed: Proceed) -> Result:
    """Run a call within the scene's allowances. In a fight, keep it for its character's turn if need be."""
    table, traits = ctx.table, call.action.traits
    turn = turn_order().turn(table) if traits & fighting.TAKES_TURN and not story.is_paused else None
    result, gains = within_allowance(ctx, story, call, proceed)
    if Trait.TAKES_A_DAY in traits and (actor := actor_of(table, call)).user in story.in_play:
        World(table).sleep(actor.id, turn_number(table))
    if turn:
        then = None if ctx.speaker.user == NARRATOR else with_fight_played
        fighting.spend_turn(ctx, call, actor_of(table, call), turn, gains, then)
    return result


def _as_assistant(ctx: Context, call: Call, proceed: Proceed) -> Result:
    """Run a call of the assistant's where sheets are locked, as a story would with an hour for a scene.

    The lock is never opened for it: a change that the player could not type waits for the keeper.
    """
    table = ctx.table
    if call.action.traits & _CHANGES_NOTHING:
        return proceed(call)
    with TurnState.edit(table) as state:
        if ctx.now - state.scene_began > _LOCKED_SCENE_SECONDS:
            state.gained, state.scene_began = {}, ctx.now
    in_play = {user: table.characters.active(user).id for user in table.roster.players}
    story, dice = Story(is_assisted=True, in_play=in_play), table.step_dice.for_next_step()
    try:
        return within_allowance(ctx, story, call, proceed)[0]
    except Refusal as refusal:
        if refusal.phrase.key != "permission.locked":
            raise
    table.rolls.clear()
    table.step_dice = dice.for_next_step()
    call.run_alone(as_narrator(ctx))
    what = joined([*describe_plainly(Viewer().filter(table.changes)), say("approval.locked")], " · ")
    raise held(
        ctx, call, what, gains=gains_by(ctx, story, table.changes), dice=dice.saved(), as_narrator=True
    )
