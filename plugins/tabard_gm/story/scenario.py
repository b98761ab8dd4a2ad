"""Scenarios: Markdown files in which only the title and a section headed Opening are public."""

import re
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from pathlib import Path

from tabard.actions import Refusal, listed
from tabard.content import ContentFile, ContentKind, UnreadableFile
from tabard.game import MAX_NAME_CHARS, system_named, systems
from tabard.text import fold, nearest, one_line, split_text
from tabard.wording import Lang
from tabard_gm.story.modules.parts import headed_part, marked_in, named_apart
from tabard_gm.story.outline import Part, PartKind
from tabard_gm.story.state import Sheet

FOLDER = "scenarios"
MAX_FILE_BYTES = 500_000
MAX_OPENING_CHARS = 3_000
MAX_SECTION_CHARS = 8_000
MAX_SECTIONS = 200

_MAX_TITLES = 50
_SHIPPED = Path(__file__).with_name(FOLDER)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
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
    heading: str = ""
    """Its first heading, by which it can be started even where that is not shown as its title."""
    is_operators: bool = False
    """Whether it is from the operator's folder, and so may be played at other tables too."""
    sections: dict[str, str] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)
    characters: list[Sheet] = field(default_factory=list)
    npcs: list[Sheet] = field(default_factory=list)


def find_scenario(data: Path, lang: Lang, typed: str) -> Scenario | None:
    """Return the scenario that a handler is asked for, by name or title, or None if the text is a premise.

    What is typed is compared with names, and never used as a path.
    """
    files = SCENARIO_FILES.files(data, lang)
    titles = {}
    for each in [*map(SCENARIO_FILES.file, _SHIPPED.glob("*.md")), *files.values()][:_MAX_TITLES]:
        with suppress(Refusal, OSError):
            if each.path.stat().st_size <= MAX_FILE_BYTES // 10:
                titles[each.get().heading] = each
    wanted = fold(typed).removesuffix(".md")
    if file := next((file for name, file in {**titles, **files}.items() if fold(name) == wanted), None):
        return deepcopy(file.get())  # A story changes its characters, and other tables share the cached ones.
    is_one_word = typed.isascii() and " " not in typed
    if wanted != fold(typed) or (is_one_word and nearest(typed, files, cutoff=0.75)):
        raise Refusal("scenario.unknown", name=one_line(typed, 40), names=listed(list(files)[:20]))
    return None


def shipped_for(system: str, lang: Lang) -> Scenario | None:
    """Return the scenario that is shipped for a rule system, if there is one."""
    for path in sorted(_SHIPPED.glob(f"*.{lang}.md")):
        with suppress(Refusal):  # Its rule system may not be loaded.
            if (scenario := SCENARIO_FILES.file(path).read()).system == system:
                return scenario
    return None


def _read(file: ContentFile[Scenario]) -> Scenario:
    try:
        text = file.text()
    except UnreadableFile as error:
        key = "scenario.too_large" if error.reason == "too_large" else "scenario.unreadable"
        raise Refusal(key, file=file.path.name, limit=MAX_FILE_BYTES // 1000) from None
    # Text that was copied from a web page has no-break spaces, even in its commands and names.
    text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").splitlines())
    text = _UNDERLINED.sub(lambda match: f"{'#' if match[2] else '##'} {match[1]}", text)
    scenario = parse(file.path.name, _FENCE.sub("", _COMMENT.sub("", text)))
    return replace(scenario, is_operators=not file.is_shipped)


SCENARIO_FILES = ContentKind(FOLDER, _read, MAX_FILE_BYTES, ".md", [_SHIPPED])


def parse(file: str, text: str) -> Scenario:
    """Read a scenario's text. A refusal is public, so it names a section by its place and quotes none."""
    head, *parts = _HEADING.split(text)
    title = Path(file).stem
    is_first = not _SYSTEM.sub("", _RULE.sub("", head)).strip()
    heading = ""
    if parts and len(parts[0]) == 1 and is_first and not _is_opening(parts[1]):
        _, heading, body, *parts = parts
        if _is_title(heading, parts):
            title, head = heading, head + body
        else:
            head += f"{heading}\n{body}"
    rules = _SYSTEM.search(head)
    system = system_named(rules[1].strip()) if rules else None
    if rules and not system:
        raise Refusal("scenario.bad_system", file=file, names=listed(systems))
    scenario = Scenario(
        one_line(title, 60), heading=one_line(heading, 60), system=system.name if system else None
    )
    if len(parts) > 3 * MAX_SECTIONS:
        raise Refusal("scenario.too_many", file=file, limit=MAX_SECTIONS)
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
    word, _, name = (each.strip() for each in heading.replace("：", ":").partition(":"))
    word = fold(word)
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
