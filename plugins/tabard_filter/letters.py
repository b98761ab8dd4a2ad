"""Reducing text to its letters and digits, so that width, case, accents and spacing hide no word."""

import unicodedata

_MAX_CACHED = 30_000
_FIRST_UNSPACED = "\u0e00"  # From Thai on, most scripts put no spaces between words.
_BLANK_LETTERS = "\u115f\u1160"  # Hangul's fillers count as letters, and show nothing.


class _Forms(dict[int, str]):
    """What each character is matched as, by its code. It is empty for spaces, marks and symbols."""

    def __missing__(self, code: int) -> str:
        folded = unicodedata.normalize("NFKC", chr(code)).casefold()
        bases = (unicodedata.normalize("NFD", each)[0] for each in folded)
        # Only Latin letters lose their accents: が is no way of writing か.
        plain = (base if base.isascii() else each for base, each in zip(bases, folded, strict=True))
        form = "".join(each for each in plain if each.isalnum() and each not in _BLANK_LETTERS)
        if len(self) < _MAX_CACHED:
            self[code] = form
        return form


_forms = _Forms()


def letters_of(text: str) -> str:
    """Return the letters and digits of a text, in the form in which they are matched."""
    return text.translate(_forms)


def positions_in(text: str) -> list[int]:
    """Return where in a text each character of `letters_of(text)` comes from."""
    return [position for position, each in enumerate(text) for _ in _forms[ord(each)]]


def is_spaced(letter: str) -> bool:
    """Whether a matched character is a digit, or of a script that puts spaces between its words."""
    return letter < _FIRST_UNSPACED
