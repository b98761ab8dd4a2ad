"""Setting the bot up from the console."""

import asyncio
import json

import aiohttp

from tests.support.discord import Discord
from tests.support.model import failure, player

KEY = "sk-0123456789abcdef"


async def test_a_model_is_tested_saved_and_used_with_no_restart(start_console, connect, model, tmp_path):
    (env := tmp_path / ".env").write_text("# Mine.\n")
    console = await start_console(TABARD_LANG="en", TABARD_LLM_TIMEOUT="60")
    qq, model.otherwise = await connect(console.bot), player("roll_dice", expression="2d6")
    typed = {**model.settings, "TABARD_LLM_API_KEY": f"Bearer {KEY}"}

    model.script = [failure(401, json.dumps({"error": {"message": f"{KEY} is wrong"}}))]
    refused = await console.run(
        "settings save", {"Accept-Language": "zh"}, values=typed, test="TABARD_LLM_MODEL"
    )
    [finding] = refused["data"]["findings"]
    assert finding["setting"] == "TABARD_LLM_API_KEY" and "不接受这个密钥" in finding["text"]
    assert KEY not in json.dumps(refused) and env.read_text() == "# Mine.\n"

    saved = await console.save("TABARD_LLM_MODEL", **typed)
    assert [each["level"] for each in saved["data"]["findings"]] == ["ok"] * 3
    assert "It is done." in await qq.say("/gm roll for me", group=1)
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"
    assert env.read_text().startswith("# Mine.\n") and KEY in env.read_text()

    usage = await console.data("model usage")
    assert [each["table"] for each in usage["tables"]] == ["qq:1"] and len(usage["days"]) == 30
    assert usage["tables"][0]["tokens"] == usage["days"][-1]["tokens"] > 0
    assert (await console.data("model usage", day=usage["days"][0]["day"]))["tables"] == []

    shown = (await console.data("settings show"))["settings"]
    assert (shown["TABARD_LLM_API_KEY"]["is_set"], shown["TABARD_LLM_TIMEOUT"]["is_overridden"]) == (
        True,
        True,
    )
    everything = [shown, await console.data("status log"), await console.data("status doctor")]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())
    assert KEY not in json.dumps(everything) + console.bot.log and KEY.encode() not in stored
    assert any("holds 1 table" in each["text"] for each in everything[2])

    # The saved key goes to no other address: not to list models, not in a test, and not after a save.
    address = model.settings["TABARD_LLM_BASE_URL"]
    assert await console.data("model names", address=address) == ["scripted"]
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"
    unlisted = await console.run("model names", address=address.removesuffix("/v1"))
    assert unlisted["data"] == {"field": "TABARD_LLM_BASE_URL"} and "/v1" in unlisted["text"]
    model.headers.clear()
    elsewhere = address.replace("127.0.0.1", "localhost")
    await console.data("model names", address=elsewhere)
    moved = await console.save("TABARD_LLM_MODEL", TABARD_LLM_BASE_URL=elsewhere)
    await qq.say("/gm again", group=1)
    assert "old key was cleared" in moved["text"] and KEY not in env.read_text()
    assert {each["Authorization"] for each in model.headers} == {"Bearer none"}


async def test_a_wrong_value_names_its_field_and_changes_nothing(start_console, tmp_path):
    (env := tmp_path / ".env").write_text(
        before := "TABARD_LLM_BASE_URL=http://127.0.0.1:1\nTABARD_LLM_MODEL=m\n"
    )
    console = await start_console(TABARD_LLM_API_KEY=KEY)
    for values, field, cause in [
        ({"SUPERUSERS": "me"}, "SUPERUSERS", "QQ numbers"),
        ({"TABARD_LLM_MODEL": ""}, "TABARD_LLM_MODEL", "model's name"),
        ({"TABARD_LLM_MODEL": "m\nTABARD_PLUGINS=x"}, "TABARD_LLM_MODEL", "one line"),
        ({"TABARD_LLM_EXTRA_BODY": "[" * 4000}, "TABARD_LLM_EXTRA_BODY", "JSON object"),
        ({"TABARD_LLM_BASE_URL": "http://127.0.0.1:2"}, "TABARD_LLM_BASE_URL", "would be sent to the new"),
        ({"TABARD_LLM_API_KEY": "other"}, "TABARD_LLM_API_KEY", "environment sets"),
        ({"HOST": "0.0.0.0"}, "ONEBOT_ACCESS_TOKEN", "has a token"),
        ({"TABARD_PUBLIC_URL": f"http://192.168.1.20:{console.bot.port}"}, "HOST", "every device"),
        ({"HOST": "here"}, "HOST", "IP address"),
        ({"TABARD_PLUGINS": "x"}, None, "can't change"),
    ]:
        answer = await console.save(**values)
        assert (answer["ok"], (answer["data"] or {}).get("field")) == (False, field) and cause in answer[
            "text"
        ]
    (tmp_path / ".env.tmp").mkdir()
    assert "The file is as it was" in (await console.save(SUPERUSERS="5"))["text"]
    assert env.read_text() == before
    assert not (await console.data("settings show"))["settings"]["SUPERUSERS"]["is_set"]
    (tmp_path / ".env.tmp").rmdir()

    # What was broken by hand since the start can be mended one field at a time, and stops a restart.
    env.write_text(f"{before}TABARD_LLM_TIMEOUT=abc\nTABARD_BACKUPS=x\nTABARD_PLUGINS=no_such\n")
    assert "TABARD_BACKUPS must" in (await console.run("settings show"))["text"]
    assert (await console.save(TABARD_LLM_TIMEOUT="5"))["ok"] and (await console.save(TABARD_BACKUPS="1"))[
        "ok"
    ]
    assert "names no_such" in (await console.run("status restart"))["text"]
    env.write_text("no setting\n")
    assert "Line 1" in (shown := await console.run("settings show"))["text"] and shown["ok"]


async def test_discord_is_tested_and_connects_after_a_restart_from_the_console(start_console):
    discord = await Discord().start()
    try:
        settings = dict(discord.settings)
        token = settings.pop("TABARD_DISCORD_TOKEN")
        console = await start_console(**settings)
        refused = await console.save("TABARD_DISCORD_TOKEN", TABARD_DISCORD_TOKEN="wrong")
        assert refused["data"]["findings"][0]["setting"] == "TABARD_DISCORD_TOKEN"
        assert (
            "when the bot restarts"
            in (await console.save("TABARD_DISCORD_TOKEN", TABARD_DISCORD_TOKEN=token))["text"]
        )
        assert (await console.data("settings show"))["settings"]["TABARD_DISCORD_TOKEN"]["is_waiting"]
        assert (await console.run("status restart"))["ok"]
        async with asyncio.timeout(60):
            while not (state := await discord_state(console)).get("accounts"):
                await asyncio.sleep(0.2)
        assert state["invitation"].startswith("https://discord.com/oauth2/authorize?client_id=")
        assert not (await console.data("settings show"))["settings"]["TABARD_DISCORD_TOKEN"]["is_waiting"]
        groups = (await console.data("groups list"))["groups"]
        assert groups and all(each["id"].startswith("discord:") and each["is_in"] for each in groups)
    finally:
        await discord.close()


async def discord_state(console):
    try:
        return (await console.data("status show"))["platforms"]["discord"]
    except aiohttp.ClientError:
        return {}
