"""Counts in the doctor's findings."""

from tabard.wording import Phrase, say


def count_of(count: int, noun: str) -> Phrase:
    """Return a count of things, as in `1 table` and `2,000 tables`. The noun is named in English."""
    return say(f"doctor.count.{noun.replace(' ', '_')}", count=f"{count:,}", s="" if count == 1 else "s")
