"""inSANe: the skill grid, with less sanity for each skill of the uncanny."""

from collections.abc import Mapping

from tabard.game import Kind, Record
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

    def after_edit(self, record: Record, written: Mapping[str, Kind]) -> None:
        """Lower SAN to its most, which a new Mystery skill may have changed."""
        names = {self.canonical(key).partition(":")[0] for key in written if written[key] is not Kind.RESTORE}
        left, most = record.calculator.number("san"), record.calculator.number("sanmax")
        if names & {"san", "sanmax", "mystery"} and left is not None and most is not None and left > most:
            record.set(record.label("san"), most)
