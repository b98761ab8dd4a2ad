"""Reading the edits in a line such as `力量50敏捷60 hp:12 san-1d6 &伤害=1d8+db`."""

import re

from tabard.actions import Refusal
from tabard.actions.reasons import after_amount, change_reason, holds_a_pair
from tabard.actions.typed_values import LETTERS, QUOTED, Edit, ValueReader, is_familiar, negated, unquoted
from tabard.game import Record, RuleSystem
from tabard.game.records.values import MAX_KEY_CHARS, MAX_KEYS
from tabard.text import flatten, is_one_line, narrow, one_line
from tabard.work import spend
from tabard_sheet.keys import known_ending, refuse_doubtful_key, refuse_marks, refuse_model_number, unsure

MAX_EDITS = MAX_KEYS + 500
"""The most edits in a line: a full sheet, and the synonyms that a paste repeats."""

_GAP = re.compile(r"[\s,|;、。/]*")
_KEY = re.compile(
    rf"""
      {QUOTED}
    | {LETTERS}(?:(?<=\.)[0-9]+(?:\.{LETTERS})?)+(?=\s*[-+:=\s])   # spells.1
    | {LETTERS}[0-9]+(?=\s*[:=])                                   # slot1:5
    | {LETTERS}(?:\({LETTERS}\))?                                  # 格斗(斗殴)
      (?P<branch>:(?!d[0-9]){LETTERS}(?=[:=\s]*[0-9]))?            # 射击:手枪45
    """,
    re.VERBOSE,
)
_VERBS = {
    **dict.fromkeys(["增加", "加上", "加"], "+"),
    **dict.fromkeys(["减少", "减去", "扣除", "扣掉", "减", "扣"], "-"),
    **dict.fromkeys(["改为", "改成", "设为"], "="),
}
_VERB = re.compile(rf"(.+?)({'|'.join(_VERBS)})")
# Nearly all of a pasted sheet, read at a stroke: a name, a number, and plainly the next name or the end.
_PLAIN_PAIR = re.compile(
    rf"([^\W\d]+){''.join(f'(?<!{verb})' for verb in _VERBS)}"
    r"(0|[1-9][0-9]{0,8})(?=(?!d[0-9]|x[0-9(])[^\W\d]|\Z)"
)
_WORD_END = re.compile(r"[\s,|;、。/&]|\Z")
_NEXT_PAIR = re.compile(
    rf"""({LETTERS}) (?:\({LETTERS}\))? (?:
        [:=\s]* [-+]? [0-9][-+*/.%0-9]*+ (?:d[0-9][-+*/0-9]*+)?
      | [:=] [^\s,|;]{{1,200}}
    )""",
    re.VERBOSE,
)
_MARK = re.compile(r"(?:(?<=\*)|\*)(?:[0-9]*\.?[0-9]+(?=\s*[:=]))?")  # stealth*:0, stealth*0.5:0
_FORMULA_NAME = rf"[^\s:=&]++(?:(?::{LETTERS})?(?: [^\s:=&]++){{0,3}}(?==))?"  # spot hidden, 射击:手枪
_FORMULA = re.compile(rf"&\s*({QUOTED}|{_FORMULA_NAME})\s*[:=]\s*({QUOTED}|[^\s&]+(?:\s+[-+*/]\s*[^\s&]+)*)")
_POINTS = re.compile(rf"(?:[点點](?:伤害)?|[元块枚个])(?={_WORD_END.pattern})")
_NAME_THEN_PAIR = re.compile(rf"([^\W\d]{{1,64}})[\s,]+(({LETTERS})[:=\s]?[0-9]{{1,9}})")
# A box that was left empty on an Excel card, whose line has a tab after each such box: `性别:` or `&=`.
_EMPTY_BOX = re.compile(rf"{LETTERS}:(?= *\t| +&)|&=(?:0?(?=\s|&|\Z))")
_COMMENT = re.compile(r"(?<=\s)#")
_NAMINGS = [
    re.compile(rf"([^:=+\n]{{1,64}}?){mark}\s*(?!d[0-9])(?=({LETTERS})[:=\s]?[0-9])")
    for mark in (r"(?:\s*\?|(?<![\s0-9])#)", r"\s*[-—–]+")
]


def first_key(text: str) -> str:
    """Return the key that a text opens with, which may be empty."""
    match = _KEY.match(narrow(text[:100]))
    return match[0] if match else ""


def split_name(text: str, sheet: Record) -> tuple[str | None, str]:
    """Return the character's name that opens a line, or None, and the rest of the line.

    `侦探-力量50` names the character, as do `侦探？力量50` and `侦探#力量50`.
    A key and a value must follow the mark: `hp-d6` is a change.
    """
    start, system = flatten(text[:200]), sheet.system
    match = next(filter(None, (naming.match(start) for naming in _NAMINGS)), None)
    if (
        not match
        or system.knows(match[1])
        or (not system.knows(match[2]) and is_familiar(sheet, match[1]))
        or (re.search("[0-9]", match[1]) and (system.knows(first_key(text)) or not system.knows(match[2])))
    ):
        return None, text
    return text[: match.end(1)].strip(), text[match.end() :]


def read_edits(text: str, sheet: Record, may_name: bool = False) -> tuple[list[Edit], str]:
    """Return every edit in a line, and the reason after them. One unreadable part refuses them all.

    `may_name` says that the line could have opened with the character's name.
    """
    reader = _Reader(text, sheet, may_name)
    edits = reader.edits()
    return edits, reader.reason(edits[-1]) if reader.rest else ""


class _Reader(ValueReader):
    """A parser for a line of edits to one sheet."""

    def __init__(self, text: str, sheet: Record, may_name: bool) -> None:
        super().__init__(text, sheet.system)
        self.sheet = sheet
        self.name_at = len(text) - len(text.lstrip()) if may_name else None

    def edits(self) -> list[Edit]:
        edits: list[Edit] = []
        follows_change = False
        while self.take(_GAP) and (start := self.position) < len(self.text):
            if edits and (_COMMENT.match(self.folded, start) or (follows_change and self.opens_reason())):
                break
            if edits and self.take(_EMPTY_BOX):
                continue
            refuse_model_number(self.sheet, self.text, start)
            if not (found := self.plain_pairs(MAX_EDITS + 1 - len(edits)) or self.edit()):
                is_word = follows_change and self.text[start:].strip().isalpha()
                raise after_amount(self.text[start:]) if is_word else self.unreadable(start)
            edits += found
            if follows_change := found[-1].kind == "add":
                self.take(_POINTS)
            if len(edits) > MAX_EDITS:
                raise Refusal("sheet.too_many_keys", limit=MAX_EDITS)
        return edits

    def unreadable(self, start: int) -> Refusal:
        named = _NAME_THEN_PAIR.match(self.folded, start) if start == self.name_at else None
        if named and self.system.knows(named[3]) and not is_familiar(self.sheet, named[1]):
            return Refusal("sheet.name_apart", name=self.as_typed(named, 1), pair=self.as_typed(named, 2))
        return Refusal("sheet.unreadable", part=one_line(self.text[start:], 20))

    def opens_reason(self) -> bool:
        """Whether a reason starts here, after a change.

        `被咬了` is a reason and `san-1` is not. `Goblin1` could be either, and is refused.
        """
        start = self.position
        if self.folded[start] in '&"“' or not (key := self.key()):
            self.position = start
            return self.folded[start] == "("
        following, self.position = self.folded[self.position : self.position + 80], start
        if re.match(r"\s*[:=]|[-+]", following) or self.verb(key):
            return False
        if is_familiar(self.sheet, key):  # With nothing after it, its value was forgotten.
            return bool(re.match(r" +[^\W\d]", following)) and not re.match(r" +d[0-9]", following)
        if (number := re.match(r"\s*([0-9]+)", following)) and self.is_word_of_pairs(start):
            refuse_marks(key)
            raise unsure(key, number[1])
        if self.folded[start].isalnum() and not _GAP.fullmatch(self.folded[start - 1]):  # 金币+2万
            raise after_amount(self.text[start:])
        return True

    def reason(self, last: Edit) -> str:
        is_comment = _COMMENT.match(self.folded, self.position)
        if not is_one_line(self.rest) or (not is_comment and holds_a_pair(self.sheet, self.rest)):
            raise self.unreadable(self.position)
        return change_reason(self.sheet, last, self.rest)

    def plain_pairs(self, most: int) -> list[Edit]:
        """Take the run of simple names and numbers that makes up most of a pasted sheet."""
        edits: list[Edit] = []
        while len(edits) < most and (pair := self.take(_PLAIN_PAIR)):
            edits.append(Edit(self.as_typed(pair, 1), "set", pair[2]))
            self.check_key(edits[-1], pair.start(), pair.end(1))
        return edits

    def edit(self) -> list[Edit]:
        if formula := self.take(_FORMULA):
            key, text = (unquoted(self.as_typed(formula, group)) for group in (1, 2))
            if re.match(r"\.[0-9]", key):  # The dot of a calibre, as in `&.38左轮=1D10`, is no path's.
                key = key[1:]
            return [Edit(key, "formula", text.rstrip(",，|;；"))]
        start = self.position
        if not (key := self.key()):
            return []
        end, is_quoted = self.position, self.folded[start] in '"“'
        if not (is_quoted or self.has_colon(end)) and (verb := self.verb(key)):  # hp减1
            key, sign = verb
            edits = [each for each in self.edits_of(key) if each.kind == "set"]
            if sign == "=":
                return edits
            return [Edit(key, "add", negated(text) if sign == "-" else text) for _, _, text in edits[:1]]
        if (edits := self.edits_of(key)) and not is_quoted:
            self.check_key(edits[0], start, end)
        return edits

    def verb(self, key: str) -> tuple[str, str] | None:
        """Return the key and the sign in a word such as `hp减`, or None."""
        match = _VERB.fullmatch(key[:MAX_KEY_CHARS])
        if match and is_familiar(self.sheet, match[1]) and not is_familiar(self.sheet, key):
            return match[1], _VERBS[match[2]]
        return None

    def check_key(self, edit: Edit, start: int, end: int) -> None:
        """Refuse a new name that does not look like one. A colon after it says that it is meant."""
        if is_familiar(self.sheet, edit.key):
            return
        # A star after a name is a mark, which only a system that has marks can read.
        has_marks = getattr(type(self.system), "take_marks", None) not in (None, RuleSystem.take_marks)
        refuse_marks(re.sub(r"[*＊][0-9.]*$", "", edit.key) if has_marks else edit.key)
        if self.has_colon(end):
            return
        is_glued = start > 0 and self.folded[start - 1].isdecimal()
        if ending := known_ending(self.system, edit.key):
            self.check_ending(edit, ending, start, is_glued)
        if edit.kind != "set":
            return
        if (is_glued and len(edit.key) == 1 and edit.key.isascii()) or _VERB.fullmatch(edit.key):  # 1e3
            raise unsure(edit.key, edit.text)
        refuse_doubtful_key(self.sheet, edit.key, edit.text)

    def check_ending(self, edit: Edit, ending: str, start: int, is_glued: bool) -> None:
        """Refuse a new name that ends in a known one, where other words are apt to run into that."""
        key, amount = one_line(edit.key, 40), one_line(edit.text, 20)
        head = key.removesuffix(ending).rstrip(":：_./")
        is_alone = not (self.rest or self.text[:start].strip())
        if is_glued and head.isnumeric():  # 现金2万侦查50
            raise after_amount(head)
        if edit.kind == "add":  # 被咬了san-2
            if amount.startswith("-") or not is_alone:
                raise Refusal("sheet.run_into_change", head=head, ending=ending, key=key, amount=amount)
            return
        if is_glued and head.isascii():  # 时代:1920s力量50
            raise Refusal("sheet.needs_space", head=head, ending=ending)
        # A card that has the known name by itself as well means both.
        spend(len(self.text) / 200)
        if is_alone or self.text.count(ending) > 1:
            return
        if start == self.name_at:  # 张三侦查50聆听60
            raise Refusal("sheet.run_together", name=head, ending=ending, key=key, amount=amount)
        # Many skills end in another's name, as 重机枪 does. Hardly any ends in a characteristic's.
        attribute = self.system.attribute(ending)
        if attribute and self.system.section_kind(attribute.group) == "abilities" and attribute.zh == ending:
            raise Refusal("sheet.run_on", head=head, ending=ending, key=key, amount=amount)

    def has_colon(self, end: int) -> bool:
        return self.folded[end : end + 8].lstrip().startswith((":", "="))

    def key(self) -> str:
        start = self.position
        if not (match := self.take(_KEY)):
            return ""
        if match["branch"] and self.is_text_after_colon(match):
            self.position = match.start("branch")
        elif self.folded[self.position : self.position + 1] == " ":  # spot hidden 60, Fighting (Brawl) 50
            known = self.system.known_prefix(self.folded[start : start + 80])
            self.position = max(self.position, start + len(known))
        self.take(_MARK)
        key = self.text[start : self.position]
        return "" if self.runs_into_next(key) else unquoted(key)

    def is_text_after_colon(self, key: re.Match[str]) -> bool:
        """Whether a colon starts text, as in `武器:M1911`, and no speciality: `学识:吸血鬼30`."""
        if is_familiar(self.sheet, key[0]) or not self.folded[key.end()].isdecimal():
            return False
        return key["branch"].isascii() or not self.is_word_of_pairs(key.start("branch") + 1)

    def is_word_of_pairs(self, position: int) -> bool:
        """Whether names and values run from here to the end of the word. `年5月3` is a date's tail."""
        for count in range(8):  # Enough to tell, and a long paste is not read again for each of its pairs.
            if _WORD_END.match(self.folded, position):
                break
            pair = _NEXT_PAIR.match(self.folded, position)
            if not pair or (count and len(pair[1]) == 1 and not is_familiar(self.sheet, pair[1])):
                return False
            position = pair.end()
        return True

    def is_whole_modifier(self, key: str, amount: str, is_spaced: bool) -> bool:
        if is_spaced and self.system.knows(key):
            return True
        if self.sheet.has(key):
            return False
        if derived := self.sheet.calculator.number(key):
            change = f"{key}{amount[0]}={amount[1:]}"
            raise Refusal("sheet.set_or_change", key=key, amount=amount, now=f"{derived:+}", change=change)
        return True

    def is_amount_whole(self) -> bool:
        following = _NEXT_PAIR.match(self.folded, self.position)
        if following and is_familiar(self.sheet, following[1]):
            return True
        return not (following and len(following[1]) == 1) and self.is_word_of_pairs(self.position)

    def is_text_whole(self, text: str) -> bool:
        start = narrow(text[:MAX_KEY_CHARS])
        if start.isascii() and not start[:1].isdecimal():  # Such as an address, with names of its own.
            return True
        return not (re.match(r"[0-9]+[^\W0-9]+:", start) or holds_a_pair(self.sheet, start))  # 180cm体重:60kg

    def runs_into_next(self, key: str) -> bool:
        """Whether a key is text and then another key, with no telling where: `护甲:无力量50`."""
        branch = narrow(key).partition(":")[2][:MAX_KEY_CHARS]
        if not branch or self.system.knows(key) or key != unquoted(key):
            return False
        return any(self.system.knows(branch[cut:]) for cut in range(1, len(branch) - 1))
