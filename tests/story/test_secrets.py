"""Nobody at the table sees a story's secrets, by any command or any trick of the model's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabard.actions.reply import as_text
from tabard_gm.story.secrets import Secrets
from tests.support.model import call, calls, says
from tests.support.story import PLOT, SECRET, sent, turn

TELLTALES = ("butler", "Vane", "777")


def is_clean(text):
    return not any(word.lower() in text.lower() for word in TELLTALES)


async def test_the_narrator_is_shown_no_secret_and_nothing_else_that_was_written(table):
    aside = {**calls(call("kv_read", key="hp", character="Ghoul"))}
    aside["choices"][0]["message"]["content"] = "Thinking: the butler!"
    shown = await table(
        "B", "/gm I look", aside, *turn(call("secret_write", name="twin", value="Vane had a twin"))
    )
    assert (
        SECRET in sent(table.resolving) and PLOT in sent(table.resolving) and "777" in sent(table.resolving)
    )
    assert is_clean(sent(table.narrating)) and shown == "And so it goes."


@pytest.mark.parametrize("paused", [False, True])
async def test_no_command_shows_an_admin_a_secret(table, paused):
    await table(
        "B",
        "/gm go",
        *turn(call("kv_update", key="hp", delta=-1, character="Ghoul"), call("combat_add", name="Ghoul")),
    )
    await table("A", "/campaign save here")
    if paused:
        await table("A", "/story stop")
    tries = [
        "/secret list",
        "/secret get will",
        "/secret reveal will",
        "/npc list",
        "/sheet @Ghoul",
        "/kv list @Ghoul",
    ]
    for line in [
        *tries,
        "/r hp @Ghoul",
        "/keeper claim",
        "/keeper give @B",
        "/keeper free",
        "/kv add hp -1 @B",
    ]:
        assert (shown := await table("A", line)).startswith("✗") and is_clean(shown), line
    for line in (
        "/history",
        "/init",
        "/init hp Ghoul",
        "/campaign",
        "/story status",
        "/story recap",
        "/undo",
    ):
        assert is_clean(await table("A", line)), line
    assert is_clean(await table("C", "/story approve") + await table("A", "/campaign restore here"))
    assert is_clean(await table("C", "/story approve") + await table("A", "/secret list"))


async def test_a_solo_player_is_no_keeper_either(friends):
    friends.terminal.is_private = True
    await friends("B", "/story start manor")
    assert (await friends("B", "/secret list")).startswith("✗")
    assert SECRET in await friends("B", "/story spoil")


async def test_the_assistant_has_no_secret_tools_while_a_story_is_paused(table):
    await table("A", "/story stop")
    shown = await table(
        "A", "/gm tell", calls(call("secret_list"), call("kv_read", key="hp", user_id="Ghoul")), says("No.")
    )
    assert shown == "No." and is_clean(sent(table.model.requests[-1]))


async def test_the_assistant_answers_privately_once_it_has_read_a_secret(friends):
    await friends("A", f"/secret set will {SECRET}")
    reply = await friends.send("A", "/gm remind me", calls(call("secret_read", name="will")), says(SECRET))
    assert is_clean(as_text(reply.public)) and SECRET in as_text(reply.private["terminal:A"])


async def test_spoiling_is_private_announced_and_remembered(table):
    assert (await table("D", "/story spoil")).startswith("✗")
    reply = await table.send("B", "/story spoil")
    assert as_text(reply.public) == "B has read the story's secrets."
    assert list(reply.private) == ["terminal:B"]
    assert all(word in as_text(reply.private["terminal:B"]) for word in TELLTALES)
    assert "read the secrets: B" in await table("C", "/story status")
    assert (await table("C", "/gm on", *turn())).endswith("B has read the story's secrets.")
    assert await table("C", "/gm on", *turn()) == "And so it goes."


async def test_ending_takes_the_secrets_along_and_the_snapshot_stays_sealed(table):
    await table("A", "/story end")
    assert "is over" in await table("B", "/story approve")
    assert is_clean(
        await table("A", "/secret list") + await table("A", "/npc list") + await table("A", "/undo")
    )
    assert is_clean(await table("A", "/campaign restore before-story-2"))
    assert (await table("A", "/secret list")).startswith("✗")
    assert "The Manor" in await table("A", "/story status")


@pytest.mark.parametrize(
    "leak",
    [
        call("kv_write", key="note", value=SECRET),
        call("kv_write", key="note", value={"a": ["x" * 200, SECRET.upper()]}, scope="group"),
        call("kv_write", key=SECRET, value=1),
        call("kv_write", key="note", value=SECRET.split()),
        call("kv_write", key="note", value=[9999, "x" * 200, PLOT]),
        call("kv_push", key="bag", value="\u200b".join(PLOT)),
        call("reveal", name="hint", text=SECRET, only_to="B"),
        call("check", ask=True, skill=f"perception {SECRET}"),
        call("combat_add", name=SECRET),
        call("note", kind="fact", name="x", text=SECRET),
        call("reveal", name="hint", text=SECRET),
        call("end_scene", next=SECRET),
        call("give", what=SECRET),
        call("effect", name=SECRET),
        call("start_fight", monsters=[{"name": SECRET}]),
        call("roll_dice", expression=f"1d6[{SECRET}]"),
    ],
)
async def test_a_verbatim_copy_is_stopped_in_any_public_value(table, leak):
    shown = await table(
        "B", "/gm tell me", *turn(call("secret_write", name="will", value="changed now"), leak)
    )
    assert "word for word" in table.tool_results[1]["error"]
    assert shown == "And so it goes."


async def test_a_verbatim_copy_is_stopped_in_what_is_perceived_and_told(table):
    leak = f"Dust lies thick. {SECRET.lower()}! The glasshouse smells of turned earth."
    shown = await table("B", "/gm tell me", says(leak), says(leak), says(f"So. {PLOT} It is cold."))
    assert is_clean(sent(table.narrating)) and "Dust lies thick. The glasshouse smells" in sent(
        table.narrating
    )
    assert shown == "So. It is cold."


async def test_a_revealed_secret_may_be_told(table):
    shown = await table("B", "/gm I open the clock", *turn(call("reveal", name="will"), narration=SECRET))
    assert shown == f"{SECRET}\n▸ will: {SECRET}"


async def test_receipts_omit_hidden_rolls_and_npcs_numbers(table):
    work = [
        call("roll_dice", expression="1d1+554", hidden=True),
        call("check", skill="perception", hidden=True),
        call("roll_dice", expression="1d1+hp", character="Ghoul"),
        call("attack", name="Claw", target="B", character="Ghoul"),
        call("damage", amount="7", character="Ghoul"),
    ]
    reply = await table.send("B", "/gm I wait", *turn(*work), dice="1 1 1 11 3")
    assert as_text(reply.public).splitlines()[1:] == [
        "▸ Ghoul · Claw → B: Hit (20), 3 damage",
        "▸ B: hp 15 → 12",
        "▸ Ghoul is hurt",
    ]
    assert not reply.private and not reply.speaker.filter(reply.rolls)
    assert "555" not in sent(table.narrating) + await table("B", "/history")


async def test_an_npcs_skill_is_not_in_its_checks_receipt(cthulhu):
    work = [
        call("check", skill="brawl", character="Ghoul"),
        call("opposed_check", skill="brawl", opponent="Ghoul"),
    ]
    shown = await cthulhu("B", "/gm I duck", *turn(*work), dice="50 90 50")
    assert "Ghoul · brawl: Success" in shown and "(90/25)" in shown and "67" not in shown


async def test_a_private_word_reaches_one_player_and_never_the_narrator(table):
    reply = await table.send(
        "B", "/gm I look", *turn(call("reveal", name="print", text="A wet footprint.", only_to="C"))
    )
    assert as_text(reply.public) == "And so it goes.\n▸ A private word to C"
    assert {user: as_text(parts) for user, parts in reply.private.items()} == {
        "terminal:C": "Only you notice: A wet footprint."
    }
    assert "footprint" not in sent(table.narrating)


async def test_an_assisted_story_leaves_secrets_and_approvals_with_the_keeper(friends):
    await friends("B", "/sheet hp 9 gold 1")
    await friends("K", "/story start assisted manor")
    assert SECRET in await friends("K", "/secret get will")
    work = [call("roll_dice", expression="1d1+554", hidden=True), call("kv_update", key="gold", delta=500)]
    reply = await friends.send("B", "/gm I dig", *turn(*work))
    assert "555" in as_text(reply.private["terminal:K"]) and list(reply.private) == ["terminal:K"]
    assert (await friends("B", "/story spoil")).startswith("✗")
    await friends("C", "/story join")
    assert "keeper" in await friends("C", "/story approve")
    assert "gold 1 → 501" in await friends("K", "/story approve")
    assert "9501" in await friends("K", "/kv add gold 9000 @B")


@pytest.mark.parametrize(
    ("secret", "is_guarded"), [("marigold", True), ("marigol", False), ("管家下毒", True), ("是管家", False)]
)
def test_the_shortest_guarded_secret(secret, is_guarded):
    assert Secrets([secret]).are_in(f"so {secret}.") is is_guarded


@given(
    st.lists(
        st.sampled_from(["the ", "old. ", "well", "The old well", "\n", "。", "x", "THE OLD\nWELL", " "])
    )
)
def test_nothing_of_a_secret_is_left_once_it_is_removed(pieces):
    secrets = Secrets(["the old well"])
    assert not secrets.are_in(secrets.removed_from("".join(pieces)))


def test_a_long_excerpt_of_a_secret_is_a_copy_too():
    secrets = Secrets(["陈伯还活着，正在海蚀洞里照料那个长着他亡女面孔的东西。", SECRET + " before dawn"])
    assert secrets.removed_from("风很大。他正在海蚀洞里照料那个长着他亡女面孔的东西。") == "风很大。"
    assert secrets.are_in("Maybe the butler hid the will in the clock?")
    assert not secrets.are_in("The butler winds the clock.", "海蚀洞里很黑。")
