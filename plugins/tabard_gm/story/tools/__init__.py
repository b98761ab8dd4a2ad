"""The tools that only a story has, and how a turn's calls are run.

The docstrings of the handlers, and the descriptions of their arguments, are sent to the model.
"""
