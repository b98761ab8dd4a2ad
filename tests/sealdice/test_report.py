"""What the report tells the operator to look at, and what is in play where both bots have something."""

import re
from pathlib import Path

import pytest

from tabard.transfer.handover import KeywordReplies
from tabard.wording import catalog
from tests.support.sealdice import TOKEN


async def test_a_ban_and_trust_take_each_others_place(new_host, handed, bot):
    host = new_host("tabard", SUPERUSERS="1")
    bot.ban("QQ-Group:9")
    await host.bring(bot.backup())
    for rank in (30, -30, 30):
        bot.ban(9, rank)
        assert "Left as they are" not in await host.bring(bot.backup())
        assert bool(await host.say(501, 9, ".r")) == (rank > 0)
    assert await host.say(9, 2, ".r") is None

    await host.say(501, 1, ".ban rm 9")
    bot.ban(9)
    assert "黑名单：用户 qq:9\n" in await host.bring(bot.backup(), lang="zh")
    assert await host.say(501, 9, ".r")


@pytest.mark.parametrize("trial", [(".st 侦查10", ".undo"), (".st 侦查10", ".st clr"), (".pc new 试试",)])
async def test_an_empty_sheet_yields(host, bot, trial):
    bot.unbound(501, 2, {"侦查": 5})  # It lies dormant under the binding.
    bot.sheet(2, "苏青", {"侦查": 75}, bound_in=[501])
    for user in (2, 3):
        for line in trial:
            await host.say(501, user, line)
    report = await host.bring(bot.backup())
    assert "Left as they are" not in report and "go on with" not in report
    assert "50/75" in await host.say(501, 2, ".ra 侦查", 50)
    assert "50/58" in await host.say(501, 3, ".ra 聆听", 50)
    assert "SealDice" not in await host.say(501, 3, ".pc list")

    await host.say(501, 3, ".pc new 新人")
    await host.bring(bot.backup())
    assert "新人" in await host.say(501, 3, ".r")


async def test_the_report_says_how_to_reach_a_sheet_that_is_not_in_play(host, bot):
    bot.unbound(501, 5, {"聆听": 33})
    for user, line in [(2, ".pc new 苏青"), (5, ".pc new 阿五"), *((n, ".st 聆听12") for n in (2, 3, 5))]:
        await host.say(501, user, line)
    report = await host.bring(bot.backup())
    assert "qq:501 qq:3 老何: it is in .pc list, so send .pc tag SealDice 501\n" in report

    advice = re.findall(r"qq:501 qq:(\d).* so send (.*)", report)
    assert [user for user, _ in advice] == ["2", "3", "5"]
    for user, line in advice:
        assert "50/12" in await host.say(501, user, ".ra 聆听", 50)
        await host.say(501, user, line)
    assert "50/75" in await host.say(501, 2, ".ra 侦查", 50)
    assert "50/58" in await host.say(501, 3, ".ra 聆听", 50)
    assert "50/33" in await host.say(501, 5, ".ra 聆听", 50)
    assert "go on with" not in await host.bring(bot.backup())


@pytest.mark.parametrize("is_missing", [False, True])
async def test_replies_are_off_if_their_switch_cannot_be_read(new_host, handed, bot, is_missing):
    host = new_host("tabard", SUPERUSERS="1")
    bot.file("default/serve.yaml", "[")
    if is_missing:
        (bot.folder / "data/default/serve.yaml").unlink()
    report = await host.bring(bot.backup())
    assert KeywordReplies(False) in handed and "Keyword replies: off\n" in report
    assert ".admin replies on\n" in report and "links:\n  default/serve.yaml" in report

    bot.configure(customReplyConfigEnable=True)
    assert "Keyword replies: on\n" in await host.bring(bot.backup())
    assert KeywordReplies(True) in handed

    handed.clear()
    bot.file("default/serve.yaml", "[")  # With no new reply file, what is known of the switch holds.
    assert ".admin replies on" not in await host.bring(bot.backup())
    assert KeywordReplies(False) not in handed


async def test_settings_that_do_not_come_are_named(host, bot):
    bot.configure(commandPrefix=[".", "。", "!", "！", "/"], friendAddComment="", censorFilterRegexStr="")
    report = await host.bring(bot.backup(), is_dry_run=True, lang="zh")
    assert "serve.yaml" not in report and "自定义回复开关：关闭\n  敏感词拦截：关闭\n" in report

    bot.configure(
        commandPrefix=[".", "#", "骰"],
        censorFilterRegexStr=r"\s",
        refuseGroupInvite=True,
        trustOnlyMode=True,
        friendAddComment=TOKEN,
    )
    report = await host.bring(bot.backup())
    for line in (
        'commandPrefix "#" "骰"',
        "censorFilterRegexStr",
        "refuseGroupInvite → TABARD_GROUP_INVITES=decline",
        "trustOnlyMode → TABARD_GROUP_INVITES=decline",
        "friendAddComment → TABARD_FRIEND_PASSPHRASE",
    ):
        assert f"  serve.yaml: {line}\n" in report
    assert TOKEN not in report


@pytest.mark.parametrize("lang", ["en", "zh"])
async def test_what_is_broken_has_a_name_that_the_operator_knows(host, bot, lang):
    bot.put("attrs", id="x7Kq", data=b"{", owner_id="QQ:3", name="坏卡")
    for name in (
        "decks/bad.json",
        "helpdoc/bad.json",
        "censor/bad.toml",
        "default/extensions/reply/bad.yaml",
    ):
        bot.file(name, "{")
    report = await host.bring(bot.backup(), lang=lang)
    assert "QQ:3 坏卡\n" in report and "x7Kq" not in report
    for name in ("decks/bad.json", "helpdoc/bad.json", "censor/bad.toml", "replies/bad.yaml"):
        assert f" {name}" in report


def test_the_console_never_scrolls_a_list_of_counts():
    css = (Path(__file__).parents[2] / "plugins/tabard_web/static/console/console.css").read_text("utf-8")
    [selector] = re.findall(r"(\.report[^{]*)\{[^}]*max-height", css)
    kinds = sum(key.startswith("sealdice.kind.") for key in catalog)
    assert int(re.search(r"nth-child\((\d+)\)", selector)[1]) > kinds


async def test_a_dnd_skill_is_shown_as_it_is_rolled(host, bot):
    await host.bring(bot.backup())
    for name, shown in {
        "运动": "+6",
        "力量豁免": "+6",
        "敏捷豁免": "+2",
        "隐匿": "+9（含额外加值 +1）",
    }.items():
        assert (await host.say(502, 4, f".st show {name}")).endswith(shown)
    for others in ("all", "9", "运动 隐匿"):
        assert "+9（含额外加值 +1）" in await host.say(502, 4, f".st show {others}")
    await host.say(502, 4, ".team 队 add @4", is_admin=True)
    assert "+6 Orla" in await host.say(502, 4, ".team 队 运动")
    assert "隐匿 = 1" in await host.say(502, 4, ".kv get 隐匿")
    assert "+0" not in await host.say(502, 5, ".st show 运动")


async def test_a_variable_is_no_skill(host, bot):
    bot.unbound(501, 3, dict.fromkeys(["力量", "体质", "体型", "敏捷", "外貌", "智力", "意志", "教育"], 50))
    bot.user_variables(3, {"$m好感": 70})
    await host.bring(bot.backup())
    [line] = [each for each in (await host.say(501, 2, ".st show")).splitlines() if "$m好感" in each]
    assert "技能" not in line and "侦查" not in line
    assert "30/70" in await host.say(501, 3, ".ra $m好感", 30)
    assert "$m好感" not in await host.say(501, 3, ".en")
    review = await host.say(501, 3, ".limits check")
    assert "审卡通过" in review and "$m好感" not in review
