"""Two accounts are joined only when each has seen the other in private, and has said yes."""

from dataclasses import replace

from tabard.actions import Message, Trait, as_text, registry
from tabard.game import MAX_ACCOUNTS, Speaker, accounts_of
from tabard.game.accounts import OtherAccounts
from tabard.game.records.document import Owner
from tests.support.accounts import DISCORD, GROUP, OFFICIAL, OPERATOR, QQ, STRANGER, code_in, join, number_in


async def introduce(bot, first=QQ, second=DISCORD):
    """The number that each side is shown."""
    shown = await bot(second, f"/account join {code_in(await bot(first, '/account join'))}")
    return number_in(bot.told[first]), number_in(shown)


async def test_each_side_sees_the_other_and_confirms_with_its_own_number(bot):
    code = code_in(await bot(QQ, "/account join"))
    assert "hasn't sent the code" in await bot(QQ, "/account confirm")
    assert "own code" in await bot(QQ, f"/account join {code}")
    wide = "".join(chr(ord(c) + 0xFEE0) for c in code.upper()).replace("－", " ")
    shown = await bot(DISCORD, f"/account join {wide}")
    assert "qq:11 (Ann)" in shown and "discord:22 (Annie)" in bot.told[QQ]
    assert await bot(QQ, "/account confirm") == await bot(QQ, "/account") == bot.told[QQ]

    assert "Confirmed here" in await bot(DISCORD, f"/account confirm {number_in(shown)}")
    assert "isn't the number" in await bot(QQ, f"/account confirm {number_in(shown)}")
    confirmation = f"/account confirm {number_in(bot.told[QQ])}"
    assert "in private" in await bot(QQ, confirmation, GROUP)
    assert "now joined" in await bot(QQ, confirmation) and "now joined" in bot.told[DISCORD]
    assert await bot.joined_to(QQ) == [DISCORD]
    assert DISCORD not in as_text((await bot.send(QQ, "/account", GROUP)).public)


async def test_in_chinese(bot):
    bot.lang = "zh"
    shown = await bot(OFFICIAL, f"。账号 绑定{code_in(await bot(QQ, '.账号 绑定'))}")
    await bot(OFFICIAL, f".账号 确认 {number_in(shown)}")
    assert "绑定成功" in await bot(QQ, f".账号确认{number_in(bot.told[QQ])}")
    assert "已解绑 qqbot:A1B2（安）" in await bot(QQ, ".账号 解绑 １")


async def test_a_code_that_was_typed_in_a_group_or_used_or_left_too_long_is_dead(bot):
    shown, used = [code_in(await bot(user, "/account join")) for user in (QQ, OFFICIAL)]
    await bot(QQ, f"/account join {shown}", GROUP)
    await bot(DISCORD, f"/account join {used}")
    old = code_in(await bot(OPERATOR, "/account join"))
    for code, minutes in ((shown, 0), (used, 0), (old, 11)):
        bot.wait(minutes)
        assert "wrong, used or over" in await bot(STRANGER, f"/account join {code}")


async def test_a_thief_of_the_code_joins_nobody(bot):
    _, thiefs = await introduce(bot, QQ, STRANGER)
    await bot(STRANGER, f"/account confirm {thiefs}")
    assert STRANGER in await bot(QQ, "/account confirm")
    await bot(QQ, "/account cancel")
    assert "No joining" in await bot(STRANGER, f"/account confirm {thiefs}")
    assert await bot.joined_to(QQ) == []


async def test_guessing_is_bounded(bot):
    for guess in range(5):
        await bot(STRANGER, f"/account join {guess:012}")
    bot.wait(6)
    line = f"/account join {code_in(await bot(QQ, '/account join'))}"
    assert "Too many wrong tries" in await bot(STRANGER, line)
    bot.wait(5)
    assert "Is this you?" in await bot(STRANGER, line)


async def test_every_account_on_the_other_side_is_shown_and_parting_leaves_the_rest_joined(bot):
    await bot.join(DISCORD, OFFICIAL)
    own, others = await introduce(bot)
    assert DISCORD in bot.told[QQ] and OFFICIAL in bot.told[QQ]
    await bot(QQ, f"/account confirm {own}")
    await bot.join(OFFICIAL, STRANGER)  # Not what was confirmed.
    assert "isn't the number" in await bot(DISCORD, f"/account confirm {others}")
    assert "Confirmed here" in await bot(
        DISCORD, f"/account confirm {number_in(await bot(DISCORD, '/account'))}"
    )
    await bot(QQ, f"/account confirm {number_in(await bot(QQ, '/account'))}")

    assert "none of your accounts" in await bot(QQ, f"/account part {OPERATOR}")
    await bot(QQ, f"/account part {STRANGER}")
    assert sorted(await bot.joined_to(OFFICIAL)) == [DISCORD, QQ] and await bot.joined_to(STRANGER) == []
    assert "Parted" in bot.told[STRANGER]


async def test_the_limit_counts_accounts_that_have_just_parted(bot):
    for number in range(1, MAX_ACCOUNTS):
        await bot.join(QQ, f"qq:{100 + number}")
    await bot("qq:101", "/account part")
    line = f"/account join {code_in(await bot(QQ, '/account join'))}"
    assert f"up to {MAX_ACCOUNTS} accounts" in await bot(DISCORD, line)
    bot.wait(24 * 60)
    assert "now joined" in await join(bot, QQ, DISCORD)
    assert not await bot.engine.store.transact(lambda view: OtherAccounts.exists(Owner(view, "qq:101")))


async def test_restoring_one_users_file_joins_nobody_again(bot):
    await bot.join()
    saved = await bot.engine.store.transact(lambda view: OtherAccounts.load(Owner(view, QQ)))
    await bot(DISCORD, "/account part")
    await bot.engine.store.transact(lambda view: saved.save(Owner(view, QQ)))
    assert await bot.engine.store.transact(lambda view: accounts_of(view, QQ)) == [QQ]


async def test_rank_and_being_an_operator_stay_with_each_account(bot):
    await bot.join(OPERATOR, QQ)
    for line in ("/ban list", "/bot off", "/keeper lock"):
        assert (await bot(QQ, line, GROUP)).startswith("✗")
        assert not (await bot(OPERATOR, line.replace("off", "on"), GROUP)).startswith("✗")


async def test_no_model_token_guest_or_anonymous_speaker_reaches_the_command(bot):
    for action in registry.command("account"):
        assert action.tool is None and action.traits == Trait.BEYOND_TABLE
    for speaker in (Speaker("web:abc", "Eve"), Speaker("qq:80000000", "Masked", is_anonymous=True)):
        reply = await bot.engine.hear(Message(replace(bot.origin(QQ), speaker=speaker), "/account join"))
        assert not reply.ok


async def test_a_roll_reads_only_its_table_its_user_and_the_bots_own_data(bot, monkeypatch):
    await bot.join()
    await bot(STRANGER, "/pc new Rex", GROUP)
    read, partition = set(), bot.engine.store.partition
    monkeypatch.setattr(bot.engine.store, "partition", lambda id, by: read.add(id.owner) or partition(id, by))
    await bot(STRANGER, "/r", GROUP, dice=[3])
    assert read - {"bot:bans"} == {GROUP, STRANGER, "bot:tabard"}
