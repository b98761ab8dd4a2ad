"""A stand-in for QQ's official API on loopback, which refuses what QQ refuses."""

from tests.support.qq_official.server import ANN, BOB, BOT, KIM, OfficialQQ, Person

__all__ = ["ANN", "BOB", "BOT", "KIM", "OfficialQQ", "Person"]
