"""A story: a game that the model runs as its keeper, within limits that code enforces."""

from tabard.actions import load_wording
from tabard_gm.story.approval import commands, interceptor
from tabard_gm.story.commands import ending, journal, manage, start, status, terms
from tabard_gm.story.modules import commands as module_commands

load_wording(__file__)
load_wording(__file__, "actions.toml")
