"""Offers a turn the tools that its scene needs, and runs the model's calls of them."""

from functools import partial
from typing import Any

from tabard.actions import (
    Action,
    Call,
    Context,
    InScene,
    Instead,
    Person,
    Refusal,
    Result,
    Toolset,
    Trait,
    is_marked,
    lines,
)
from tabard.actions.tools import tool_call, tool_schema, tools
from tabard.dice import DiceError
from tabard.engine import Draft
from tabard.fights import turn_order
from tabard.game import KEEPERS, MISSING, NARRATOR, Json, Table, Viewer
from tabard.game.collections import SECRETS
from tabard.text import clip
from tabard_gm.model.loop import ToolRunner
from tabard_gm.model.response import Message, ToolCall
from tabard_gm.model.tokens import as_json
from tabard_gm.receipts import receipts
from tabard_gm.story import prompts
from tabard_gm.story.new_characters import give_characters
from tabard_gm.story.players import newcomers, player_names, references_in
from tabard_gm.story.secrets import Secrets
from tabard_gm.story.state import PlayerLine, Story, TurnState
from tabard_gm.story.tools import acting, characters, fights, plot
from tabard_gm.story.tools.declare import STORY_TOOLS
from tabard_gm.story.turn.briefing import Briefing

_CHARACTER, _TELL, _OUTCOMES = "character", "tell", {True: "success", False: "failure"}
_MAX_ACTS_IN_A_TURN = 2
"""How often one character may act in a turn of a fight, as with a second weapon."""
_MAX_PLAN_CHARS = 800
_NO_ACTS = (plot.note, plot.reveal, plot.end_story, fights.start_fight)
_IMPROVISED = (characters.check, characters.harm, characters.effect)
"""The tools by which the model rules on something that a character does with their turn in a fight."""


class StoryToolRunner(ToolRunner):
    """Runs the narrator's calls: for the right characters, with no check rerolled and no secret made public.

    It adds arguments of its own to the tools. `character` names one character or several. `tell`, and a
    check's `success` and `failure`, say what the characters then perceive, which saves the turn a request.
    """

    json_format = prompts.JSON_FORMAT

    def __init__(self, draft: Draft, table: Table, briefing: Briefing) -> None:
        super().__init__(draft, tools(table) | STORY_TOOLS)
        self.withheld = {each for each in self.tools.values() if each.toolset or Trait.ACT in each.traits}
        self.has_acted = False
        """Whether a character has done anything in a fight."""
        self.has_improvised = False
        """Whether that was something which takes a turn although `act` did not do it."""
        self._speakers = table.characters.one_each(line.user for line in briefing.lines)
        self._secrets, self._words = briefing.secrets, briefing.words.casefold()
        self._is_in_fight = turn_order().is_open(table)
        self._gives_characters = bool(newcomers(table))
        self._made: list[Call] = []
        self._told: list[str] = []
        self._learned: list[str] = []
        self._is_finished = self._is_described = False

    async def schemas(self) -> list[Message]:
        """Return the tools' definitions, with every toolset that the turn so far has given a use.

        None is taken back within a turn, since a prompt that shrinks looks like one that a server has cut.
        """
        return (await self.draft.run(self._schemas)).value

    def closing_words(self) -> str | None:
        """Return what the calls have said that the characters perceive, if none has left more to decide."""
        return self.told if self._is_finished else None

    @property
    def told(self) -> str:
        """All that the turn's calls have said that the characters perceive."""
        return " ".join(dict.fromkeys([*self._told, *self._learned]))

    async def perform(self, calls: list[ToolCall]) -> list[Json]:
        """Run one response's calls, and note whether they finish the turn."""
        self._is_finished, self._is_described = True, False
        self._gives_characters &= all(each.name != characters.make_character.tool for each in calls)
        told, results = len(self._told), await super().perform(calls)
        if failed := next((each for each in results if isinstance(each, dict) and "error" in each), None):
            # One call's words often tell of all the calls that were made with it.
            failed |= {"note": prompts.NOT_TOLD} if self._told[told:] else {}
            self._is_finished, self._told[told:] = False, []
        # A fight's blows are told by their receipts, but not why it has ended early.
        is_untold = any(each.name == fights.end_fight.tool for each in calls) and not self._told[told:]
        self._is_finished &= self._is_described and not is_untold
        return results

    async def run(self, action: Action, arguments: dict[str, Any]) -> Json:
        """Run a call for each character that it names."""
        own = {_CHARACTER, _TELL, *_OUTCOMES.values()} - action.options.keys()
        given = {name: each for name, each in arguments.items() if name not in own}
        words = {name: each for name, each in arguments.items() if name in own and isinstance(each, str)}
        await self.give_missing_characters()
        who = arguments.get(_CHARACTER) or ""
        who = ", ".join(map(str, who)) if isinstance(who, list) else str(who)
        calls, _ = await self.draft.run(partial(self._aimed, action, given, who))
        if len(calls) == 1:
            return await self._run_one(next(iter(calls.values())), words)
        results: dict[str, Json] = {}
        for name, call in calls.items():
            try:
                results[name] = await self._run_one(call, words)
            except (Refusal, DiceError) as refusal:
                if not results:
                    raise
                results["error"] = f"Done only for the first {len(results)}. {self.explain(refusal)}"
                break
        return results

    async def give_missing_characters(self) -> None:
        """Give characters to those who have none, unless the model has set about making theirs."""
        if self._gives_characters:
            self._gives_characters = False
            await self.draft.run(give_characters)

    def secrets(self, table: Table) -> Secrets:
        """Return the secrets that the turn has not revealed."""
        return _unrevealed(table, self._secrets)

    def _schemas(self, ctx: Context) -> list[Message]:
        def is_wanted(toolset: Toolset | None) -> bool:
            is_cued = toolset and (not toolset.cues or any(each in self._words for each in toolset.cues))
            return bool(toolset and is_cued and toolset.is_offered(ctx.table))

        self.withheld = {each for each in self.withheld if not is_wanted(each.toolset)}
        if not acting.acts(ctx.table):
            self.withheld.add(acting.ACT)
        return [_schema(ctx.table, action) for action in self.offered.values()]

    def _aimed(self, action: Action, given: dict[str, Any], who: str, ctx: Context) -> dict[str, Call]:
        """Return by name a call for each character that is meant, with players' names turned into ids."""
        table, subject, given = ctx.table, _subject(action), dict(given)
        for name in given.keys() & _character_arguments(action):
            if isinstance(given[name], str) and len(found := references_in(table, given[name])) == 1:
                given[name] = found[0]
        is_aimed = subject and given.get("scope") != "group" and not given.get(subject)
        if (is_aimed or _CHARACTER in action.options) and not who and len(self._speakers) > 1:
            raise Refusal("story.whose")
        if not (subject and is_aimed):
            return {
                who: tool_call(action, given | ({_CHARACTER: who} if _CHARACTER in action.options else {}))
            }
        named = references_in(table, who) or [table.origin.player]
        names = player_names(table, Story.load(table))
        return {names.get(each, each): tool_call(action, given | {subject: each}) for each in named}

    async def _run_one(self, call: Call, words: dict[str, str]) -> Json:
        action = call.action
        self._refuse_repeat(call)
        result, _ = await self.draft.run(partial(_guarded, call, self._secrets))
        data = result.data if isinstance(result.data, dict) else {}
        if "asked" not in data:
            self._made.append(call)
        elif plan := {name: words[name] for name in _OUTCOMES.values() if name in words}:
            await self.draft.run(partial(_keep_plan, as_json(you_meant_to_tell=plan)))
        outcome = words.get(_OUTCOMES[data["success"]]) if isinstance(data.get("success"), bool) else None
        is_held = "held" in data and action is not plot.end_story
        # What it meant to tell rests on a call that has not happened, or on something it has yet to read.
        if is_held or not _takes_words(action) or "scene" in data:
            self._is_finished = False
            return result.data
        self._told += filter(None, [words.get(_TELL), outcome])
        self._learned += filter(None, [data.get("learned")])
        is_in_fight = self._is_in_fight and action not in _NO_ACTS
        self.has_acted |= is_in_fight
        self.has_improvised |= is_in_fight and action in _IMPROVISED
        self._is_described |= bool(words.get(_TELL) or outcome or "asked" in data)
        self._is_described |= is_in_fight and action is not characters.check
        return result.data

    def _refuse_repeat(self, call: Call) -> None:
        """Refuse a second try at a check's dice, and more actions in a fight than one turn could hold."""
        same = [each for each in self._made if each.action is call.action]
        alike = [each for each in same if each.arguments.get("user_id") == call.arguments.get("user_id")]
        if call.action.traits & (Trait.CHECK | Trait.SAVING_ROLL):
            skill = next(iter(call.action.positional))
            is_repeat = any(each.arguments.get(skill) == call.arguments.get(skill) for each in alike)
        else:
            is_turn = call.action is acting.ACT or Trait.ATTACK in call.action.traits
            is_repeat = self._is_in_fight and is_turn and len(alike) >= _MAX_ACTS_IN_A_TURN
        if is_repeat:
            raise Refusal("story.already_done")


def _keep_plan(plan: str, ctx: Context) -> None:
    """Store what the model means to tell of an asked check, for the turn that follows its roll."""
    text, id = clip(plan, _MAX_PLAN_CHARS), ctx.table.new_id("plan")
    with TurnState.edit(ctx.table) as state:
        state.typed.append(
            PlayerLine(id=id, user=NARRATOR, name="", text=text, is_typed=True, is_hidden=True)
        )


def _character_arguments(action: Action) -> list[str]:
    """Return the arguments that name a character, with the one who acts first."""
    marked = (name for name, each in action.options.items() if is_marked(each, (Person, InScene)))
    return sorted(marked, key=lambda name: name != "user_id")


def _subject(action: Action) -> str | None:
    """Return the optional argument that the model's `character` stands for, if there is one."""
    optional = (name for name in _character_arguments(action) if not action.options[name].is_required())
    return next(optional, None)


def _takes_words(action: Action) -> bool:
    """Whether a call settles something. One that only reads or rolls is made to learn what to do next."""
    return not action.traits & (Trait.READS_ONLY | Trait.PLAIN_ROLL)


def _schema(table: Table, action: Action) -> Message:
    """Return a tool's definition with the runner's arguments, which the instructions explain."""
    schema, subject, text = tool_schema(action), _subject(action), {"type": "string"}
    is_own = action.tool in STORY_TOOLS
    properties = {}
    for name, each in schema["parameters"]["properties"].items():
        about = action.options[name].description if is_own else each["description"]
        bare = _bare(each)
        is_plain = bare.get("type") in ("integer", "boolean") or f" {name}" in schema["description"]
        is_explained = name in ("key", "scope", "value", "expression") or (is_plain and not is_own)
        if name not in (subject, "group"):
            properties[name] = bare | ({"description": about} if about and not is_explained else {})
    properties = acting.fitted(table, properties) if action is acting.ACT else properties
    added = [_CHARACTER] if subject else []
    if _takes_words(action):
        added += (
            _OUTCOMES.values() if action is characters.check else [] if action is plot.end_scene else [_TELL]
        )
    return {
        **schema,
        "description": " ".join(schema["description"].replace("user_id", _CHARACTER).split()),
        "parameters": {**schema["parameters"], "properties": properties | dict.fromkeys(added, text)},
    }


def _bare(schema: Message) -> Message:
    """Return an argument's schema with only its types and choices, since every word costs each turn."""
    bare = {key: value for key, value in schema.items() if key in ("type", "enum")}
    if "properties" in schema:
        bare["properties"] = {name: _bare(each) for name, each in schema["properties"].items()}
    return bare | ({"items": _bare(schema["items"])} if "items" in schema else {})


def _guarded(call: Call, at_start: dict[str, Json], ctx: Context) -> Result:
    """Run a call, and refuse it if it would show or publicly store a copy of a secret."""
    table = ctx.table
    try:
        result = call(ctx)
    except Instead:  # The call is to be held or kept, and is not checked for secrets when it runs.
        if _unrevealed(table, at_start).are_in(dict(call.arguments)):
            raise Refusal("story.would_leak") from None
        raise
    # A roll that used a secret sheet shows numbers off it.
    table.rolls = [
        (roll, KEEPERS if who == NARRATOR or table.has_read_secret else who) for roll, who in table.rolls
    ]
    secrets, public = _unrevealed(table, at_start), Viewer().filter(table.changes)
    notices = (notice.text for notice in table.notices if notice.audience != KEEPERS)
    shown: list[Json] = [
        ctx.worded(lines(*receipts(result, table, Viewer()), *notices)),
        *([change.key, change.after] for change in public if change.after is not MISSING),
        [call.arguments.get(name) for name in ("skill", "condition")] if call.arguments.get("ask") else None,
    ]
    if any(map(secrets.are_in, shown)):
        raise Refusal("story.would_leak")
    return result


def _unrevealed(table: Table, at_start: dict[str, Json]) -> Secrets:
    """Return the table's secrets, with what each said at the turn's start.

    Overwriting a secret does not free what it said. Only revealing it, which unlists it, does.
    """
    now = table.record(SECRETS).peek_all()
    return Secrets.at(table, [value for name, value in at_start.items() if name in now])
