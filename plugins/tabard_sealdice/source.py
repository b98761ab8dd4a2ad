"""A SealDice bot as a source for `tabard import` and the console."""

from pathlib import Path

from tabard.store import Progress
from tabard.transfer import ImportPath, Work, portable, register_importer
from tabard.wording import Lang
from tabard_sealdice.backup import is_sealdice


class SealDiceBot:
    """A SealDice backup or folder, as a `LargeSource`."""

    title = "a SealDice bot"

    def __init__(self, path: Path, lang: Lang) -> None:
        self._path = path
        self._lang = lang

    def unpack(self, folder: Path, progress: Progress) -> None:
        """Stage all that can be imported in a folder."""
        from tabard_sealdice.reading.bot import read_bot

        self._folder = folder
        read_bot(self._path, folder, self._lang, progress)

    async def faults(self, work: Work) -> list[str]:
        """Return nothing, since whatever can't be stored is left out and named in the report."""
        return []

    async def store(self, work: Work) -> None:
        """Store what was staged, and write the report."""
        from tabard_sealdice.storing.bot import store_bot

        await store_bot(work, self._folder, self._lang)


def _read(given: ImportPath) -> SealDiceBot | None:
    return SealDiceBot(given.path, given.lang) if is_sealdice(given.path, given.lang) else None


portable(SealDiceBot)
register_importer("SealDice backup", _read, rank=40)
