"""Modules: adventures in people's own files, and how one becomes a story's outline."""
