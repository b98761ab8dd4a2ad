"""A story: the model in the keeper's seat, with code between it and the table."""

from tabard.actions import load_wording

from tabard_gm.story import start  # isort: skip - first, since `/help story` lists the actions as declared
from tabard_gm.story import commands, deciding, rules, status

__all__ = ["commands", "deciding", "rules", "start", "status"]

load_wording(__file__)
load_wording(__file__, "actions.toml")
