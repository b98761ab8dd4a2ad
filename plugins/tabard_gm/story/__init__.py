"""A story: a game that the model runs as its keeper, within limits that code enforces."""

from tabard.actions import load_wording

# isort: off
# `/help story` lists the actions in the order that they are declared.
from tabard_gm.story.commands import start, ending, manage, journal, terms
from tabard_gm.story.modules import commands as module_commands
from tabard_gm.story.approval import commands, interceptor
from tabard_gm.story.commands import status

load_wording(__file__)
load_wording(__file__, "actions.toml")
