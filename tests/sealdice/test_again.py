"""Dry runs, reruns, newer backups, and imports that were cut off."""

import asyncio

import pytest

from tabard.store import Store, StoreError
from tabard_sealdice.storing import logs
from tests.support.sealdice import said


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr(logs, "_CHUNK_LINES", 2)


async def test_a_dry_run_reports_the_same_and_a_rerun_changes_nothing(host, bot):
    bot.group(501, logCurName="出航", logOn=False)
    dry = await host.bring(bot.backup(), is_dry_run=True)
    assert not host.stored() and not host.data.exists()
    assert await host.bring(bot.backup()) == dry
    assert "暂停" in await host.say(501, 2, ".log list")

    before = host.stored()
    again = await host.bring(bot.backup(is_windows=True))
    assert again.startswith("Here already") and "Left as they are" not in again
    assert host.stored() == before


async def test_a_newer_backup_brings_what_changed_there(host, bot):
    bot.sheet(5, "旧名", {"侦查": 20}, bound_in=[501], id="abc")
    bot.group(502, system="dnd5e", logCurName="酒馆", logOn=True)
    bot.log(502, "酒馆", [said(4, "Orla", "干杯")])
    await host.bring(bot.backup())

    bot.sheet(2, "苏青", {"侦查": 80})
    bot.sheet(5, "新名", {"侦查": 21}, id="abc")
    bot.bind(502, 4, "")
    bot.player(501, 3, "何叔")
    bot.group(502, system="coc7")
    bot.group_variables(501, {"$g潮汐": "落"})
    bot.log(501, "出航", [said(1, "船长", "靠岸。")])
    bot.file("decks/sea.json", {"海况": ["巨浪"]})
    bot.wording({"核心:骰子关闭": ["晚安"]})
    dry = await host.bring(bot.backup(), is_dry_run=True)
    assert await host.bring(bot.backup()) == dry and "Left as they are" not in dry

    assert "50/80" in await host.say(501, 2, ".ra 侦查", 50)
    assert "新名 · 侦查：失败（50/21）" in await host.say(501, 5, ".ra 侦查", 50)
    assert "旧名" not in await host.say(501, 5, ".pc list")
    assert "何叔" in await host.say(501, 3, ".r")
    assert "CoC" in await host.say(502, 4, ".set") and "17" not in await host.say(502, 4, ".kv list")
    assert "已结束" in await host.say(502, 4, ".log list")
    assert "落" in await host.say(501, 3, ".kv group get $g潮汐")
    page = await host.say(501, 3, ".log read 出航")
    assert (page.count("起风了。"), page.count("靠岸。")) == (1, 1)
    assert "巨浪" in (host.data / "decks/sea.json").read_text("utf-8")
    assert "晚安" in await host.say(501, 1, ".bot off", is_admin=True)


async def test_a_newer_backup_undoes_nothing_that_was_done_here(new_host, handed, bot):
    host = new_host("tabard", SUPERUSERS="1")
    await host.bring(bot.backup())
    for user, line in [
        (2, ".st 侦查90"),
        (2, ".pc del 备用"),
        (3, ".nn 阿何"),
        (1, ".setcoc 3"),
        (1, ".kv group set $g潮汐 平"),
        (1, ".team 水手 clear"),
        (1, ".log del 出航"),
        (1, ".ban rm 9"),
    ]:
        await host.say(501, user, line, is_admin=user == 1)
    await host.say(502, 4, ".init next")
    (host.data / "decks/sea.json").write_text('{"海况": ["mine"]}', "utf-8")
    (host.data / "censor/words.txt").unlink()
    played = host.stored()
    assert "In this import" not in await host.bring(bot.backup()) and host.stored() == played

    bot.sheet(2, "苏青", {"侦查": 10})
    bot.sheet(2, "备用", {"侦查": 11})
    bot.player(501, 3, "何叔")
    bot.group(
        501,
        cocRuleIndex=5,
        playerGroups={"水手": ["QQ:2"]},
        showGroupWelcome=True,
        groupWelcomeMessage="欢迎上船。",
    )
    bot.group_variables(501, {"$g潮汐": "落"})
    bot.group_variables(502, {}, [("巨魔", 3, 4)])
    bot.log(501, "出航", [said(1, "船长", "靠岸。")])
    bot.ban(9, reason="又刷屏")
    bot.file("decks/sea.json", {"海况": ["巨浪"]})
    bot.file("censor/words.txt", "#danger\n新词\n")
    report = await host.bring(bot.backup())

    assert "In this import" not in report and host.stored() == played
    assert "Named sheets: qq:2 苏青, qq:2 备用\n" in report and "Logs: qq:501 出航\n" in report
    assert "mine" in (host.data / "decks/sea.json").read_text("utf-8")
    assert not (host.data / "censor/words.txt").exists()


async def test_what_was_played_before_the_first_import_stays_in_play(host, bot):
    await host.say(501, 2, ".st 侦查11")
    await host.say(501, 3, ".st 聆听12")
    await host.say(502, 2, ".pc new 苏青")
    for _ in range(2):
        report = await host.bring(bot.backup())
        assert "Bindings: qq:501 qq:2\n" in report and "qq:502 (SealDice: .set dnd)\n" in report
    assert "50/11" in await host.say(501, 2, ".ra 侦查", 50)
    assert "50/12" in await host.say(501, 3, ".ra 聆听", 50)
    assert (await host.say(501, 2, ".pc list")).count("苏青 2") == 1
    await host.say(501, 3, ".pc tag SealDice 501")
    assert "50/58" in await host.say(501, 3, ".ra 聆听", 50)


async def test_a_later_campaign_is_left_alone(host, bot):
    await host.bring(bot.backup())
    await host.say(501, 1, ".campaign new 新团", is_admin=True)
    bot.group_variables(501, {"$g潮汐": "落"})
    bot.unbound(501, 3, {"聆听": 66})
    await host.bring(bot.backup())
    assert "潮汐" not in await host.say(501, 1, ".kv group list")
    await host.say(501, 1, ".campaign use default", is_admin=True)
    assert "落" in await host.say(501, 1, ".kv group list")
    assert "50/66" in await host.say(501, 3, ".ra 聆听", 50)


async def test_upgrading_sealdice_between_two_imports_duplicates_nothing(host, new_bot):
    await host.bring(new_bot(is_small=True, is_old=True).backup())
    assert "In this import" not in await host.bring(new_bot(is_small=True).backup())
    assert (await host.say(501, 2, ".pc list")).count("备用") == 1


class Dying(Store):
    commits, last = 0, None

    async def _persist(self, patches):
        if self.commits == self.last:
            self.last = None
            raise StoreError("killed")
        self.commits += 1


async def test_an_import_that_dies_at_any_commit_is_finished_by_the_next(new_host, handed, bot):
    whole, backup = new_host("whole", Dying()), bot.backup()
    await whole.bring(backup)
    assert whole.engine.store.commits > 6
    for commit in range(whole.engine.store.commits):
        host = new_host(str(commit), store := Dying())
        store.last = commit
        with pytest.raises(StoreError):
            await host.bring(backup)
        await host.bring(backup)
        assert host.stored() == whole.stored(), commit


async def test_play_goes_on_between_an_imports_commits(host, bot):
    bot.log(501, "长夜", [said(2, "苏青", f"第 {number} 句") for number in range(40)])
    importing, answers = asyncio.create_task(host.bring(bot.backup())), 0
    while not importing.done():
        answers += "侦查" in await host.say(600, 2, f".st 侦查{answers % 99}")
        await asyncio.sleep(0)
    assert answers > 20 and "Lines of logs: 44" in await importing
