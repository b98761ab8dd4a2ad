"""Runs the bot, like `tabard serve`. In a fresh clone, `python run.py` installs what this needs."""

from tabard.app.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["serve"]))
