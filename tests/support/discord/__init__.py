"""A stand-in for Discord's REST API and gateway on loopback, written from Discord's documentation."""

from tests.support.discord.payloads import ADMINISTRATOR, ANN, BOB, BOT, GUILD, KIM, MANAGE_GUILD, Person
from tests.support.discord.server import Discord, until

__all__ = ["ADMINISTRATOR", "ANN", "BOB", "BOT", "GUILD", "KIM", "MANAGE_GUILD", "Discord", "Person", "until"]
