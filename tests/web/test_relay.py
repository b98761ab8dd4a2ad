"""What the group on QQ hears of play on a page."""

import pytest

from tests.support.model import call, calls, says
from tests.support.story import turn

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_rolls_reach_the_group_and_edits_and_talk_do_not(group):
    ann = await group.program(group.member)
    await ann.run("kv set", key="gold", value=5)
    await ann.say("hello")
    await ann.say("/roll 7d1 [CQ:at,qq=all]")
    assert "[CQ:at,qq=all]" in (heard := await group.qq.hear(group.id)) and "Ann rolled 7" in heard

    assert "keeper" in await group.say(group.member, "/web relay off")
    assert "Only a story" in await group.say(group.admin, "/web relay off")
    await ann.say("/roll 8d1")
    await group.say(group.admin, "/web relay on")
    await ann.say("/roll 9d1")
    assert "Ann rolled 9" in await group.qq.hear(group.id)


async def test_a_hidden_roll_stays_hidden_and_a_card_follows_an_edit(group):
    await group.say(group.member, ".sn on")
    ann = await group.program(group.member)
    await ann.say("/rh 1d1+4241 the butler")
    assert not {"4242", "butler"} & set((await group.qq.hear(group.id)).split())
    await ann.run("kv set", key="hp", value=7)
    assert await group.qq.called("set_group_card", user_id=group.member, card="Ann HP7")


async def test_no_setting_hides_a_story_from_the_group(group, narrator):
    ann = await group.program(group.member)
    await group.say(group.admin, "/web relay off")
    await group.say(group.admin, "/story start")
    await group.say(group.admin, "/story join")
    await ann.say("/story join")
    assert "Ann" in await group.qq.hear(group.id)

    word = call("reveal", name="her", text="Watch her.", only_to=f"qq:{group.admin}")
    narrator.script = turn(word, narration="Fog rolls in.")
    await ann.say("/gm I step\n▸ ashore")
    assert (await group.qq.hear(group.id)).startswith("Ann, on the page: I step ▸ ashore\nFog rolls in.")
    assert "Watch her." in await group.qq.hear(user=group.admin)
    await ann.run("kv add", key="cash", delta="9999")
    assert "/story approve 1" in await group.qq.hear(group.id)
    await ann.say("/story spoil")
    assert await group.qq.hear(group.id) == "Ann has read the story's secrets."


async def test_the_group_always_knows_that_it_is_recorded(group):
    await group.say(group.admin, "/web relay off")
    ann = await group.program(group.member)
    for line, told in (("/log new Quiet", "Recording Quiet"), ("/log end", "Quiet has ended")):
        await ann.say(line)
        assert told in await group.qq.hear(group.id)


async def test_a_secret_reaches_the_group_only_when_it_is_revealed(group, narrator):
    morgan = await group.program(group.admin)
    narrator.script = [calls(call("secret_write", name="culprit", value="the vicar")), says("Noted.")]
    await morgan.say("/gm note that the vicar did it")
    assert await group.qq.hear(group.id) == "The game master answered Morgan privately."
    await morgan.say("/secret set motive greed")
    await morgan.say("/secret reveal culprit")
    assert "the vicar" in await group.qq.hear(group.id)
