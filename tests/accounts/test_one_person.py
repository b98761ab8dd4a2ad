"""Joined accounts count as one for bans, limits and being forgotten, and parting undoes none of that."""

from pydantic_core import to_json

from tabard.actions import Happening, as_text
from tabard.engine.rate_limit import RateLimiter
from tabard.game import quota
from tabard.store import PartitionId
from tabard_filter.hits import _add_hit
from tabard_filter.matching import LEVELS
from tabard_filter.policy import Policy
from tests.support.accounts import (
    CHANNEL,
    DISCORD,
    GROUP,
    OFFICIAL,
    OPERATOR,
    QQ,
    STRANGER,
    Bot,
    code_in,
    number_in,
)
from tests.support.model import says


async def heard(bot, *users, at=None):
    return [await bot(user, "/bot", at) is not None for user in users]


async def test_a_ban_stops_every_account_and_only_the_operator_learns_which(bot):
    await bot.join()
    reply = await bot.send(OPERATOR, f"/ban add {QQ}", GROUP)
    assert DISCORD in as_text(reply.private[OPERATOR]) and DISCORD not in as_text(reply.public)
    assert await bot(DISCORD, "/account part") is None
    assert await heard(bot, QQ, DISCORD, STRANGER) == [False, False, True]
    await bot(OPERATOR, f"/ban rm {DISCORD}")
    assert await heard(bot, QQ, DISCORD) == [True, True]


async def test_a_ban_reaches_no_operator_and_nobody_who_has_parted_or_not_yet_joined(bot):
    await bot.join(OPERATOR, QQ)
    await bot.join(QQ, OFFICIAL)
    await bot(OFFICIAL, "/account part")
    shown = await bot(STRANGER, f"/account join {code_in(await bot(QQ, '/account join'))}")
    await bot(QQ, f"/account confirm {number_in(bot.told[QQ])}")
    assert f"until lately: {OFFICIAL}" in await bot(OPERATOR, f"/ban add {QQ}")
    assert "banned" in await bot(STRANGER, f"/account confirm {number_in(shown)}")
    assert await heard(bot, QQ, OPERATOR, OFFICIAL, STRANGER) == [False, True, True, True]
    assert OPERATOR not in await bot(OPERATOR, "/ban list")


async def test_an_automatic_ban_spares_only_a_trusted_account(bot):
    await bot.join()
    await bot.join(QQ, OFFICIAL)
    await bot(OPERATOR, f"/ban trust {DISCORD}")
    await bot.engine.react(Happening("offended", bot.origin(QQ), {"bans": ["user"], "reason": "Rude"}))
    assert await heard(bot, QQ, OFFICIAL, DISCORD) == [False, False, True]
    await bot(DISCORD, f"/account part {OFFICIAL}")
    assert await heard(bot, OFFICIAL) == [False]


async def test_a_table_that_ignores_one_account_ignores_the_others(bot):
    earlier, later = "qq:12", "qq:13"
    await bot.join(QQ, earlier)
    await bot(OPERATOR, f"/botlist add {QQ}", GROUP)
    await bot.join(QQ, later)
    await bot(earlier, "/account part")
    assert await heard(bot, QQ, earlier, later, STRANGER, at=GROUP) == [False, False, False, True]
    assert earlier not in await bot(STRANGER, "/botlist", GROUP)
    await bot.join(QQ, OPERATOR)
    await bot(OPERATOR, f"/botlist del {QQ}", GROUP)
    assert await heard(bot, QQ, earlier, later, at=GROUP) == [True, True, True]


async def test_one_rate_limit(bot):
    await bot.join()
    bot.engine.rate_limiter = RateLimiter(4, bot.engine.clock)
    for user, line in ((QQ, "/bot"), (QQ, "/bot"), (DISCORD, "/bot"), (QQ, "/account part")):
        assert not (await bot(user, line)).startswith("✗")
    assert (await bot(DISCORD, "/bot")).startswith("✗")


async def test_one_quota_and_one_count_of_notes(bot, monkeypatch):
    monkeypatch.setattr(quota, "MAX_USER_BYTES", 8_000)
    await bot.join()
    line = f"/kv set diary {'x' * 5_000}"
    assert [(await bot.send(user, line)).ok for user in (QQ, DISCORD, STRANGER)] == [True, False, True]
    for _ in range(3):
        await bot(QQ, "/send Hello")
    await bot(QQ, "/account part")
    assert [(await bot.send(user, "/send Hello")).ok for user in (DISCORD, STRANGER)] == [False, True]


async def test_one_share_of_a_table(bot, monkeypatch):
    monkeypatch.setitem(quota.MAX_TABLE_BYTES, "values", 400_000)
    await bot.join(QQ, second := "qq:12")
    for number in range(8):
        await bot(QQ, f"/kv group set k{number} {'x' * 9_000}", GROUP)
    await bot(QQ, "/account part")
    line = f"/kv group set more {'x' * 9_000}"
    assert [(await bot.send(user, line, GROUP)).ok for user in (second, STRANGER)] == [False, True]


async def test_one_count_of_filtered_words(bot):
    await bot.join()
    level = next(level for level in LEVELS if Policy().rule(level).allowed and Policy().rule(level).measures)

    def hit(user):
        return bot.engine.store.transact(lambda view: _add_hit(view, user, level, bot.engine.clock()))

    assert not any([await hit(QQ) for _ in range(Policy().rule(level).allowed)])
    await bot(QQ, "/account part")
    assert await hit(DISCORD)


async def test_private_tables_share_one_budget_which_neither_parting_nor_forgetting_renews(model, tmp_path):
    bot = Bot(**model.settings, TABARD_DATA=str(tmp_path), TABARD_LLM_TABLE_BUDGET="20000")
    model.otherwise = lambda request: {**says("Hello."), "usage": {"total_tokens": 10_000}}
    await bot(QQ, "/gm Hello")
    await bot.join()
    await bot.join(QQ, OFFICIAL)
    assert "Hello." in await bot(DISCORD, "/gm Hello")
    assert "20,000 / 20,000" in await bot(QQ, "/story status")
    for line in ("/account part", "/forget me", "/forget me confirm"):
        await bot(OFFICIAL, line)
    for user in (QQ, DISCORD, OFFICIAL):
        assert (await bot(user, "/gm Hello")).startswith("✗")
    assert len(model.requests) == 2
    bot.wait(24 * 60)
    assert "Hello." in await bot(OFFICIAL, "/gm Hello")


async def everything_stored(store):
    ids = [PartitionId(kind, owner) for kind in ("users", "tables") for owner in await store.owners(kind)]

    def read(view):
        documents = [view.get(address) for id in ids for address in view.addresses(id)]
        return documents, [view.search(id, stream, list) for id in ids for stream in view.streams(id)]

    return to_json(await store.transact(read)).decode()


async def test_forgetting_waits_for_each_account_and_then_leaves_nothing(bot):
    await bot(QQ, "/pc new Mira")
    await bot.join()
    for line in ("/pc use Mira", "/st hp 9", "/campaign save one"):
        await bot(DISCORD, line, CHANNEL)
    await bot(OPERATOR, "/campaign save two", CHANNEL)
    await bot(QQ, "/account join")
    assert "joined accounts (1)" in await bot(QQ, "/forget me")
    assert "Nothing is deleted yet" in await bot(QQ, "/forget me confirm")
    bot.wait(11)
    await bot(DISCORD, "/forget me")
    assert "Nothing is deleted yet" in await bot(DISCORD, "/forget me confirm")
    assert "Mira" in await everything_stored(bot.engine.store)

    await bot(QQ, "/forget me")
    assert "Your data is deleted" in await bot(QQ, "/forget me confirm")
    stored = await everything_stored(bot.engine.store)
    assert not [trace for trace in (QQ, DISCORD, "Ann", "Mira") if trace in stored]


async def test_an_account_that_has_parted_is_forgotten_alone(bot):
    await bot(QQ, "/pc new Mira")
    await bot(DISCORD, "/pc new Rex")
    await bot.join()
    for user, other in ((DISCORD, "Mira"), (QQ, "Rex")):
        await bot(user, f"/pc use {other}", CHANNEL)
        await bot(user, "/st hp 9", CHANNEL)
    await bot(OPERATOR, "/campaign save one", CHANNEL)
    for line in ("/account part", "/forget me", "/forget me confirm"):
        await bot(QQ, line)
    stored = await everything_stored(bot.engine.store)
    assert not [trace for trace in (QQ, "Mira") if trace in stored]
    await bot(DISCORD, "/pc use Rex")
    assert await bot.value(DISCORD, "hp") == 9
