"""All the decks together: which one a name means, and which can never finish a draw."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tabard.content import PICTURE_CODE
from tabard.text import fold, one_line
from tabard.wording import Lang, Phrase, listed, say
from tabard_deck.deck import Deck, DeckFile, Reach

PLAYER_VARIABLES = ("t玩家", "t玩家_RAW", "t玩家名", "tQQ昵称", "t帐号昵称", "t账号昵称")
"""SealDice's names for the player, which follow a `$` in brackets or in braces."""
PLAYER_NAMES = ("player", "nick", "pc", "at", *PLAYER_VARIABLES)
"""The ways in which a card names whoever draws it."""
BOT_NAME = "self"
BREAKS = ("SPLIT", "FormFeed")

_MAX_NAMED = 5


class Library:
    """The decks of all the files, and their faults. Of decks with one name, the earliest file's is drawn."""

    def __init__(self, files: list[DeckFile], faults: list[Phrase], data: Path) -> None:
        self._data = data
        self.files = files
        self._all = {name: deck for file in reversed(files) for name, deck in file.decks.items()}
        self._offered: dict[str, Deck] = {}
        for file in files:
            for name, deck in file.decks.items():
                if deck.reach is not Reach.INNER:
                    self._offered.setdefault(name, deck)
        self._folded = {fold(name.strip()): deck for name, deck in reversed(self._offered.items())}
        self.endless = self._find_endless()
        self.faults = [*faults, *(fault for file in files for fault in self._faults_in(file))]
        self.faulty_files = list(dict.fromkeys(str(fault.values["file"]) for fault in self.faults))
        self.warned: set[str] = set()
        """The tables that have been warned of the faulty files."""

    def all_faults(self) -> list[Phrase]:
        """Return the files' faults, and the first few that each one's pictures have now. This blocks."""
        faults = self.faults[:]
        for file in self.files:
            cards = (card for deck in file.decks.values() for card in deck.cards)
            codes = dict.fromkeys(code for card in cards for code in PICTURE_CODE.findall(card))
            # A path with a draw in it is known only once that is made.
            found = (file.picture(code, self._data).fault() for code in codes if "{" not in code)
            for fault in islice(filter(None, found), _MAX_NAMED):
                faults.append(say("deck.fault.in_file", file=file.name, fault=fault))
        return faults

    def find(self, name: str) -> Deck | None:
        """Return the deck that a player asks for, if there is one."""
        return self._offered.get(name) or self._folded.get(fold(name))

    def referred_to(self, name: str, file: DeckFile) -> Deck | None:
        """Return the deck that a card names: its own file's, as in SealDice, or else any, as in Dice!."""
        return file.decks.get(name) or self._all.get(name)

    def listed(self, lang: Lang) -> list[Deck]:
        """Return the decks that are listed at a table of some language."""
        return [
            deck
            for name, deck in self._offered.items()
            if name == deck.name
            and deck.reach is Reach.LISTED
            and deck.file.lang in (None, lang)
            and deck not in self.endless
        ]

    def _find_endless(self) -> set[Deck]:
        """Return the decks that can't finish.

        One can if it has a card that draws only from decks that can.
        """
        unproven = {deck for file in self.files for deck in file.decks.values()}
        waiting: dict[Deck, list[tuple[Deck, set[Deck]]]] = defaultdict(list)
        finishing = []
        for deck in unproven:
            for names in [frozenset()] if frozenset() in deck.needs else deck.needs:
                needed = {found for name in names if (found := self.referred_to(name, deck.file))}
                if not needed:
                    finishing.append(deck)
                for other in needed:
                    waiting[other].append((deck, needed))
        for proven in finishing:
            unproven.discard(proven)
            for deck, needed in waiting.pop(proven, ()):
                needed.remove(proven)
                if not needed:
                    finishing.append(deck)
        return unproven

    def _faults_in(self, file: DeckFile) -> Iterator[Phrase]:
        named = {name for deck in set(file.decks.values()) for names in deck.needs for name in names}
        found = {
            "endless": [name for name, deck in file.decks.items() if deck in self.endless],
            "missing": sorted(named.difference(self._all, PLAYER_NAMES, BREAKS, [BOT_NAME])),
        }
        for kind, names in found.items():
            if names:
                shown = [
                    *(one_line(name, 30) for name in names[:_MAX_NAMED]),
                    "…" * (len(names) > _MAX_NAMED),
                ]
                fault = say(f"deck.fault.{kind}", decks=listed(shown))
                yield say("deck.fault.in_file", file=file.name, fault=fault)
