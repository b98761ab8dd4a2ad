"""What a runner does with movement actions: running on, and getting past hazards and barriers."""

from tabard.actions import Text, listed, say
from tabard.game import MISSING
from tabard.game.targets import reach
from tabard_coc.chase.report import Report, count_actions, place_name
from tabard_coc.chase.state import Chase, Place, Runner

MAX_CAUTION = 2
LOST_ACTIONS = "1d3"
BARE_HANDS = "1d3+db"
_GOOD_SKILL = 50
_DAMAGE_FOR_A_BUILD = 10


class Mover:
    """Spends one runner's movement actions, and reports what comes of them."""

    def __init__(self, report: Report, chase: Chase, runner: Runner) -> None:
        self._report = report
        self._chase = chase
        self._runner = runner
        self._table = chase.table
        self._sheet = chase.sheet(runner)
        self._told_place = runner.place

    @property
    def ahead(self) -> Place:
        """The next place."""
        return self._chase.place(self._runner.place + 1)

    @property
    def can_go_on(self) -> bool:
        """Whether the runner has an action left, and somewhere to go with it."""
        runner, chase = self._runner, self._chase
        return runner.actions > 0 and runner.place < chase.state.exit and chase.has_way_on(runner)

    def run(self, places: int | None, caution: int, stops_to_choose: bool = True) -> None:
        """Move up to so many places, with bonus dice for the first roll on the way.

        With no number, stop on catching someone. `stops_to_choose` also stops before an obstacle that is
        not the first step.
        """
        start = self._runner.place
        while self.can_go_on and self._runner.place - start != places:
            is_obstacle, has_moved = self.ahead.kind != "open", self._runner.place > start
            if is_obstacle and not self.ahead.skills:
                break
            has_choice = self._chase.caught_by(self._runner) or (
                stops_to_choose and is_obstacle and not caution
            )
            if places is None and has_moved and has_choice:
                break
            if not self._step(min(caution, self._runner.actions - 1) if is_obstacle else 0):
                break
            caution = 0 if is_obstacle else caution
        self._tell_arrival()

    def run_unaided(self) -> None:
        """Use an NPC's actions to flee or to close in. It breaks a barrier that it is unlikely to pass."""
        while self.can_go_on and not self._chase.caught_by(self._runner):
            place = self.ahead
            is_apt = place.skills and (self._runner.vehicle or self._best_skill(place)[0] >= _GOOD_SKILL)
            if place.hit_points and not is_apt:
                self.break_down()
            else:
                self._step(0)
        self._tell_arrival()

    def break_down(self, dice: str = BARE_HANDS) -> None:
        """Spend an action on damaging the barrier ahead. That needs no roll to hit."""
        self._tell_arrival()
        runner, barrier, vehicle = self._runner, self.ahead, self._runner.vehicle
        runner.actions -= 1
        with reach(self._table, self._sheet):
            dice = dice.removesuffix("+db") if self._sheet.get("db") is MISSING else dice
        damage = self._report.total(self._sheet, f"{vehicle.build}d10" if vehicle else dice)
        before, barrier.hit_points = barrier.hit_points, max(0, barrier.hit_points - damage)
        name = place_name(self._chase, runner.place + 1)
        wording = "chase.dented" if barrier.hit_points else "chase.broken"
        self._report.add(
            say(wording, name=self._sheet.owner, place=name, damage=damage, left=barrier.hit_points)
        )
        if vehicle:
            self._damage_vehicle(vehicle.build if barrier.hit_points else before // 2 // _DAMAGE_FOR_A_BUILD)
        if not barrier.hit_points:
            self._chase.state.places[runner.place + 1] = Place(name=barrier.name)

    def _step(self, caution: int) -> bool:
        """Try for the next place, and return whether it was reached. A hazard never keeps anyone out."""
        runner, place = self._runner, self.ahead
        runner.actions -= 1 + caution
        if place.kind != "open" and not self._gets_past(place, caution) and place.kind == "barrier":
            return False
        for each in self._chase.party(runner):
            each.place += 1
        return True

    def _gets_past(self, place: Place, caution: int) -> bool:
        runner, vehicle = self._runner, self._runner.vehicle
        skill = "drive auto" if vehicle else self._best_skill(place)[1]
        extra_dice = caution - bool(vehicle and vehicle.is_impaired)
        rolled = self._report.roll(self._sheet, skill, extra_dice, place.difficulty)
        self._report.add([place_name(self._chase, runner.place + 1), say("chase.colon"), rolled.receipt])
        if not rolled.level.is_success and (dice := place.damage_for(vehicle is not None)):
            self._suffer(dice)
        return rolled.level.is_success

    def _best_skill(self, place: Place) -> tuple[int, str]:
        """Return the value and name of the runner's best skill for a place. With none of them, it is DEX."""
        with reach(self._table, self._sheet):
            values = [(self._sheet.calculator.number(skill), skill) for skill in place.skills]
        known = [(value, skill) for value, skill in values if value is not None]
        return max(known, default=(self._runner.dex, "dex"))

    def _suffer(self, dice: str) -> None:
        """Take a failure's damage and delay. A vehicle and each one in it take the dice separately."""
        if self._runner.vehicle:
            self._damage_vehicle(self._report.total(self._sheet, dice))
        for each in self._chase.party(self._runner):
            self._report.hurt(self._chase.sheet(each), dice)
        delay(self._report, self._chase, self._runner)

    def _damage_vehicle(self, points: int) -> None:
        if not (points and (vehicle := self._runner.vehicle)):
            return
        before, vehicle.build = vehicle.build, max(0, vehicle.build - points)
        state = "wrecked" if not vehicle.build else "impaired" if vehicle.is_impaired else "scratched"
        numbers: Text = say("chase.build", before=before, after=vehicle.build)
        told = say(f"chase.vehicle_{state}", name=self._sheet.owner)
        self._report.add(told if self._sheet.is_secret else [told, numbers])
        if self._sheet.is_secret:
            self._report.secrets.append([told, numbers])

    def _tell_arrival(self) -> None:
        runner, chase = self._runner, self._chase
        if runner.place == self._told_place:
            return
        self._told_place = runner.place
        caught = listed(map(chase.name, chase.caught_by(runner)))
        wording = "chase.catches" if caught else "chase.arrives"
        if runner.place < chase.state.exit:
            place = place_name(chase, runner.place)
            self._report.add(say(wording, name=self._sheet.owner, place=place, caught=caught))


def delay(report: Report, chase: Chase, runner: Runner) -> None:
    """Take movement actions from a runner who has tripped. What this turn lacks comes out of the next."""
    lost = report.total(chase.sheet(runner), LOST_ACTIONS)
    runner.actions -= lost
    report.add(say("chase.delayed", name=chase.name(runner), actions=count_actions(lost)))
