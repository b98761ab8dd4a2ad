"""Setting a welcome, and greeting few members or many."""

import pytest

from tabard.actions import Happening, Refusal, as_text
from tabard.game import Chat, Origin, Speaker
from tabard.transfer.handover import Welcome, hand_over
from tabard_replies import welcome


def origin(name):
    return Origin(
        "terminal", Chat("terminal:main", "terminal:main", "en", "dnd"), Speaker(f"terminal:{name}", name)
    )


async def arrive(host, name):
    return await host.engine.respond(Happening("arrived", origin(name)))


async def test_an_admin_sets_shows_and_switches_it(host):
    assert "/welcome set" in await host.say("/welcome on")
    await host.say('/welcome set "Hello", {$t玩家}')
    assert as_text((await arrive(host, "Zoe")).public) == '"Hello", Zoe'
    await host.say("/welcome off")
    assert await arrive(host, "Yan") is None
    assert await host.say("/welcome") == 'The welcome is off until /welcome on:\n"Hello", {$t玩家}'
    host.terminal.steer(":as B")
    assert not (await host.send("/welcome on")).ok


@pytest.mark.parametrize(
    "text",
    ["[图:a.png]", "[CQ:at,qq=all]", "[CQ:at,qq=123]", "{$g天气}", "a#{SPLIT}" * 4, "x" * 2_001],
    ids=lambda text: text[:20],
)
async def test_it_is_a_players_text(host, text):
    assert not (await host.send(f"/welcome set {text}")).ok
    assert await arrive(host, "Zoe") is None


async def test_those_who_join_together_are_greeted_together_and_once(host, monkeypatch):
    monkeypatch.setattr(welcome, "INTERVAL_SECONDS", 0.2)
    monkeypatch.setattr(welcome, "MAX_GREETED_AT_ONCE", 3)
    await host.say("/welcome set [CQ:at,qq={$t帐号ID_RAW}]: hello, {$t玩家}")
    await host.say("/bot off")
    first, again, second, *others = [await arrive(host, name) for name in "UUVWWXY"]
    assert as_text(first.public) == "@U: hello, U"
    assert not (again or second.parts or any(others))
    assert as_text((await second.sequel).public) == "@V @W @X: hello, V, W, X"


async def test_an_imported_welcome_loses_only_what_an_admin_could_not_set(host):
    async def bring(text):
        await host.engine.store.transact(
            lambda it: hand_over(host.engine.view(it, origin("A")), Welcome(text, True))
        )

    await bring(
        "[CQ:at,qq=all][CQ:at,qq={$t账号ID_RAW}] 欢迎[CQ:image,file=a.image,url=https://example.invalid]"
    )
    with pytest.raises(Refusal, match="is script"):
        await bring("{% $g人数 = 1 %}")
    assert as_text((await arrive(host, "Zoe")).public) == "@Zoe 欢迎"
