"""inSANe: the skill grid, with less sanity for each skill of the uncanny."""

from tabard.game import Record
from tabard.game.records.values import Maybe
from tabard_games.skill_grid import SkillGrid


class Insane(SkillGrid):
    """The rules of inSANe."""

    FAVOURITE = "curiosity"

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive the most sanity."""
        if key != "sanmax":
            return super().base_value(record, key)
        return 6 - sum(cell.field == "mystery" for cell in self.learned(record).values())
