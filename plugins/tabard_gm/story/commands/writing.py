"""What the model writes outside a turn: a scenario from a premise, a missing opening, and a recap."""

import asyncio
from dataclasses import replace
from functools import partial

from tabard.actions import Context, Refusal, Result, Text, lines
from tabard.game import RuleSystem
from tabard.text import one_line
from tabard.wording import Lang
from tabard_gm.claims import sentences
from tabard_gm.model.budget import require_budget
from tabard_gm.model.client import ModelClient
from tabard_gm.model.errors import ModelError
from tabard_gm.model.queue import ask_and_commit
from tabard_gm.model.response import json_within, shortened
from tabard_gm.model.tokens import as_json, cut_to
from tabard_gm.model.tool_formats import constrained_to
from tabard_gm.story import prompts
from tabard_gm.story.memory.memory import Memory, history_lines
from tabard_gm.story.modules import prompts as module_prompts
from tabard_gm.story.modules.premise import PLAN_SCHEMA, planned, text_of
from tabard_gm.story.scenario import MAX_OPENING_CHARS, Scenario, shipped_for
from tabard_gm.story.secrets import Secrets, without_read_aloud
from tabard_gm.story.state import Sheet, Story, turn_number

MAX_READ_TOKENS = 2_000
"""How much of a scenario the writer of its opening is shown."""
_OPENING_TRIES = 3


def ready_characters(system: str, lang: Lang) -> list[Sheet]:
    """Return the ready characters for a story that has none of its own: those of the system's shipped one.

    Each keeps the first sentence about them, since the rest ties them to that story.
    """
    sheets = shipped.characters if (shipped := shipped_for(system, lang)) else []
    firsts = (next((found[0].strip() for found in sentences(each.about)), "") for each in sheets)
    return [each.model_copy(update={"about": first}) for each, first in zip(sheets, firsts, strict=True)]


async def from_premise(
    premise: str, system: RuleSystem, lang: Lang, standing: list[str], model: ModelClient
) -> Scenario:
    """Have the model write a scenario, in one request unless its answer is of no use."""
    request = "\n".join([*standing, as_json(premise=premise, rules=system.title), prompts.IN_LANGUAGE[lang]])
    fields = constrained_to(PLAN_SCHEMA) if model.settings.llm_mode == "json" else {}
    for _ in range(2):
        written = json_within(await model.write(module_prompts.OUTLINE, request, fields))
        outline = planned(written, premise, lang)
        secrets = Secrets(outline.sections.values())
        opening = shortened(secrets.removed_from(text_of(written, "opening")), MAX_OPENING_CHARS)
        if outline.of("truth") and opening:
            title = one_line(secrets.removed_from(text_of(written, "title")) or opening, 40)
            ready = ready_characters(system.name, lang)
            return Scenario(title, opening, sections=outline.sections, parts=outline.parts, characters=ready)
    raise ModelError("no_answer", "it wrote no outline with a truth and an opening")


async def with_opening(scenario: Scenario, lang: Lang, standing: list[str], model: ModelClient) -> Scenario:
    """Return a scenario with an opening that copies no secret. It stays empty if the model only copies.

    The model is shown the first scene alone, since it could put the truth in other words.
    """
    first = next((each.section for each in scenario.parts if each.kind == "scene"), "")
    start = as_json(section=first, text=cut_to(MAX_READ_TOKENS, scenario.sections.get(first, "")))
    rows = [*standing, as_json(title=scenario.title), start, prompts.IN_PROSE[lang]]
    # Nothing has been earned yet, so even an excerpt of a section is kept back.
    texts = [*scenario.secrets.values(), *map(without_read_aloud, scenario.sections.values())]
    secrets = await asyncio.to_thread(Secrets, texts, told=[first])
    openings = []
    for _ in range(_OPENING_TRIES):
        written = shortened(await model.write(module_prompts.OPEN, "\n".join(rows)), MAX_OPENING_CHARS)
        openings.append(kept := await asyncio.to_thread(secrets.screened, written))
        # With sentences cut out of it, an opening may not say who is there or why.
        if not (copied := await asyncio.to_thread(secrets.copies_in, written)):
            break
        rows.insert(-1, as_json(too_near_to_the_scene=copied, task=module_prompts.REWORD))
    return replace(scenario, opening=max(openings, key=len) if copied else kept)


def recap(ctx: Context, heading: Text) -> Result:
    """Tell the story so far, from public text only.

    The model writes at most one recap for each turn. Without it, the summary and the last narration are
    shown.
    """
    table, number = ctx.table, turn_number(ctx.table)
    story, memory = Story.load(table), Memory.load(table)
    last = next((turn.narration for turn in reversed(memory.turns) if turn.narration), "")
    plain = Result(lines(heading, memory.summary or story.opening, last))
    if memory.recap[0] == number and memory.recap[1]:
        return Result(lines(heading, memory.recap[1]))
    try:
        require_budget(ctx)
    except Refusal:
        return plain
    if number < 2:
        return plain
    record = "\n".join([*history_lines(table, ctx.settings.llm_memory), prompts.IN_PROSE[table.lang]])

    def show(ctx: Context, written: str) -> Result:
        if Story.load(ctx.table).id != story.id:
            return plain
        words = shortened(Secrets.at(ctx.table).screened(written))
        with Memory.edit(ctx.table) as now:
            now.recap = number, words
        return Result(lines(heading, words)) if words else plain

    return Result(job=partial(ask_and_commit, lambda model: model.write(prompts.RECAP, record), show, plain))
