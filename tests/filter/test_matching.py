"""What reads as a listed word, and what only happens to have its letters."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabard.settings import Settings
from tabard_filter.masking import Filter
from tabard_filter.matching import Matcher, Word

WORDS = [
    "剧透",
    "代充点券",
    "shit",
    "penis",
    "hell",
    "bad word",
    "8964",
    "13800138000",
    "1.2.3.4",
    "3p",
    "http",
]
hide = Filter(Matcher(Word.listed(word, "notice", "a.txt", 1) for word in WORDS), "replies", Settings())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("不许剧透啊", "不许■■啊"),
        ("别剧 透了", "别■ ■了"),
        ("别剧\u200b透了", "别■\u200b■了"),
        ("别剧\u3164透了", "别■\u3164■了"),
        ("来代*充😀点·券吧", "来■*■😀■·■吧"),
        ("来代，充，点，券吧", "来■，■，■，■吧"),
        ("剧，透", "■，■"),
        ("oh ＳＨＩＴ!", "oh ■■■■!"),
        ("oh sh it", "oh ■■ ■■"),
        ("oh s h i t", "oh ■ ■ ■ ■"),
        ("sh.it's here", "■■.■■'s here"),
        ("𝐬hít2", "■■■■2"),
        ("真shit啊", "真■■■■啊"),
        ("a badword, a bad  word", "a ■■■■■■■, a ■■■  ■■■■"),
        ("qq13800138000", "qq■■■■■■■■■■■"),
        ("138 0013 8000", "■■■ ■■■■ ■■■■"),
        ("at 1.2.3.4", "at ■.■.■.■"),
        ("http://spam.example:8080/", "■■■■://spam.example:8080/"),
    ],
)
def test_a_word_is_hidden_however_it_is_written(text, shown):
    assert hide(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "class hit",
        "Ann's hit",
        "a pen, is it",
        "he'll say hello to the shell",
        "他在演剧。透过窗户看",
        "剧\n透视 50",
        "4d10 = [8, 9, 6, 4] = 27",
        "4d4 = [1, 2, 3, 4] = 10",
        "hp 89/64, 89-64, 189640",
        "8\n9\n6\n4",
        "1d6 = 3 · p",
        "13pp",
        "http://127.0.0.1:8080/tabard/console#ab8964cd",
        "/table link a8964fc1",
    ],
)
def test_unrelated_words_numbers_and_the_bots_own_links_stay(text):
    assert hide(text) == text


def test_two_words_that_spell_a_listed_one_are_hidden_but_are_nobodys_fault():
    assert hide("the pen is red") == "the ■■■ ■■ red" and not hide.matcher.words_in("the pen is red")


def test_a_word_that_is_listed_twice_has_the_higher_level():
    words = [Word.listed("剧透", "danger", "a.txt", 1), Word.listed("剧 透", "notice", "b.txt", 2)]
    assert Matcher(words).words_in("剧透") == {words[0]}


@given(st.lists(st.sampled_from([*"剧透shit89 ,'。\nﬁ㍿ß\ud800", "剧透", "shit"])).map("".join))
def test_hiding_keeps_the_length_and_leaves_no_plain_word(text):
    assert len(hide(text)) == len(text)
    assert "剧透" not in hide(text)
