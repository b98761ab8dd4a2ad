"""The check of the model in `tabard doctor`, which uses a real table's code and a store in memory."""

from collections.abc import Awaitable
from functools import partial

from tabard.actions import Message, Result, Text, say
from tabard.actions.tools import tools
from tabard.engine import Engine
from tabard.game import Chat, Origin, Speaker
from tabard.settings import Settings
from tabard.shell import Report, doctor_check, host_of
from tabard.store import Store
from tabard.wording import catalog
from tabard_gm.assistant import assistant_prompt, remember
from tabard_gm.model.client import ModelClient, with_model
from tabard_gm.model.errors import ModelError
from tabard_gm.model.loop import ToolLoop, ToolRunner, TurnPrompt
from tabard_gm.model.tokens import as_json, tokens_in
from tabard_gm.model.tool_formats import JsonTools
from tabard_gm.story.state import PlayerLine, narrator_for
from tabard_gm.story.tools.runner import StoryToolRunner
from tabard_gm.story.turn.briefing import build_briefing
from tabard_gm.story.turn.turn import RESOLVING_SHARE

# A keeper at a D&D table is offered the most tools.
_CHAT = Chat("terminal:doctor", "terminal:doctor", "en", "dnd")
_ORIGIN = Origin("doctor", _CHAT, Speaker("terminal:Ann", "Ann", is_admin=True))
_ROLL = "Roll 2d6 for me with roll_dice."
_PAST_TURN = as_json(
    players=[{"speaker": "Ann", "says": "We walk on, and keep an eye on the trees."}],
    narration="The road winds on between wet fields, and nobody passes you for another hour.",
)


class Probe:
    """A trial of the model. Each method raises `ModelError` if a table would have got no answer."""

    def __init__(self, settings: Settings) -> None:
        unlimited = {"llm_tables": None, "llm_table_budget": 0, "llm_total_budget": 0}
        # The slowest step of a story has only a part of the turn's time.
        hurried = {"llm_timeout": settings.llm_timeout * RESOLVING_SHARE}
        self._engine = Engine(Store(), settings.model_copy(update=unlimited | hurried))
        self._draft = self._engine.draft(_ORIGIN)
        self.mode = settings.llm_mode
        """The mode that was last used, which is `json` once a server has refused tools."""

    async def talk(self) -> None:
        """Ask for plain text, as a narration does."""
        await with_model(self._draft, lambda model: model.write("Answer in one word.", "Say: ready"))

    async def assist(self) -> None:
        """Have the assistant roll and read the result, and then follow on in a second exchange."""
        answer = await self._exchange(_ROLL)
        if not any(table.rolls for _, table in self._draft.steps):
            raise ModelError("no_answer", "it was told to roll, and called no tool that did")
        await self._draft.run(partial(remember, text=_ROLL, answer=answer))
        await self._draft.commit(lambda steps: Result())
        await self._exchange("Thank you. Just say goodbye.")

    async def narrate(self) -> None:
        """Resolve a story's turn, with as long a past as TABARD_LLM_MEMORY allows."""
        for line in ("/story start mill", "/story join"):
            await self._engine.hear(Message(_ORIGIN, line))
        draft = self._draft = self._draft.restart(narrator_for(_ORIGIN))
        player_lines = [PlayerLine(id="", user=_ORIGIN.speaker.user, name="Ann", text=_ROLL, is_keeper=True)]
        briefing, table = await draft.run(partial(build_briefing, lines=player_lines))
        past = [_PAST_TURN] * (self._engine.settings.llm_memory // tokens_in(_PAST_TURN))
        text = "\n".join(["EARLIER", *past, briefing.prompt.text])
        runner = StoryToolRunner(draft, table, briefing)
        await self._run_loop(runner, TurnPrompt(briefing.prompt.instructions, text, text))

    async def _exchange(self, text: str) -> str:
        self._draft = self._draft.restart()
        prompt, table = await self._draft.run(partial(assistant_prompt, text=text))
        return await self._run_loop(ToolRunner(self._draft, tools(table)), prompt)

    async def _run_loop(self, runner: ToolRunner, prompt: TurnPrompt) -> str:
        async def run_loop(model: ModelClient) -> str:
            words = await (loop := ToolLoop(model, runner, prompt)).run()
            self.mode = "json" if isinstance(loop.tool_format, JsonTools) else "tools"
            return words

        return await with_model(self._draft, run_loop)


_URL, _MODEL, _KEY = "TABARD_LLM_BASE_URL", "TABARD_LLM_MODEL", "TABARD_LLM_API_KEY"
_SETTING_AT_FAULT = {
    **dict.fromkeys(("bad_key", "no_credit", "forbidden"), _KEY),
    **dict.fromkeys(("region", "unavailable", "proxy"), _URL),
}
_MODE_MAY_HELP = ("no_answer", "no_tools", "rejected", "interrupted", "cut_off")


def explain(failure: ModelError, host: str) -> tuple[Text, Text, str]:
    """Return what a failure says of an endpoint, what to do about it, and the setting to do that in."""
    kind = failure.kind if f"model_check.finding.{failure.kind}" in catalog else "rejected"
    is_path = kind == "not_found" and "model" not in failure.detail.lower()
    finding = say(
        "model_check.fault", host=host, finding=say(f"model_check.finding.{kind}"), detail=failure.detail
    )
    return finding, say(f"model_check.fix.{kind}"), _URL if is_path else _SETTING_AT_FAULT.get(kind, _MODEL)


@doctor_check(say("model_check.heading"), tests=(_URL, _MODEL, _KEY), costs_money=True)
async def check_model(report: Report, settings: Settings) -> None:
    """Report whether the model talks, uses tools and takes a story's turn, and what to change if not."""
    if not settings.llm_base_url:
        report.ok(say("model_check.off"))
        return
    where = host_of(settings.llm_base_url)

    def fault(failure: ModelError, doing: Text = "", fix: Text = "") -> None:
        finding, usual_fix, setting = explain(failure, where)
        report.fault([doing, finding], fix or usual_fix, setting)

    probe = Probe(settings)
    if failure := await _failure_of(probe.talk()):
        fault(failure)
        return
    report.ok(say("model_check.answers", model=str(settings.llm_model), host=where))

    if failure := await _failure_of(probe.assist()):
        other = "json" if settings.llm_mode == "tools" else "tools"
        other_probe = Probe(settings.model_copy(update={"llm_mode": other}))
        would_help = failure.kind in _MODE_MAY_HELP and not await _failure_of(other_probe.assist())
        fix = say("model_check.other_mode", mode=other) if would_help else ""
        fault(failure, say("model_check.given_tools"), fix)
        return
    report.ok(say("model_check.rolls", mode=probe.mode))
    if probe.mode != settings.llm_mode:
        report.note(say("model_check.refuses_tools"), say("model_check.use_json"))

    if failure := await _failure_of(probe.narrate()):
        fault(failure, say("model_check.given_story"))
    else:
        report.ok(say("model_check.narrates"))


async def _failure_of(step: Awaitable[None]) -> ModelError | None:
    try:
        await step
    except ModelError as error:
        return error
    return None
