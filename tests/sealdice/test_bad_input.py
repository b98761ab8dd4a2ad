"""Broken rows and files, archives that are not what they seem, and limits."""

import zipfile

import pytest

from tabard.transfer import TransferError
from tabard_sealdice import backup
from tabard_sealdice.reading import bot as reading
from tabard_sealdice.reading import database, logs
from tabard_sealdice.storing import users
from tests.support.sealdice import TOKEN, said


async def test_broken_rows_and_other_platforms_are_named_and_the_rest_comes(host, bot):
    bot.put("attrs", id="QQ-Group:501-QQ:20", data=b'{"t":7,"v":{"di')
    bot.put("attrs", id="QQ-Group:501-QQ:21", data=b"[" * 5000)
    bot.put(
        "attrs",
        id="QQ-Group:501-QQ:22",
        data=b'{"t":7,"v":{"dict":{"a":{"t":8},"b":{"t":1,"v":1e999},"c":{"t":0,"v":1}}}}',
    )
    bot.put("attrs", id="nobodys", data=None)
    bot.put("group_info", id="QQ-Group:23", data=b'{"active": "perhaps"}')
    bot.put("ban_info", id="QQ:24", data=b"\xff")
    bot.bind(501, 25, "gone")
    bot.unbound(501, 26, {"长" * 65: 1, "传记": "字" * 10_001})
    bot.group(503, playerGroups={"all": ["QQ:2"]})
    bot.player(503, 2, "@<b>\n名", die=20)
    bot.sheet("KOOK:1", "某人", {"侦查": 1})
    bot.unbound("OpenQQ-Group:1-ab", "OpenQQ:1-cd", {"侦查": 1})
    bot.log("KOOK-CH-Group:1", "别处", [])
    bot.log(501, "怪", [(None, None, "soon", b"\xff\x00 bytes", None, None, None, None, None)])
    bot.file("decks/broken.json", "{")
    report = await host.bring(bot.backup())

    for name in (
        "attrs QQ-Group:501-QQ:20",
        "QQ:21",
        "attrs nobodys",
        "group_info QQ-Group:23",
        "ban_info QQ:24",
    ):
        assert f"{name}\n" in report.partition("rows are damaged:")[2]
    for named in (
        "qq:22: a\n",
        "qq:22: b\n",
        "qq:501 qq:25\n",
        "qq:26: 传记\n",
        "Teams, qq:503 all:",
        "d20\n",
    ):
        assert named in report
    assert "KOOK: 2\n  OpenQQ: 1\n" in report and "broken.json" in report
    assert "c = 1" in await host.say(501, 22, ".kv list")
    assert "<b> 名 掷出了" in await host.say(503, 2, ".r")
    assert "bytes" in await host.say(501, 2, ".log read 怪")
    assert "50/75" in await host.say(501, 2, ".ra 侦查", 50)


async def test_a_damaged_page_or_a_huge_row_costs_only_its_own_rows(host, new_bot, monkeypatch):
    monkeypatch.setattr(database, "MAX_ROW_BYTES", 5_000)
    bot = new_bot()
    for user in range(100, 160):
        bot.unbound(1, user, {"侦查": 60, "记号": f"<{user}>" + "x" * (6_000 if user == 105 else 800)})
    bot.backup()
    content = (path := bot.folder / "data/default/data.db").read_bytes()
    page = content.rindex(b"<130>") // 4096 * 4096
    path.write_bytes(content[:page] + b"\xff" * 4096 + content[page + 4096 :])
    report = await host.bring(bot.folder)

    lost = [user for user in range(100, 160) if "/60" not in await host.say(1, user, ".ra 侦查")]
    assert {105, 130} <= set(lost) and len(lost) <= 5
    assert report.count("data.db attrs #") == 2


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("default/serve.yaml", f"mailPassword: [{TOKEN}", ":1"),
        ("default/serve.yaml", f"imSession: {{}}\ncensorMode: {TOKEN}", " (censorMode)"),
        ("default/serve.yaml", "- " * 2_000, ""),
        ("default/configs/text-template.yaml", "- a list", ""),
        ("default/data-logs.db", "no database" * 100, ""),
    ],
    ids=["syntax", "value", "depth", "shape", "database"],
)
async def test_a_broken_file_is_named_and_the_rest_comes(host, bot, name, content, place):
    bot.backup()
    bot.file(name, content)
    report = await host.bring(bot.folder)
    assert f"{name.rpartition('/')[2]}{place}\n" in report.partition("files are damaged")[2]
    assert "Named sheets: 3" in report and TOKEN not in report


async def test_no_path_leaves_the_data_folder(host, bot, tmp_path):
    with zipfile.ZipFile(path := bot.backup(), "a") as archive:
        for name in ("../../../out.json", "..\\..\\users\\qq_2.json", "/root.json", "a" * 300):
            archive.writestr(f"data/decks/{name}", "{}")
        archive.writestr("data/decks/C:con.json", "{}")
        archive.writestr("data/images/a", "a file")
        archive.writestr("data/images/a/b.png", "and a folder")
        archive.writestr("data/images/torn.png", "0123456789")
    path.write_bytes(path.read_bytes().replace(b"0123456789", b"9876543210"))
    report = await host.bring(path)

    assert report.partition("lead out of the data folder:")[2].count("  decks/") == 4
    assert "links:\n  images/a/b.png\n  images/torn.png\n" in report
    assert not [each for name in ("out", "qq_2", "root") for each in tmp_path.rglob(f"{name}.json")]
    assert sorted(each.name for each in (host.data / "decks").iterdir()) == ["C_con.json", "sea.json"]


async def test_a_link_in_a_folder_is_not_followed(host, bot):
    try:
        (bot.saved() / "data/decks/link.yaml").symlink_to(bot.folder / "data/default/serve.yaml")
    except OSError:
        pytest.skip("This user may not make links.")
    assert "links:\n  decks/link.yaml\n" in await host.bring(bot.folder / "data")
    assert not (host.data / "decks/link.yaml").exists()


async def test_a_folder_that_was_zipped_by_hand_on_windows(host, bot, tmp_path):
    with zipfile.ZipFile(bot.backup()) as made, zipfile.ZipFile(path := tmp_path / "own.zip", "w") as archive:
        for name in made.namelist():
            archive.writestr(f"seal/{name}", made.read(name))
        archive.writestr("seal/data/decks/####.json", '{"天气": ["晴"]}')
    path.write_bytes(path.read_bytes().replace(b"####", "天气".encode("gbk")))
    assert "Named sheets: 3" in await host.bring(path)
    assert (host.data / "decks/天气.json").exists()


async def test_what_is_cut_short_or_too_large_is_refused_whole(host, bot, monkeypatch):
    (cut := bot.folder / "cut.zip").write_bytes(bot.backup().read_bytes()[:-200])
    with pytest.raises(TransferError, match="不完整"):
        await host.bring(cut, lang="zh")
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(TransferError, match="unpacks to more than"):
        await host.bring(bot.backup())
    monkeypatch.setattr(backup, "MAX_FILES", 3)
    with pytest.raises(TransferError, match="more than 3 files"):
        await host.bring(bot.backup())
    assert not host.stored() and not host.data.exists()


async def test_a_folder_that_sealdice_is_writing_to_is_refused(host, bot):
    def play(*_):
        bot.log(501, "出航", [said(2, "苏青", "还在跑")])
        bot.saved()

    with pytest.raises(TransferError, match="still writing"):
        await host.bring(bot.saved(), progress=play)


async def test_sealdices_folder_is_not_taken_for_tabards(new_host, bot):
    with pytest.raises(TransferError, match="inside SealDice's"):
        await new_host(bot.saved() / "data").bring(bot.folder)


async def test_past_a_limit_the_most_useful_come(host, bot, monkeypatch):
    monkeypatch.setattr(users, "MAX_CHARACTERS", 1)
    monkeypatch.setattr(logs, "MAX_LOGS", 1)
    monkeypatch.setattr(logs, "MAX_LINES", 2)
    bot.sheet(3, "闲置", {"侦查": 1})
    bot.sheet(3, "在用", {"侦查": 2}, bound_in=[501])
    bot.log(501, "新的", [said(2, "苏青", str(number)) for number in range(3)])
    (bot.folder / "data/default/serve.yaml").unlink()
    report = await host.bring(bot.backup())
    for named in ("qq:3: .pc 闲置\n", "qq:501: .log 出航\n", "qq:501: .log 新的 #3…\n"):
        assert named in report
    assert "50/2）" in await host.say(501, 3, ".ra 侦查", 50)


async def test_a_broken_persona_here_is_left_as_it_is(host, bot):
    host.data.mkdir(parents=True)
    (host.data / "persona.toml").write_text("[zh")
    assert "Mend that file" in await host.bring(bot.backup())
    assert (host.data / "persona.toml").read_text() == "[zh"
