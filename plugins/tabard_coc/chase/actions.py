"""`/chase`: setting a chase up, taking turns in it, and ending it."""

import re
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Named,
    Refusal,
    Result,
    Role,
    Toolset,
    Trait,
    TypedOnly,
    action,
    listed,
    say,
)
from tabard.actions.health import TargetName
from tabard.game import NARRATOR
from tabard.game.targets import Scene, pick, register_scene
from tabard.text import flatten
from tabard_coc.chase.describe import as_data, numbers, reply, story_prompt
from tabard_coc.chase.entrants import read_entrants, without_spare_members
from tabard_coc.chase.moving import BARE_HANDS, MAX_CAUTION, Mover
from tabard_coc.chase.report import Report, count_actions, place_name
from tabard_coc.chase.route import DICE, lay_out, read_route
from tabard_coc.chase.speed import USUAL_GAP, in_order, keeping_up, open_chase, roll_speeds
from tabard_coc.chase.state import MAX_PLACES, Chase, PlaceNumber, end_chase, is_under_way
from tabard_coc.chase.turns import is_over, play_on, take_out
from tabard_coc.fighting.state import waiting_for
from tabard_coc.fighting.weapons import saved_weapons

MAX_GAP = 10

_CUES = ("chas", "pursu", "flee", "escap", "run", "bolt", "catch", "追", "逃", "跑")
_STARTING = Toolset(
    "chase_start", lambda table: not is_under_way(table), "A chase is under way already.", _CUES
)
_RUNNING = Toolset("chase", is_under_way, "Start a chase with chase_start first.")
_BY_THE_RULES = Trait.LAPSES | Trait.FOLLOWS_RULES

register_scene(
    "chase",
    Scene(
        targets=lambda table: chase.targets() if (chase := Chase.find(table)) else [],
        describe=lambda table: as_data(chase) if (chase := Chase.find(table)) else None,
        end=end_chase,
        prompt=lambda table: story_prompt(chase) if (chase := Chase.find(table)) else "",
    ),
)

Runners = Annotated[str, Field(max_length=1_000)]
Route = Annotated[str, Field(max_length=3_000)]


class StartArgs(Args):
    """The two sides, the places ahead, and how far apart the sides start."""

    pursuers: Runners
    fleeing: Runners
    route: Annotated[Route, Named] = ""
    gap: Annotated[int, Named] = Field(USUAL_GAP, ge=1, le=MAX_GAP)


class TurnArgs(Args):
    """A call for the runner whose turn it is."""

    turn_id: Annotated[str, Field(max_length=64), TypedOnly] = ""
    """Set by a button, so that a late press can't act in another turn."""


class MoveArgs(TurnArgs):
    """How far to go, and how many actions to spend on bonus dice."""

    places: int | None = Field(None, ge=1, le=MAX_PLACES)
    caution: Annotated[int, Named] = Field(0, ge=0, le=MAX_CAUTION)


class BreakArgs(TurnArgs):
    """What a barrier is struck with."""

    weapon: str = Field("", max_length=64)


class RouteArgs(Args):
    """More places."""

    route: Route


class AddArgs(Args):
    """Latecomers, their side and their place."""

    runners: Runners
    flees: Annotated[bool, Named] = False
    place: Annotated[PlaceNumber | None, Named] = None


class RunnerArgs(Args):
    """One runner."""

    name: TargetName


class PutArgs(RunnerArgs):
    """A runner, and their new place."""

    place: PlaceNumber


class AutoArgs(Args):
    """Whether NPCs move by themselves."""

    on: bool = True


@action("chase show", aliases=["list", "查看"], default=True, system="coc", rank=61, only_reads=True)
def show(ctx: Context, args: Args) -> Result:
    """Show the whole line of places, the order of turns and whose turn it is."""
    if not (chase := Chase.find(ctx.table)):
        return Result(say("chase.none"), {"events": [], "chase": None})
    report = Report(ctx)
    report.add(say("chase.order", names=listed(map(chase.name, chase.state.runners))))
    for runner in chase.state.runners:
        (report.rows if runner.is_player else report.secrets).append(numbers(chase, runner))
    return reply(report, chase, is_whole=True)


@action(
    "chase start", aliases=["开始"], role=Role.KEEPER, tool="chase_start", toolset=_STARTING, system="coc"
)
def start(ctx: Context, args: StartArgs) -> Result:
    """Start a chase and make the speed rolls, which may settle it at once."""
    if is_under_way(ctx.table):
        raise Refusal("chase.already")
    report, route = Report(ctx), read_route(args.route, ctx.table.system)
    if not (pursuers := read_entrants(ctx, args.pursuers, is_fleeing=False)):
        raise start.missing("pursuers")
    if not (fleeing := read_entrants(ctx, args.fleeing, is_fleeing=True)):
        raise start.missing("fleeing")
    entrants = without_spare_members([*pursuers, *fleeing], [])
    if len({each.runner.is_fleeing for each in entrants}) < 2:
        raise Refusal("chase.nobody_left")
    if chase := open_chase(report, roll_speeds(report, entrants, []), args.gap):
        lay_out(chase.state, route)
        chase.save()
    else:
        report.add(say("chase.over"))
    return reply(report, chase)


@action(
    "chase move",
    aliases=["run", "go", "移动", "跑", "前进"],
    tool="chase_move",
    toolset=_RUNNING,
    system="coc",
    traits=_BY_THE_RULES,
)
def move(ctx: Context, args: MoveArgs) -> Result:
    """Move the runner whose turn it is, rolling for hazards and barriers. NPCs then move by themselves."""
    report, chase = Report(ctx), _at_own_turn(ctx, args)
    runner, mover = chase.current, _mover(report, chase)
    if mover.ahead.kind == "barrier" and not mover.ahead.skills:
        raise Refusal("chase.must_break", place=place_name(chase, runner.place + 1))
    steps = range(1, (args.places or runner.actions) + 1)
    to_roll = next((step for step in steps if chase.place(runner.place + step).kind != "open"), None)
    if args.caution and not (to_roll and chase.place(runner.place + to_roll).skills):
        raise Refusal("chase.nothing_to_roll")
    if (cost := (args.places or to_roll or 1) + args.caution) > runner.actions and (
        args.places or args.caution
    ):
        ctx.table.has_read_secret |= not runner.is_player
        raise Refusal("chase.too_few", cost=count_actions(cost), name=chase.name(runner), left=runner.actions)
    # In a story a stop before each obstacle would cost a turn of the model's, so only a capture stops them.
    mover.run(args.places, args.caution, stops_to_choose=ctx.speaker.user != NARRATOR)
    chase.state.is_played = True
    return play_on(report, chase)


@action(
    "chase break",
    aliases=["smash", "破坏", "撞", "砸"],
    tool="chase_break",
    toolset=_RUNNING,
    system="coc",
    traits=_BY_THE_RULES,
)
def break_down(ctx: Context, args: BreakArgs) -> Result:
    """Spend one action of the runner whose turn it is on damaging the barrier just ahead."""
    report, chase = Report(ctx), _at_own_turn(ctx, args)
    mover = _mover(report, chase)
    if not mover.ahead.hit_points:
        raise Refusal("chase.nothing_to_break", name=chase.name(chase.current))
    if args.weapon and chase.current.vehicle:
        raise Refusal("chase.rams")
    mover.break_down(_damage_of(chase, args.weapon) if args.weapon else BARE_HANDS)
    chase.state.is_played = True
    return play_on(report, chase)


@action(
    "chase next",
    aliases=["n", "wait", "skip", "下一位", "继续", "跳过", "结束回合"],
    tool="chase_next",
    toolset=_RUNNING,
    system="coc",
    traits=_BY_THE_RULES,
)
def advance(ctx: Context, args: TurnArgs) -> Result:
    """End the current turn in the chase. If an NPC has yet to move, it moves by itself first."""
    chase = _at_turn(ctx, args)
    if chase.current.actions > 0 and not (chase.plays_itself or chase.is_down(chase.current)):
        _require_control(chase)
    return play_on(Report(ctx), chase, ends_turn=not chase.plays_itself)


@action(
    "chase place",
    aliases=["places", "route", "地点", "路线"],
    role=Role.KEEPER,
    tool="chase_add_places",
    toolset=_RUNNING,
    system="coc",
)
def add_places(ctx: Context, args: RouteArgs) -> Result:
    """Add places ahead of the runners."""
    chase = Chase.running(ctx.table)
    if not (route := read_route(args.route, ctx.table.system)):
        raise add_places.missing("route")
    lay_out(chase.state, route)
    chase.save()
    return reply(Report(ctx), chase, is_whole=True)


@action("chase add", aliases=["join", "加入", "添加"], role=Role.KEEPER, system="coc")
def add(ctx: Context, args: AddArgs) -> Result:
    """Bring latecomers into the chase, beside the rearmost of their side."""
    report, chase = Report(ctx), Chase.running(ctx.table)
    state = chase.state
    if not (entrants := read_entrants(ctx, args.runners, args.flees)):
        raise add.missing("runners")
    if not (entrants := without_spare_members(entrants, state.runners)):
        raise Refusal("chase.nobody_left")
    place = args.place or min(each.place for each in state.runners if each.is_fleeing == args.flees)
    _require_before_exit(chase, place)
    runners = roll_speeds(report, entrants, state.runners)
    if not args.flees:
        runners = keeping_up(report, runners, min(each.mov for each in state.runners if each.is_fleeing))
    for runner in runners:
        runner.place, state.slowest = place, min(state.slowest, runner.mov)
    state.runners = in_order([*state.runners, *runners])
    chase.save()
    return reply(report, chase)


@action("chase put", aliases=["放置"], role=Role.KEEPER, system="coc")
def put(ctx: Context, args: PutArgs) -> Result:
    """Put a runner at any place, for no action and no roll. A vehicle goes with all who are in it."""
    chase = Chase.running(ctx.table)
    _require_before_exit(chase, args.place)
    runner = chase.named(args.name)
    for each in chase.party(next((each for each in chase.state.runners if each.id == runner.driver), runner)):
        each.place = args.place
    chase.save()
    return reply(Report(ctx), chase)


@action(
    "chase remove",
    aliases=["rm", "del", "移除", "删除"],
    role=Role.KEEPER,
    tool="chase_remove",
    toolset=_RUNNING,
    system="coc",
)
def remove(ctx: Context, args: RunnerArgs) -> Result:
    """Take out of the chase a runner who is held, has hidden or gives up."""
    report, chase = Report(ctx), Chase.running(ctx.table)
    leaving = chase.party(chase.named(args.name))
    report.add(say("chase.removed", names=listed(map(chase.name, leaving))))
    if is_over(report, chase, leaving):
        return reply(report, None)
    take_out(report, chase, leaving)
    return play_on(report, chase)


@action("chase auto", aliases=["自动"], role=Role.KEEPER, system="coc")
def set_automatic(ctx: Context, args: AutoArgs) -> Result:
    """Choose whether NPCs move by themselves in this chase."""
    report, chase = Report(ctx), Chase.running(ctx.table)
    chase.state.is_automatic = args.on
    chase.save()
    report.add(say("chase.auto_on" if args.on else "chase.auto_off"))
    return reply(report, chase)


@action(
    "chase stop", aliases=["end", "结束"], role=Role.KEEPER, tool="chase_stop", toolset=_RUNNING, system="coc"
)
def stop(ctx: Context, args: Args) -> Result:
    """End the chase, as when it turns into a fight."""
    Chase.running(ctx.table)
    end_chase(ctx.table)
    report = Report(ctx)
    report.add(say("chase.over"))
    return reply(report, None)


def _at_turn(ctx: Context, args: TurnArgs) -> Chase:
    chase = Chase.running(ctx.table)
    if args.turn_id and args.turn_id != chase.state.entry:
        raise Refusal("chase.moved_on", name=chase.name(chase.current))
    return chase


def _at_own_turn(ctx: Context, args: TurnArgs) -> Chase:
    _require_control(chase := _at_turn(ctx, args))
    return chase


def _require_control(chase: Chase) -> None:
    table, runner = chase.table, chase.current
    if not (table.is_keeper or (runner.is_player and table.speaks_for(runner.id))):
        raise Refusal(
            "chase.npc_first" if chase.plays_itself else "chase.not_your_turn", name=chase.name(runner)
        )


def _mover(report: Report, chase: Chase) -> Mover:
    """Return the mover of the runner whose turn it is, or refuse if they can't go on."""
    if waiting := waiting_for(chase.table, sheet := chase.sheet(chase.current)):
        raise sheet.refusal("defence.first", attacker=waiting[1].owner)
    if not (mover := Mover(report, chase, chase.current)).can_go_on:
        is_level = chase.current.actions > 0 and chase.can_move(chase.current)
        raise Refusal(
            "chase.nobody_ahead" if is_level else "chase.cannot_move", name=chase.name(chase.current)
        )
    return mover


def _damage_of(chase: Chase, weapon: str) -> str:
    """Return the dice of a runner's saved weapon, or those that a keeper has typed."""
    if re.fullmatch(rf"(?:{DICE})(?:\+db)?", dice := flatten(weapon)):
        chase.table.require_keeper()
        return dice
    sheet = chase.sheet(chase.current)
    if not (saved := saved_weapons(sheet)):
        raise Refusal("chase.no_weapon", name=sheet.owner)
    if (chosen := pick(weapon, list(saved.items()))).kind != "melee":
        raise Refusal("chase.not_melee", weapon=weapon)
    return chosen.damage + ("+db" if chosen.damage_bonus == "full" else "")


def _require_before_exit(chase: Chase, place: int) -> None:
    if place >= chase.state.exit:
        raise Refusal("chase.past_exit", number=chase.state.exit - 1)
