"""Scenarios, and the markup that makes one: only its title and a section headed Opening are public."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from pathlib import Path

from tabard.actions import Refusal, listed
from tabard.content import ContentFile, ContentKind, UnreadableFile, read_bytes
from tabard.game import MAX_NAME_CHARS, name_of_system, system_names
from tabard.text import fold, one_line, split_text
from tabard.wording import LANGUAGES, Lang
from tabard_gm.model.tokens import tokens_in
from tabard_gm.story.modules import files
from tabard_gm.story.modules.parts import count_marked, headed_part, marked_in, named_apart
from tabard_gm.story.outline import Part, PartKind
from tabard_gm.story.state import Sheet

FOLDER = "scenarios"
MAX_TITLE_CHARS = 60
MAX_OPENING_CHARS = 3_000
MAX_SECTION_CHARS = 8_000
MAX_SECTIONS = 200
MAX_MARKED = 1_000

_MAX_SHORT_TOKENS = 12_000
_SHIPPED = Path(__file__).with_name(FOLDER)
_LANGUAGE = re.compile(rf"\.(?:{'|'.join(LANGUAGES)})$")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
# It matches loosely, since a heading that is missed after the opening would make all that follows it public.
_HEADING = re.compile(r"^[^\S\n]*([#＃]+)[^\S\n]*(\S.*)$", re.MULTILINE)
# Dashes under a whole sentence are meant as a rule.
_UNDERLINED = re.compile(r"^(\S.*)(?<![.!?。！？…”])\n(?:(=+)|--+)[^\S\n]*$", re.MULTILINE)
_SYSTEM = re.compile(
    r"^[* -]*(?:system|rules|规则)\**[ \t]*[:：]\**[^\S\n]*(.*)$", re.MULTILINE | re.IGNORECASE
)
_COMMAND = re.compile(r"^[^\S\n]*([/.。][^\W\d].*)$", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*```.*$", re.MULTILINE)
_RULE = re.compile(r"^[^\S\n]*(?:[-*_=~—─━═－＊][^\S\n]*){2,}$", re.MULTILINE)
_LABEL = re.compile(r"[\s>#-]*(?:(?P<marked>【.*?】|\[.*?\]|\*\*.*?\*\*|__.*?__)|.{1,24}?[:：])")
_FOR_KEEPER = re.compile(
    r"(?<![a-z])(?:keeper|gm|dm|kp|truth|secret|spoiler|clue|treasure)s?(?![a-z])"
    r"|真相|秘密|剧透|守秘人|主持人|线索|宝物",
    re.IGNORECASE,
)
_CHARACTER, _SECRET, _NPC = ("character", "角色"), ("secret", "秘密"), "npc"
_KINDS: dict[str, PartKind] = {
    **dict.fromkeys(("scene", "场景"), "scene"),
    **dict.fromkeys(("person", "人物", _NPC), "person"),
    **dict.fromkeys(("monster", "怪物"), "monster"),
    **dict.fromkeys(("ending", "结局"), "ending"),
    **dict.fromkeys(("truth", "真相"), "truth"),
}
_OPENINGS = ("opening", "开场")
_INTRODUCTION, _AFTER_OPENING = "Introduction", "After the opening"


@dataclass
class Scenario:
    """A story's material, as read from a file or written by the model."""

    title: str
    opening: str = ""
    """Empty if the file has no such section."""
    system: str | None = None
    digest: str = ""
    """What tells its text from others, whatever its spacing. Empty if the model wrote it."""
    unread: str = ""
    """The whole text of a module with no markup, until the model has read it into sections and parts."""
    is_operators: bool = False
    """Whether it is from the operator's folder, and so may be played at other tables too."""
    sections: dict[str, str] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)
    characters: list[Sheet] = field(default_factory=list)
    npcs: list[Sheet] = field(default_factory=list)


def shipped_for(system: str, lang: Lang) -> Scenario | None:
    """Return the scenario that is shipped for a rule system, if there is one."""
    for path in sorted(_SHIPPED.glob(f"*.{lang}.md")):
        with suppress(Refusal):  # Its rule system may not be loaded.
            if (scenario := SCENARIO_FILES.file(path).read()).system == system:
                return scenario
    return None


def _read(file: ContentFile[Scenario]) -> Scenario:
    name = file.path.name
    try:
        text = file.text() if file.is_shipped else files.text_in(name, read_bytes(file.path, files.MAX_BYTES))
    except UnreadableFile:
        raise Refusal("scenario.unopened", file=name) from None
    return replace(scenario_in(name, text), is_operators=not file.is_shipped)


SCENARIO_FILES = ContentKind(FOLDER, _read, files.MAX_BYTES, files.SUFFIXES, [_SHIPPED])


def scenario_in(file: str, text: str) -> Scenario:
    """Return the scenario in a file's text. Unless that is in Tabard's markup, it is left `unread`."""
    suffix, marked = files.suffix_of(file), _FENCE.sub("", _COMMENT.sub("", text))
    if suffix == ".md":
        marked = _UNDERLINED.sub(lambda match: f"{'#' if match[2] else '##'} {match[1]}", marked)
    if suffix in files.TEXT_SUFFIXES and _is_in_markup(marked):
        scenario = parse(file, marked)
    else:
        # Only Markdown says that a first line is the title. In any other file it may be the truth.
        scenario, head, parts = _split(file, marked if suffix == ".md" else "")
        if not any(map(str.isalpha, "".join([head, *parts]) if suffix == ".md" else text)):
            raise Refusal("scenario.empty", file=file)
        scenario.unread = text
    letters = "".join(fold(text).split())
    return replace(scenario, digest=hashlib.sha256(letters.encode()).hexdigest()[:32])


def _is_in_markup(text: str) -> bool:
    """Whether a text was written for Tabard. A long module may well have one such heading by chance."""
    _, *parts = _HEADING.split(text)
    has_opening, has_sheet, words = any(map(_is_opening, parts[1::3])), False, set()
    for heading, body in zip(parts[1::3], parts[2::3], strict=True):
        word, name = _labelled(heading.strip("#* \t"))
        words |= {word} if name else set()
        has_sheet |= bool(name and word in (*_CHARACTER, _NPC) and _COMMAND.search(body))
    if tokens_in(text) <= _MAX_SHORT_TOKENS:
        return has_opening or not words.isdisjoint([*_KINDS, *_CHARACTER, *_SECRET])
    return has_sheet or (has_opening and "scene" in map(_KINDS.get, words))


def _split(file: str, text: str) -> tuple[Scenario, str, list[str]]:
    """Return a scenario with its title and rules, the text above its sections, and theirs in threes.

    Each three is a heading's marks, the heading and the body.
    """
    head, *parts = _HEADING.split(text)
    title = _LANGUAGE.sub("", Path(file).stem)
    is_first = not _SYSTEM.sub("", _RULE.sub("", head)).strip()
    if parts and len(parts[0]) == 1 and is_first and not _is_opening(parts[1]):
        _, heading, body, *parts = parts
        if _is_title(heading, parts):
            title, head = heading, head + body
        else:
            head += f"{heading}\n{body}"
    rules = _SYSTEM.search(head)
    system = name_of_system(rules[1].strip()) if rules else None
    return Scenario(one_line(title, MAX_TITLE_CHARS), system=system), head, parts


def parse(file: str, text: str) -> Scenario:
    """Read Tabard's markup. A refusal is public, so it names a section by its place and quotes none."""
    scenario, head, parts = _split(file, text)
    if _SYSTEM.search(head) and not scenario.system:
        raise Refusal("scenario.bad_system", file=file, names=listed(system_names()))
    if len(parts) > 3 * MAX_SECTIONS:
        raise Refusal("scenario.too_many", file=file, limit=MAX_SECTIONS)
    if count_marked(text) > MAX_MARKED:
        raise Refusal("scenario.too_many_marked", file=file, limit=MAX_MARKED)
    has_opened = False
    kinds: dict[str, list[PartKind]] = {}
    for place, (heading, body) in enumerate(zip(parts[1::3], parts[2::3], strict=True), 1):
        if len(body) > MAX_SECTION_CHARS:
            raise Refusal("scenario.long_section", file=file, place=place, limit=MAX_SECTION_CHARS)
        heading = one_line(heading.strip("#* \t"), MAX_NAME_CHARS)
        if _is_opening(heading) and not has_opened:  # A later one opens a later chapter.
            has_opened = True
            scenario.opening, rest = _split_opening(body, is_last=3 * place == len(parts))
            scenario.sections |= {_AFTER_OPENING: rest} if rest else {}
        else:
            _add(scenario, kinds, heading, _RULE.sub("", body).strip())
    _add_introduction(scenario, _RULE.sub("", _SYSTEM.sub("", head, 1)).strip())
    if len(scenario.opening) > MAX_OPENING_CHARS:
        raise Refusal("scenario.long_opening", file=file, limit=MAX_OPENING_CHARS)
    if not (scenario.opening or any(scenario.sections.values())):
        raise Refusal("scenario.empty", file=file)
    _add_parts(scenario, kinds)
    return scenario


def _is_title(heading: str, later: list[str]) -> bool:
    """Whether a first heading names the whole file, and not a part such as `Truth: …` beside the opening."""
    beside = (name for marks, name in zip(later[::3], later[1::3], strict=True) if len(marks) == 1)
    return not ({":", "："} & set(heading) or any(map(_is_opening, beside)))


def _is_opening(heading: str) -> bool:
    return fold(heading.strip("#*:： \t")) in _OPENINGS


def _split_opening(body: str, is_last: bool) -> tuple[str, str]:
    """Return an Opening section's public text, and the rest: all from a rule or a label for the keeper.

    Where no heading follows, the author sets parts off by labels, so any in bold or brackets ends it.
    """
    lines = list(dropwhile(lambda line: not line.strip() or _RULE.match(line), body.split("\n")))
    for place, line in enumerate(lines):
        label = _LABEL.match(line)
        is_set_off = label and (_FOR_KEEPER.search(label[0]) or (is_last and place and label["marked"]))
        if is_set_off or _RULE.match(line):
            return "\n".join(lines[:place]).strip(), _RULE.sub("", "\n".join(lines[place:])).strip()
    return "\n".join(lines).strip(), ""


def _add_introduction(scenario: Scenario, text: str) -> None:
    """Keep what stands above the first heading, for the keeper. With no headings, that is the file."""
    pieces = split_text(text, MAX_SECTION_CHARS)
    numbered = {f"{_INTRODUCTION} {number}": piece for number, piece in enumerate(pieces, 1)}
    # The first sections go with every turn. Above a headed opening there are mostly the author's remarks.
    scenario.sections = scenario.sections | numbered if scenario.opening else numbered | scenario.sections


def _add(scenario: Scenario, kinds: dict[str, list[PartKind]], heading: str, body: str) -> None:
    """Add a section as what its heading says, and note in `kinds` which parts it is about."""
    word, name = _labelled(heading)
    if name and word in _SECRET:
        _append(scenario.secrets, name, body)
        return
    if name and word in (*_CHARACTER, _NPC):
        sheet = Sheet(name=name, about=_COMMAND.sub("", body).strip(), commands=_COMMAND.findall(body))
        (scenario.npcs if word == _NPC else scenario.characters).append(sheet)
        if word != _NPC:
            return
        body = sheet.about
    kind = _KINDS.get(word, "scene")
    heading = name if name and word in _KINDS else heading.rstrip(":： ")
    # A person and a monster may be one creature, but a scene's section is its own.
    while heading in kinds and (kind == "scene") != ("scene" in kinds[heading]):
        heading += "'"
    kinds[heading] = list(dict.fromkeys([*kinds.get(heading, []), kind]))
    _append(scenario.sections, heading, body)


def _labelled(heading: str) -> tuple[str, str]:
    """Return the folded word before a heading's colon, and the name after it."""
    word, _, name = (each.strip() for each in heading.replace("：", ":").partition(":"))
    return fold(word), name


def _add_parts(scenario: Scenario, kinds: dict[str, list[PartKind]]) -> None:
    """Make the parts that the sections are about, and those that are marked in them.

    Text under no heading is the keeper's background. If there is no scene, play starts in the first section.
    """
    parts: list[Part] = []
    background: list[Part] = []
    for heading, whole in list(scenario.sections.items()):
        own = kinds.get(heading, ["truth"])
        text, marked, numbers = marked_in(whole, heading, "monster" in own)
        scenario.sections[heading] = text
        for kind in own if text or marked or own != ["scene"] else ():
            made = headed_part(kind, heading, text)
            made.name = name if (name := heading.rstrip("'")) in kinds else made.name
            made.numbers = numbers if kind == "monster" else None
            (parts if heading in kinds else background).append(made)
        parts += marked
    parts += background
    first = next((heading for heading, text in scenario.sections.items() if text), None)
    if first and not any(each.kind == "scene" for each in parts):
        parts.insert(0, Part(kind="scene", name=scenario.title, section=first))
    scenario.parts = named_apart(parts)


def _append(texts: dict[str, str], name: str, text: str) -> None:
    """Add a text under a name, after any that has the same name."""
    texts[name] = f"{texts.get(name, '')}\n\n{text}".strip()
