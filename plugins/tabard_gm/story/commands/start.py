"""The command `/story start`, from a scenario or a premise."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Result,
    Suggest,
    Trait,
    action,
    lines,
    listed,
    registry,
    say,
    syntax,
)
from tabard.game.collections import OPTIONS, SECRETS
from tabard.text import fold
from tabard_gm.model.budget import require_budget, require_model
from tabard_gm.model.queue import ask_and_commit
from tabard_gm.story.approval.requests import unlisted_action
from tabard_gm.story.commands.ending import ask_to_leave, clear_story
from tabard_gm.story.commands.status import may_begin
from tabard_gm.story.commands.writing import from_premise, recap, with_opening
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import fill_in, read_commands, require_accepted, require_player
from tabard_gm.story.scenario import SCENARIO_FILES, Scenario, find_scenario, shipped_for
from tabard_gm.story.state import HIDDEN, Story, as_narrator, require_at_table

_ASSISTED = ("assisted", "辅助")


def _scenarios(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return SCENARIO_FILES.files(ctx.settings.data, ctx.table.lang)


class StartArgs(Args):
    """A scenario's name or a premise, and whether a person stays the keeper."""

    premise: Annotated[str, Field(max_length=2_000), Suggest(_scenarios)] = ""
    assisted: Annotated[bool, Named] = False


@action("story start", aliases=["开始", "resume", "继续"], rank=39)
def start(ctx: Context, args: StartArgs) -> Result:
    """Begin a story, resume a paused one, or ask for approval to replace the present one."""
    require_model(ctx)
    table = ctx.table
    require_at_table(table)
    if not Story.exists(table):
        if not may_begin(ctx):
            raise Refusal("permission.keeper")
        return begin.handler(ctx, args)
    story = require_player(ctx)
    if args.premise.strip() or (args.assisted and not story.is_assisted):
        _chosen(ctx, args)
        wording = "approval.replace_assisted" if args.assisted else "approval.replace"
        what = say(wording, title=story.title, name=ctx.speaker.name)
        return ask_to_leave(ctx, story, begin.call(**args.model_dump()), what)
    if not story.is_paused:
        raise Refusal("story.already_running", title=story.title)
    story.is_paused, story.session_id = False, table.mark.entry
    story.save(table)
    return recap(ctx, say("story.resumed", title=story.title))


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
def begin(ctx: Context, args: StartArgs) -> Result:
    """Open a new story, first having the model write its scenario or its opening if that is missing."""
    table, scenario = ctx.table, _chosen(ctx, args)
    if scenario and scenario.opening:
        return _open(ctx, scenario, args.assisted)
    require_budget(ctx)
    if scenario:
        write = partial(with_opening, scenario, table.lang)
    else:
        write = partial(from_premise, args.premise, table.system, table.lang)
    before = table.campaign_id, Story.load(table).id

    def open_it(ctx: Context, written: Scenario) -> Result:
        if (ctx.table.campaign_id, Story.load(ctx.table).id) != before:
            raise Refusal("story.overtaken")
        return _open(ctx, written, args.assisted)

    return Result(say("story.planning"), job=partial(ask_and_commit, write, open_it, None))


def _chosen(ctx: Context, args: StartArgs) -> Scenario | None:
    """Return the scenario that the arguments ask for, or None if they give a premise."""
    table, typed = ctx.table, args.premise.strip()
    if typed:
        found = find_scenario(ctx.settings.data, table.lang, typed)
        if found and found.is_operators and args.assisted:
            require_accepted(ctx)
        return found
    if scenario := shipped_for(table.system.name, table.lang):
        return scenario
    raise Refusal("scenario.which", names=listed(list(_scenarios(ctx, {}))[:20]))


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
    story = Story(
        id=table.mark.entry,
        session_id=table.mark.entry,
        title=scenario.title,
        opening=scenario.opening,
        is_assisted=is_assisted,
        is_operators=scenario.is_operators,
        players=list(dict.fromkeys([*old.players, user])),
        in_play={each: id for each, id in old.in_play.items() if not is_new_system},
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
    Outline(sections=scenario.sections, parts=scenario.parts).save(table)
    if is_assisted and scenario.sections:
        narrator.table.record(HIDDEN).set("title", scenario.title)
    table.set_seal(not is_assisted)
    ready = say("story.ready", names=listed(each.name for each in story.ready)) if story.ready else ""
    text = lines(
        say("story.title", title=story.title),
        story.opening,
        say("story.how_assisted" if is_assisted else "story.how"),
        ready,
        say("story.system", system=table.system.title) if is_new_system else "",
        say("story.replaced", label=label) if is_replacing else "",
    )
    return Result(text, {"title": story.title, "snapshot": label}, discloses=True)
