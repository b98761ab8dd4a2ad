"""A persona at work: at a table, in the real process, and beside a model."""

import json

import pytest

from tabard.actions.reply import as_text
from tabard.wording import catalog, voice
from tests.support.model import call, calls, says
from tests.support.onebot import event
from tests.support.process import tabard
from tests.support.transcript import new_terminal

OPERATOR = 7


@pytest.fixture(autouse=True)
def stock_voice_afterwards(monkeypatch):
    monkeypatch.setattr(voice, "variants", {})


async def test_variants_use_up_no_dice_and_saving_the_file_is_enough(tmp_path):
    terminal, file = new_terminal(TABARD_DATA=str(tmp_path)), tmp_path / "persona.toml"

    async def roll():
        terminal.steer(":dice 6 5")
        return as_text((await terminal.send("/roll 2d6")).public).splitlines()[0]

    file.write_text('roll.openly = ["a {total}", "b {total}"]')
    assert {await roll() for _ in range(40)} == {"a 11", "b 11"}
    file.write_text('roll.openly = "c {total}"')
    assert await roll() == "c 11"
    file.unlink()
    assert await roll() == "A rolled 11"


async def test_a_model_is_told_the_same_whatever_the_persona(tmp_path, model):
    async def requests():
        model.requests.clear()
        tools = [
            call("bout_of_madness", id="call_1"),
            call("kv_read", id="call_2", key="nothing"),
            call("roll_dice", id="call_3", expression="1+"),
        ]
        model.script = [*map(calls, tools), says("Done.")]
        terminal = new_terminal(TABARD_DATA=str(tmp_path), **model.settings)
        terminal.system = "coc"
        terminal.steer(":dice 1 1 1")
        assert (await terminal.send("/gm go")).ok
        return json.dumps(model.requests)

    stock = await requests()
    (tmp_path / "persona.toml").write_text("\n".join(f'"{key}" = "MEOW"' for key in catalog))
    assert await requests() == stock
    assert len(voice.variants) == 2 * len(list(catalog))


def test_it_works_in_the_terminal_with_no_driver(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/persona.toml").write_text(
        'roll.openly = "Meow {total}"\nqq.not_delivered = "x"\nnope = "x"'
    )
    typed = b"/roll 3\n/persona\n/persona find Meow 3\n/persona defaults\n:as B\n/persona\n"
    run = tabard(tmp_path, "chat", "--json", stdin=typed, TABARD_LANG="en")
    roll, check, found, _, refusal = (json.loads(line)["text"] for line in run.stdout.splitlines())
    assert roll.startswith("Meow 3")
    assert check.endswith("nope: no reply has this key. Look for it with /persona find WORDS.")
    assert "qq." not in check
    assert found.startswith('[en]\n"roll.openly" = "{name} rolled **{total}**"')
    assert "operator" in refusal
    assert '"roll.openly" = "{name} 掷出了' in (tmp_path / "data/persona.defaults.toml").read_text("utf-8")


async def test_an_operator_rewords_a_running_bot_over_onebot(tmp_path, start_bot, connect):
    bot = await start_bot(SUPERUSERS=str(OPERATOR), TABARD_RATE_LIMIT="0")
    qq, file = await connect(bot), tmp_path / "data/persona.toml"
    stock = await qq.say(".r 3", group=1)
    found = await qq.say(f".persona find {stock}", user=OPERATOR)
    entry = "\n".join(found.splitlines()[:2]).replace("掷出了", "[CQ:at,qq=all] 喵出了")
    file.write_bytes(
        f'{entry}\n"qq.not_delivered" = "加我好友喵"\n"roll.secretly" = "{{骰点}}"'.encode("gbk")
    )
    assert (await qq.say(".r 3", group=1)).startswith("user1 [CQ:at,qq=all] 喵出了 3")
    assert "roll.secretly：不能使用 {骰点}" in await qq.say(".persona reload", user=OPERATOR)
    assert "roll.secretly: {骰点} is none" in bot.log
    assert "骰主" in await qq.say(".persona", group=1, role="owner")

    await qq.post(event(".rh 3", group=1))
    assert "暗骰掷出了 3" in await qq.hear(user=1)
    await qq.hear(group=1)

    async def refuse(_):
        return None

    qq.answers["send_private_msg"] = refuse
    await qq.say(".rh 3", group=1)
    assert await qq.hear(group=1) == "加我好友喵"
