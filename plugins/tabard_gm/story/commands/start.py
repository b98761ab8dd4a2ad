"""The command `/story start`, from a scenario, a module or a premise."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any
from weakref import WeakSet

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Happening,
    Knock,
    Line,
    Named,
    Refusal,
    Reply,
    Result,
    Suggest,
    Trait,
    action,
    gate,
    lines,
    listed,
    on,
    registry,
    say,
    syntax,
)
from tabard.building import is_filled
from tabard.engine import Draft, Engine
from tabard.game import UserId
from tabard.game.collections import OPTIONS, SECRETS
from tabard.store import Transaction
from tabard.text import fold
from tabard_gm.model.budget import require_budget, require_model
from tabard_gm.model.queue import ask_and_commit
from tabard_gm.story.approval.requests import unlisted_action
from tabard_gm.story.commands.ending import ask_to_leave, clear_story
from tabard_gm.story.commands.status import may_begin
from tabard_gm.story.commands.writing import from_premise, recap, with_opening
from tabard_gm.story.modules import library
from tabard_gm.story.modules.familiar import note_players
from tabard_gm.story.modules.library import Choice, UnknownScenario
from tabard_gm.story.modules.progress import Reading
from tabard_gm.story.modules.reading import resume_all, resume_reading, start_reading
from tabard_gm.story.modules.sending import ModuleFile, SentFile, describe_offer, file_sent, open_file
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import fill_in, read_commands, require_accepted, require_player
from tabard_gm.story.private_chat import note_table
from tabard_gm.story.scenario import Scenario, shipped_for
from tabard_gm.story.state import HIDDEN, Story, as_narrator, require_at_table, turn_number
from tabard_gm.story.terms import PastStories, standing_rows
from tabard_gm.story.world import World

_ASSISTED = ("assisted", "辅助")
_EVENING_SECONDS = 6 * 60 * 60


_resumed: "WeakSet[Engine]" = WeakSet()


def _scenarios(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return library.names(ctx)


class BeginArgs(Args):
    """A scenario's name or a premise, and whether a person stays the keeper."""

    premise: Annotated[str, Field(max_length=2_000), Suggest(_scenarios)] = ""
    assisted: Annotated[bool, Named] = False


class StartArgs(BeginArgs):
    """The same, or a module's file."""

    file: ModuleFile = None


@action("story start", aliases=["开始", "resume", "继续"], rank=39)
def start(ctx: Context, args: StartArgs) -> Result:
    """Begin a story, resume a paused one or a reading, or ask for approval to replace the present one."""
    require_model(ctx)
    require_at_table(ctx.table)
    require_starter(ctx)
    note_table(ctx)
    if sent := file_sent(ctx, args.premise.strip(), is_wanted=False):
        return Result(job=partial(_start_file, sent, args.assisted))
    try:
        return _start(ctx, BeginArgs(premise=args.premise.strip(), assisted=args.assisted))
    except UnknownScenario as unknown:
        # It is refused by a job, since the offer holds only once this table has been noted.
        refusal = Refusal("scenario.offered", cause=unknown.phrase, offer=describe_offer(ctx))
        return Result(job=partial(_refuse, refusal))


async def _refuse(refusal: Refusal, draft: Draft) -> Reply:
    raise refusal


def require_starter(ctx: Context) -> None:
    """Refuse a speaker who may neither begin a story, nor ask for the present one to be replaced."""
    if Story.exists(ctx.table):
        require_player(ctx)
    elif not may_begin(ctx):
        raise Refusal("permission.keeper")


def _start(ctx: Context, args: BeginArgs) -> Result:
    table = ctx.table
    story, reading, new = Story.find(table), Reading.find(table), library.new_upload(ctx)
    is_paused = story is not None and story.is_paused
    if reading and _is_meant(ctx, reading, args) and (args.premise or not (is_paused or new)):
        return Result(job=partial(resume_reading, _open_read))
    is_unplayed = story is not None and not (turn_number(table) or story.is_assisted or is_paused)
    if new and not args.premise and (story is None or is_unplayed):
        args = BeginArgs(premise=new.title, assisted=args.assisted)
    if story is None:
        return begin.handler(ctx, args)
    if args.premise or (args.assisted and not story.is_assisted):
        choice = _chosen(ctx, args)
        # Players hear how to send a module from a story's opening. Before its first turn nothing is lost.
        if is_unplayed and not args.assisted and isinstance(choice, Choice) and choice.digest:
            return begin.handler(ctx, args)
        if isinstance(choice, Choice) and not choice.is_slow:
            choice.load(ctx)  # Nobody is asked to approve a file that would be refused.
        wording = "approval.replace_assisted" if args.assisted else "approval.replace"
        what = say(wording, title=story.title, name=ctx.speaker.name)
        return ask_to_leave(ctx, story, begin.call(**args.model_dump()), what)
    if not story.is_paused:
        raise Refusal("story.already_running", title=story.title)
    story.is_paused, story.is_ending, story.ending = False, False, None
    story.session_id = table.mark.entry
    story.save(table)
    return recap(ctx, say("story.resumed", title=story.title))


def _is_meant(ctx: Context, reading: Reading, args: BeginArgs) -> bool:
    """Whether a start asks for the reading that the table has, and that can still become its story."""
    if not _is_current(ctx, reading.campaign, reading.replaces) or args.assisted > reading.is_assisted:
        return False
    if not args.premise:
        return True
    choice = library.find(ctx, args.premise)
    if choice is None or choice.name != reading.file:
        return False
    # A stopped one is started anew where that needs no approval, in case its file has been changed.
    is_same = choice.digest == ("" if reading.is_operators else reading.digest)
    return is_same and (Story.exists(ctx.table) or not reading.is_stopped)


def _is_current(ctx: Context, campaign: str, story: str) -> bool:
    """Whether the table has no other campaign or story than those with which a start was allowed."""
    return ctx.table.campaign_id == campaign and Story.load(ctx.table).id in (story, "")


async def _start_file(sent: SentFile, is_assisted: bool, draft: Draft) -> Reply:
    """Keep a sent file for the table, and then start it by its title. A refused start leaves it kept."""
    opened = await open_file(sent, draft)
    args = BeginArgs(premise=opened.module.scenario.title, assisted=is_assisted)
    kept = await draft.commit_one(lambda ctx: Result(opened.keep(ctx)))
    if not kept.ok:
        return kept

    def start_it(ctx: Context) -> Result:
        require_starter(ctx)
        return _start(ctx, args)

    async with draft.engine.queues.turn(draft.origin.chat.table):
        reply, job = await draft.restart().run_and_commit(start_it)
    parts = (*kept.parts, *reply.parts)
    if job:
        try:
            reply = await job(draft.restart())
        except Refusal as refusal:
            reply = await draft.refuse(refusal)
        parts += reply.parts
    return replace(reply, parts=parts)


@syntax("story", "story", "故事")
def read_story(line: Line) -> Call:
    """Parse `/story`. After `start`, the word `assisted` may stand first or last."""
    command = registry.command("story")
    if command.subcommand(rest := line.copy()) is not start:
        return command.read(line)
    is_first = rest.keyword(*_ASSISTED, "--assisted") is not None
    *words, last = rest.peek().rsplit(maxsplit=1) or [""]
    if fold(last).lstrip("-") in _ASSISTED:
        return start.call(premise=Line("".join(words)).phrase(), assisted=True)
    return start.call(premise=rest.phrase(), assisted=is_first)


@unlisted_action("begin")
def begin(ctx: Context, args: BeginArgs) -> Result:
    """Open a new story, first having the model read or write whatever of it is missing."""
    table, choice = ctx.table, _chosen(ctx, args)
    before = table.campaign_id, Story.load(table).id
    scenario = choice
    if isinstance(scenario, Choice):
        loaded = None if scenario.is_slow else scenario.load(ctx)
        if loaded is None or loaded.unread:
            return Result(job=partial(start_reading, scenario, args.assisted, before, _open_read))
        scenario = loaded
    if scenario and scenario.opening:
        opened = _open(ctx, scenario, args.assisted)
        return opened if args.premise else replace(opened, text=lines(opened.text, describe_offer(ctx)))
    require_budget(ctx)
    if scenario:
        write = partial(with_opening, scenario, table.lang, standing_rows(table))
    else:
        write = partial(from_premise, args.premise, table.system, table.lang, standing_rows(table))

    def open_it(ctx: Context, written: Scenario) -> Result:
        if (ctx.table.campaign_id, Story.load(ctx.table).id) != before:
            raise Refusal("story.overtaken")
        return _open(ctx, written, args.assisted)

    return Result(say("story.planning"), job=partial(ask_and_commit, write, open_it, None))


def _chosen(ctx: Context, args: BeginArgs) -> Choice | Scenario | None:
    """Return what the arguments name, or else the shipped scenario, or None if they give a premise."""
    table, typed = ctx.table, args.premise.strip()
    if typed:
        found = library.find(ctx, typed)
        if found and found.file and not found.file.is_shipped and args.assisted:
            require_accepted(ctx)
        return found
    if scenario := shipped_for(table.system.name, table.lang):
        return scenario
    raise UnknownScenario("scenario.which", names=library.some_names(ctx))


@gate
def resume_readings(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """After a restart, go on with the readings at the first message, which shows that a door is open."""
    if engine.settings.llm_model and engine not in _resumed:
        _resumed.add(engine)
        engine.in_background(resume_all(engine, _open_read))
    return False


@on("restored")
async def resume_after_restore(engine: Engine, happening: Happening) -> None:
    """Go on with the readings that the restored data has."""
    if engine.settings.llm_model:
        _resumed.add(engine)
        engine.in_background(resume_all(engine, _open_read))


def _open_read(ctx: Context, scenario: Scenario, reading: Reading) -> Result:
    """Open the story of a module that has been read, unless the table has moved on meanwhile."""
    if not _is_current(ctx, reading.campaign, reading.replaces):
        Reading.delete(ctx.table)
        return Result(say("story.overtaken"))
    if not (Story.exists(ctx.table) or may_begin(ctx)):
        Reading.delete(ctx.table)
        return Result(say("module.seat_taken", title=reading.title))
    return _open(ctx, scenario, reading.is_assisted)


def _party_of_the_evening(ctx: Context) -> dict[UserId, str]:
    """Return who played a story that has just ended. On another day, each joins by speaking, if they come."""
    table, past = ctx.table, PastStories.load(ctx.table)
    recent = past.party.items() if ctx.now - past.ended < _EVENING_SECONDS else ()
    sheets = (
        (user, id, table.characters.active(user)) for user, id in recent if table.members.includes(user)
    )
    return {user: id for user, id, sheet in sheets if sheet.id == id and is_filled(sheet)}


def _open(ctx: Context, scenario: Scenario, is_assisted: bool) -> Result:
    """Replace any story with a new one from a scenario, and return its opening."""
    table, narrator, user = ctx.table, as_narrator(ctx), ctx.speaker.user
    is_replacing, old = Story.exists(table), Story.load(table)
    label = clear_story(ctx)
    if is_assisted and not table.is_keeper:
        table.roster.seat(user)
    is_new_system = scenario.system not in (None, table.system.name)
    if is_new_system:
        with table.ruling(options := table.record(OPTIONS)):
            options.set("system", scenario.system)
        narrator = as_narrator(ctx)
    secrets = narrator.table.record(SECRETS)
    in_play = {} if is_new_system else old.in_play or _party_of_the_evening(ctx)
    story = Story(
        id=table.mark.entry,
        session_id=table.mark.entry,
        title=scenario.title,
        opening=scenario.opening,
        is_assisted=is_assisted,
        is_operators=scenario.is_operators,
        players=list(dict.fromkeys([*old.players, *in_play, user])),
        in_play=in_play,
        ready=scenario.characters,
        earlier=[*secrets.peek_all(), *table.characters.npcs.peek_all()],
    )
    for name, value in scenario.secrets.items():
        secrets.set_whole(name, value)
    for place, npc in enumerate(scenario.npcs, 1):
        try:
            if not narrator.table.characters.npc_named(npc.name):
                new_npc = next(each for each in registry if Trait.MAKES_NPC in each.traits)
                new_npc.call(name=npc.name).run_alone(narrator)
                fill_in(ctx, npc, npc.name)
        except (Refusal, StopIteration):  # The second, if no plugin makes NPCs.
            raise Refusal("scenario.bad_npc", place=place) from None
    for character in scenario.characters:
        read_commands(ctx, character)
    table.rolls.clear()
    story.save(table)
    (outline := Outline(sections=scenario.sections, parts=scenario.parts, digest=scenario.digest)).save(table)
    World(narrator.table).note_people(outline, story.opening)
    Reading.delete(table)
    library.NewModule.delete(table)
    if is_assisted and scenario.sections:
        narrator.table.record(HIDDEN).set("title", scenario.title)
    table.set_seal(not is_assisted)
    is_sequel = PastStories.load(table).stories and is_filled(table.characters.active(user))
    names = [] if is_sequel else [each.name for each in story.ready]
    ready = say("story.ready", names=listed(names)) if names else ""
    text = lines(
        say("story.title", title=story.title),
        story.opening,
        say("story.how_assisted" if is_assisted else "story.how"),
        ready,
        note_players(ctx, scenario.digest, story.players),
        say("story.system", system=table.system_title) if is_new_system else "",
        say("story.replaced", label=label) if is_replacing else "",
    )
    return Result(text, {"title": story.title, "snapshot": label}, discloses=True)
