"""The rolls of a fight: never pushed, and mended by Luck only if that was offered beforehand."""

from tabard.actions import Context, Text
from tabard.game import Character
from tabard_coc.attempt import Attempt, Level, attempt, house_rule, judge
from tabard_coc.notes import Notes
from tabard_coc.parsing import CheckRequest, Difficulty

MAX_EXTRA_DICE = 2
_DIVISORS = {Level.SUCCESS: 1, Level.HARD: 2, Level.EXTREME: 5}


class Roller:
    """One character's rolls in one exchange, and the Luck that they have offered for them.

    A sheet that the speaker may not change must be opened with `reach`.
    """

    def __init__(self, ctx: Context, sheet: Character, luck: int = 0) -> None:
        self._ctx, self._sheet = ctx, sheet
        self._held = sheet.calculator.number("luck") or 0
        self._offered = min(luck, self._held)
        self._spent = 0
        self._is_mended = False

    def roll(self, skill: str, extra_dice: int = 0, difficulty: Difficulty | None = None) -> Attempt:
        """Roll a skill, with at most two bonus or penalty dice."""
        extra_dice = max(-MAX_EXTRA_DICE, min(extra_dice, MAX_EXTRA_DICE))
        request = CheckRequest(self._sheet.label(skill), difficulty=difficulty, extra_dice=extra_dice)
        self._is_mended = False
        return attempt(self._ctx, self._sheet, request, self._sheet.collection.audience)

    def mend(self, rolled: Attempt, needed: int = Level.SUCCESS) -> Attempt:
        """Spend just enough of the offered Luck to reach a level, if it will. It buys no critical."""
        is_fixed = rolled.level is Level.FUMBLE or rolled.request.difficulty == "critical"
        if rolled.level >= needed or needed > Level.EXTREME or is_fixed:
            return rolled
        lowered = rolled.target // _DIVISORS[Level(needed)]
        level = judge(lowered, rolled.target, house_rule(self._ctx.table))
        cost = rolled.roll.total - lowered
        if lowered < 1 or level < needed or not 0 < cost <= self._offered - self._spent:
            return rolled
        self._sheet.add(self._sheet.label("luck"), -cost)
        self._spent, self._is_mended = self._spent + cost, True
        return rolled.settled(Level(needed))

    def note(self, rolled: Attempt, has_won: bool) -> None:
        """Note the last roll as final. It counts towards growth if it won without a bonus die or Luck."""
        is_earned = has_won and not self._is_mended and rolled.request.extra_dice <= 0
        noted = rolled if is_earned else rolled._replace(level=Level.FAILURE)
        Notes(self._ctx.table, self._sheet).record(noted, is_final=True)

    @property
    def spending(self) -> Text:
        """The line that tells of any Luck that has been spent."""
        if not self._spent or self._sheet.is_secret:
            return ""
        return self._sheet.phrase("blow.luck", points=self._spent, left=self._held - self._spent)
