"""Makes a module's sections and parts from its chunks and the model's notes on each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tabard.game import MAX_NAME_CHARS
from tabard.text import fold, one_line
from tabard_gm.model.tokens import tokens_in
from tabard_gm.story.modules.chunks import Chunk, starts_with_heading
from tabard_gm.story.modules.notes import ChunkNotes, Note
from tabard_gm.story.modules.parts import named_apart, part
from tabard_gm.story.outline import Outline, Part

SECTION_TOKENS = 1_100
"""What a turn carries of its scene. A longer section is cut into several."""

_MIN_PIECE_TOKENS = 400


@dataclass
class _Run:
    """The paragraphs from one section's start to the next, each with the things that are in it."""

    start: Note
    paragraphs: list[tuple[str, list[Note]]] = field(default_factory=list)


def assemble(read: Sequence[tuple[Chunk, ChunkNotes]], unnamed: str) -> Outline:
    """Return an outline that has all the text in its sections, and at least one scene.

    Args:
        unnamed: The heading for text of which the model made nothing. That text becomes scenes.
    """
    runs = _runs(read, one_line(unnamed, MAX_NAME_CHARS))
    if not any(run.start.kind == "scene" for run in runs):
        for run in [run for run in runs if run.start.kind == "notes"] or runs[:1]:
            run.start = run.start.model_copy(update={"kind": "scene"})
    outline, parts, played = Outline(), [], set()
    taken: dict[str, int] = {}
    for run in runs:
        kind, first = run.start.kind, ""
        for piece in _pieces(run):
            heading = _free_heading(run.start.name, taken)
            outline.sections[heading] = "".join(text for text, _ in piece).strip()
            if kind != "notes" and (kind == "scene" or not first):
                parts.append(part(kind, heading, "" if first else run.start.about, heading))
            first = first or heading
            played |= {heading} if kind == "scene" else set()
            # An ending's rewards are those in its own section.
            home = first if kind == "ending" else heading
            for thing in (thing for _, things in piece for thing in _distinct(things)):
                if thing.kind != "notes" and (thing.kind != "treasure" or kind in ("scene", "ending")):
                    made = part(thing.kind, thing.name, thing.about, home)
                    parts.append(made.model_copy(update={"numbers": thing.numbers}))
    outline.parts = named_apart(_merged(parts, played))
    return outline


def _runs(read: Sequence[tuple[Chunk, ChunkNotes]], unnamed: str) -> list[_Run]:
    runs: list[_Run] = []
    for chunk, notes in read:
        starts = {each.at: each for each in notes.sections}
        if notes.failed_by or not runs:
            starts.setdefault(0, Note(at=0, kind="scene" if notes.failed_by else "notes", name=unnamed))
        for at, paragraph in enumerate(chunk.paragraphs):
            start, last = starts.get(at), runs[-1].start if runs else None
            # A model often starts the section that it was told it is in.
            if start and not (last and (last.kind, fold(last.name)) == (start.kind, fold(start.name))):
                runs.append(_Run(start))
            runs[-1].paragraphs.append((paragraph, [each for each in notes.things if each.at == at]))
    return runs


def _pieces(run: _Run) -> Iterator[list[tuple[str, list[Note]]]]:
    """Yield a run whole if it is scene-sized, and otherwise in pieces that start at headings if they can."""
    sizes = [tokens_in(text) for text, _ in run.paragraphs]
    is_long, start, size = sum(sizes) > SECTION_TOKENS, 0, 0
    for at, (text, _) in enumerate(run.paragraphs):
        is_break = size + sizes[at] > SECTION_TOKENS or (
            size >= _MIN_PIECE_TOKENS and starts_with_heading(text)
        )
        if is_long and is_break and at > start:
            yield run.paragraphs[start:at]
            start, size = at, 0
        size += sizes[at]
    yield run.paragraphs[start:]


def _free_heading(name: str, taken: dict[str, int]) -> str:
    """Return a name, with a number if it has been used. `taken` counts the uses of each."""
    heading = name
    while fold(heading) in taken:
        taken[fold(name)] += 1
        heading = f"{name[: MAX_NAME_CHARS - 8]} ({taken[fold(name)]})"
    taken[fold(heading)] = 1
    return heading


def _distinct(things: list[Note]) -> list[Note]:
    """Return a paragraph's things once each, so that a model which repeats itself doubles no treasure."""
    return list({(each.kind, fold(each.name)): each for each in things}.values())


def _merged(parts: list[Part], scenes: set[str]) -> list[Part]:
    """Return the parts with each person and monster once.

    A monster belongs to the first scene that has it, wherever its numbers are printed.
    """
    kept: list[Part] = []
    known: dict[tuple[str, str], Part] = {}
    for each in parts:
        is_creature = each.kind in ("person", "monster")
        if (first := known.setdefault((each.kind, fold(each.name)), each) if is_creature else each) is each:
            kept.append(each)
            continue
        first.about = first.about or each.about
        if each.numbers:
            given = first.numbers.model_dump(exclude_defaults=True) if first.numbers else {}
            first.numbers = each.numbers.model_copy(update=given)
        if each.kind == "monster" and first.section not in scenes and each.section in scenes:
            first.section = each.section
    return kept
