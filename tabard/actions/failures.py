"""What the table is told when a call fails."""

import logging

from tabard.actions.rolls import describe_dice_error
from tabard.dice import DiceError
from tabard.store import Damaged, StoreError, TableHeld, Unavailable, Uncertain
from tabard.wording import Phrase, Refusal, say

log = logging.getLogger(__name__)

_CAUSES: dict[type[StoreError], str] = {Damaged: "damaged", TableHeld: "held", Uncertain: "uncertain"}


def explain_failure(error: Exception) -> Phrase:
    """One plain sentence. Paths and tracebacks are for the operator, and go to the log."""
    if isinstance(error, Refusal):
        return error.phrase
    if isinstance(error, DiceError):
        return describe_dice_error(error)
    if isinstance(error, StoreError):
        log.error("%s", error)
        if isinstance(error, Unavailable) and error.disk_full:
            return say("failure.disk_full")
        return say(f"failure.{_CAUSES.get(type(error), 'store')}")
    log.error("An action failed.", exc_info=error)
    return say("failure.bug")
