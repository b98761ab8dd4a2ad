"""Memory, the workers that keep it, and the budgets that pay for it."""

import asyncio
import itertools

from tabard.store import FolderStore
from tabard_gm.model.tokens import tokens_in
from tabard_gm.story import prompts
from tabard_gm.story.memory import summariser
from tabard_gm.story.memory.summariser import TURNS_AT_ONCE
from tests.support.model import call, calls, failure, says
from tests.support.story import Friends, is_for, sent, turn
from tests.support.transcript import new_terminal

MILESTONES = itertools.count(1000)


def diligent(request):
    text = request["messages"][-1]["content"]
    if is_for(request, prompts.SUMMARISE):
        return says("They have walked far. " * 400)
    if is_for(request, prompts.TAKE_NOTES):
        hermit = "- The hermit's password is Juniper.\n" if "Juniper" in text else ""
        return says(hermit + "\n".join(f"- Milestone {next(MILESTONES)} is mossy." for _ in range(5)))
    return says("The road goes on between the low grey hills, and nothing stirs on it. " * 3)


async def walk(table, turns):
    for _ in range(turns):
        await table("B", "/gm I keep walking")
        await table.settle()


async def test_a_late_turn_costs_what_an_early_one_does_and_still_recalls(table, monkeypatch):
    table.configure(llm_memory=1000)
    table.model.otherwise = diligent
    await table("B", "/gm I ask", *turn(narration="The hermit says: Juniper."))
    sizes, starts = [], set()
    for _ in range(9):
        del table.model.requests[:]
        await walk(table, 10)
        resolving = [each for each in table.model.requests if is_for(each, prompts.RESOLVE)]
        sizes.append(max(tokens_in(sent(each)) for each in resolving))
        starts |= {str((each["messages"][0], each["tools"])) for each in resolving}
    assert max(sizes[-3:]) <= 1.02 * max(sizes[3:6])
    assert len(starts) == 1
    assert "Juniper" not in sent(table.resolving)
    await table("B", "/gm what was the hermit's password?", *turn(call("look_up", query="hermit")))
    assert (
        "Juniper" in table.resolving["messages"][1]["content"]
        and "Juniper" in table.tool_results[0]["earlier"][0]
    )


async def test_each_prompt_starts_as_the_last_did_up_to_its_newest_turn(table):
    prompts_sent = []
    for narration in ("One.", "Two.", "Three."):
        await table("B", "/gm on", *turn(call("kv_update", key="hp", delta=-1), narration=narration))
        prompts_sent.append(table.resolving["messages"][1]["content"])
    start = prompts_sent[1][: prompts_sent[1].index("One.") + len("One.")]
    assert prompts_sent[2].startswith(start)


async def test_a_story_survives_a_restart(model, tmp_path):
    friends = Friends(new_terminal(FolderStore(tmp_path), **model.settings), model)
    await friends("B", "/story start")
    await friends(
        "B", "/gm on", *turn(call("kv_update", key="gold", delta="1d1000"), narration="A hoard!"), dice="700"
    )
    await friends.settle()
    await friends.engine.store.close()
    friends = Friends(new_terminal(FolderStore(tmp_path), **model.settings), model)
    assert "→ 710" in await friends("B", "/story approve")
    await friends("B", "/gm on", *turn())
    assert "A hoard!" in sent(friends.resolving)
    await friends.settle()
    await friends.engine.store.close()


async def test_three_failures_side_by_side_trip_the_breaker_until_it_is_reset(table):
    busy, most_at_once = [], []

    def one_at_a_time(request):
        async def work():
            busy.append(request)
            most_at_once.append(len(busy))
            is_second = len(busy) > 1
            while not is_second and len(summariser._running) > 1:  # Until the other has come and gone.
                await asyncio.sleep(0.005)
            busy.remove(request)
            return await failure(402)() if is_second else says("Noted.")

        return says("On.") if is_for(request, (prompts.RESOLVE, prompts.NARRATE)) else work

    async def breaker():
        return (await table.send("B", "/story workers")).data["parallelProcessing"]

    table.model.otherwise = one_at_a_time
    await walk(table, TURNS_AT_ONCE)
    assert (await breaker())["failures"] == 1 and not (await breaker())["disabled"]
    await walk(table, 16)
    tripped = await breaker()
    assert (tripped["disabled"], tripped["failures"], tripped["fallbackCount"]) == (True, 3, 3)
    assert "no_credit" in tripped["lastFailure"] and tripped["lastFallback"] == "3 failures in a row"
    del most_at_once[:]
    await walk(table, 8)
    assert most_at_once == [1, 1]
    assert "in sequence" in await table("B", "/story workers")
    assert "side by side" in await table("B", "/story workers reset")
    table.model.otherwise = lambda request: says("On.")
    await walk(table, 8)
    data = (await table.send("B", "/story workers")).data
    assert data["parallelProcessing"]["lastUsed"] and data["parallelProcessing"]["failures"] == 0
    assert all(each["lastUpdate"] and each["running"] is False for each in data["agents"].values())
    assert not any(
        "butler" in sent(each) for each in table.model.requests if not is_for(each, prompts.RESOLVE)
    )


def costing(tokens, text="So."):
    return {
        **says(text),
        "usage": {"prompt_tokens": tokens - 1, "completion_tokens": 1, "prompt_cache_hit_tokens": 5},
    }


async def test_a_budget_warns_once_never_cuts_a_turn_short_and_renews(table):
    table.configure(llm_table_budget=1000)
    assert await table("B", "/gm on", costing(300), costing(300)) == "So."
    assert "has used 80% of today's budget" in await table("B", "/gm on", costing(100), costing(100))
    assert await table("B", "/gm on", costing(5000), costing(100)) == "So."
    assert "renews at midnight" in await table("B", "/gm on")
    assert "5,900 / 1,000" in await table("B", "/story status")
    assert (await table.send("B", "/story status")).data["usage"]["cached"] == 30
    table.engine.clock.now += 86_400
    assert await table("B", "/gm on", costing(100), costing(100)) == "So."


async def test_the_total_budget_binds_every_table_and_the_assistant_too(friends):
    friends.configure(llm_total_budget=1000)
    assert "The bot has used 100%" in await friends("B", "/gm hi", costing(1000))
    friends.terminal.steer(":at tavern")
    assert "The bot has used today's budget" in await friends("B", "/gm hi")


async def test_only_the_allowed_tables_use_the_model(model):
    friends = Friends(new_terminal(**model.settings, TABARD_LLM_TABLES="30001, terminal:t*"), model)
    for line in ("/gm hi", "/story start"):
        assert "TABARD_LLM_TABLES" in await friends("A", line)
    friends.terminal.steer(":at tavern")
    assert await friends("A", "/gm hi", says("Hi.")) == "Hi."


async def test_the_default_budget_covers_well_over_two_hundred_turns(friends):
    """Going by the estimate, with a check in every turn, in the system with the most tools."""

    def typical(request):
        is_first = is_for(request, prompts.RESOLVE) and len(request["messages"]) == 2
        return calls(call("check", skill="stealth")) if is_first else diligent(request)

    friends.model.otherwise = typical
    await friends("B", "/story start mill")
    for who in "BCD":
        await friends(who, "/story join")
    await walk(friends, TURNS_AT_ONCE)
    before = (await friends.send("B", "/story status")).data["usage"]
    await walk(friends, 8)
    after = (await friends.send("B", "/story status")).data["usage"]
    assert after["budget"] / ((after["tokens"] - before["tokens"]) / 8) > 250
