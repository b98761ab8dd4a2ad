"""Modules: adventures in people's own files, and how one becomes a story's outline."""

from tabard.actions import load_wording

load_wording(__file__)
