"""Opening a fight, passing its turns, and leaving it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Context,
    Refusal,
    Result,
    Text,
    Trait,
    TypedOnly,
    action,
    lines,
    report,
    say,
)
from tabard.actions.health import TargetName
from tabard.game import Change, Viewer
from tabard.game.rules.effects import EFFECTS, effects_in
from tabard.game.targets import Scene, register_scene, some_of
from tabard_combat.automatic import AutomaticTurns, require_answerer
from tabard_combat.controls import controls
from tabard_combat.fight import EXTRAS, MAX_FIGHTERS, TURN, Fight, Fighter, Id
from tabard_combat.tracker import announce_turn, status, tracker
from tabard_combat.turn_steps import end_fight, end_turn, start_turn

MAX_ENTRIES_BACK = 100


_SCENE = Scene(
    targets=lambda table: Fight(table).targets(),
    describe=lambda table: tracker(fight).data if (fight := Fight(table)).order else None,
    end=lambda table: Fight(table).end(),
)
register_scene("fight", _SCENE)


class FighterName(Args):
    """The name of one fighter."""

    name: TargetName


class ListArgs(Args):
    """What to show: the order or one fighter, and for a page, its controls."""

    name: Annotated[TargetName, TypedOnly] = ""
    with_controls: Annotated[bool, TypedOnly] = False


class NextArgs(Args):
    """The turn to end. Without one, it is the current turn."""

    turn_id: Id = ""


class FighterNames(FighterName):
    """The names of one or more fighters."""

    fighter_id: Id = ""
    more: Annotated[Sequence[TargetName], TypedOnly] = Field((), max_length=MAX_FIGHTERS)


@action(
    "init list",
    aliases=["ls", "show", "列表"],
    tool="combat_status",
    default=True,
    rank=60,
    only_reads=True,
    toolset=NOT_IN_STORIES,
)
def show(ctx: Context, args: ListArgs) -> Result:
    """Give the fight's round, whose turn it is, and everyone's place, health and effects."""
    fight = Fight(ctx.table)
    if fight.order and args.name:
        return status(fight, fight.find(args.name))
    shown = tracker(fight) if fight.order else Result(say("fight.none"), {"round": 0, "order": []})
    if args.with_controls and isinstance(shown.data, dict):
        return replace(shown, data={**shown.data, "controls": controls(ctx, fight)})
    return shown


@action("init begin", aliases=["start", "开始"])
def begin(ctx: Context, args: Args) -> Result:
    """Open a fight that nobody has joined yet."""
    if (fight := Fight(ctx.table)).is_open:
        raise Refusal("fight.already")
    fight.open()
    return report(ctx, {"round": 0}, say("fight.begun"))


@action(
    "init next",
    aliases=["n", "ed", "下一位"],
    tool="combat_next",
    traits=Trait.LAPSES | Trait.FOLLOWS_RULES,
    toolset=NOT_IN_STORIES,
)
def advance(ctx: Context, args: NextArgs) -> Result:
    """End the current turn and call the next. The first call starts round 1."""
    fight = Fight.running(ctx.table)
    current = fight.current
    if args.turn_id and args.turn_id != fight.turn_id:
        who = fight.name_of(current) if current else ""
        now = say("fight.turn", round=fight.round, who=who) if current else say("fight.waiting")
        raise Refusal("fight.turn_over", now=now)
    if current is None:
        return _pass_to(ctx, fight, fight.order[0], 1)
    if fight.pause:
        require_answerer(ctx, fight, fight.may_manage)
        return AutomaticTurns(ctx, fight).resume(fight.pause.get("is_assumed") is True)
    if not (fight.is_played or fight.may_control(current)):
        wording = "fight.narrators_turn" if fight.table.is_sealed else "fight.not_your_turn"
        raise Refusal(wording, name=fight.name_of(current))
    return _pass_to(ctx, fight, *fight.after(current), *end_turn(ctx, fight, current))


@action("init back", aliases=["prev", "previous", "上一位"])
def step_back(ctx: Context, args: Args) -> Result:
    """Go back one turn, and restore the effects that ran out since."""
    fight = Fight.running(ctx.table)
    fight.require_control()
    fighter, round = fight.after(fight.current or fight.order[0], -1)
    if round < 1:
        raise Refusal("fight.at_start")
    notices = _bring_back_effects(fight, fighter, round)
    fight.give_turn(fighter, round)
    return announce_turn(fight, fighter, *notices)


@action("init move", aliases=["goto", "jump"])
def move(ctx: Context, args: FighterName) -> Result:
    """Give the turn to a fighter, in the same round."""
    fight = Fight.running(ctx.table)
    fight.require_control()
    fighter = fight.find(args.name)
    return announce_turn(fight, fighter, *start_turn(ctx, fight, fighter, max(1, fight.round)))


@action("init remove", aliases=["del", "rm", "delete", "删除"], tool="combat_remove", toolset=NOT_IN_STORIES)
def remove(ctx: Context, args: FighterNames) -> Result:
    """Take someone out of the fight. If it was their turn, the next in order is up."""
    fight = Fight.running(ctx.table)
    if not args.fighter_id and (whole := fight.named(" ".join([args.name, *args.more]))):
        leaving = [whole]
    else:
        leaving = list(dict.fromkeys([fight.find(args.name, args.fighter_id), *map(fight.find, args.more)]))
    names, current = [fight.name_of(each) for each in leaving], fight.current
    successor = None
    if current and current in leaving:
        gone, waiting = set(leaving), fight.turns_after(current, range(1, 2 * len(fight.order)))
        successor = next((turn for turn in waiting if turn[0] not in gone), None)
    for each in leaving:
        fight.require_control(each)
        if points := fight.worth_of(each):
            ctx.table.record(EXTRAS).add("experience", points)
        fight.drop(each)
    if not fight.order:
        fight.close()
    headline = say("fight.removed", names=some_of(names))
    if successor is None:
        return report(ctx, {"removed": names}, headline)
    call = _pass_to(ctx, fight, *successor)
    return replace(call, text=lines(headline, call.text))


@action("init stop", aliases=["clr", "clear", "清空"], tool="combat_stop", toolset=NOT_IN_STORIES)
def stop(ctx: Context, args: Args) -> Result:
    """End the fight. Monsters made for it and timed effects go, and defeated ones give experience."""
    if not (fight := Fight(ctx.table)).is_open:
        raise Refusal("fight.none")
    fight.require_control()
    return report(ctx, {"rounds": fight.round}, end_fight(ctx, fight))


@action("init end", aliases=["结束"])
def end(ctx: Context, args: Args) -> Result:
    """End the turn at a Chinese table, and the fight at any other."""
    # QQ groups have learnt it as the end of a turn, and Discord groups as the end of the fight.
    # So no button uses it.
    return advance.handler(ctx, NextArgs()) if ctx.table.lang == "zh" else stop.handler(ctx, args)


def _pass_to(ctx: Context, fight: Fight, fighter: Fighter, round: int, *notices: Text) -> Result:
    """Start a fighter's turn. If monsters take their own, play on up to the next that a person must take."""
    if fight.is_automatic:
        return AutomaticTurns(ctx, fight, *notices).start_with(fighter, round)
    return announce_turn(fight, fighter, *notices, *start_turn(ctx, fight, fighter, round))


def _bring_back_effects(fight: Fight, earlier: Fighter, round: int) -> list[Text]:
    """Put back the effects that ran out when that turn ended, which the ledger remembers."""
    changes, notices = _changes_at_end_of(fight, earlier, round), list[Text]()
    for fighter in filter(None, dict.fromkeys([earlier, fight.current])):
        effects = fight.effects_on(fighter)
        for change in changes:
            if (change.record.collection, change.key) == (EFFECTS.name, effects.id):
                ended = [each for each in effects_in(change.before) if each not in effects_in(change.after)]
                back = [each.name for each in ended if effects.put_back(each)]
                notices += [say("effect.back", effect=name, name=fight.name_of(fighter)) for name in back]
    return notices


def _changes_at_end_of(fight: Fight, fighter: Fighter, round: int) -> Sequence[Change]:
    """Return the changes made as the turn last passed from a fighter, in that round of this fight."""
    names = (TURN.name, EFFECTS.name)
    entries = fight.table.ledger.latest(Viewer(), MAX_ENTRIES_BACK, lambda c: c.record.collection in names)
    for entry in entries:
        turns = [change.before for change in entry.changes if change.record.collection == TURN.name]
        for turn in () if entry.undoes else turns:
            if not isinstance(turn, dict) or not turn["round"]:
                return ()
            if (turn["id"], turn["round"]) == (fighter.id, round):
                return entry.changes
    return ()
