"""The prompt for resolving a turn. What seldom changes comes first, and the live state last."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tabard.actions import Context
from tabard.game import Json, Record, Table, UserId
from tabard.game.collections import SECRETS
from tabard.game.targets import scenes
from tabard_gm.assistant import shown_values
from tabard_gm.model.loop import TurnPrompt
from tabard_gm.model.tokens import as_json, cut_to, tokens_in, within
from tabard_gm.story import prompts
from tabard_gm.story.approval.requests import pending
from tabard_gm.story.memory.memory import NOTES_SHARE, Notes, history_lines
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import player_names
from tabard_gm.story.state import PlayerLine, Story, TurnState
from tabard_gm.story.turn.checks import open_checks

# Whatever does not fit can be read with a tool.
_MAX_SECRETS_TOKENS = 800
_MAX_NPCS_TOKENS = 800
_MAX_SHEET_TOKENS = 700


class Briefing(NamedTuple):
    """A turn's prompt, with the state that it was built from."""

    prompt: TurnPrompt
    names: dict[UserId, str]
    lines: list[PlayerLine]
    state: TurnState
    secrets: dict[str, Json]


def build_briefing(ctx: Context, lines: list[PlayerLine]) -> Briefing:
    """Build the prompt for a turn that answers some lines."""
    table, budget = ctx.table, ctx.settings.llm_memory
    story, state = Story.load(table), TurnState.load(table)
    names, secrets = player_names(table, story), table.record(SECRETS).peek_all()
    scenario = [*_section("RULES", [_rules(table)]), *_section(prompts.SCENARIO, _scenario(table))]
    notes = Notes(table).search(" ".join(line.text for line in lines), int(budget * NOTES_SHARE))
    sheets = [_sheet_row(name, table.characters.active(user)) for user, name in names.items()]
    typed = [as_json(character=each.name, did=each.text, hidden=each.is_hidden) for each in state.typed]
    secret_rows = _newest(_MAX_SECRETS_TOKENS, secrets, lambda name, value: as_json(name=name, value=value))
    present = [
        *_section("SECRETS", secret_rows),
        *_section("NPCS (secret)", _npcs(table)),
        *_section("SHEETS", sheets),
        *_section("STATE", [_live_state(table, state, names)]),
        *_section("TYPED", typed),
        *_section("NOW", [spoken(line, names.get(line.user, line.name)) for line in lines]),
        prompts.IN_LANGUAGE[table.lang],
    ]

    def message(history: list[str]) -> str:
        return "\n".join([*scenario, *history, *present])

    history = history_lines(table, budget)
    whole = [*_section("STORY SO FAR", history), *_section("NOTES", [as_json(notes=notes)])]
    prompt = TurnPrompt(prompts.RESOLVE, message(whole), message(_section("STORY SO FAR", history[:1])))
    return Briefing(prompt, names, lines, state, secrets)


def spoken(line: PlayerLine, name: str) -> str:
    """Return a player's line as one line of a prompt."""
    if line.is_typed:
        return as_json(speaker=name, rolled=line.text)
    return as_json(speaker=name, is_human_keeper=line.is_keeper, says=line.text)


def _section(heading: str, rows: list[str]) -> list[str]:
    rows = [row for row in rows if row != "{}"]
    return [heading, *rows] if rows else []


def _rules(table: Table) -> str:
    """Return the system's name and all its skills.

    A sheet lists only trained skills, and a model that knows no others would check one of those.
    """
    system = table.system
    skills = (system.label(key, table.lang) for key in system.skills())
    return as_json(system=system.title, skills=", ".join(skills))


def _scenario(table: Table) -> list[str]:
    sections = Outline.load(table).sections
    shown = list(within(2_000, (as_json(section=name, text=text) for name, text in sections.items())))
    return [*shown, as_json(more_sections=list(sections)[len(shown) :])]


def _newest(budget: int, entries: Mapping[str, Json], word: Callable[[str, Json], str]) -> list[str]:
    """Return the last entries that fit. The others are not worded at all, as there may be hundreds."""
    rows = (cut_to(budget // 4, word(key, entries[key])) for key in reversed(list(entries)))
    shown = list(within(budget, rows))
    return [*reversed(shown), as_json(not_shown=len(entries) - len(shown))]


def _npcs(table: Table) -> list[str]:
    names = table.characters.npcs.peek_all()
    return _newest(_MAX_NPCS_TOKENS, names, lambda id, name: _sheet_row(name, table.characters.npc(id)))


def _sheet_row(name: Json, sheet: Record) -> str:
    return as_json(character=name, sheet=_values(sheet))


def _values(record: Record) -> dict[str, Json]:
    """Return the values of a record that fit, without those at their base.

    A gauge on the group card, such as hit points, is given even while it is only implied by its maximum.
    """
    system, values, room = record.system, {}, _MAX_SHEET_TOKENS
    gauges = (key for key, each in system.rules.values.items() if each.maximum and key in system.rules.card)
    implied = {system.label(key, "en"): record.get(key) for key in gauges if not record.has(key)}
    numbers = {key: value for key, value in implied.items() if isinstance(value, int)}
    for key, value in (numbers | shown_values(record)).items():
        attribute = system.attribute(key)
        is_at_base = attribute is not None and attribute.base == value
        if not is_at_base and (room := room - tokens_in(as_json(**{"_": [key, value]})) + 2) > 0:
            values[key] = value
    return values


def _live_state(table: Table, state: TurnState, names: dict[UserId, str]) -> str:
    """Return the group's values, any fight, the open checks and the held requests."""
    return as_json(
        group=_values(table.state),
        **{name: scene.describe(table) for name, scene in scenes.items()},
        not_yet_rolled=[f"{names.get(each.user)}: {each.wording}" for each in open_checks(table, state)],
        held_and_not_happened=[each.text for each in pending(table, state)],
    )
