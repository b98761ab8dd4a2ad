"""`tabard kv`, `import`, `export`, `backup` and `restore`, as real processes."""

import asyncio
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.process import tabard


@pytest.fixture
def shell(tmp_path):
    def run(*arguments, stdin=""):
        done = tabard(tmp_path, *arguments, stdin=stdin.encode())
        return done.returncode, (done.stdout + done.stderr).decode().removesuffix("\n")

    return run


def test_twenty_at_once_lose_no_write_and_each_text_comes_back_as_it_went_in(shell):
    texts = ["1.10", "0042", "15", "-x", "", " a ", '"q"', '{"a":1}', "true", "剑", "1e3", "１２", "null"]
    given = {f"k.{n}": texts[n % len(texts)] for n in range(20)}
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda key: shell("kv", "set", key, given[key]), given))
    assert answers == [(0, f"OK: {key} = {text}") for key, text in given.items()]
    assert dict(re.findall(r"(?m)^(\S+) = (.*) \(updated: 2[-\dT:.]+\)$", shell("kv", "list")[1])) == given
    assert shell("kv", "get", "k.0") == (0, "1.10")


def test_outputs_and_exit_codes(shell):
    assert shell("kv", "list") == (0, "(empty)")
    assert shell("kv", "get", "x") == (1, "NOT_FOUND")
    assert shell("kv", "delete", "x") == (0, "NOT_FOUND")
    assert shell("kv", "--json", stdin='{"action": "set", "key": "x", "value": "7"}') == (
        0,
        '{"success": true}',
    )
    assert shell("kv", "--json", stdin='{"action": "get", "key": "x"}') == (
        0,
        '{"success": true, "value": "7"}',
    )
    assert json.loads(shell("kv", "--json", stdin="{")[1])["success"] is False
    shell("kv", "set", "--user", "terminal:A", "luck", "3")
    played = shell("chat", stdin="/kv group add x 1\n/kv add luck 1\n/kv group rule x 0..9\n")[1]
    assert played.splitlines()[:2] == ["Group: x 7 → 8", "A: luck 3 → 4"]
    assert shell("kv", "set", "x", "10") == (2, "x can't be 10. Allowed: a whole number in 0..9.")
    assert shell("kv", "delete", "x") == (0, "DELETED: x")


async def test_an_import_is_backed_up_by_the_bot_and_restored(shell, tmp_path, start_bot):
    content = {"user_7": {"luck": 2}, "group_8": {"scene": "磨坊"}}
    (tmp_path / "kv.json").write_text(json.dumps(content))
    assert "would import" in shell("import", "kv.json", "--dry-run")[1]
    assert not (tmp_path / "data").exists()
    assert "qq:8: 1 value" in shell("import", "kv.json")[1]
    bot = await start_bot()
    async with asyncio.timeout(20):
        while not (daily := list(tmp_path.glob("data/backups/daily-*.zip"))):
            await asyncio.sleep(0.05)
    await bot.stop()
    shell("kv", "delete", "scene", "--table", "qq:8")
    assert shell("backup", "mine.zip")[0] == shell("restore", str(daily[0]))[0] == 0
    assert json.loads(shell("export", "--format", "kv")[1]) == content


def test_an_import_says_what_it_did_not_do(shell, tmp_path):
    (tmp_path / "kv.json").write_text('{"group_8": {"a": 1}}')
    assert "--table qq:777 does not move" in shell("import", "kv.json", "--table", "qq:777")[1]
    (tmp_path / "empty.json").write_text("{}")
    assert "the file is empty" in shell("import", "empty.json")[1]


@pytest.mark.parametrize("command", ["export", "backup"])
def test_only_a_file_of_ours_is_replaced(command, shell, tmp_path):
    shell("kv", "set", "a", "1")
    (notes := tmp_path / "notes.txt").write_text("mine")
    code, said = shell(command, "notes.txt")
    assert (code, notes.read_text()) == (1, "mine") and f"is no {command}" in said
    assert "replacing" not in shell(command, "out")[1]
    assert "replacing the file that was there" in shell(command, "out")[1]


def test_text_comes_back_as_it_went_in_under_a_template_too(shell):
    shell("chat", stdin="/campaign new c spire\n/kv group rule pace 0.0..2.0 locked\n")
    given = {"event.context": '{"a":1.10}', "event.name": "1", "run.id": "123", "pace": "1.10"}
    given |= {"flag": "--x", "Key": "--json"}
    for key, text in given.items():
        assert shell("kv", "set", key, text) == (0, f"OK: {key} = {text}")
    code, said = shell("kv", "set", "key", "2")
    assert code == 2 and "only in case" in said
    assert shell("kv", "delete", "key") == (0, "NOT_FOUND")
    assert {key: shell("kv", "get", key)[1] for key in given} == given
    shell("kv", "set", "event.context.a", "2")
    assert shell("kv", "get", "event.context") == (0, '{"a": 2}')


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
def test_only_its_owner_may_read_an_export(shell, tmp_path):
    assert shell("export", "table.json")[0] == 0
    assert (tmp_path / "table.json").stat().st_mode & 0o077 == 0
