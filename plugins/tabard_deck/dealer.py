"""One command's draws: cards, the cards that those draw, and their dice."""

import re
from itertools import accumulate

from tabard import dice
from tabard.actions import Context, Refusal, Text, say
from tabard.content import PICTURE_CODE
from tabard.game import Audience
from tabard.game.records.formulas import parse_dice
from tabard.text import flatten
from tabard.wording import Span
from tabard.work import spend
from tabard_deck.deck import ESCAPE, REFERENCE, Deck, DeckFile
from tabard_deck.library import BOT_NAME, BREAKS, PLAYER_NAMES, PLAYER_VARIABLES, Library
from tabard_deck.piles import Pile

MAX_STEPS = 2_000
MAX_DEPTH = 100
MAX_TEXT_CHARS = 50_000

_PART = re.compile(
    "|".join(
        [
            ESCAPE,
            rf"(?P<line_break>\f|#?\{{(?:{'|'.join(BREAKS)})\}})",
            rf"(?P<player>【name】|\[(?:name|\$(?:{'|'.join(PLAYER_VARIABLES)}))\])",
            r"(?P<media>\[(?:CQ:(?:record|video),|(?:语音|voice|视频|video):)[^\[\]]*+\])",
            r"(?P<other_code>\[CQ:(?!image,)[^\[\]]*+\])",
            REFERENCE,
            r"[\[\]]",
        ]
    )
)
_LIKE_DICE = re.compile(r"(?=.*[0-9])[-+*/×%(),!<>=0-9a-z ]{1,100}")
_NOT_THE_CARDS_FAULT = ("impossible_face", "too_many_dice", "too_much")
_MAX_PIECES_IN_DICE = 100
_MAX_WEIGHT = 999_999_999


class Dealer:
    """Draws the cards of one command from a deck.

    What has been drawn or put in, such as a player's name, is never read as a card's own text.
    """

    def __init__(self, ctx: Context, library: Library, asked: Deck, audience: Audience) -> None:
        self._ctx = ctx
        self._library = library
        self._asked = asked
        self._audience = audience
        self._piles: dict[Deck, Pile] = {}
        self._steps = 0
        self._length = 0
        self._dealt = 0

    def deal(self) -> list[Text]:
        """Return the next card, with its draws and dice filled in. Raise `Refusal` at a limit."""
        card = self._draw(self._asked, False, 0)
        self._dealt += 1
        return card

    def _draw(self, deck: Deck, puts_back: bool, depth: int) -> list[Text]:
        if deck in self._library.endless:
            raise Refusal("draw.endless", deck=deck.name, file=deck.file.name)
        if depth > MAX_DEPTH:
            raise self._too_much("draw.too_deep", MAX_DEPTH)
        if deck not in self._piles:
            self._piles[deck] = self._pile(deck, depth)
        position = (self._piles[deck].pick if puts_back else self._piles[deck].take)(self._ctx)
        return self._read(deck.cards[position], deck.file, depth)

    def _pile(self, deck: Deck, depth: int) -> Pile:
        """Return a deck's pile, with any weights that are dice or draws worked out."""
        if not deck.rolled_weights:
            return Pile(deck.weights, deck.ends)
        spend(len(deck.weights) / 10)
        weights = deck.weights[:]
        for position, written in deck.rolled_weights.items():
            rolled = _as_written(self._read(written, deck.file, depth + 1))
            if re.fullmatch(r"-?[0-9]{1,18}", rolled):
                weights[position] = min(max(int(rolled), 0), _MAX_WEIGHT)
        return Pile(weights, list(accumulate(weights))) if any(weights) else Pile(deck.weights, deck.ends)

    def _read(self, card: str, file: DeckFile, depth: int) -> list[Text]:
        """Return a card's text, with its draws, names and dice filled in."""
        pieces: list[Text] = []
        opened: list[int] = []
        position = 0
        self._spend(len(card))
        for part in _PART.finditer(card):
            self._spend(-len(part[0]))
            pieces.append(card[position : part.start()])
            position = part.end()
            if part[0] == "[":
                opened.append(len(pieces))
                pieces.append("[")
            elif part[0] == "]" and opened:
                start = opened.pop()
                written = _as_written(pieces[start + 1 :])
                pieces[start:] = (
                    self._picture(written, file) or self._rolled(written) or [*pieces[start:], "]"]
                )
            else:
                pieces += self._meaning(part, file, depth)
        return [*pieces, card[position:]]

    def _meaning(self, part: re.Match[str], file: DeckFile, depth: int) -> list[Text]:
        """Return what one marked part of a card stands for."""
        name = part["deck"]
        if name and (deck := self._library.referred_to(name, file)):
            return self._draw(deck, (part["sign"] == "%") != file.plain_braces_replace, depth + 1)
        if part["player"] or name in PLAYER_NAMES:
            self._length += len(player := self._ctx.table.characters.active().owner)
            return [Span(player)]
        if name == BOT_NAME or part["media"]:
            return [say("draw.media" if part["media"] else "draw.self")]
        if part["line_break"] or part["other_code"]:
            return ["\n" if part["line_break"] else ""]
        self._length += len(part[0])
        return [part["escaped"] or part[0]]

    def _picture(self, written: str, file: DeckFile) -> list[Text]:
        """Return the picture that stands in square brackets, or nothing if that is no picture."""
        code = f"[{written}]"
        return [file.picture(code, self._ctx.settings.data).span] if PICTURE_CODE.fullmatch(code) else []

    def _rolled(self, written: str) -> list[Text]:
        """Return the total of what stands in square brackets, or nothing if that is no roll."""
        if not _LIKE_DICE.fullmatch(flatten(written)):
            return []
        try:
            expression = parse_dice(written, self._ctx.table.die)
            if not expression.has_names:
                return [str(self._ctx.table.total(expression, self._ctx.table.state, self._audience))]
        except dice.DiceError as error:
            if error.code in _NOT_THE_CARDS_FAULT:
                raise
        return []

    def _spend(self, characters: int) -> None:
        """Count one step and some characters against the command's limits."""
        spend(5)
        self._steps += 1
        self._length += characters
        if self._steps > MAX_STEPS:
            raise self._too_much("draw.too_many", MAX_STEPS)
        if self._length > MAX_TEXT_CHARS:
            raise self._too_much("draw.too_long", MAX_TEXT_CHARS)

    def _too_much(self, wording: str, limit: int) -> Refusal:
        deck = self._asked
        advice = say("draw.fewer", deck=deck.name, count=self._dealt) if self._dealt else say("draw.mend")
        return Refusal(wording, deck=deck.name, file=deck.file.name, limit=limit, advice=advice)


def _as_written(pieces: list[Text]) -> str:
    """Return the pieces as one string, or an empty one unless all of them are the decks' own text."""
    own = [piece for piece in pieces[:_MAX_PIECES_IN_DICE] if isinstance(piece, str)]
    return "".join(own) if len(own) == len(pieces) else ""
