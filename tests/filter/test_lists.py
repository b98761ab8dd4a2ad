"""Reading SealDice's word lists, and naming what is wrong in them."""

import os
import sys

import pytest

from tabard.wording import worded
from tabard_filter import lists


def read(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = lists.Lists(folder)
    words = [(word.letters, word.level, word.file, word.number) for word in found.words]
    return words, list(map(worded, found.faults))


def test_both_formats_are_read_from_any_subfolder(tmp_path):
    files = {
        "a.toml": '[meta]\nname = "x"\n[words]\nignore = ["无事"]\ndanger = ["", "Bad Word", 12345]',
        "a.txt": "\ufeff# 说明\r\n#NOTICE\r\n 剧透 \r\n\r\n#ignore\r\n无事\r\n＃ 危险\r\n代充",
        "more/b.toml.txt": '[words]\ncaution = ["外挂"]',
        "notes.md": "#danger\n说明",
    }
    words = [
        ("badword", "danger", "a.toml", 2),
        ("12345", "danger", "a.toml", 3),
        ("剧透", "notice", "a.txt", 3),
        ("代充", "danger", "a.txt", 8),
        ("外挂", "caution", "more/b.toml.txt", 1),
    ]
    assert read(tmp_path, files) == (words, [])


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name")
def test_a_list_is_used_although_its_name_is_in_another_encoding(tmp_path):
    name = os.fsdecode("违禁.txt".encode("gbk"))
    [(letters, _, file, _)], faults = read(tmp_path, {name: "#danger\n代充"})
    assert (letters, faults) == ("代充", []) and file.encode().endswith(b"?.txt")


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("a.txt", "剧透\n代充", "from line 1 have no level"),
        ("a.txt", "#ignore\n#dangr\n剧透", "write #danger"),
        ("a.txt", "#notice\n64", "#2 is left out, as it would hide rolls"),
        ("a.txt", "#notice\nd!", "#2 is left out, as it would hide rolls"),
        ("a.txt", "#notice\n" + "词" * 101, "100 characters"),
        ("a.txt", b"\xff\x00\x80\xff\xfe", "no text"),
        ("a.toml", "[words", "no valid TOML"),
        ("a.toml", "danger = ['词']", "no [words]"),
        ("a.toml", "[words]\nbad = ['词']", "“bad” is left out"),
        ("a.toml", "[words]\ndanger = [true]", "#1 is left out"),
    ],
)
def test_a_fault_is_named_and_the_other_files_are_used(tmp_path, name, content, fault):
    words, [found] = read(tmp_path, {name: content, "z.txt": "#notice\n好词"})
    assert words == [("好词", "notice", "z.txt", 2)]
    assert found.startswith(name) and fault in found


def test_words_past_the_limit_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "MAX_WORDS", 2)
    words, [fault] = read(tmp_path, {"a.txt": "#notice\n甲\n乙\n丙\n丁"})
    assert len(words) == 2 and "2 words" in fault
