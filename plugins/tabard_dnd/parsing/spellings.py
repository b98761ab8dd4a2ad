"""SealDice's second spellings of D&D's commands, which it needs where two rule systems are on at once."""

from functools import partial

from tabard.actions import registry, syntax

for command, word, usual in (
    ("game", "spellslots", "ss"),
    ("game", "dss", "ss"),
    ("game", "dbuff", "buff"),
    ("cast", "dcast", "cast"),
    ("rest", "dlongrest", "longrest"),
    ("check", "drc", "rc"),
):
    syntax(command, word, system="dnd")(partial(registry.read, usual))
