"""How much one expression may ask for."""

MAX_LENGTH = 500
MAX_DICE = 1_000
MAX_SIDES = 1_000_000
MAX_DEPTH = 16
MAX_NUMBER = 10**15  # Every whole number up to here is exact in JSON, whoever reads it.
