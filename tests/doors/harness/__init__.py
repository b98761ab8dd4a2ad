"""Each door's stand-in behind one interface, for the suite that every door must pass."""

from tests.doors.harness.base import ANN, BOB, KIM, Heard
from tests.doors.harness.discord import DiscordHarness
from tests.doors.harness.milky import MilkyHarness
from tests.doors.harness.onebot import OneBotHarness

HARNESSES = {
    "onebot": OneBotHarness,
    "milky": MilkyHarness,
    "discord": DiscordHarness,
}

__all__ = ["ANN", "BOB", "HARNESSES", "KIM", "Heard"]
