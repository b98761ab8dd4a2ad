"""What may stand in a search besides its words: SealDice's `#group`, `--num`, `--page` and `--rand`."""

import re
from dataclasses import dataclass

from tabard.actions import Refusal
from tabard.text import flatten, fold, one_line

TITLES_ON_A_PAGE = 10
MAX_TITLES_ON_A_PAGE = 20

_NUMBERED_OPTION = re.compile(r"--(num|page)=([1-9][0-9]{0,2})")


@dataclass
class HelpQuery:
    """A search as it was typed."""

    words: str = ""
    group: str | None = None
    """The folded group after `#`, which is empty for all the help files. None searches the compendium too."""
    page: int = 1
    size: int = TITLES_ON_A_PAGE
    wants_list: bool = False
    """Whether `--num` or `--page` asks for the list, even where one entry has the very name."""
    is_random: bool = False


def read_query(typed: str, page: int) -> HelpQuery:
    """Return the search in a text, or raise `Refusal` for an option that is unknown or out of range."""
    query, words = HelpQuery(page=page), list[str]()
    for word in typed.split():
        plain = flatten(word)
        if plain.startswith("#") and not words and query.group is None:
            query.group = fold(word[1:])
        elif plain in ("--rand", "--random"):
            query.is_random = True
        elif option := _NUMBERED_OPTION.fullmatch(plain):
            query.wants_list = True
            if option[1] == "page":
                query.page = int(option[2])
            else:
                query.size = min(int(option[2]), MAX_TITLES_ON_A_PAGE)
        elif re.match("--[a-z]", plain):
            raise Refusal("helpdoc.bad_option", option=one_line(word, 20))
        else:
            words.append(word)
    query.words = " ".join(words)
    return query
