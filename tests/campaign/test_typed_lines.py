"""Every part of a `/campaign` or `/secret` line is used or refused."""

import pytest

from tabard.app.terminal import as_screen
from tests.support.transcript import new_terminal

SETUP = ("/campaign new harbour", "/campaign new docks", "/campaign save crypt", "/secret set culprit butler")
LINES = (
    "/campaign show",
    "/campaign list",
    "/campaign new climb",
    "/campaign new climb spire",
    "/campaign new climb spire silent a5",
    "/campaign new climb spire character=Silent ascension=5",
    "/campaign use harbour",
    "/campaign rename quay",
    "/campaign rename harbour quay",
    "/campaign archive harbour",
    "/campaign delete harbour",
    "/campaign save",
    "/campaign save cellar",
    "/campaign saves",
    "/campaign restore crypt",
    "/campaign restore crypt keep",
    "/campaign forget crypt",
    "/secret list",
    "/secret set motive greed",
    "/secret get culprit",
    "/secret del culprit",
    "/secret reveal culprit",
)
WORDS = ("harbour", "7", "@A", "--force", "ascension", "雾港")


async def outcome(line):
    """What the line answers and what it leaves stored, or None if it is refused."""
    terminal = new_terminal()
    for each in SETUP:
        assert (await terminal.send(each)).ok
    if not (reply := await terminal.send(line)).ok:
        return None
    return as_screen(reply), (await terminal.send("/secret list")).data


@pytest.mark.parametrize("line", LINES)
async def test_a_further_word_changes_the_outcome_or_is_refused(line):
    plain, words = await outcome(line), line.split()
    assert plain is not None
    for word in WORDS:
        for position in range(2, len(words) + 1):
            longer = " ".join([*words[:position], word, *words[position:]])
            assert await outcome(longer) != plain, longer


async def test_an_option_with_no_value_is_refused(terminal):
    reply = await terminal.send("/campaign new climb spire silent ascension=")
    assert (reply.ok, as_screen(reply)) == (False, "The option ascension needs a value: ascension=VALUE.")
