"""Telling the name of a new value from text that was split in the wrong place."""

import re
import unicodedata
from contextlib import suppress

from tabard.actions import Refusal
from tabard.actions.typed_values import is_notation
from tabard.game import Record, systems
from tabard.text import narrow, one_line
from tabard.work import spend

_CORE_SECTIONS = ("characteristics", "abilities")
_JOINERS = re.compile(r"(?<=[\w)])[_./'’·・:-](?=\w)|\([^()]+\)|^_+|[_']+$")
_TWO_SCRIPTS = re.compile(r"([A-Za-z]+)([\u3400-\u9fff]+)")


def is_familiar(sheet: Record, key: str) -> bool:
    """True for a name that the sheet holds or that some rule system knows."""
    if sheet.system.knows(key) or any(system.knows(key) for system in systems.values()):
        return True
    with suppress(Refusal):
        return sheet.has(key)
    return False


def refuse_marks(key: str) -> None:
    """Refuse a name with punctuation that joins no words, such as `张三！力量` or `@Orc`."""
    marks = (unicodedata.category(each) for each in _JOINERS.sub("", narrow(key)))
    if any(mark.startswith(("P", "C", "Sm", "Sk")) for mark in marks):
        raise Refusal("sheet.odd_key", key=one_line(key, 30))


def refuse_slip(sheet: Record, key: str, amount: str, line: str) -> None:
    """Refuse a new name, typed with no colon, that is likelier dice notation or two words run together."""
    scripts = _TWO_SCRIPTS.fullmatch(narrow(key))
    is_mixed = scripts and any(map(sheet.system.knows, scripts.groups()))  # hp掉3, 5o侦查60
    if is_mixed or (key.isalpha() and amount.isdecimal() and is_notation(key + amount)):
        raise unsure(key, amount)
    # A card names each characteristic, so one that is only at the end of a longer name has run into it.
    cut = len(key) - 2
    attribute = sheet.system.attribute(key[cut:]) if cut > 0 else None
    if attribute and attribute.group in _CORE_SECTIONS and attribute.zh == key[cut:]:
        spend(len(line) / 200)
        if line.count(key[cut:]) == 1 and line.strip() != key + amount:
            name = one_line(key[:cut].rstrip(":：_./"), 30)
            raise Refusal("sheet.run_together", name=name, key=key[cut:], amount=amount)


def unsure(key: str, amount: str) -> Refusal:
    return Refusal("sheet.unsure", key=one_line(key, 30), amount=one_line(amount, 20))
