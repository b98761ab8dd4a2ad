"""What players and the operator find after one import."""

import re
import tomllib
from pathlib import Path

import pytest

import tabard_sealdice
from tabard.doors import Switches
from tabard.engine.acceptance import Acceptance
from tabard.game import Owner
from tabard.transfer.handover import CardLayout, CommandShortcut, FilterPolicy, KeywordReplies, Welcome
from tabard.wording import catalog
from tests.support.sealdice import BOT, COC_CARD, START, TOKEN, Script, Skill, answered, said

PLUGIN = Path(tabard_sealdice.__file__).parent


async def document(host, kind, table):
    return await host.engine.store.transact(lambda transaction: kind.find(Owner(transaction, table)))


@pytest.mark.parametrize("form", ["backup", "windows", "folder", "old"])
async def test_players_go_on_from_every_form(host, new_bot, form):
    bot = new_bot(is_small=True, is_old=form == "old")
    await host.bring(bot.saved() if form == "folder" else bot.backup(is_windows=form == "windows"))

    assert "苏青 · 侦查：大成功（5/75）" in await host.say(501, 2, ".ra 侦查", 5)  # By house rule 1.
    assert "苏青 掷出了 6" in await host.say(501, 2, ".r 鱼叉伤害", 4)
    assert "老何 · 聆听：成功（50/58）" in await host.say(501, 3, ".ra 聆听", 50)
    assert "船长 掷出了 7" in await host.say(501, 1, ".r", 7)
    assert "备用" in await host.say(502, 2, ".pc list")
    assert "62 苏青\n41 老何" in await host.say(501, 1, ".team 水手 理智")
    assert "$m好感 = 7" in await host.say(501, 2, ".kv get $m好感")
    assert "$g潮汐 = 涨" in await host.say(501, 3, ".kv group get $g潮汐")
    assert "风平浪静" in await host.say(501, 3, ".draw 海况")

    for check, total in {"运动": 16, "隐匿": 19, "察觉": 12, "力量豁免": 16, "敏捷豁免": 12}.items():
        assert re.search(rf"Orla.*\b{total}\b", await host.say(502, 4, f".rc {check}", 10)), check
    assert re.search(r"18 地精\n12 Orla · HP 17/31", await host.say(502, 4, ".init"))
    assert "地精" in await host.say(502, 4, ".init next")
    assert "1/3" in await host.say(502, 4, ".ss")

    assert await host.say(501, 9, ".r") is None
    assert await host.say(502, 77, ".r") is None
    assert await host.say(501, 8, ".r")  # Only warned.
    assert await document(host, Acceptance, "qq:502")
    assert "豹豹睡了" in await host.say(501, 1, ".bot off", is_admin=True)


async def test_the_report_counts_and_names(host, bot, handed):
    report = await host.bring(bot.backup())
    for line in ("Groups: 2", "Named sheets: 3", "Unbound sheets: 1", "Lines of logs: 4", "Bans: 1"):
        assert f"\n  {line}\n" in report
    assert "no scripts:\n  default/scripts/sign-in.js\n" in report
    assert "stay out of the logs: 3" in report
    assert "masters are qq:1." in report and "SUPERUSERS=1 in .env" in report

    none = frozenset()
    thresholds = {"notice": 5, "caution": 0, "warning": 0, "danger": 0}
    measures = {"notice": {"warn"}, "caution": none, "warning": none, "danger": {"notify", "ban_user"}}
    assert FilterPolicy(True, "replies", thresholds, measures) in handed
    for thing in (KeywordReplies(True), Welcome("欢迎上船。", True), CardLayout("qq:2", COC_CARD)):
        assert thing in handed
    for name, source in {
        "replies": "default/extensions/reply",
        "censor": "censor",
        "helpdoc": "helpdoc",
    }.items():
        [original] = (bot.folder / "data" / source).iterdir()
        assert (host.data / name / original.name).read_bytes() == original.read_bytes()


async def test_no_token_is_copied_and_the_source_stays_as_it_was(host, bot):
    def files(folder):
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = files(bot.saved())
    report = await host.bring(bot.folder)
    assert files(bot.folder) == before
    assert TOKEN not in report + repr(host.stored())
    assert not any(TOKEN.encode() in content for content in files(host.folder).values())


async def test_the_chinese_report_has_no_english_sentence(new_host, handed, bot):
    bot.ban("KOOK:5")
    report = await new_host("zh", SUPERUSERS="1").bring(bot.backup(), lang="zh")
    assert "角色卡：3" in report and "KOOK：1" in report and "他们已经是这里的骰主了" in report
    assert not re.search("[a-z]+ [a-z]+ [a-z]+", report)


def test_every_reason_and_kind_has_words_and_every_match_a_phrase():
    code = "".join(path.read_text("utf-8") for path in PLUGIN.rglob("*.py"))
    keys = [f"sealdice.left_out.{each}" for each in re.findall(r'leave_out\(\s*"(\w+)"', code)]
    keys += [f"sealdice.kind.{each}" for each in re.findall(r'\.(?:store|hand_over)\(\s*"(\w+)"', code)]
    matches = tomllib.loads((PLUGIN / "reading/phrases.toml").read_text("utf-8"))
    keys += [key for match in matches.values() for key in match["keys"]]
    assert len(keys) > 60 and [key for key in keys if key not in catalog] == []


async def test_a_groups_switches_and_rules(host, new_bot):
    bot = new_bot(accounts=(BOT, 900002))
    bot.group(1, active=False)
    bot.group(2, diceIdActiveMap={"QQ:5": True})  # An account that the bot no longer has.
    bot.group(3, off=["reply", "deck", "dnd5e"], cocRuleIndex=11, diceSideNum=12)
    bot.group(4, off=["coc7"])
    bot.group(5, system="fate", cocRuleIndex=20)
    bot.group(12, system="忍神")
    bot.group("DISCORD-CH-Group:6", diceIdActiveMap={"DISCORD:7": True})
    bot.unbound("DISCORD-CH-Group:6", "DISCORD:8", {"侦查": 44})
    bot.unbound("PG-QQ:9", 9, {"侦查": 33})
    bot.user_variables(10, {"$m签到": 2, "$m:alias:侦": ".ra 侦查"})
    bot.ban("QQ-Group:11")
    report = await host.bring(bot.backup())

    assert [await host.say(group, 1, ".r") for group in (1, 2, 11)] == [None] * 3
    switches = await document(host, Switches, "qq:3")
    assert (switches.features_off, switches.accounts) == (["reply", "deck"], {"900002": False})
    assert "1d12" in await host.say(3, 1, ".r") and "dg" in await host.say(3, 1, ".setcoc")
    assert "D&D" in await host.say(4, 1, ".set")
    assert not (await document(host, Switches, "qq:4")).features_off
    assert "1d100" in await host.say(5, 1, ".r") and "qq:5: fate\n  qq:5: .setcoc 20" in report
    assert "规则：忍神" in await host.say(12, 1, ".set") and "忍神" not in report
    assert "10/44" in await host.say(6, 8, "/ra 侦查", 10, platform="discord")
    assert "10/33" in await host.say(None, 9, ".ra 侦查", 10)
    assert "$m签到 = 2" in await host.say(None, 10, ".kv list")


async def test_shortcuts_are_handed_over_and_are_no_variables(host, bot, handed):
    bot.user_variables(2, {"$m:alias:侦": ".ra 侦查"})
    bot.group_variables(501, {"$g:alias:听": ".ra 聆听", "$g:alias:掷": ".r 3"})
    await host.bring(bot.backup())
    assert (
        CommandShortcut("qq:2", "侦", ".ra 侦查") in handed
        and CommandShortcut(None, "听", ".ra 聆听") in handed
    )
    assert "50/75" in await host.say(501, 2, ".&侦", 50) and "50/58" in await host.say(501, 3, ".&听", 50)
    assert "掷出了 3" in await host.say(501, 3, ".&掷")
    assert "alias" not in await host.say(501, 2, ".kv list") + await host.say(501, 2, ".kv group list")


async def test_formulas_and_dnd_values_come_to_the_same_numbers(host, new_bot):
    bot = new_bot()
    bot.group(1, system="dnd5e")
    values = {
        **{"力量": 17, "敏捷": 14, "感知": 12, "等级": 9, "hp": 0, "hpmax": 20, "DSS": 1, "DSF": 2},
        "负重": Script("力量*15"),
        "巨斧": Script("1d12+力量调整值+this.魔法", {"魔法": 1}),
        "巧手": 7,
        "洞悉": Skill("感知", 1),
        "$buff_洞悉": Skill("感知", 0, 4),
        "$buff_hp": 5,
        "背包": ["绳子", {"金币": 3}],
        "判定": Script("力量 > 10 ? 1 : 2"),
        "别的": Script("this.无 + 1"),
    }
    bot.unbound(1, 2, values, "dnd5e")
    report = await host.bring(bot.backup())

    assert "掷出了 255" in await host.say(1, 2, ".r 负重")
    assert "掷出了 10" in await host.say(1, 2, ".r 巨斧", 6)
    assert re.search(r"\b17\b", await host.say(1, 2, ".rc 巧手", 10))
    assert re.search(r"\b17\b", await host.say(1, 2, ".rc 洞悉", 10))
    assert "= 5" in await host.say(1, 2, ".kv get thp")
    assert "成功 2/3，失败 2/3" in await host.say(1, 2, ".ds", 15)
    assert '["绳子", {"金币": 3}]' in await host.say(1, 2, ".kv get 背包")
    assert "comes:\n  qq:1 qq:2: 判定 = 力量 > 10 ? 1 : 2\n  qq:1 qq:2: 别的 = this.无 + 1\n" in report


async def test_logs_read_as_they_did_and_keep_no_hidden_roll(host, bot):
    later = START + 600
    lines = [
        said(
            2,
            "苏青",
            "[CQ:reply,id=4][CQ:at,qq=2]看&#91;这&#93;[CQ:image,file=a,url=https://x.example/?rkey=KEY]",
        ),
        said(3, "老何", "撤回了的话", is_removed=True),
        said(1, "船长", "。rah 心理学 他在说谎", is_removed=True),  # With no number, and an unmarked result.
        answered("悄悄检定", 7),
        answered("秘密甲", 7),
        answered("来自群<船>(501)的暗骰:\n秘密乙", 8),
        answered("秘密丙", 9, hide=True),
        said(3, "老何", ".r", 7, at=later),  # SealDice has restarted, and uses the number again.
        answered("老何掷出了 12", 7, later),
    ]
    bot.log(501, "第二夜", lines)
    bot.group(501, logCurName="第二夜", logOn=True)
    await host.bring(bot.backup())

    await host.say(501, 3, "接着走。")
    page = await host.say(501, 3, ".log read")
    assert page.splitlines()[1:] == [
        "苏青：@2 看[这][图片]",
        "老何：.r",
        "豹豹：老何掷出了 12",
        "老何：接着走。",
    ]
    first = await host.say(501, 3, ".log read 出航")
    assert "起风了。" in first and "87" not in first and ".rh" not in first
    assert re.search("苏青.*成功 1", await host.say(501, 3, ".log stat 出航"))
    await host.say(501, 3, ".log get 出航 ic")
    [exported] = (host.data / ".exports").iterdir()
    assert "困难成功" in exported.read_text("utf-8") and "倒杯水" not in exported.read_text("utf-8")


async def test_only_changed_wording_comes_and_the_operators_own_stays(host, bot):
    host.data.mkdir(parents=True)
    own = '[zh]\n"bot.on" = "我自己的开场白，不要改动它"\n[en.level]\nfailure = "Alas"\n'
    (persona := host.data / "persona.toml").write_text(own, "gbk")
    entries = {
        "核心:骰子开启": ["海豹来了"],
        "核心:骰点": [("{$t原因句子}{$t玩家}扔出**{$t结果文本}\\n喵", 3), ("不会选到", 0), ("{% 脚本 %}", 1)],
        "COC:判定_失败": ["可惜"],
        "COC:判定_成功_普通": ["成功"],
        "日志:记录_结束": ["{$t没有的}"],
        "核心:骰子保存设置": ["存好了"],
    }
    bot.wording(entries)
    report = await host.bring(bot.backup())

    assert "苏青扔出＊＊7\n喵" in await host.say(501, 2, ".r", 7)
    assert "own replies are used: 1\n" in report
    assert "可惜" in await host.say(501, 2, ".ra 侦查", 90)
    assert "我自己的" in await host.say(501, 1, ".bot on", is_admin=True)
    assert persona.read_text("utf-8").endswith(own) and "level.success" not in persona.read_text("utf-8")
    assert (
        "Phrases in persona.toml: bot.on\n" in report and "lacks:\n  核心:骰点\n  日志:记录_结束\n" in report
    )
