"""Turning a premise into a scenario."""

from tabard.text import clip, one_line
from tabard_gm.answer import ModelError, json_within
from tabard_gm.dialects import constrained_to, object_schema
from tabard_gm.endpoint import Endpoint
from tabard_gm.receipts import without_marks
from tabard_gm.story import prompts
from tabard_gm.story.scenario import (
    LONGEST_OPENING,
    LONGEST_SECTION,
    Scenario,
)
from tabard_gm.story.secrecy import Secrets, texts_in

_PARTS = ("truth", "places", "ending")


async def outline(request: str, endpoint: Endpoint) -> Scenario:
    names = ("title", *_PARTS, "opening")
    schema = constrained_to(object_schema(**{name: {"type": "string"} for name in names}))
    for _ in range(2):
        written = json_within(
            await endpoint.write(
                prompts.OUTLINE, request, schema if endpoint.settings.llm_mode == "json" else {}
            )
        )
        parts = {name: without_marks("\n".join(texts_in(written.get(name)))).strip() for name in names}
        sections = {name: clip(parts[name], LONGEST_SECTION) for name in _PARTS if parts[name]}
        secrets = Secrets(sections.values())
        if "truth" in sections and (opening := clip(secrets.removed_from(parts["opening"]), LONGEST_OPENING)):
            return Scenario(
                one_line(secrets.removed_from(parts["title"]) or opening, 40), opening, sections=sections
            )
    raise ModelError("no_answer")
