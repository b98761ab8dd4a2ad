"""Describing a chase: a short row for each place that matters, and what the next runner can do."""

from tabard.actions import Button, Result, Text, lines, listed, registry, say, undo_button
from tabard.game import KEEPERS, Json
from tabard.wording import Span, Style, joined
from tabard_coc.chase.report import Report, count_actions
from tabard_coc.chase.state import NPC_ROLLS, Chase, Place, Runner

PLACES_AHEAD = 3
"""How many described places beyond the foremost runner a move's reply shows."""


def reply(report: Report, chase: Chase | None, is_whole: bool = False) -> Result:
    """Return what has happened, and how the chase now stands if it goes on."""
    table = report.table
    if any(audience == KEEPERS for _, audience in table.rolls):
        table.record(NPC_ROLLS).note("", "chase", True)
    return Result(
        lines(
            *report.rows, *([*_line(chase, is_whole), _whose_turn(chase), _advice(chase)] if chase else [])
        ),
        {"events": [table.worded(row) for row in report.rows], "chase": chase and as_data(chase)},
        buttons=[*(_buttons(chase) if chase else []), *undo_button(table)],
        also=[Result(lines(*report.secrets), audience=KEEPERS)] if report.secrets else [],
        receipt=lines(*report.rows) if report.rows else None,
        discloses=True,
        checks=report.checks,
    )


def as_data(chase: Chase) -> Json:
    """Return a chase for programs and models, with none of an NPC's numbers."""
    state, worded = chase.state, chase.table.worded
    rearmost = min(each.place for each in state.runners)
    return {
        "round": state.round,
        "turn": chase.name(chase.current),
        "next_step": worded(_advice(chase)),
        "runners": [_runner_data(chase, each) for each in state.runners],
        "places": {str(n): worded(_place(chase, each)) for n, each in state.places.items() if n >= rearmost},
        "exit": state.exit,
    }


def numbers(chase: Chase, runner: Runner) -> Text:
    """Return a runner's MOV, movement actions and any vehicle's build."""
    build = say("chase.vehicle_build", build=runner.vehicle.build) if runner.vehicle else ""
    rate = say("chase.rate", mov=runner.mov, actions=count_actions(chase.allowance(runner)))
    return joined([chase.name(runner), say("chase.passenger") if runner.driver else rate, build], " · ")


def _runner_data(chase: Chase, runner: Runner) -> Json:
    side = "fleeing" if runner.is_fleeing else "pursuing"
    own = {"mov": runner.mov, "actions": runner.actions} if runner.is_player else {}
    return {"name": chase.name(runner), "side": side, "place": runner.place, **own}


def _line(chase: Chase, is_whole: bool) -> list[Text]:
    """Return the rows from the rearmost runner to the exit. Empty, open ground has none."""
    state = chase.state
    taken = {each.place for each in state.runners}
    described = [
        n for n, each in state.places.items() if n > min(taken) and (each.name or each.kind != "open")
    ]
    hidden = [] if is_whole else [n for n in described if max(taken) < n < state.exit][PLACES_AHEAD:]
    shown = sorted({*taken, *described, state.exit} - {*hidden[1:]})
    return ["…" if number in hidden else _row(chase, number) for number in shown]


def _row(chase: Chase, number: int) -> Text:
    here = listed(_runner(chase, each) for each in chase.state.runners if each.place == number)
    exit = say("chase.exit") if number == chase.state.exit else ""
    return [f"[{number}] ", joined([_place(chase, chase.place(number)), exit, here], " · ")]


def _runner(chase: Chase, runner: Runner) -> Text:
    name = Span(chase.name(runner), Style.STRONG)
    if chase.is_down(runner):
        return say("chase.is_deleted" if chase.is_deleted(runner) else "chase.is_down", name=name)
    return name if runner.is_fleeing else say("chase.is_pursuing", name=name)


def _place(chase: Chase, place: Place) -> Text:
    if place.kind == "open":
        return place.name
    is_road = all(each.vehicle or each.driver for each in chase.state.runners)
    rolled = ["drive auto"] if is_road and place.skills else place.skills
    skills: Text = "/".join(chase.table.system.label(each, chase.table.lang) for each in rolled)
    if skills and place.difficulty != "regular":
        skills = say(f"chase.{place.difficulty}", skill=skills)
    dice = place.damage_for(is_vehicle=is_road)
    details = listed(
        [skills, "" if dice == "0" else dice, f"HP {place.hit_points}" if place.hit_points else ""]
    )
    return joined([place.name, say(f"chase.{place.kind}", details=details)], " · ")


def story_prompt(chase: Chase) -> Text:
    """Return one line that says whose turn it is, and how to see the rest."""
    return say("chase.in_story", turn=_whose_turn(chase))


def _whose_turn(chase: Chase) -> Text:
    runner = chase.current
    who: Text = chase.name(runner)
    if runner.is_player:
        player = chase.table.roster.name_of(runner.id)
        mention = Span(player, Style.MENTION, runner.id)
        who = mention if who == player else [who, " ", mention]
    actions = count_actions(runner.actions) if runner.is_player else ""
    return joined([say("chase.turn", round=chase.state.round, who=who), actions], " · ")


def _choices(chase: Chase) -> list[str]:
    """Return the names of what the runner whose turn it is would most likely do."""
    runner, ahead = chase.current, chase.place(chase.current.place + 1)
    if chase.plays_itself:
        return ["play"]
    if runner.actions <= 0 or chase.is_down(runner):
        return ["next"]
    can_move = chase.has_way_on(runner)
    offered = {
        "attack": chase.caught_by(runner) or not can_move,
        "move": can_move and (ahead.kind == "open" or ahead.skills),
        "cautious": can_move and ahead.skills and runner.actions > 1,
        "break": can_move and ahead.hit_points,
        "next": chase.caught_by(runner) or not can_move,
    }
    return [name for name, is_offered in offered.items() if is_offered]


def _advice(chase: Chase) -> Text:
    runner = chase.current
    others = chase.caught_by(runner) or [e for e in chase.state.runners if e.is_fleeing != runner.is_fleeing]
    named = others[:1] if runner.is_player else [runner, *others[:1]]
    # Of two NPCs, only the attacker is mentioned.
    mentions = " ".join(
        "@" * (e is runner or e.is_player or runner.is_player) + _quoted(chase.name(e)) for e in named
    )
    return joined([say(f"chase.type_{each}", mentions=mentions) for each in _choices(chase)], " · ")


def _quoted(name: str) -> str:
    return f'"{name}"' if " " in name else name


def _buttons(chase: Chase) -> list[Button]:
    calls = {
        "move": ("chase move", {}),
        "cautious": ("chase move", {"caution": 1}),
        "break": ("chase break", {}),
        "play": ("chase next", {}),
        "next": ("chase next", {}),
    }
    names = dict.fromkeys([*_choices(chase), "play" if chase.plays_itself else "next"])
    return [
        Button(say(f"chase.button_{name}"), registry[action].call(turn_id=chase.state.entry, **arguments))
        for name, (action, arguments) in calls.items()
        if name in names
    ]
