"""Work on the store, done by whichever process holds it: this one, the bot, or a `tabard chat` or `mcp`.

A command reads its input, hands an errand to an `Access` and prints the answer. The errand is the same
function wherever it runs, so the command's output is the same too.
"""

from tabard.app.errands.access import Access, take_store
from tabard.app.errands.errand import Errand, Listener, Runner, Visit, errand, portable
from tabard.app.errands.holder import Holder

__all__ = ["Access", "Errand", "Holder", "Listener", "Runner", "Visit", "errand", "portable", "take_store"]
