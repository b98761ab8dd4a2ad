"""Which item answers a line."""

import random
import threading

import pytest

from tabard_replies import folder, keywords
from tabard_replies.items import Talk
from tabard_replies.similarity import _jaro
from tests.support.replies import item, length, match


@pytest.mark.parametrize(
    ("conditions", "fitting", "others"),
    [
        (match("Exact", " Hi "), ["hi", " HI "], ["hi!", "oh hi"]),
        (match("Exact", 666), ["666"], ["6666"]),
        (match("Multi", "早|Hi"), ["早", "Hi"], ["hi", "早|Hi"]),
        (match("Prefix", "Go"), ["go on"], ["ago"]),
        (match("Suffix", "吗"), ["在吗", "吗"], ["吗啡"]),
        (match("Contains", "开团"), ["何时开团？"], ["开个团"]),
        (match("Contains", ""), ["anything"], ["x" * 1_001]),
        (match("NotContains", "NO"), ["yes"], ["oh no"]),
        (match("Regex", r"\p{Han}\d$"), ["a第1"], ["第1a", "第１"]),
        (match("Regex", "(a+)+$"), ["a" * 1_000], ["a" * 999 + "b"]),
        (match("Fuzzy", "今天天气真好"), ["今天天气真好啊", "今天天气很好"], ["天气真好", "今天"]),
        ([length("ge", 2), length("le", 3)], ["一二", "一二三"], ["一", "一二三四"]),
        ([match("Prefix", "a"), match("NotContains", "b")], ["ac"], ["ab", "c"]),
    ],
)
async def test_each_condition_tests_a_line_as_in_sealdice(host, conditions, fitting, others):
    host.replies(item(conditions, "yes"))
    said = [await host.say(line) for line in fitting + others]
    assert said == ["yes"] * len(fitting) + [None] * len(others)


def test_jaro_gives_the_textbook_values():
    pairs = [("martha", "marhta"), ("dixon", "dicksonx"), ("a", "a"), ("abc", "xyz")]
    assert [round(_jaro(*pair), 3) for pair in pairs] == [0.944, 0.767, 1, 0]


def test_the_index_finds_what_trying_every_item_would(host):
    chance = random.Random(1)
    kinds = ["Exact", "Multi", "Prefix", "Suffix", "Contains", "NotContains", "Regex", "Fuzzy"]

    def word(shortest, longest):
        return "".join(chance.choices("abC早安", k=chance.randint(shortest, longest)))

    host.replies(
        *(
            item([match(k, word(2, 6)), length("ge", n % 7)], "x")
            for n in range(12)
            for k in kinds
            if k != "NotContains" or n == 6
        )
    )
    index, kinds_found = folder.Folder(host.data / "replies").read().index, set()
    for text in (word(1, 7) for _ in range(1_500)):
        talk = Talk(
            text,
            text.lower(),
            {p.written for each in index.items for p in each.patterns if p.written in text},
        )
        found = index.find(text)
        assert found is next((each for each in index.items if each.fits(talk)), None)
        kinds_found.add(found and found.conditions[0].type)
    assert len(kinds_found) >= len(kinds)


async def test_the_first_fitting_item_wins_and_reply_yaml_comes_first(host):
    host.replies(item("hi", "a"), item("yo", "a"), name="a.yaml")
    host.replies(item("hi", "off", enable=False), item(match("Contains", "h"), "first"), item("hi", "second"))
    host.replies(item("ok", "bare"), item("ok!", "bare"), name="bare", conditions=[length("le", 2)])
    host.replies(item("no", "off"), name="off.yaml", enable=False)
    host.replies(item("no", "info"), name="info.yaml")
    said = [await host.say(line) for line in ("hi", "yo", "ok", "ok!", "no")]
    assert (said, host.faults()) == (["first", "a", "bare", None, None], [])


async def test_a_change_needs_no_restart(host):
    assert await host.say("hi") is None
    host.replies(item("hi", "one"))
    assert await host.say("hi") == "one"
    host.replies(item("hi", "three"))
    assert await host.say("hi") == "three"
    (host.data / "replies/reply.yaml").unlink()
    assert await host.say("hi") is None


async def test_a_costly_line_gets_the_same_answer_unless_its_time_runs_out(host, monkeypatch):
    monkeypatch.setattr(keywords, "MAX_STEPS_AT_ONCE", 0)
    monkeypatch.setattr(keywords, "MAX_MATCHING_SECONDS", 60)
    host.replies(item(match("Regex", "(.{300})!"), "{$t1}"))
    assert await host.say("x" * 600 + "y" * 300 + "!") == "y" * 300
    monkeypatch.setattr(keywords, "MAX_MATCHING_SECONDS", 0)
    keywords._thread.submit((release := threading.Event()).wait, 60)
    said = await host.say("y" * 300 + "!")
    release.set()
    assert said is None


async def test_commands_and_lines_for_the_game_master_are_left_alone(host):
    host.replies(item(length("ge", 1), "keyword"))
    assert await host.say("hello") == "keyword"
    assert "keyword" not in await host.say("/roll 1") + await host.say("@bot hello")
