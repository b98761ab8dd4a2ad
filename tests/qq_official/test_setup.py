"""The settings, the doctor's check, quotas, and the text that goes out. None of these needs a running bot."""

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from tabard.settings import SettingError, Settings
from tabard.shell import Report
from tabard_qq.official.allowance import Allowance, Quota
from tabard_qq.official.doctor import check_official_api
from tabard_qq.official.layout import MAX_MESSAGE_BYTES, Form, compose
from tabard_qq.official.links import without_links
from tabard_qq.official.waiting import Piece
from tests.support.qq_official import OfficialQQ


@pytest.mark.parametrize(("given", "missing"), [("APP_ID", "SECRET"), ("SECRET", "APP_ID")])
def test_one_of_the_pair_is_refused_without_the_other(given, missing):
    with pytest.raises(SettingError, match=f"^TABARD_QQ_{missing} must"):
        Settings.read({f"TABARD_QQ_{given}": "123"})


@pytest.mark.parametrize(
    ("secret", "answer", "words"),
    [
        (None, None, "QQ accepts"),
        ("wrong", None, "QQ refuses TABARD_QQ_APP_ID"),
        (None, '{"code": 11298}', "IP address"),
        (None, '{"code": 11265}', "code 11265"),
        (None, "<html>", "can't be reached"),
    ],
)
async def test_the_doctor_names_what_qq_refuses(monkeypatch, secret, answer, words):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    qq, report = await OfficialQQ().start(), Report("en", is_printed=False)
    qq.api.faults += [("/gateway/bot", web.Response(text=answer, status=401))] * bool(answer)
    await check_official_api(
        report, Settings.read(qq.settings | ({"TABARD_QQ_SECRET": secret} if secret else {}))
    )
    await qq.close()
    assert words in str(report.findings) and bool(report.faults) == (words != "QQ accepts")


@pytest.mark.parametrize(
    "text", [".r 1d100<=50", "hp.max = 1.5", "reply.txt", "Dr. Who came. Come in.", ".help me"]
)
def test_what_is_no_address_stays_as_it_is(text):
    assert without_links(text) == text


def test_only_the_registered_address_itself_stays_whole():
    text = "https://a.org/#1 https://a.org.evil.com/"
    assert without_links(text, "https://a.org") == "https://a.org/#1 a。org。evil。com/"


@given(st.lists(st.tuples(st.text("a长😀 \n", min_size=1, max_size=6), st.integers(1, 600)), max_size=6))
def test_joining_and_splitting_keep_every_letter_in_order_and_within_the_limit(runs):
    pieces = [Piece(user="", text=f"a{run * times}", lang="en") for run, times in runs]
    whole, sent = "".join(each.text for each in pieces), ""
    while pieces:
        message = compose(pieces, Form(True, None), is_last=False, has_others=False)
        assert len(message.body["content"].encode()) <= MAX_MESSAGE_BYTES and message.body["content"].strip()
        pieces[: message.taken], sent = message.rest, sent + message.body["content"]
    assert "".join(sent.split()) == "".join(whole.split())


def test_a_chat_that_always_has_more_gets_twenty_a_minute_and_a_thousand_a_day():
    now, times = 0, []
    allowance = Allowance(False, Quota(30, 60), lambda: now)
    for now in range(0, 86_430, 3):
        while allowance.may_send_proactive:
            allowance.spend(None)
            times.append(now)
    assert sum(at < 60 for at in times) == 20 and sum(at < 86_400 for at in times) == 1_000 < len(times)
