"""Resolving one attack and its defence, hand to hand or at range."""

from contextlib import ExitStack
from typing import NamedTuple

from tabard.actions import Context, Text, Verdict, listed, say
from tabard.game import Character, Json
from tabard.game.targets import Target, reach
from tabard_coc.attempt import Attempt, Level
from tabard_coc.chase.conflict import trip
from tabard_coc.fighting.harm import Force, Harm
from tabard_coc.fighting.rolls import MAX_EXTRA_DICE, Roller
from tabard_coc.fighting.state import Attack, Defence, RoundNotes, attacks_each_round
from tabard_coc.fighting.weapons import is_jammed, note_weapon, rounds_left, weapon_named
from tabard_coc.parsing import Difficulty

MAX_BUILD_GAP = 2
"""A manoeuvre is impossible against a build that is greater by more than this."""

_DIFFICULTIES: tuple[Difficulty | None, ...] = (None, "hard", "extreme", "critical")
_SMALL_BUILD, _LARGE_BUILD = -2, 4


class Outcome(NamedTuple):
    """What an exchange came to."""

    lines: list[Text]
    harmed: list[Character]
    verdicts: list[Verdict]
    data: dict[str, Json]


def resolve(ctx: Context, attack: Attack, attacker: Character, target: Target, defence: Defence) -> Outcome:
    """Roll an attack against a defence, and apply what follows. A target may have no sheet, or no name."""
    with ExitStack() as opened:
        for sheet in filter(None, (attacker, target.sheet)):
            opened.enter_context(reach(ctx.table, sheet))
        exchange = _Exchange(ctx, attack, attacker, target, defence)
        return exchange.shoot() if exchange.weapon.kind == "firearm" else exchange.oppose()


def build_gap(actor: Character, other: Character | None) -> int:
    """Return by how much another's build is the greater, or 0. An unknown build counts as 0."""
    builds = [(each.calculator.number("build") or 0) for each in (actor, other or actor)]
    return max(0, builds[1] - builds[0])


def name_of_attack(attack: Attack) -> Text:
    """Return what an attack is made with, as replies call it."""
    if attack.goal is None:
        return attack.weapon or say("weapon.unarmed")
    return say("blow.maneuver_to", goal=attack.goal) if attack.goal else say("blow.maneuver")


class _Exchange:
    def __init__(
        self, ctx: Context, attack: Attack, attacker: Character, target: Target, defence: Defence
    ) -> None:
        weapon = weapon_named(attacker, attack.weapon)
        assert weapon  # It was checked as the attack was declared, and again if that waited.
        self.ctx, self.attack, self.defence, self.weapon = ctx, attack, defence, weapon
        self.attacker, self.target, self.defender = attacker, target.name, target.sheet
        self._roller = Roller(ctx, attacker, attack.luck)
        self._defending = Roller(ctx, target.sheet, defence.luck) if target.sheet else None
        self._harm = Harm(ctx, attacker, target.sheet)
        self._rolled: list[Attempt] = []
        self._extra_dice, self._reasons = attack.extra_dice, list[Text]()
        self._adjust(attack.is_surprise, "surprise", 1)

    # Hand to hand, and thrown weapons

    def oppose(self) -> Outcome:
        """Resolve an attack that the defender's roll can beat."""
        attack, defender, how = self.attack, self.defender, self.defence.how
        if attack.goal is not None:
            gap = build_gap(self.attacker, defender)
            self._adjust(gap > 0, "smaller", -gap)
        if self.weapon.kind == "thrown":
            self._adjust_for_range()
        elif defender:
            self._adjust(self._is_target_down() and not attack.is_surprise, "helpless", 1)
            notes = RoundNotes(self.ctx.table, defender)
            self._adjust(notes.defences >= attacks_each_round(defender), "outnumbered", 1)
            if how != "none":
                notes.count_defence()
        ours = self._roller.roll(self.weapon.skill, self._extra_dice, _DIFFICULTIES[attack.band])
        if not (defender and self._defending) or how == "none":
            self._rolled.append(ours := self._roller.mend(ours))
            self._roller.note(ours, ours.level.is_success)
            return self._land(ours) if ours.level.is_success else self._outcome("miss", say("blow.miss"))

        counter = weapon_named(defender, self.defence.weapon)
        assert counter
        extra_dice = self.defence.extra_dice - (
            build_gap(defender, self.attacker) if how == "maneuver" else 0
        )
        theirs = self._defending.roll("dodge" if how == "dodge" else counter.skill, extra_dice)
        # A tie goes to one who dodges, and against one who fights back.
        lead = 1 if how == "dodge" else 0
        ours = self._roller.mend(ours, max(Level.SUCCESS, theirs.level + lead))
        if ours.level.is_success or how != "dodge":
            theirs = self._defending.mend(theirs, max(Level.SUCCESS, ours.level + 1 - lead))
        has_hit = ours.level >= max(Level.SUCCESS, theirs.level + lead)
        has_defended = theirs.level.is_success and not has_hit
        self._rolled += [ours, theirs]
        self._roller.note(ours, has_hit)
        self._defending.note(theirs, has_defended)
        if has_hit:
            return self._land(ours)
        if not has_defended:
            return self._outcome("miss", say("blow.miss"))
        if how != "fight":
            outcome = "dodged" if how == "dodge" else "outmaneuvered"
            tripped = trip(self.ctx, self.attacker) if how == "maneuver" else ""
            return self._outcome(outcome, defender.phrase(f"blow.{outcome}"), tripped)
        self._harm = Harm(self.ctx, defender, self.attacker)
        self._harm.strike(counter)  # Fighting back never does extreme damage.
        name = self.defence.weapon or say("weapon.unarmed")
        told = defender.phrase("blow.countered", weapon=name, damage=self._harm.summary)
        return self._outcome("countered", told)

    def _land(self, rolled: Attempt) -> Outcome:
        if self.attack.goal is not None:
            return self._outcome("maneuvered", say("blow.maneuvered"), trip(self.ctx, self.defender))
        self._harm.strike(self.weapon, self._force(rolled))
        return self._outcome("hit", say("blow.hit", damage=self._harm.summary))

    def _force(self, rolled: Attempt) -> Force:
        """Return how hard a hit is. Where only an extreme success hits, only a critical does more."""
        is_fifth = rolled.request.difficulty == "hard" and rolled.roll.total <= rolled.value // 5
        if rolled.level < Level.EXTREME and not is_fifth:
            return "normal"
        return "impale" if self.weapon.impales else "extreme"

    # Firearms

    def shoot(self) -> Outcome:
        """Resolve each shot or volley, until the target is down or the weapon stops."""
        attack, weapon, defender = self.attack, self.weapon, self.defender
        self._adjust_for_range()
        self._adjust(attack.shots > 1, "several", -1)
        if defender and self._defending and self.defence.how == "dodge":
            dive = self._defending.mend(self._defending.roll("dodge", self.defence.extra_dice))
            self._defending.note(dive, dive.level.is_success)
            self._rolled.append(dive)
            self._adjust(dive.level.is_success, "cover", -1)
            RoundNotes(self.ctx.table, defender).put(dived=1)
        left = rounds_left(self.attacker, attack.weapon, weapon)
        was_down, fired = self._is_target_down(), 0
        for place, bullets in enumerate(self._volleys(left)):
            extra_dice = self._extra_dice - (place if attack.bullets else 0)
            # Each penalty die past the second makes the shot one level harder instead.
            level = (0 if weapon.damages[1:] else attack.band) + max(0, -extra_dice - MAX_EXTRA_DICE)
            if level >= len(_DIFFICULTIES) or is_jammed(self.attacker, attack.weapon):
                break
            fired += self._fire(bullets, extra_dice, _DIFFICULTIES[level])
            if self._is_target_down() and not was_down:
                break
        notes: list[Text] = []
        if left is not None and fired:
            note_weapon(self.attacker, "rounds loaded", attack.weapon, left - fired)
            notes += [] if self.attacker.is_secret else [say("blow.rounds_left", rounds=left - fired)]
        if is_jammed(self.attacker, attack.weapon):
            notes.append(say("blow.jams" if self.attacker.is_secret else "blow.jams_own", name=attack.weapon))
        if self._harm.amounts:
            return self._outcome("hit", say("blow.hit", damage=self._harm.summary), *notes)
        return self._outcome("miss", say("blow.miss" if fired else "blow.no_shot"), *notes)

    def _volleys(self, left: int | None) -> list[int]:
        """Return the bullets for each roll. A volley has a tenth of the skill, and at least three."""
        wanted = self.attack.bullets or self.attack.shots
        count = wanted if left is None else min(wanted, left)
        skill = self.attacker.calculator.number(self.weapon.skill) or 0
        size = max(3, skill // 10) if self.attack.bullets else 1
        return [min(size, count - start) for start in range(0, count, size)]

    def _fire(self, bullets: int, extra_dice: int, difficulty: Difficulty | None) -> int:
        """Roll for one shot or volley, and return the rounds that it has used."""
        rolled = self._roller.roll(self.weapon.skill, extra_dice, difficulty)
        if has_jammed := rolled.roll.total >= self.weapon.malfunction:
            note_weapon(self.attacker, "jammed", self.attack.weapon, 1)
            rolled = rolled.settled(min(rolled.level, Level.FAILURE))
        else:
            rolled = self._roller.mend(rolled)
        self._rolled.append(rolled)
        self._roller.note(rolled, rolled.level.is_success)
        if rolled.level.is_success:
            # Half of a volley hits. On an extreme success that half impales, and the rest hit too.
            half, force = max(1, bullets // 2), self._force(rolled)
            is_whole = force != "normal" or difficulty == "extreme"
            for place in range(bullets if is_whole else half):
                self._harm.strike(self.weapon, force if place < half else "normal", self.attack.band)
        return 1 if has_jammed else bullets

    def _adjust_for_range(self) -> None:
        build = (self.defender.calculator.number("build") if self.defender else 0) or 0
        self._adjust(self.attack.is_point_blank, "point_blank", 1)
        self._adjust(build <= _SMALL_BUILD, "small", -1)
        self._adjust(build >= _LARGE_BUILD, "large", 1)

    def _is_target_down(self) -> bool:
        return self.defender is not None and self.defender.system.is_down(self.defender)

    # What both share

    def _adjust(self, applies: bool, reason: str, extra_dice: int) -> None:
        if applies:
            self._extra_dice += extra_dice
            self._reasons.append(say(f"blow.{reason}"))

    def _outcome(self, outcome: str, result: Text, *notes: Text) -> Outcome:
        harm, weapon = self._harm, name_of_attack(self.attack)
        wording = "blow.at" if self.target else "blow.alone"
        subject = self.attacker.phrase(wording, weapon=weapon, target=self.target)
        is_long = len(self._rolled) > 2  # The faces of bonus and penalty dice are then left out.
        told = [
            say("blow.result", subject=subject, result=result),
            say("blow.reasons", reasons=listed(self._reasons)) if self._reasons else "",
            *(
                each.line if is_long and not each.character.is_secret else each.receipt
                for each in self._rolled
            ),
            *(each.spending for each in (self._roller, self._defending) if each),
            *harm.details,
            *notes,
        ]
        return Outcome(
            told,
            [harm.victim] if harm.victim and harm.amounts else [],
            [*(each.verdict for each in self._rolled), *harm.verdicts],
            {"outcome": outcome, **({"damage": sum(harm.amounts)} if harm.amounts else {})},
        )
