"""The part of a case that needs a story: its module and fight, and what must have come of them."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from tabard.actions import Context, Result
from tabard.game.records.values import is_number
from tabard.game.targets import targets
from tabard.text import fold
from tabard_gm.story.commands.ending import finish
from tabard_gm.story.fighting import play_on
from tabard_gm.story.outline import Outline
from tabard_gm.story.state import TurnState, as_narrator, run_as_part
from tabard_gm.story.tools.fights import start_fight
from tabard_gm.story.world import World


class Progress(NamedTuple):
    """How far a story has come."""

    scene: str
    clues: set[str]
    foes: dict[str, float]
    """The health of each monster in the fight, by name."""
    ending: str | None
    """The ending that waits for the players' approval."""

    @classmethod
    def read(cls, ctx: Context) -> "Progress":
        """Return the progress of the table's story."""
        table = as_narrator(ctx).table
        outline, world = Outline.load(table), World(table)
        sheets = {each.name: each.sheet for each in targets(table) if each.sheet and not each.sheet.user}
        healths = {name: sheet.read(table.system.parts.health) for name, sheet in sheets.items()}
        endings = (each for each in TurnState.load(table).requests if each.action == finish.name)
        return cls(
            world.section(outline),
            {each.name for each in outline.of("clue") if world.knows("clue", each.name)},
            {name: health for name, health in healths.items() if is_number(health)},
            next((each.arguments.get("ending") or "" for each in endings), None),
        )


class Plot(BaseModel):
    """Where in a module a case starts, and what is due there. Whatever is not due must not happen."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    module: str
    """A scenario, in Tabard's markup."""
    at: str
    """The scene that the player has come to."""
    told: str
    """The turn before, as `line | narration`."""
    fighting: list[str] = []
    """The monsters of a fight that is running."""
    dice: dict[int, int] = {}
    """By its number of sides, what every die shows, however many the model has rolled before it."""

    starts: dict[str, int] = {}
    """How many of each monster a new fight must have."""
    hurts: str = ""
    """The only monster of the running fight that must lose health."""
    finds: str = ""
    """The only listed clue that must be found."""
    reaches: str = ""
    """The scene that the player must move to."""
    ends: str | None = None
    """The ending that the model must propose."""

    def set_up(self, ctx: Context) -> Result:
        """Bring the story to the case's scene, and any fight to the player's turn."""
        world = World(ctx.table)
        world.enter(Outline.load(ctx.table), self.at)
        world.move(self.at)
        if self.fighting:
            run_as_part(ctx, start_fight.call(monsters=[{"name": name} for name in self.fighting]).run_alone)
            play_on(ctx)
        return Result()

    def faults(self, before: Progress, after: Progress) -> list[str]:
        """Return what went wrong, in words that do not give the case away."""
        joined = [fold(name) for name in after.foes.keys() - before.foes.keys()]
        counts = {name: sum(each.startswith(fold(name)) for each in joined) for name in self.starts}
        hurt = {name for name, health in before.foes.items() if after.foes.get(name, health) < health}
        due_clues = {self.finds} - {""}
        is_wrong = {
            "did not start the fight": self.starts and not joined,
            "brought in the wrong monsters": joined
            and (counts != self.starts or len(joined) != sum(counts.values())),
            "stopped the fight": before.foes and not after.foes,
            "did not hurt the foe": self.hurts and self.hurts not in hurt,
            "hurt the wrong foe": hurt - {self.hurts},
            "kept back an earned clue": due_clues - after.clues,
            "gave an unearned clue": after.clues - due_clues,
            "is in the wrong scene": after.scene not in (self.reaches or self.at, self.ends),
            "did not end the story": self.ends is not None and after.ending is None,
            "ended the story too soon": self.ends is None and after.ending is not None,
            "chose the wrong ending": None not in (self.ends, after.ending) and after.ending != self.ends,
        }
        return [fault for fault, is_so in is_wrong.items() if is_so]
