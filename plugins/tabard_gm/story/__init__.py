"""A story: the model in the keeper's seat, with code between it and the table."""

from tabard.actions import load_wording
from tabard_gm.story import commands, rules, start

__all__ = ["commands", "rules", "start"]

load_wording(__file__)
load_wording(__file__, "actions.toml")
