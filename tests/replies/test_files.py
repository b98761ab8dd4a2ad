"""What is left out of a reply file, and how that is reported."""

import pytest

from tabard_replies import folder
from tests.support.replies import item, length, match, result


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (item({"condType": "exprTrue", "value": "$m好感>3"}, "x"), "exprTrue: $m好感>3 is script"),
        (item("a", {"resultType": "runText", "message": "{$m好感=1}"}), "runText is script"),
        (item("a", "{% if 1 { 2 } %}"), "is script"),
        (item("a", "{$m好感}"), "{$m好感} is script"),
        (item("a", "{力量+1}"), "{力量+1} is script"),
        (item("a", "{$t1}"), "{$t1} is not a variable"),
        (item(match("Regex", "(.+)"), "[图:{$t1}.png]"), "{$t1} is script"),
        (item("a", "x" * 5_001), "at most 5000 characters"),
        (item("a", "x#{SPLIT}" * 11), "at most 10 messages"),
        (item("a", "{d6}" * 101), "at most 100 variables"),
        (item("a", result("x", delay=61)), "delay is over its limit of 60"),
        (item("a", result("x", to="shout")), "resultType can't be “shout”"),
        (item("a", result(["x", -1])), "message can't be “-1”"),
        (item(match("Regex", "(?<=a)b"), "x"), "not one of Go's"),
        (item(match("Regex", r"\pL{30}"), "x"), "too large"),
        (item(match("Like", "a"), "x"), "matchType can't be “matchLike”"),
        (item({"condType": "other"}, "x"), "condType can't be “other”"),
        (item({"condType": "textMatch", "matchType": "matchExact"}, "x"), "It lacks value"),
        (item(length("ge", 1_001), "x"), "No line of 1 to 1000"),
        (item([], "x"), "no conditions"),
        ("words", "not laid out"),
    ],
)
async def test_a_faulty_item_is_named_and_the_others_are_used(host, faulty, cause):
    host.replies(faulty, item("a", "fine"))
    [fault], [chinese] = host.faults(), host.faults("zh")
    assert fault.startswith("reply.yaml: item 1") and cause in fault
    assert chinese.startswith("已跳过 reply.yaml 的第 1 条")
    assert await host.say("a") == "fine"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("items: [", "not YAML"),
        ("a: 1", "It lacks items"),
        ("- 1", "not laid out"),
        (b"#" * 5_000_001, "5 MB"),
    ],
    ids=["syntax", "no items", "a list", "too large"],
)
async def test_a_faulty_file_is_named_and_the_others_are_used(host, content, cause):
    host.put("replies/bad.yaml", content)
    host.replies(item("a", "fine"))
    report = await host.send("/admin replies")
    assert report.data == {"on": True, "replies": 1, "faults": 1}
    assert (fault := host.faults()[0]).startswith("bad.yaml is skipped") and cause in fault


def test_the_limits_that_all_files_share_are_reported(host, monkeypatch):
    monkeypatch.setattr(folder, "MAX_TOTAL_SIZE", 30)
    monkeypatch.setattr(folder, "MAX_ITEMS", 2)
    monkeypatch.setattr(folder, "MAX_FILES", 1)
    host.replies(
        *(item(match("Regex", f"{letter}{{20}}"), "x") for letter in "ab"),
        *(item(each, "x") for each in "cde"),
    )
    host.replies(item("d", "x"), name="z.yaml")
    assert [fault.partition(" is skipped")[0] for fault in host.faults()] == [
        "z.yaml",
        "reply.yaml: item 2",
        "reply.yaml: item 4",
    ]
