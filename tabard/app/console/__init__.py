"""The operator's console: who may enter, and its actions on the process itself. The page is its door."""

from tabard.app.console.address import console_link, own_address
from tabard.app.console.calls import call_console
from tabard.app.console.keys import LINK_SECONDS, ConsoleKeys

__all__ = ["LINK_SECONDS", "ConsoleKeys", "call_console", "console_link", "own_address"]
