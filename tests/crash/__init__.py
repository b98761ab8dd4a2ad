"""The crash test: `python -m tests.crash`."""
