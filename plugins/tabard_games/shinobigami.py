"""Shinobigami: the skill grid, the best two of a pool of d6, and Life that is lost field by field."""

from tabard.actions import Refusal
from tabard.dice import Hand, Judgement
from tabard.fights import FightRules, register_fight_rules
from tabard.game import Character, Kind, Table, Write
from tabard.sheet_checks import MORE_DICE, Asked, signed
from tabard_games.skill_grid import TARGET, SkillGrid, judged


class Shinobigami(SkillGrid):
    """The rules of Shinobigami."""

    OPTIONS = {
        "target": TARGET,
        "dice": MORE_DICE,
        "special": r"(?:@|special\s*|大成功值?\s*)(N)",
        "fumble": r"(?:#|fumble\s*|大失败值?\s*)(N)",
    }
    FAVOURITE = "specialty"

    def dice_for(self, asked: Asked, target: int) -> str:
        """Roll with the Plot as the highest fumble, while the sheet has one."""
        options = asked.options
        fumble = options.get("fumble", max(2, asked.number("plot") or 0))
        count = max(0, 2 + options.get("dice", 0))
        marks = (f"@{options['special']}" if "special" in options else "") + (
            f"#{fumble}" if fumble != 2 else ""
        )
        return f"{count}SG{signed(asked.modifier)}{marks}>={target}"

    def roll_check(
        self,
        hand: Hand,
        count: int = 2,
        bonus: int = 0,
        special: int = 12,
        fumble: int = 2,
        target: int | None = None,
    ) -> Judgement:
        """Roll `3SG+1@11#3>=7`."""
        if count < 2:
            raise Refusal("shinobigami.too_few")
        natural = hand.total("2d6" if count == 2 else f"{count}d6kh2")
        return judged(natural, natural + hand.add(bonus), target, special, fumble)

    def on_write(self, table: Table, write: Write) -> None:
        """Take a point of Life with a field that is lost, and give it back with one that is healed."""
        super().on_write(table, write)
        sheet, step = write.record, (write.before, write.after)
        if write.key in self.skills() and write.kind is Kind.ADD and step in ((1, 0), (0, 1)):
            life = (sheet.calculator.number("life") or 0) + (1 if write.after else -1)
            sheet.set(sheet.label("life"), max(0, life))


class PlotRules(FightRules):
    """A Plot lasts only while its ninja is in the fight."""

    def leave(self, table: Table, sheet: Character) -> None:
        """Forget the Plot, so that it brings no more fumbles."""
        with table.ruling(sheet):
            sheet.discard("plot")


register_fight_rules("shinobigami", PlotRules())
