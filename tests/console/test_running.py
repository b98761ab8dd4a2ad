"""Groups, files and backups in the console."""

import asyncio
import io
import json
import re
import zipfile

import pytest

from tests.support.model import says
from tests.support.modules import OPENING, as_docx, module_text, reader
from tests.support.story import Stall


async def test_ten_thousand_groups_are_searched_switched_and_left(start_console, connect):
    console = await start_console(TABARD_LANG="en")
    qq = await connect(console.bot)
    qq.group_names = {100_000 + n: f"跑团 Club {n}" for n in range(10_000)}
    await qq.say("/r", group=104_321)
    await qq.say("/kv group set gold 1", group=55)
    await qq.say("/r", user=9)
    listed = await console.data("groups list")
    assert (listed["total"], len(listed["groups"])) == (10_001, 50)
    assert [(each["id"], each["is_in"]) for each in listed["groups"][:3]] == [
        ("qq:55", False),
        ("qq:104321", True),
        ("qq:100000", True),
    ]
    assert (await console.data("groups list", start=10_000))["groups"][0]["id"] == "qq:109999"

    async def row():
        [found] = (await console.data("groups list", words="ＣＬＵＢ 4321"))["groups"]
        return found

    await console.data("admin off", group="qq:104321")
    await console.data("ban add", kind="group", id="104321")
    assert ((await row())["is_on"], (await row())["standing"]) == (False, "banned")
    await console.data("admin on", group="qq:104321")
    await console.data("ban rm", kind="group", id="104321")
    assert "rolled" in await qq.say("/r", group=104_321)
    await console.data("admin leave", group="qq:104321")
    await qq.called("set_group_leave", group_id=104_321)

    used = (await console.data("groups list", is_fresh=True))["groups"][0]["at"]
    await console.bot.stop()
    await console.bot.start()
    after = (await console.data("groups list"))["groups"]
    assert {each["id"]: each["is_in"] for each in after} == {"qq:104321": None, "qq:55": None}
    assert max(each["at"] for each in after) == int(used)


async def test_files_are_checked_before_they_are_used(start_console, connect, tmp_path):
    console = await start_console(TABARD_LANG="en")
    qq, data = await connect(console.bot), tmp_path / "data"

    async def upload(kind, name, content, **more):
        return await console.send("files upload", name, content, kind=kind, **more)

    deck = json.dumps({"omens": ["A crow {sky}"]}).encode("utf-16")
    assert "sky" in (await upload("decks", "预兆.json.txt", deck))["data"]["faults"][0]
    assert (await upload("decks", "sky.yaml", b"sky:\n  - in rain\n"))["data"]["faults"] == []
    assert "A crow in rain" in await qq.say("/draw omens", group=1)
    assert (await console.data("files check", kind="decks"))["faults"] == []
    assert (await upload("scenarios", "Bell.docx", as_docx(module_text())))["ok"]
    assert (
        await upload("compendium", "a.yaml", b"rules:\n  - name: Luck\n    text: Pray.\n", subfolder="coc")
    )["ok"]
    assert "Pray." in await qq.say("/lookup Luck", group=1)
    persona = (await console.run("persona template")).replace(b" rolled ", b" threw ")
    assert (await upload("persona.toml", "mine.toml", persona))["ok"]
    assert [each for each in await console.data("status doctor") if each["level"] == "FIX"] == []
    assert "threw" in await qq.say("/r", group=1)

    def files():
        return {
            path: path.read_bytes()
            for path in data.rglob("*")
            if path.is_file()
            and "journal" not in path.parts
            and path.parent.name not in ("tables", "users", "backups")
        }

    before = files()
    for kind, name, content, more, cause in [
        ("decks", "sky.yaml", b"a: [b]", {}, "is there already"),
        ("decks", "sky.yaml", b"a: [", {"replace": "true"}, "none of it can be used"),
        ("decks", "../../x.json", deck, {}, "Rename"),
        ("decks", "..\\x.json", deck, {}, "Rename"),
        ("decks", "con.json", deck, {}, "Rename"),
        ("decks", "x.py", deck, {}, ".deck"),
        ("decks", "empty.json", b"{}", {}, "none of it can be used"),
        ("scenarios", "bell.txt", b"Another bell.", {}, "Bell.docx is there already"),
        ("scenarios", "x.pdf", b"no pdf", {}, "x.pdf"),
        ("compendium", "x.json", b"[]", {"subfolder": ".."}, "There is no"),
        ("persona.toml", "p.toml", b"#" * 1_000_001, {"replace": "true"}, "the limit is 1 MB"),
        ("tables", "x.json", b"{}", {}, "There is no"),
    ]:
        answer = await upload(kind, name, content, **more)
        assert not answer["ok"] and cause in answer["text"], answer
    for action in ("files download", "files remove"):
        assert not (await console.run(action, kind="decks", name="../format.json"))["ok"]
    assert files() == before and ".copying" not in console.bot.log

    listed = {
        each["kind"]: [file["name"] for file in each["files"]] for each in await console.data("files list")
    }
    assert (listed["decks"], listed["compendium"]) == (["sky.yaml", "预兆.json"], ["coc/a.yaml"])
    assert await console.run("files download", kind="decks", name="预兆.json") == deck
    await console.data("files remove", kind="persona.toml", name="persona.toml")
    assert "rolled" in await qq.say("/r", group=1)


@pytest.mark.parametrize("store", ["folder", "postgres"])
async def test_a_whole_restore_pauses_play_and_loses_nothing(start_console, connect, model, request, store):
    database = {"TABARD_DATABASE_URL": request.getfixturevalue("url")} if store == "postgres" else {}
    console = await start_console(TABARD_LANG="en", **model.settings, **database)
    qq = await connect(console.bot)

    async def gold(group=1):
        return int(re.search(r"\d+", await qq.say("/kv group get gold", group=group))[0])

    async def entries(content):
        await console.send(
            "files upload", "a.yaml", content, kind="compendium", subfolder="coc", replace="true"
        )

    for group in (1, 2):
        await qq.say("/kv group set gold 100", group=group)
    await entries(kept := b"rules: [{name: Kept}]")
    content = await console.run("backups download", name=(await console.data("backups make"))["name"])
    assert not [name for name in zipfile.ZipFile(io.BytesIO(content)).namelist() if "console" in name]
    for wrong in (b"hello", content[:-40]):
        assert (
            "mine.zip is no whole backup" in (await console.send("backups upload", "mine.zip", wrong))["text"]
        )
    name = (await console.send("backups upload", "mine.zip", content))["data"]["name"]
    await entries(b"rules: [{name: Later}]")
    await qq.say("/kv group set gold 5000", group=1)

    is_asked = asyncio.Event()

    async def never():
        is_asked.set()
        await asyncio.Event().wait()

    model.script, model.otherwise = [never], lambda request: says("Back.")
    thinking = asyncio.create_task(qq.say("/gm hello", group=3))
    await is_asked.wait()
    restoring = asyncio.create_task(console.data("backups restore", name=name))
    replies = []
    while not restoring.done():
        replies.append(await qq.say("/kv group add gold 1", group=1))
    assert "restoring a backup" in await thinking
    paid = [int(each.split()[-1]) for each in replies if "restoring a backup" not in each]
    assert await gold() == 100 + sum(each < 5000 for each in paid)
    assert "Back." in await qq.say("/gm hello", group=3)
    assert await console.run("files download", kind="compendium", name="coc/a.yaml") == kept

    await console.data("backups restore", name=restoring.result()["kept"])
    assert await gold() == (last := max([5000, *paid]))
    await qq.say("/kv group set gold 7", group=2)
    if store == "folder":
        assert "no data of qq:9" in (await console.run("backups restore", name=name, owner="9"))["text"]
        await console.data("backups restore", name=name, owner="２")
    await qq.close()
    console.bot.kill()
    qq = await connect(await console.bot.start())
    assert (await gold(1), await gold(2)) == (last, 100 if store == "folder" else 7)
    assert "Traceback" not in console.bot.log


async def test_a_reading_goes_on_after_a_restore(start_console, connect, model):
    console = await start_console(TABARD_LANG="en", **model.settings)
    qq = await connect(console.bot)
    await console.send("files upload", "Bell.txt", module_text().encode(), kind="scenarios")
    model.script, model.otherwise = [stall := Stall(says("{}"))], reader()
    await qq.say("/story start Bell", group=1, role="admin")
    await stall.reached.wait()
    await console.data("backups restore", name=(await console.data("backups make"))["name"])
    while OPENING not in await qq.hear(group=1):
        pass
    assert "Bell" in await qq.say("/story status", group=1)
