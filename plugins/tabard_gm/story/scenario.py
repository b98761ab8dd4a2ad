"""Scenarios: Markdown files with a public opening, and sections for the keeper alone."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tabard.actions import Refusal, listed
from tabard.game.people import MAX_NAME_LENGTH
from tabard.game.systems import system_named
from tabard.text import decode, fold, is_whole, nearest, one_line
from tabard.wording import LANGUAGES, Lang
from tabard_gm.story.state import Sheet

FOLDER = "scenarios"
LARGEST_FILE = 500_000
LONGEST_OPENING = 3_000
LONGEST_SECTION = 8_000
MOST_SECTIONS = 200

_MOST_TITLES = 50
_SHIPPED = Path(__file__).with_name(FOLDER)
_FOR_SYSTEM = {"coc": "lighthouse", "dnd": "mill"}
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
# Generously, since a heading that is missed would make all that follows it part of the public opening.
_HEADING = re.compile(r"^[^\S\n]*([#＃]+)[^\S\n]*(\S.*)$", re.MULTILINE)
_UNDERLINED = re.compile(r"^(\S.*)\n(?:(=+)|--+)[^\S\n]*$", re.MULTILINE)
_SYSTEM = re.compile(
    r"^[* -]*(?:system|rules|规则)\**[ \t]*[:：]\**[^\S\n]*(.*)$", re.MULTILINE | re.IGNORECASE
)
_COMMAND = re.compile(r"^[ \t]*([/.。][^\W\d].*)$", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*(?:```.*|---)$", re.MULTILINE)
_KINDS = {"character": "character", "角色": "character", "npc": "npc", "secret": "secret", "秘密": "secret"}
_OPENINGS = ("opening", "开场")


@dataclass
class Scenario:
    title: str
    opening: str
    system: str | None = None
    sections: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    characters: list[Sheet] = field(default_factory=list)
    npcs: list[Sheet] = field(default_factory=list)


def scenario_files(data: Path, lang: Lang) -> dict[str, Path]:
    """By name. `x.zh.md` is `x`, and the table's language wins. The operator's own hide those shipped."""
    found = {}
    for folder in (_SHIPPED, data / FOLDER):
        paths = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".md" and path.is_file())
        for path in sorted(paths, key=lambda path: path.stem.endswith(f".{lang}")):
            name, _, suffix = path.stem.rpartition(".")
            found[name if suffix in LANGUAGES else path.stem] = path
    return {name: path for name, path in found.items() if is_whole(name)}


def find_scenario(data: Path, lang: Lang, typed: str) -> Scenario | None:
    """None when the text is a premise. What is typed is compared with names, and never used as a path."""
    files = scenario_files(data, lang)
    titles = {}
    for each in [*_SHIPPED.glob("*.md"), *files.values()][:_MOST_TITLES]:
        with suppress(Refusal, OSError):
            if each.stat().st_size <= LARGEST_FILE // 10:
                titles[_read(each).title] = each
    wanted = fold(typed).removesuffix(".md")
    if path := next((path for name, path in {**titles, **files}.items() if fold(name) == wanted), None):
        return _read(path)
    is_one_word = typed.isascii() and " " not in typed
    if wanted != fold(typed) or (is_one_word and nearest(typed, files, cutoff=0.75)):
        raise Refusal("scenario.unknown", name=one_line(typed, 40), names=listed(list(files)[:20]))
    return None


def shipped_for(system: str, lang: Lang) -> Scenario | None:
    return _read(_SHIPPED / f"{_FOR_SYSTEM[system]}.{lang}.md") if system in _FOR_SYSTEM else None


def _read(path: Path) -> Scenario:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise Refusal("scenario.too_large", file=path.name, limit=LARGEST_FILE // 1000)
        text = decode(path.read_bytes())
    except (OSError, UnicodeDecodeError):
        raise Refusal("scenario.unreadable", file=path.name) from None
    text = _UNDERLINED.sub(
        lambda match: f"{'#' if match[2] else '##'} {match[1]}", "\n".join(text.splitlines())
    )
    return parse(path.name, _FENCE.sub("", _COMMENT.sub("", text)))


def parse(file: str, text: str) -> Scenario:
    """A refusal is public, so it names a section by its place and quotes none."""
    head, *parts = _HEADING.split(text)
    title = Path(file).stem
    if parts and len(parts[0]) == 1 and not _SYSTEM.sub("", head).strip():
        _, title, body, *parts = parts
        head += body
    rules = _SYSTEM.search(head)
    system = system_named(rules[1].strip()) if rules else None
    if rules and not system:
        raise Refusal("scenario.bad_system", file=file, system=one_line(rules[1], 20))
    scenario = Scenario(
        one_line(title, 60), _SYSTEM.sub("", head, 1).strip(), system.name if system else None
    )
    if len(parts) > 3 * MOST_SECTIONS:
        raise Refusal("scenario.too_many", file=file, limit=MOST_SECTIONS)
    for place, (heading, body) in enumerate(zip(parts[1::3], parts[2::3], strict=True), 1):
        if len(body) > LONGEST_SECTION:
            raise Refusal("scenario.long_section", file=file, place=place, limit=LONGEST_SECTION)
        _add(scenario, one_line(heading.strip("#* \t"), MAX_NAME_LENGTH), body.strip())
    if not 0 < len(scenario.opening) <= LONGEST_OPENING:
        raise Refusal("scenario.no_opening", file=file, limit=LONGEST_OPENING)
    return scenario


def _add(scenario: Scenario, heading: str, body: str) -> None:
    word, _, name = (part.strip() for part in heading.replace("：", ":").partition(":"))
    kind = _KINDS.get(fold(word)) if name else None
    if fold(heading) in _OPENINGS:
        scenario.opening = body  # What stood above it may be the author's own notes.
    elif kind == "secret":
        scenario.secrets[name] = body
    elif kind:
        sheet = Sheet(name=name, about=_COMMAND.sub("", body).strip(), commands=_COMMAND.findall(body))
        (scenario.npcs if kind == "npc" else scenario.characters).append(sheet)
        if kind == "npc" and sheet.about:
            scenario.sections[name] = sheet.about
    else:
        scenario.sections[heading] = f"{scenario.sections.get(heading, '')}\n\n{body}".strip()
