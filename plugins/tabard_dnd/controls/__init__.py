"""The lists and forms of a D&D sheet."""

from tabard.actions import load_wording
from tabard_dnd.controls import attacks, names, resources, spells

load_wording(__file__)
