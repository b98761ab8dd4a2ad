"""The journal, hints, the table's terms, the ending and the sequel."""

import shutil

from tabard.actions.reply import as_text
from tabard.store import FolderStore
from tabard_gm.story import private_chat
from tabard_gm.story.commands import ending
from tests.support.model import call, calls, failure, says
from tests.support.process import ROOT
from tests.support.story import HELD, KEEP, NARRATION, PLOT, SECRET, Friends, give, sent
from tests.support.transcript import new_terminal

PEACE = call("end_story", ending="Peace", tell="It is over.")
UNFOUND = ("Mud", "garden", "Ring", "Crypt", "Skarn", "Peace", "Vane", "butler", "holding", "debt")


def log_of(reply):
    [file] = [file for part in reply.parts for file in part.files]
    return file.content.decode("utf-8-sig")


async def test_the_journal_has_what_the_players_know_and_an_undo_takes_it_back(keep):
    quest = call("note", kind="quest", name="Find the will", text="It pays well", tell="Odo asks for help.")
    assert "New quest: Find the will" in await keep.plays("A", quest)
    known = await keep("B", "/story journal")
    assert "Find the will: It pays well" in known and "People: Odo" in known
    work = call("reveal", name="Mud"), call("note", kind="done", name="Find the will")
    await keep.plays("A", *work, call("end_scene", next="Crypt", place="Below", time="dusk"))
    assert (await keep("B", "/story journal")).replace(": \n", ":\n").splitlines()[:4] == [
        "Below · Day 1 · dusk",
        "Done: Find the will",
        "Clues:",
        "· Mud: Somebody came in from the garden last night.",
    ]
    await keep.plays("A")
    assert "Cold steps" in sent(keep.resolving) and "Cold steps" not in sent(keep.narrating)
    for _ in range(2):
        await keep("A", "/undo")
        await keep("B", "/story approve")
    assert await keep("B", "/story journal") == known


async def test_nothing_that_the_table_can_read_has_what_it_has_not_found(keep):
    work = [
        call("look_up", query="Crypt"),
        give("10 gp"),
        call("check", skill="arcana", clue="Mud", ask=True, character="C"),
        PEACE,
    ]
    shown = await keep.plays("A", *work) + sent(keep.narrating)
    for line in ("/history", "/undo", "/story retry", "/story status", "/story journal", "/story receipts"):
        shown += await keep("A", line)
    shown += await keep("B", "/story hint") + sent(keep.narrating)
    assert "stuck" in sent(keep.resolving) and "garden" in sent(keep.resolving)
    assert [word for word in UNFOUND if word in shown] == []
    assert "garden" in await keep("B", "/story spoil")


async def test_a_long_secret_is_revealed_whole(friends):
    secret = " ".join(f"Heir {number} is cut off." for number in range(60))
    table = await friends.begin(KEEP.replace(SECRET, secret), "/sheet hp 5", players="A")
    assert secret in await table.plays("A", call("reveal", name="will"))
    assert secret in await table("A", "/story journal will")


async def test_the_terms_reach_the_model_and_a_private_veto_rewrites_only_the_prose(keep, monkeypatch):
    for line in ("/story tone grim", "/story length short", "/story length 2h", "/story avoid spiders"):
        assert not (await keep("A", line)).startswith("✗")
    assert (await keep("D", "/story tone silly")).startswith("✗")
    await keep("B", "/gm I fall", calls(call("harm", damage="1d4", tell="Ow.")), says("Gore."), dice="3")
    for request in (keep.resolving, keep.narrating):
        assert "grim" in sent(request) and "spiders" in sent(request)
    assert "one or two" in sent(keep.narrating)

    posted = []

    async def post(draft, reply):
        posted.extend(filter(None, [as_text(reply.public)]))

    monkeypatch.setattr(private_chat, "post", post)
    keep.terminal.table, keep.terminal.is_private = "private-C", True
    assert "being rewritten" in await keep("C", "/story veto too much blood", says("A scrape."))
    await keep.settle()
    assert "spiders, rats" in await keep("C", "/story avoid rats")
    await keep.settle()
    assert posted == ["In place of the last narration:\nA scrape."] and "too much blood" in sent(
        keep.narrating
    )

    keep.terminal.table, keep.terminal.is_private = "main", False
    await keep.plays("B")
    assert "A scrape." in sent(keep.resolving) and "Gore" not in sent(keep.resolving)
    assert "rats" in sent(keep.narrating) and await keep.value("B", "hp") == 12
    await keep("A", "/story end")
    assert "Gore" not in log_of(await keep.send("B", "/story approve"))


async def test_an_ending_brings_an_epilogue_rewards_secrets_and_a_log_and_the_sequel_remembers(keep):
    await keep.plays("A", call("reveal", name="Mud"), saying="I kneel")
    assert "/story approve" in (shown := await keep.plays("A", PEACE)) and PLOT not in shown
    assert (await keep("A", "/story approve")).startswith("✗")
    reply = await keep.send("B", "/story approve", says("They were thanked."))
    shown = as_text(reply.public)
    assert "They were thanked." in shown and PLOT in shown and SECRET in shown
    assert "Missed: Ring" in shown and "Missed: Mud" not in shown
    assert await keep.values("gold") == [30] * 3 and await keep.values("xp") == [100] * 3
    assert all(text in log_of(reply) for text in ("A: I kneel", NARRATION, "They were thanked.", PLOT))
    assert "They were thanked." in await keep("C", "/story journal")

    await keep("A", "/story start mill")
    await keep.plays("B")
    assert "They were thanked." in sent(keep.resolving) and await keep.value("B", "xp") == 100
    assert "Mud" not in await keep("C", "/story journal")


async def test_a_story_that_is_brought_back_is_in_play_and_pays_its_reward_once(keep):
    await keep.plays("A", PEACE)
    assert "/campaign restore before-story-2" in await keep("B", "/story approve", failure(402))
    await keep("A", "/campaign restore before-story-2")
    assert HELD in await keep("A", "/story end") and await keep.values("gold") == [10] * 3
    await keep("B", "/story approve")
    assert await keep.values("gold") == [10] * 3  # It was broken off.


async def test_a_chinese_ending_has_a_line_of_growth_for_each_and_all_in_its_log(house):
    assert ".story approve" in await house.plays("A", call("end_story", ending="安息", tell="结束了。"))
    reply = await house.send("B", ".story approve", says("尾声。"), dice="3")
    shown = as_text(reply.public)
    assert shown.count("▸") <= 5 and shown.count("幸运") == 3 and "温室" in shown
    assert log_of(reply).count("幸运") >= 3 and min(await house.values("理智")) > 50


async def test_an_operators_module_keeps_its_secrets_at_a_table_that_is_not_accepted(keep, monkeypatch):
    monkeypatch.setattr(ending, "is_accepted", lambda ctx: False)
    await keep.plays("A", PEACE)
    reply = await keep.send("B", "/story approve", says(f"Farewell. {PLOT}"))
    seen = as_text(reply.public) + log_of(reply) + await keep("A", "/story journal")
    assert "Farewell." in seen and "accepted the table" in seen
    assert [word for word in UNFOUND if word in seen] == [] and "rest" not in str(
        keep.model.requests[-1]["messages"][1]
    )


async def test_a_story_stored_by_the_last_release_plays_on(model, tmp_path):
    """It was left in a fight, with a gain of 600 gold and its end held, and with B asked for a check."""
    store = FolderStore(shutil.copytree(ROOT / "tests/fixtures/story", tmp_path / "data"))
    table = Friends(new_terminal(store, **model.settings), model)
    model.otherwise = lambda request: says(NARRATION)
    assert "gold 10 → 610" in await table("C", "/story approve 2")
    assert "against DC 12" in await table("B", "/check stealth", dice="15 1")
    assert "guards a hoard" in sent(table.resolving) and PLOT in sent(table.resolving)
    shown = "".join([await table("A", "/story skip") for _ in range(3)])
    assert "Ghoul · Claw" in shown
    assert SECRET in await table("A", "/story approve 3")
    await table.engine.shut_down(1)
    await store.close()
