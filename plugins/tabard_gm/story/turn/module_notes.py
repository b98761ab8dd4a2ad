"""What a turn is told of the module: its outline, and the present scene."""

from tabard.actions import Context
from tabard.game import Json
from tabard_gm.model.tokens import as_json, cut_to, tokens_in, within
from tabard_gm.story.memory.search import by_relevance
from tabard_gm.story.outline import Outline, Part, PartKind
from tabard_gm.story.treasure import listed_treasure
from tabard_gm.story.world import World

_MAX_TRUTH_TOKENS = 300
_MAX_OUTLINE_TOKENS = 350
_MAX_SCENE_TOKENS = 900
_MAX_LISTED_TOKENS = 400
_SHARES: dict[PartKind, float] = {"scene": 0.55, "person": 0.25, "ending": 0.2}


def module_rows(ctx: Context, said: str) -> tuple[list[str], list[str]]:
    """Return the lines for the outline, which seldom change, and those for the present scene."""
    outline = Outline.load(ctx.table)
    if not outline.sections:
        return [], []
    here = World(ctx.table).section(outline)
    truths = outline.of("truth")
    truth = " ".join(outline.sections.get(each.section, "") for each in truths)
    if tokens_in(truth) > _MAX_TRUTH_TOKENS:
        truth = cut_to(_MAX_TRUTH_TOKENS, " ".join(each.about for each in truths))
    rows = [as_json(truth=truth), as_json(**{f"{kind}s": _names(outline, kind, here) for kind in _SHARES})]
    if (
        sum(map(tokens_in, outline.sections.values())) <= _MAX_SCENE_TOKENS
    ):  # It is short enough to send whole.
        shown = {here, *(each.section for each in truths)}
        rows += [
            as_json(section=name, text=text) for name, text in outline.sections.items() if name not in shown
        ]
    return rows, [as_json(**present_scene(ctx, outline, said))]


def present_scene(ctx: Context, outline: Outline, said: str) -> dict[str, Json]:
    """Return the present scene's text, with what is still to be found in it and whom it names."""
    world, sheet = World(ctx.table), ctx.table.characters.active()
    text = outline.sections[here := world.section(outline)]
    clues = [each for each in outline.of("clue", here) if not world.knows("clue", each.name)]
    unfound = list(within(_MAX_LISTED_TOKENS // 2, (cut_to(60, f"{e.name}: {e.about}") for e in clues)))
    unfound += within(_MAX_LISTED_TOKENS // 8, (each.name for each in clues[len(unfound) :]))
    mentioned = f"{text} {said}".casefold()
    present = [
        f"{each.name}: {cut_to(90, _told_of(outline, each))}"
        for each in (*outline.of("person"), *outline.of("monster"))
        if each.section == here or any(word in mentioned for word in _name_words(each))
    ]
    treasure = listed_treasure(ctx, outline, sheet, here)
    found: dict[str, Json] = {
        "scene": here,
        "text": _excerpt(text, said),
        "unfound_clues": list(unfound),
        "untaken_treasure": [each.part.name for each in treasure if each.left(world, sheet) > 0],
        "named_here": list(
            within(_MAX_LISTED_TOKENS - sum(map(tokens_in, unfound)), by_relevance(present[::-1], said))
        ),
    }
    return {name: each for name, each in found.items() if each}


def _names(outline: Outline, kind: PartKind, here: str) -> list[str]:
    """Return the parts of a kind with a line about each, or if that is too long, the nearest ones' names."""
    parts, room = outline.of(kind), int(_MAX_OUTLINE_TOKENS * _SHARES[kind])
    if kind == "scene" and not outline.parts:
        parts = [Part(kind=kind, name=name, section=name) for name in outline.sections]
    described = [f"{each.name}: {each.about}".removesuffix(": ") for each in parts]
    if sum(map(tokens_in, described)) <= room:
        return described
    positions = {name: position for position, name in enumerate(outline.sections)}
    nearest = sorted(parts, key=lambda each: abs(positions.get(each.section, 0) - positions[here]))
    shown = set(within(room, (f"{each.name}, " for each in nearest)))
    names = [each.name for each in parts if f"{each.name}, " in shown]
    return [", ".join([*names, *["…"] * (len(names) < len(parts))])]


def _name_words(part: Part) -> list[str]:
    """Return the ways in which a text may name someone: in full, or by a name of theirs."""
    return [
        part.name.casefold(),
        *(word.casefold() for word in part.name.split() if word.istitle() and word[3:]),
    ]


def _told_of(outline: Outline, part: Part) -> str:
    """Return the section that is someone's own, or else the line about them."""
    return outline.sections.get(part.name, part.about) if part.section == part.name else part.about


def _excerpt(text: str, said: str) -> str:
    """Return a text whole if it fits, or else its start and the paragraphs that best match what was said."""
    if tokens_in(text) <= _MAX_SCENE_TOKENS:
        return text
    paragraphs = [cut_to(_MAX_SCENE_TOKENS // 2 - 2, each) for each in text.splitlines() if each.strip()]
    start = list(within(_MAX_SCENE_TOKENS // 2, paragraphs))
    room = _MAX_SCENE_TOKENS - sum(map(tokens_in, start))
    chosen = {*start, *within(room, by_relevance(paragraphs[len(start) :][::-1], said))}
    return "\n".join(
        [*(each for each in dict.fromkeys(paragraphs) if each in chosen), "(look_up has the rest)"]
    )
