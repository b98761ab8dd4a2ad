"""The program around the library: its configuration, launcher, command line and terminal table."""

from tabard.wording import load_wording

load_wording(__file__)
