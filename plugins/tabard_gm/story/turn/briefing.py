"""The prompt for resolving a turn. What seldom changes comes first, and the live state last."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tabard.actions import Context
from tabard.fights import fight_rules, turn_order
from tabard.game import Json, Table, UserId
from tabard.game.collections import SECRETS
from tabard.game.targets import scenes, targets
from tabard_gm.model.loop import TurnPrompt
from tabard_gm.model.tokens import as_json, cut_to, within
from tabard_gm.story import prompts
from tabard_gm.story.approval.requests import pending
from tabard_gm.story.memory.memory import NOTES_SHARE, Notes, history_lines
from tabard_gm.story.memory.search import by_relevance
from tabard_gm.story.players import newcomers, player_names
from tabard_gm.story.state import PlayerLine, Story, TurnState, turn_number
from tabard_gm.story.terms import Terms, past_for_model
from tabard_gm.story.turn.checks import open_checks
from tabard_gm.story.turn.module_notes import module_rows
from tabard_gm.story.turn.sheet_notes import describe_sheet
from tabard_gm.story.world import World

# Whatever does not fit can be read with a tool.
_MAX_SECRETS_TOKENS = 500
_MAX_NPCS_TOKENS = 400
_MAX_GROUP_TOKENS = 300
_MAX_JOURNAL_TOKENS = 300
_MAX_SPEAKERS_SHEET_TOKENS = 400
_MAX_OTHER_SHEETS_TOKENS = 360
_MIN_SHEET_TOKENS = 60
_MINUTES_A_TURN = 2.5


class Briefing(NamedTuple):
    """A turn's prompt, with the state that it was built from."""

    prompt: TurnPrompt
    describing: TurnPrompt
    """For a small model, which would let secrets slip. Of the module it has only the present scene."""
    lines: list[PlayerLine]
    state: TurnState
    secrets: dict[str, Json]
    words: str
    """What the players say, and the present scene."""


def build_briefing(ctx: Context, lines: list[PlayerLine]) -> Briefing:
    """Build the prompt for a turn that answers some lines."""
    table, budget, said = ctx.table, ctx.settings.llm_memory, " ".join(line.text for line in lines)
    story, state = Story.load(table), TurnState.load(table)
    names, secrets = player_names(table, story), table.record(SECRETS).peek_all()
    outline, scene = module_rows(ctx, said)
    notes = Notes(table).search(said, int(budget * NOTES_SHARE))
    typed = [as_json(character=each.name, did=each.text, hidden=each.is_hidden) for each in state.typed]
    secret_rows = _newest(_MAX_SECRETS_TOKENS, secrets, lambda name, value: as_json(name=name, value=value))
    history, terms = history_lines(table, budget), as_json(**Terms.load(table).for_model())
    sections = {
        "RULES": [_rules(table), terms],
        "EARLIER STORIES": [as_json(**each) for each in past_for_model(table)],
        prompts.MODULE: outline,
        "STORY SO FAR": history,
        "NOTES": [as_json(notes=notes)],
        prompts.SCENE: scene,
        "SECRETS": secret_rows,
        "NPCS (secret)": _npcs(table),
        "SHEETS": _sheets(table, story, names, set(table.characters.one_each(line.user for line in lines))),
        "STATE": [_live_state(table, state, names, said)],
        "TYPED": typed,
        "NOW": [spoken(line, names.get(line.user, line.name)) for line in lines],
    }

    def prompt(instructions: str, changes: dict[str, list[str]], ending: str) -> TurnPrompt:
        def message(past: dict[str, list[str]]) -> str:
            shown = (sections | changes | past).items()
            return "\n".join([*(row for heading, rows in shown for row in _section(heading, rows)), ending])

        return TurnPrompt(instructions, message({}), message({"STORY SO FAR": history[:1], "NOTES": []}))

    resolving = prompt(prompts.RESOLVE, {}, prompts.IN_LANGUAGE[table.lang])
    kept_back = {"RULES": [terms], prompts.MODULE: [], "SECRETS": [], "NPCS (secret)": []}
    describing = prompt(prompts.DESCRIBE, kept_back, "DONE")
    return Briefing(resolving, describing, lines, state, secrets, " ".join([said, *scene]))


def spoken(line: PlayerLine, name: str) -> str:
    """Return a player's line as one line of a prompt."""
    if line.is_typed:
        return as_json(speaker=name, rolled=line.text)
    if line.is_hint:
        return as_json(the_table_is_stuck=prompts.HINT, about=line.text)
    return as_json(speaker=name, is_human_keeper=line.is_keeper, says=line.text)


def _section(heading: str, rows: list[str]) -> list[str]:
    rows = [row for row in rows if row != "{}"]
    return [heading, *rows] if rows else []


def _rules(table: Table) -> str:
    """Return the system's name, its guidance and all its skills.

    A sheet lists only trained skills, and a model that knows no others would check one of those.
    """
    system = table.system
    skills = (system.label(key, table.lang) for key in system.skills())
    return as_json(system=system.title, how=system.rules.guidance, skills=", ".join(skills))


def _newest(budget: int, entries: Mapping[str, Json], word: Callable[[str, Json], str]) -> list[str]:
    """Return the last entries that fit. The others are not worded at all, as there may be hundreds."""
    rows = (cut_to(budget // 3, word(key, entries[key])) for key in reversed(list(entries)))
    shown = list(within(budget, rows))
    return [*reversed(shown), as_json(not_shown=len(entries) - len(shown))]


def _npcs(table: Table) -> list[str]:
    """Return the NPCs' sheets. Little is given of one in a fight, since the rules play them."""
    fighting = {target.sheet for target in targets(table)}

    def row(id: str, name: Json) -> str:
        sheet = table.characters.npc(id)
        return as_json(
            character=name, sheet=describe_sheet(sheet, 16 if sheet in fighting else _MIN_SHEET_TOKENS)
        )

    return _newest(_MAX_NPCS_TOKENS, table.characters.npcs.peek_all(), row)


def _sheets(table: Table, story: Story, names: dict[UserId, str], speakers: set[UserId]) -> list[str]:
    """Return the players' sheets. Those of the players who have spoken are given most of the room."""
    rows, new = [], newcomers(table)
    names = {table.characters.account_for(user): name for user, name in names.items()}
    for user, name in names.items():
        alike = [each for each in names if (each in speakers) == (user in speakers)]
        room = (_MAX_SPEAKERS_SHEET_TOKENS if user in speakers else _MAX_OTHER_SHEETS_TOKENS) // len(alike)
        sheet = describe_sheet(table.characters.active(user), max(_MIN_SHEET_TOKENS, room))
        rows.append(as_json(character=name, sheet=sheet, has_no_character_yet=user in new))
    ready, how = [each.name for each in story.ready], table.system.rules.building_guidance
    return [*rows, as_json(ready_characters=ready, make_character=how)] if new else rows


def _live_state(table: Table, state: TurnState, names: dict[UserId, str], said: str) -> str:
    """Return the world, the group's values, any fight, the open checks and the held requests."""
    world, minutes = World(table), Terms.load(table).minutes
    entries = [
        f"{kind} {name}: {text}".removesuffix(": ") for kind, name, text in world.journal() if kind != "done"
    ]
    quests = [each for each in entries if each.startswith("quest ")]
    others = by_relevance([each for each in entries if each not in quests], said)
    turn = turn_order().turn(table)
    is_by_hand = turn_order().is_open(table) and not fight_rules(table).has_monsters
    return as_json(
        place=world.place,
        time=f"day {world.day} {world.time}".strip() if world.day > 1 else world.time,
        turns_left_to_reach_an_ending=minutes and max(1, int(minutes / _MINUTES_A_TURN) - turn_number(table)),
        journal=list(within(_MAX_JOURNAL_TOKENS, (cut_to(40, each) for each in (*quests, *others)))),
        group=describe_sheet(table.state, _MAX_GROUP_TOKENS),
        **{name: scene.describe(table) for name, scene in scenes.items()},
        waiting_for=table.worded(turn.prompt) if turn and turn.is_reaction else "",
        you_play_the_monsters_with_harm=is_by_hand,
        not_yet_rolled=[f"{names.get(each.user)}: {each.wording}" for each in open_checks(table, state)],
        held_and_not_happened=[each.text for each in pending(table, state)],
    )
