"""Saving settings keeps the rest of the file, and gives back exactly what was saved."""

import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabard.app import config, env_file
from tabard.app.console import settings as console_settings
from tabard.app.console.calls import _load_actions
from tabard.text import is_one_line
from tabard.wording import catalog
from tests.support.process import ROOT


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "PORT=9\n"),
        ("# 端口\nPORT=1 # mine\n\nOTHER='x'", "# 端口\nPORT=9 # mine\n\nOTHER='x'\n"),
        ('export port = "1 # no comment"  # one\n', "export port =9  # one\n"),
        ("#PORT=8080\n# more\n", "#PORT=8080\nPORT=9\n# more\n"),
        ("PORT=1\r\nA=b\r\nPORT=2\r\n", "PORT=9\r\nA=b\r\nPORT=9\r\n"),
        ("A='two\nlines'\nPORT=\n", "A='two\nlines'\nPORT=9\n"),
    ],
)
def test_only_the_value_changes(before, after):
    assert env_file.with_changes(before, {"PORT": "9"}) == after


def test_a_setting_is_changed_under_its_other_name_too():
    changed = env_file.with_changes("ONEBOT_V11_ACCESS_TOKEN=old\n", {"ONEBOT_ACCESS_TOKEN": ""})
    assert changed == "ONEBOT_V11_ACCESS_TOKEN=''\n"


_TYPED = st.text("ab \\'\"#=${}中", max_size=12).filter(is_one_line)


@given(_TYPED, _TYPED)
def test_any_value_reads_back_and_can_be_replaced(first, second):
    text = "# a comment\nTABARD_X=old # why\nLAST=1\n"
    for value in (first, second):
        text = env_file.with_changes(text, {"TABARD_X": value})
        read = {each.key: each.value for each in config.parse_stream(config.io.StringIO(text)) if each.key}
        assert read == {"TABARD_X": value, "LAST": "1"}
        assert text.startswith("# a comment\n") and " # why\n" in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_as_notepad_saves_it_keeps_its_name_and_its_words(tmp_path, encoding):
    comment = "# 这是骰主自己写的注释，保存设置以后也要原样留在文件里面。\n"
    (file := tmp_path / ".env.txt").write_text(comment + (ROOT / ".env.example").read_text("utf-8"), encoding)
    env_file.save({"TABARD_LLM_MODEL": "m"}, tmp_path / ".env")
    assert file.read_text("utf-8").startswith(comment)
    assert "#TABARD_LLM_MODEL=\nTABARD_LLM_MODEL=m\n" in file.read_text("utf-8")
    assert list(tmp_path.iterdir()) == [file]
    assert os.name != "posix" or stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_failed_save_leaves_the_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (file := tmp_path / ".env").write_text("PORT=1\n")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        env_file.save({"PORT": "2"}, file)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {file: "PORT=1\n"}


def test_every_setting_has_a_field_a_label_and_a_refusal():
    _load_actions()
    folder = ROOT / "plugins/tabard_web/static/console"
    scripts = "".join(path.read_text("utf-8") for path in folder.glob("*.js"))
    for name in console_settings._FIELDS:
        assert f"console.wrong.{name}" in catalog
        assert f"\n{name}.zh = " in (folder / "settings.toml").read_text("utf-8")
        assert f'"{name}"' in scripts or f'"{name.removeprefix("TABARD_LLM_")}"' in scripts
