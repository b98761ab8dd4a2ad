"""Joined accounts share their named characters, each of which stays its maker's."""

import pytest

from tabard.store.factory import open_store
from tabard.transfer.formats.tabard import ExportFile, export
from tabard.transfer.work import Work
from tests.support.accounts import CHANNEL, DISCORD, GROUP, OPERATOR, QQ, STRANGER, Bot


@pytest.fixture
async def bot(bot):
    await bot(QQ, "/pc new Mira")
    await bot(QQ, "/st hp 10 hpmax 10 level 1 dex 14")
    await bot.join()
    return bot


async def test_a_character_is_live_on_both_and_goes_back_as_it_is(bot):
    await bot(DISCORD, "/pc use Mira", CHANNEL)
    await bot(DISCORD, "/st hp-3", CHANNEL)
    await bot(DISCORD, "/pc rename Mira Myra", CHANNEL)
    await bot(DISCORD, "/pc copy Twin", CHANNEL)
    assert "hp 10 → 7" in await bot(QQ, "/st show hp")
    assert await bot.characters(QQ) == ["Myra", "Twin"]
    assert "Ann," not in await bot(DISCORD, "/campaign show", CHANNEL)

    await bot(QQ, "/account part")
    assert (await bot.characters(QQ), await bot.characters(DISCORD)) == (["Myra"], ["Twin"])
    assert (await bot.value(QQ, "hp"), await bot.value(DISCORD, "hp", CHANNEL)) == (7, None)
    await bot.join()
    assert await bot.value(DISCORD, "hp", CHANNEL) == 7


async def test_the_maker_is_not_put_on_the_roster_of_a_table_where_they_never_played(bot):
    for line in ("/pc use Mira", "/st hp-1", "/pc rename Myra", "/pc del Myra"):
        await bot(DISCORD, line, CHANNEL)
    await bot(OPERATOR, "/undo", CHANNEL)
    origin = bot.origin(DISCORD, CHANNEL)
    assert QQ not in await bot.engine.store.transact(
        lambda view: bot.engine.view(view, origin).roster.players
    )
    assert await bot.value(QQ, "hp") == 9


async def test_namesakes_keep_their_names_and_are_told_apart(bot):
    assert (await bot(DISCORD, "/pc new mira")).startswith("✗")
    await bot(QQ, '/pc copy Mira "Mira 2"')
    await bot(QQ, "/account part")
    await bot(DISCORD, "/pc new Mira")
    await bot(DISCORD, "/st hp 1")
    await bot.join()
    assert await bot.characters(DISCORD) == ["Mira", "Mira 3", "Mira 2"]
    await bot(DISCORD, "/pc use Mira 3")
    await bot(DISCORD, "/pc save")
    assert await bot.value(DISCORD, "hp") == 10
    await bot(DISCORD, "/pc use Mira")
    assert await bot.value(DISCORD, "hp") == 1
    assert (await bot(DISCORD, '/pc rename Mira "Mira 2"')).startswith("✗")
    await bot(QQ, "/account part")
    assert (await bot.characters(QQ), await bot.characters(DISCORD)) == (["Mira", "Mira 2"], ["Mira"])


async def test_deleting_and_undoing_from_the_other_account(bot):
    await bot(DISCORD, "/pc use Mira", CHANNEL)
    await bot(QQ, "/pc del Mira")
    assert "deleted at another table" in await bot(DISCORD, "/st", CHANNEL)
    await bot(QQ, "/undo")
    await bot(DISCORD, "/pc del Mira", CHANNEL)
    assert await bot.characters(QQ) == []
    await bot(DISCORD, "/undo", CHANNEL)
    assert await bot.value(QQ, "hp") == 10


async def test_a_snapshot_rewinds_a_shared_character_until_it_has_gone_back(bot):
    for line in ("/pc use Mira", "/campaign save one", "/st hp-4", "/campaign restore one"):
        assert not (await bot(DISCORD, line)).startswith("✗")
    assert await bot.value(QQ, "hp") == 10
    await bot(DISCORD, "/st hp-2")
    await bot(QQ, "/account part")
    assert "gone back" in await bot(DISCORD, "/undo")
    assert not (await bot(DISCORD, "/campaign restore one")).startswith("✗")
    assert await bot.value(QQ, "hp") == 8


async def test_an_export_names_the_maker_and_an_import_joins_nobody(bot, tmp_path):
    await bot(DISCORD, "/pc use Mira", CHANNEL)
    exported = await Work(bot.engine, CHANNEL).at(CHANNEL, export)
    other = Bot(TABARD_DATA=str(tmp_path))
    await ExportFile("table.json", exported.model_dump()).store(Work(other.engine, CHANNEL))
    assert (await other.characters(QQ), await other.characters(DISCORD)) == (["Mira"], [])
    await other.join()
    assert await other.value(DISCORD, "hp", CHANNEL) == 10


async def test_two_accounts_that_play_one_character_at_a_table_are_one_member_of_the_party(bot):
    second = "qq:12"
    await bot.join(QQ, second)
    for user in (second, QQ):
        await bot(user, "/pc use Mira", GROUP)
    await bot(STRANGER, "/st hp 5 level 1", GROUP)
    for user in (QQ, second):
        assert "Mira" in await bot(user, "/st hp-1", GROUP)
        assert "Mira" in await bot(user, "/init join", GROUP, dice=[15])
    await bot(STRANGER, "/init join", GROUP, dice=[2])
    assert (await bot(STRANGER, "/init", GROUP)).count("Mira") == 1
    await bot(OPERATOR, "/init next", GROUP)
    assert "Bob" in await bot(QQ, "/init next", GROUP)

    await bot(OPERATOR, "/xp 100 party", GROUP)
    await bot(OPERATOR, "/st hp-1 @Mira", GROUP)
    assert [await bot.value(QQ, key, GROUP) for key in ("hp", "xp")] == [7, 100]
    assert (await bot(STRANGER, "/st hp-1 @Mira", GROUP)).startswith("✗")
    await bot(OPERATOR, "/keeper lock", GROUP)
    for user, line in ((QQ, "/st hp 99"), (second, "/st hp 99"), (QQ, "/pc del Mira")):
        assert "locked" in await bot(user, line, GROUP)


@pytest.mark.parametrize("kind", ["files", "postgres"])
async def test_the_accounts_outlast_a_restart_and_a_restore(kind, tmp_path, request):
    url = request.getfixturevalue("url") if kind == "postgres" else None
    bot = Bot(store := open_store(tmp_path / "data", url))
    await bot(QQ, "/pc new Mira")
    await bot.join()
    await store.back_up(backup := tmp_path / "backup.zip")
    await bot(QQ, "/account part")
    await store.close()

    bot = Bot(store := open_store(tmp_path / "data", url))
    assert await bot.characters(DISCORD) == []
    await store.restore(backup)
    assert await bot.characters(DISCORD) == ["Mira"]
    await store.close()
