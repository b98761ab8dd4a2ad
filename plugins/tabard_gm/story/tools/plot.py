"""The tools for the plot: the journal, looking things up, clues, and the end of a scene or of the story."""

import re
from contextlib import suppress
from typing import Literal

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, Trait, describe_value, lines, say
from tabard.actions.tools import tools
from tabard.fights import turn_order
from tabard.game import Json
from tabard.game.collections import SECRETS
from tabard.game.targets import matching
from tabard.text import clip
from tabard_gm.model.tokens import within
from tabard_gm.receipts import without_marks
from tabard_gm.story.approval.requests import request_approval
from tabard_gm.story.commands.ending import finish
from tabard_gm.story.consequences import clue_named, find_clue
from tabard_gm.story.memory.memory import NOTES_SHARE, Notes
from tabard_gm.story.memory.search import best_matches
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import party, player_of
from tabard_gm.story.state import Story, TurnState, turn_number
from tabard_gm.story.tools.declare import OUTSIDE_FIGHTS, Name, about, story_tool
from tabard_gm.story.turn.module_notes import present_scene
from tabard_gm.story.world import JournalEntry, World

MIN_SCENE_TURNS = 3
"""How many turns a scene must last for the next to have new allowances, if that one is new in the module."""
MIN_FREE_SCENE_TURNS = 8
"""The same, for a scene that the model makes up or comes back to."""

_SETTLING_TURNS = 15
_MAX_FOUND_TOKENS = 1_500
_SPEAKS_OF_SCENES = re.compile(r"(?<!crime )\bscene\b|场景|[下一]幕|转场", re.IGNORECASE)


class NoteArgs(Args):
    """An entry for the journal, or the time."""

    kind: Literal["quest", "done", "person", "fact", "time"]
    name: str = Field(min_length=1, max_length=60)
    text: str = Field("", max_length=300)


@story_tool(OUTSIDE_FIGHTS, Trait.FOLLOWS_RULES)
def note(ctx: Context, args: NoteArgs) -> Result:
    """Write what the players now know in their journal."""
    world, name, text = World(ctx.table), _plain(args.name), _plain(args.text)
    if args.kind == "time":
        world.move(time=name)
        return Result(data="done")
    is_news = args.kind == "done" or (args.kind == "quest" and not world.knows("quest", name))
    world.note(JournalEntry(args.kind, name, text))
    return Result(data="done", receipt=say(f"journal.new.{args.kind}", name=name) if is_news else "")


class LookUpArgs(Args):
    """What to look up."""

    query: str = Field(min_length=1, max_length=200)


@story_tool(traits=Trait.READS_ONLY)
def look_up(ctx: Context, args: LookUpArgs) -> Result:
    """Search the module, earlier play and the rules."""
    table, outline = ctx.table, Outline.load(ctx.table)
    found: dict[str, Json] = {}
    named = [*((name, name) for name in outline.sections), *((e.name, e.section) for e in outline.parts)]
    if heading := next((each for _, each in matching(args.query, named) if each in outline.sections), None):
        listed_there = (each for each in outline.parts if each.section == heading)
        found["listed"] = [f"{each.kind}: {each.name}. {each.about}".strip() for each in listed_there]
        found["module"] = outline.sections[heading]
    else:
        passages = [f"[{name}] {row}" for name, text in outline.sections.items() for row in text.splitlines()]
        best = (clip(each, _MAX_FOUND_TOKENS // 2) for each in best_matches(passages, args.query))
        found["module"] = list(within(_MAX_FOUND_TOKENS, best))
        with suppress(KeyError, Refusal):
            found["rules"] = ctx.worded(tools(table)["lookup"].call(name=args.query).run_alone(ctx).text)
    found["secrets"] = dict(matching(args.query, list(table.record(SECRETS).peek_all().items())))
    found["earlier"] = list(Notes(table).search(args.query, int(ctx.settings.llm_memory * NOTES_SHARE)))
    return Result(data={name: each for name, each in found.items() if each} or "Nothing was found.")


class RevealArgs(Args):
    """A clue or a secret, and who learns it."""

    name: str = Field(min_length=1, max_length=100, description="A listed clue or secret, or a new name")
    text: str = about("For a new one", max_length=1_000)
    only_to: Name = about("One character, in private")


@story_tool(traits=Trait.FOLLOWS_RULES)
def reveal(ctx: Context, args: RevealArgs) -> Result:
    """The characters find out a clue or a secret."""
    table, secrets, clue = ctx.table, ctx.table.record(SECRETS), clue_named(ctx, args.name)
    secret = [] if clue else matching(args.name, [(name, name) for name in secrets.peek_all()])
    if not (clue or len(secret) == 1 or args.text):
        raise Refusal("story.nothing_to_reveal")
    if args.only_to:
        user, text = player_of(ctx, args.only_to), args.text or (clue.about if clue else "")
        if not text:
            raise Refusal("story.nothing_to_reveal")
        table.announce(say("story.private_word", text=without_marks(text)), user)
        table.announce(say("story.private_word_made", name=table.characters.active(user).owner))
        return Result(data="done")
    if clue or len(secret) != 1:
        return find_clue(ctx, *((clue.name, clue.about) if clue else (_plain(args.name), _plain(args.text))))
    with table.ruling(secrets):
        text = describe_value(secrets.require(name := secret[0][1]))
        secrets.delete(name)
    World(table).note(JournalEntry("clue", name, text))
    receipt = say("journal.new.secret", name=name, text=" ".join(text.split()))
    return Result(data="done", receipt=receipt, discloses=True)


class SceneArgs(Args):
    """Where and when the next scene is."""

    next: str = Field(min_length=1, max_length=100, description="A scene of the outline, or a new place")
    place: Name = about("If its name would spoil")
    time: Name = ""
    requested: bool = about("A player asked for a new scene", False)


@story_tool(OUTSIDE_FIGHTS, Trait.FOLLOWS_RULES)
def end_scene(ctx: Context, args: SceneArgs) -> Result:
    """The characters move on to another place. Gives its text."""
    table, outline, world = ctx.table, Outline.load(ctx.table), World(ctx.table)
    scenes = [(each.name, each.section) for each in outline.parts if each.kind in ("scene", "ending")]
    scenes = scenes or [(name, name) for name in outline.sections]
    section = next((each for _, each in matching(args.next, scenes) if each in outline.sections), None)
    ended = turn_order().stop(ctx) if turn_order().turn(table) else ""
    is_new = section is not None and section not in world.visited(outline)
    if section:
        world.enter(outline, section)
    world.move(_plain(args.place or args.next), _plain(args.time))
    for sheet in party(table):
        effects = sheet.effects.all
        table.system.end_scene(table, sheet)
        over = (each.name for each in effects if each not in sheet.effects.all)
        ended = lines(ended, *(say("story.effect_ended", name=sheet.owner, effect=each) for each in over))
    with TurnState.edit(table) as state:
        is_requested = args.requested or any(_SPEAKS_OF_SCENES.search(each.text) for each in state.waiting)
        played = turn_number(table) - world.renewed
        if not is_requested and played >= (MIN_SCENE_TURNS if is_new else MIN_FREE_SCENE_TURNS):
            # What was added to an allowance is for changing a new character, whose faults take time to show.
            added = {id: used for id, used in state.gained.items() if used < 0}
            state.gained = added if turn_number(table) <= _SETTLING_TURNS else {}
            state.withdrawn, world.renewed = [], turn_number(table)
    return Result(data=present_scene(ctx, outline, args.next) if section else "done", receipt=ended)


class EndingArgs(Args):
    """How the story ends."""

    ending: Name = about("One of the outline's, if any fits")


@story_tool(OUTSIDE_FIGHTS, Trait.FOLLOWS_RULES)
def end_story(ctx: Context, args: EndingArgs) -> Result:
    """The story has reached an ending. This pays its rewards, so give none."""
    endings = [(each.name, each) for each in Outline.load(ctx.table).of("ending")]
    reached = matching(args.ending, endings) if args.ending else []
    what = say("approval.models_end", title=Story.load(ctx.table).title)
    call = finish.call(ending=reached[0][1].name if reached else "")
    return request_approval(ctx, call, what, is_question=True)


def _plain(text: str) -> str:
    return without_marks(" ".join(text.split()))
