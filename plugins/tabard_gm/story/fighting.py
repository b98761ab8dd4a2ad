"""A story's fights: each player acts once in their turn, and code plays on to the next who must decide."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from pydantic_core import to_jsonable_python

from tabard.actions import Call, Context, Instead, Refusal, Result, Text, Trait, lines, registry, say
from tabard.actions.health import health
from tabard.dice import DiceError
from tabard.engine import explain_failure
from tabard.fights import FightTurn, fight_rules, turn_order
from tabard.game import Character, Table, UserId, Viewer
from tabard.game.targets import find_targets, scenes, targets
from tabard_gm.receipts import receipts
from tabard_gm.story.approval.gains import Gain, count_gains
from tabard_gm.story.state import PlannedCall, TurnState, run_as_part

TAKES_TURN = Trait.ATTACK | Trait.TAKES_TURN
BEARS_ON_FIGHT = TAKES_TURN | Trait.FOLLOWS_RULES | Trait.ACT

_MAX_STEPS = 40

AfterCall: TypeAlias = Callable[[Context, Result, FightTurn], Result]


def spend_turn(
    ctx: Context, call: Call, actor: Character, turn: FightTurn, gains: list[Gain], then: AfterCall | None
) -> None:
    """Count a call that has just run as its character's turn.

    Args:
        turn: Whom the fight was waiting for before the call.
        gains: What the call has used up of the scene's allowances.
        then: What follows a call that is kept for later.

    Raises:
        Instead: To take the call back and keep it for the character's turn, if that has not come.
    """
    if actor.user is None or fight_rules(ctx.table).is_quick(ctx, call):
        return
    if not is_up(turn, actor.user):
        raise Instead(partial(_plan, call, actor.user, turn, gains, then))
    if not fight_rules(ctx.table).spend_extra_action(actor):
        mark_acted(ctx.table, actor.user)


def is_up(turn: FightTurn | None, user: UserId) -> bool:
    """Whether it is a player's own turn."""
    return bool(turn and turn.user == user and not turn.is_reaction)


def mark_acted(table: Table, user: UserId) -> None:
    """Let a player's turn, or their next one, pass with nothing more done in it."""
    with TurnState.edit(table) as state:
        state.planned.setdefault(user, [])


def has_moved_on(before: FightTurn, now: FightTurn | None) -> bool:
    """Whether a round or the fight has ended, so that it is time to narrate."""
    return now is None or now.round > before.round > 0


def play_on(ctx: Context, passes_turn: bool = False) -> Result:
    """Play the monsters and the actions that players have announced, until a player must decide.

    Args:
        passes_turn: Whether to go on without whoever is being waited for now.

    Returns:
        What happened, as text and as a receipt. Neither says who is up.
    """
    table, order = ctx.table, turn_order()
    told, short, played = list[Text](), list[Text](), list[Result]()
    for _ in range(_MAX_STEPS if any(each.sheet and each.sheet.user for each in targets(table)) else 0):
        if (turn := order.turn(table)) is None:
            break
        user = turn.user
        plan = _take_plan(table, user) if user and not turn.is_reaction else None
        for planned in plan or ():
            assert user
            try:
                result, part = run_as_part(ctx, partial(_carry_out, planned), user)
            except (Refusal, DiceError) as refusal:
                name = table.characters.active(user).owner
                dropped = say("fighting.dropped", name=name, cause=explain_failure(refusal))
                told, short, plan = [*told, dropped], [*short, dropped], None
                break
            told += receipts(result, part, Viewer())
            short.append(result.receipt or "")
            played.append(result)
        ends_turn, passes_turn = passes_turn or plan is not None or user is None, False
        result, _ = run_as_part(ctx, partial(order.play_on, ends_turn=ends_turn))
        told, short, played = [*told, result.receipt or ""], [*short, result.receipt or ""], [*played, result]
        if not ends_turn and order.turn(table) == turn:
            break
    if not order.is_open(table) and TurnState.load(table).planned:
        with TurnState.edit(table) as state:
            state.planned = {}
    buttons = [each for each in played[-1].buttons if each.call.action.name != "undo"] if played else []
    checks = [verdict for each in played for verdict in each.checks]
    return Result(lines(*told), receipt=lines(*short), buttons=buttons, checks=checks, discloses=True)


def describe_wait(table: Table) -> Text:
    """Say whom a fight or another such scene is waiting for, if there is one."""
    if turn := turn_order().turn(table):
        return turn.prompt
    return lines(*(each.prompt(table) for each in scenes.values()))


def _plan(
    call: Call, user: UserId, turn: FightTurn, gains: list[Gain], then: AfterCall | None, ctx: Context
) -> Result:
    """Store a call for a player's turn. It takes the place of any that an earlier line announced."""
    table = ctx.table
    planned = PlannedCall(
        action=call.action.name, arguments=to_jsonable_python(call.arguments), entry=table.mark.entry
    )
    count_gains(table, gains)
    with TurnState.edit(table) as state:
        state.planned[user] = [*(e for e in state.planned.get(user, ()) if e.entry == planned.entry), planned]
    run_as_part(ctx, lambda inner: turn_order().join(inner, inner.table.characters.active(user)))
    text = say("fighting.planned", name=table.characters.active(user).owner)
    result = Result(
        text, {"planned": "It is rolled when their turn comes.", "for": user}, receipt=text, discloses=True
    )
    return then(ctx, result, turn) if then else result


def _take_plan(table: Table, user: UserId) -> list[PlannedCall] | None:
    with TurnState.edit(table) as state:
        return state.planned.pop(user, None)


def _carry_out(planned: PlannedCall, ctx: Context) -> Result:
    """Run an announced call, unless all the monsters that it was aimed at have fallen meanwhile."""
    if planned.action not in registry:
        raise Refusal("fighting.gone")
    aimed = str(planned.arguments.get("target") or "")
    sheets = [each.sheet for each in find_targets(ctx.table, aimed, any_player=True)] if aimed else []
    if sheets and all(each and each.is_secret and health(ctx.table, each) == "down" for each in sheets):
        raise Refusal("fighting.target_down", name=aimed)
    return Call(registry[planned.action], planned.arguments).run_alone(ctx)
