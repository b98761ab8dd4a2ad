"""The tools of a story's turn: the table's actions, four that only a story has, and how their calls run.

The docstrings of the four handlers are sent to the model.
"""

from functools import partial
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import (
    Action,
    Args,
    Call,
    Context,
    Handler,
    InScene,
    Instead,
    Named,
    Person,
    Player,
    Refusal,
    Result,
    Role,
    Toolset,
    Trait,
    is_marked,
    lines,
    say,
)
from tabard.actions.checks import Skill
from tabard.actions.tools import tool_call, tool_schema, tools
from tabard.engine import Draft
from tabard.game import KEEPERS, MISSING, NARRATOR, Json, Table, Viewer
from tabard.game.collections import SECRETS
from tabard.game.targets import pick
from tabard.text import fold
from tabard_gm.model.loop import ToolRunner
from tabard_gm.model.response import Message, ToolCall
from tabard_gm.receipts import receipts, without_marks
from tabard_gm.story.memory.memory import NOTES_SHARE, Notes
from tabard_gm.story.outline import Outline
from tabard_gm.story.secrets import Secrets
from tabard_gm.story.state import Story
from tabard_gm.story.turn.briefing import Briefing
from tabard_gm.story.turn.checks import ask_for_check

_CHARACTER_HELP = "A player's character or an NPC, by name. Default: the speaker's"


class AskCheckArgs(Args):
    """The check to ask for, and of whom."""

    skill: Skill
    user_id: Player = None


class PrivateWordArgs(Args):
    """What to tell in private, and to whom."""

    text: str = Field(max_length=1_000)
    user_id: Player = None


class LookupArgs(Args):
    """What to look up."""

    query: Annotated[str, Named] = Field(max_length=200)


def ask_check(ctx: Context, args: AskCheckArgs) -> Result:
    """Ask a player to roll a check themselves, for a big moment. The result comes next turn."""
    asked = ask_for_check(ctx, _player(ctx, args.user_id), args.skill)
    return Result(data={"asked": asked.skill, "note": "Not rolled yet. Do not say how it turns out."})


def tell_privately(ctx: Context, args: PrivateWordArgs) -> Result:
    """Tell one player something that only their character notices."""
    user = _player(ctx, args.user_id)
    name = ctx.table.characters.active(user).owner
    ctx.table.announce(say("story.private_word", text=without_marks(args.text)), user)
    ctx.table.announce(say("story.private_word_made", name=name))
    return Result(data={"told": name})


def read_section(ctx: Context, args: LookupArgs) -> Result:
    """Read a section of the scenario, by its heading."""
    return Result(data=pick(args.query, list(Outline.load(ctx.table).sections.items())))


def search_notes(ctx: Context, args: LookupArgs) -> Result:
    """Search the notes on earlier play for a name, place or thing."""
    return Result(data=list(Notes(ctx.table).search(args.query, int(ctx.settings.llm_memory * NOTES_SHARE))))


def _as_tool(handler: Handler, toolset: Toolset | None = None) -> Action:
    return Action(f"story {handler.__name__}", handler, Role.KEEPER, handler.__name__, toolset=toolset)


_STORY_TOOLS = (
    _as_tool(ask_check),
    _as_tool(tell_privately),
    _as_tool(read_section, Toolset("scenario", lambda table: len(Outline.load(table).sections) > 4)),
    _as_tool(search_notes, Toolset("note", lambda table: bool(Notes(table)))),
)


def _player(ctx: Context, reference: str | None) -> str:
    """Return the user whose character is named, or refuse if that is no character in play."""
    user = ctx.table.character(reference).user
    if user is None or user not in Story.load(ctx.table).in_play:
        raise Refusal("story.not_a_player")
    return user


class StoryToolRunner(ToolRunner):
    """Runs the narrator's calls: for the right character, once each, and with no secret made public."""

    def __init__(self, draft: Draft, table: Table, briefing: Briefing) -> None:
        super().__init__(draft, tools(table) | {str(action.tool): action for action in _STORY_TOOLS})
        if "check" not in self.tools:
            del self.tools["ask_check"]
        self.withheld = {action for action in self.tools.values() if action.toolset}
        self._users = {fold(name): user for user, name in briefing.names.items()}
        self._speakers = {line.user for line in briefing.lines}
        self._secrets = briefing.secrets
        self._done: list[Call] = []
        self._this_round: list[Call] = []

    async def schemas(self) -> list[Message]:
        """Return the tools' definitions, with every toolset that the turn so far has given a use.

        None is taken back within a turn, since a prompt that shrinks looks like one that a server has cut.
        """
        if self.withheld:
            self.withheld, _ = await self.draft.run(partial(_without_use, self.withheld))
        return [_with_character(action) for action in self.offered.values()]

    async def perform(self, calls: list[ToolCall]) -> list[Json]:
        """Run one response's calls, and keep earlier responses' calls from being repeated."""
        self._done, self._this_round = [*self._done, *self._this_round], []
        return await super().perform(calls)

    async def run(self, action: Action, arguments: dict[str, Any]) -> Json:
        """Run one call for the character that it names, unless it has been made already."""
        call = tool_call(action, self._aimed(action, dict(arguments)))
        is_rolled_once = action.traits & (Trait.CHECK | Trait.SAVING_ROLL)
        # Two at once may be two blows. Again after its result, it is a loop or a second try at the dice.
        if call in self._done or (is_rolled_once and call in self._this_round):
            raise Refusal("story.already_done")
        result, table = await self.draft.run(partial(_guarded, call, self._secrets))
        if not action.options:  # Such a call may start a fighter's turn, in which things are done again.
            self._done, self._this_round = [], []
        elif table.rolls or table.changes or table.notices:
            self._this_round.append(call)
        return result.data

    def secrets(self, table: Table) -> Secrets:
        """Return the secrets that the turn has not revealed."""
        return _unrevealed(table, self._secrets)

    def _aimed(self, action: Action, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments with `character` put in its place, and players' names turned into ids."""
        who, subject = arguments.pop("character", None), _subject(action)
        if subject and arguments.get("scope") != "group" and not arguments.get(subject):
            if not who and len(self._speakers) > 1:
                raise Refusal("story.whose")
            arguments[subject] = who or self.draft.origin.player
        for name in arguments.keys() & _character_arguments(action):
            if isinstance(given := arguments[name], str):
                arguments[name] = self._users.get(fold(given), given)
        return arguments


def _without_use(actions: set[Action], ctx: Context) -> set[Action]:
    """Return those of some actions whose toolset is not offered at the table now."""
    return {each for each in actions if each.toolset and not each.toolset.is_offered(ctx.table)}


def _character_arguments(action: Action) -> list[str]:
    """Return the arguments that name a character, with the one who acts first."""
    marked = (name for name, each in action.options.items() if is_marked(each, (Person, InScene)))
    return sorted(marked, key=lambda name: name != "user_id")


def _subject(action: Action) -> str | None:
    """Return the optional argument that the model's `character` stands for, if there is one."""
    optional = (name for name in _character_arguments(action) if not action.options[name].is_required())
    return next(optional, None)


def _with_character(action: Action) -> Message:
    """Return a tool's definition, with the argument that says who acts renamed to `character`."""
    schema, subject = tool_schema(action), _subject(action)
    if subject is None:
        return schema
    others = {name: each for name, each in schema["parameters"]["properties"].items() if name != subject}
    properties = {**others, "character": {"type": "string", "description": _CHARACTER_HELP}}
    return {
        **schema,
        "description": schema["description"].replace("user_id", "character"),
        "parameters": {**schema["parameters"], "properties": properties},
    }


def _guarded(call: Call, at_start: dict[str, Json], ctx: Context) -> Result:
    """Run a call, and refuse it if it would show or publicly store a copy of a secret."""
    table = ctx.table
    try:
        result = call(ctx)
    except Instead:  # The call is to be held, and is not checked for secrets when it is approved.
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
        dict(call.arguments) if call.action.handler is ask_check else None,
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
