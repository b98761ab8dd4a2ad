"""What the filter hides, whom it blames, and what it does about that."""

import pytest

from tabard.actions import Button, Field, File, Mention, Part, Result, as_text, registry
from tabard.transfer.handover import FilterPolicy, hand_over
from tabard.wording import Span, Style, text_filters
from tabard_filter import hits, lists
from tests.support.door import NotingDoor, origin

ANN, BOB, GROUP = 1, 2, 30001


@pytest.fixture
def door(tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "FRESH_SECONDS", 0)
    (tmp_path / "censor").mkdir()
    (tmp_path / "censor/words.txt").write_text("#notice\nspoiler\n#danger\ngrue\n")
    yield NotingDoor(TABARD_DATA=str(tmp_path))
    text_filters.clear()


async def is_banned(door, user):
    return not await door.say("/r 1", user, GROUP)


async def test_a_change_stands_and_only_the_word_is_hidden(door):
    assert "a ■■■■■■■ here" in await door.say("/kv set note a spoiler here", ANN, GROUP)
    assert "■■■■■■■" in await door.say("/kv get spoiler", ANN, GROUP)  # A refusal.
    await door.say("/rh 1d6 spoiler", ANN, GROUP)
    assert "■■■■■■■" in door.sent_to("qq:private:1")[0]
    assert "is off" in await door.say("/admin filter off")
    assert "a spoiler here" in await door.say("/kv get note", ANN, GROUP)


async def test_every_text_of_a_part_is_filtered(door):
    await door.say("/r")
    result = Result(
        [Span("gr", Style.STRONG), "ue!"],
        fields=[Field("grue", "a grue")],
        files=[File("grue.txt", b"1")],
        buttons=[Button("grue", registry["roll"].call())],
    )
    part = Part.worded(result, "en")
    assert part.text == (Span("■■", Style.STRONG), Span("■■!"))
    assert as_text([part]) == "■■■■!\n■■■■ a ■■■■"
    assert (part.files, part.buttons[0][0]) == ((File("■■■■.txt", b"1"),), "■■■■")


async def test_a_log_is_sent_filtered_and_stored_whole(door, tmp_path):
    await door.say("/log new night", ANN, GROUP)
    await door.say("a spoiler here", ANN, GROUP)
    for switch, expected in (("on", "a ■■■■■■■ here"), ("off", "a spoiler here")):
        await door.say(f"/admin filter {switch}")
        await door.say("/log get night", ANN, GROUP)
        [file] = (tmp_path / ".exports").iterdir()
        assert expected in file.read_text("utf-8")


async def test_a_notice_is_filtered_before_any_message_has_come(door):
    await door.report("invited", ANN, GROUP, comment="a grue", ticket={})
    assert "a ■■■■" in door.told


async def test_changed_lists_need_no_restart(door, tmp_path):
    assert "troll" in await door.say("/r 1 troll")
    (tmp_path / "censor/words.txt").write_text("#notice\ntroll\n")
    assert "■■■■■ grue" in await door.say("/r 1 troll grue")
    (tmp_path / "censor/words.txt").unlink()
    assert "troll" in await door.say("/r 1 troll")
    assert not text_filters and "has no words" in await door.say("/admin filter")


async def test_by_default_the_user_is_warned_and_reported_once_and_never_banned(door):
    assert "doesn't allow" in await door.say("/r 1 grue", ANN, GROUP)
    assert "qq:1 typed a listed word in qq:30001 (danger, words.txt #4)" in door.told
    for _ in range(5):
        assert "doesn't allow" not in await door.say("/r 1 grue", ANN, GROUP)
        assert not door.told
    assert not await is_banned(door, ANN)


async def test_a_crowd_cannot_flood_the_operator(door):
    notices = 0
    for user in range(100, 103 + hits.MAX_NOTICES):
        await door.say("/r 1 grue", user, GROUP)
        notices += bool(door.told)
    assert notices == hits.MAX_NOTICES


async def test_repeats_are_banned_unless_they_are_old_or_a_trusted_users(door):
    assert "at hit 2" in await door.say("/admin filter set danger 1 warn ban")
    await door.say("/ban trust 2")
    for user in (ANN, BOB, BOB):
        await door.say("/r 1 grue", user, GROUP)
    door.engine.clock.now += 31 * 24 * 3600
    await door.say("/r 1 grue", ANN, GROUP)
    assert not await is_banned(door, ANN) and not await is_banned(door, BOB)
    assert "won't answer you" in await door.say("/r 1 g r u e", ANN, GROUP)
    assert "Banned user qq:1: word filter (danger, words.txt #4)" in door.told
    assert await is_banned(door, ANN)


async def test_nobody_is_blamed_for_a_word_that_another_has_planted(door):
    await door.say("/kv group set grue 5", BOB, GROUP)
    await door.say("/kv group set note a grue", BOB, GROUP + 1)
    await door.say("/kv set hp 1", BOB, GROUP + 2, name="Bob Grue")
    await door.say("/admin filter set danger 0 ban")
    await door.say("/admin filter check all")
    for group, line in enumerate(
        ("/kv group add grue 1", "/kv group get note", "/kv get hp @Bob Grue"), GROUP
    ):
        assert "■■■■" in await door.say(line, ANN, group)
    await door.say("hello @a grue", ANN, GROUP + 3, mentions=(Mention("qq:3", 6, 13),))
    button = registry["roll"].call(expression="1 grue")
    assert "■■■■" in as_text((await door.engine.run(origin(ANN, GROUP + 3), button)).public)
    assert not await is_banned(door, ANN)
    await door.say("/kv group set grue 1", ANN, GROUP + 3)
    assert await is_banned(door, ANN)


@pytest.mark.parametrize(("checks", "banned"), [("replies", []), ("commands", [ANN]), ("all", [ANN, BOB])])
async def test_an_imported_policy_says_what_counts(door, checks, banned):
    policy = FilterPolicy(True, checks, {"danger": 0}, {"danger": frozenset({"ban_user", "add_score"})})
    await door.engine.store.transact(lambda view: hand_over(door.engine.view(view, origin(ANN)), policy))
    assert "at hit 1, tell the operators, ban the user" in await door.say("/admin filter")
    await door.say("/master grue", ANN, GROUP)
    await door.say("a grue", BOB, GROUP)
    assert [user for user in (ANN, BOB) if await is_banned(door, user)] == banned


async def test_forgetting_a_user_deletes_their_hits(door):
    await door.say("/admin filter set danger 1 ban")
    for line in ("/r 1 grue", "/forget me", "/forget me confirm", "/r 1 grue"):
        await door.say(line, ANN, GROUP)
    assert not await is_banned(door, ANN)


async def test_the_operator_can_try_a_text_and_is_told_what_to_type(door):
    assert await door.say("/admin filter test ＧＲＵＥ") == "Listed: danger, words.txt #4"
    assert "no measure" in await door.say("/admin filter set danger 1 kick")
    assert "notice, caution" in await door.say("/admin filter set bad 1 warn")
    assert "operator" in await door.say("/admin filter off", ANN)
