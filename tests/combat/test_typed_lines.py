"""Every part of a line is used or refused."""

import pytest

from tabard.actions.reply import as_text

START = ("/init join -p 20", "/init add Orc -p 3 -hp 9", "/init add Imp -p 2 -hp 9")


async def send(terminal, line):
    for earlier in START:
        assert (await terminal.send(earlier)).ok
    return await terminal.send(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("/init add 2 Goblin -p 9", "a place or a bonus"),
        ("/init add Goblin adv1", "“adv1”"),
        ("/init add Goblin kh1", "“kh1”"),
        ("/init add Goblin /2", "“/2”"),
        ("/init add Goblin @A", "“@A”"),
        ("/init add 地精优势", "“优势”"),
        ("/init add 2#Goblin 3#Rat", "“3#”"),
        ("/init add 3#Goblin -n 1", "from 1 to 50"),
        ("/init add 3#", "Missing name"),
        ('/init add "Big Al" "Bo +2"', "second name"),
        (".ri x3", "Missing name"),
        (".ri hp7", "Missing name"),
        (".ri+2 -h", "“-h”"),
        (".ri+2 adv1", "“adv1”"),
        (".ri+2kh1", "after +2."),
        (".ri 1d20 r1", "“r1”"),
        (".ri 1d20 !", "“!”"),
        (".ri +2 # ambush", "“#”"),
        (".ri @A @Orc", "one character at a time"),
        ("/init status @A Orc", "“Orc”"),
        ("/init set Orc +2", "“+2”"),
        ("/init hp Orc 7/9", "“7/9”"),
        ("/init hp Orc -2.5", "“-2.5”"),
        ('/init remove Orc "" Imp', "to choose"),
        ("/init effect Orc bless adv1", "“adv1”"),
        ("/init effect Orc bless @Imp", "“@Imp”"),
        ("/init effect Orc bless 两轮 三轮", "twice"),
        ("/init effect Orc dodge end", "needs a duration"),
        ("/init effect Orc aim -on attack", "what it does"),
        ("/init effect Orc rage -d 2 -on attack", "Leave out -on"),
        ("/init effect Orc rage -d 2 adv", "no advantage"),
        ("/init effect Orc 2 3", "Missing effect"),
    ],
)
async def test_a_part_that_would_be_passed_over_is_refused(terminal, line, cause):
    reply = await send(terminal, line)
    assert not reply.ok and cause in as_text(reply.parts)


@pytest.mark.parametrize(
    ("line", "places"),
    [
        *((f"/init add {name} -p 5", {name: 5}) for name in ("M1911", "B2", "Sid", "T-800", "8号", "Rat #2")),
        *((f".ri 5 {name}", {name: 5}) for name in ("Goblin1", "B2", "Unit-7", "8号", "mi-go", "第3个守卫")),
        ("/init add 0 Ogre -p 9", {"Ogre": 9}),
        ('/init add "Rat adv1 x2 hp7" -p 5', {"Rat adv1 x2 hp7": 5}),
        ('.ri 5 "Bob, the Bad", 6 Rat', {"Bob, the Bad": 5, "Rat": 6}),
        (".ri 1d1 + 3 Rat x2 -hp 7", {"Rat1": 4, "Rat2": 4}),
        (".ri17地精", {"地精": 17}),
        (".ri @A 7", {"A": 7}),
    ],
)
async def test_names_stay_names(terminal, line, places):
    assert (await send(terminal, line)).data == places


async def test_an_amount_can_be_halved(terminal):
    assert "hp 9 → 2" in as_text((await send(terminal, "/init hp Orc -14/2")).parts)
    assert "hp 2 → 6" in as_text((await terminal.send("/init hp Orc 8/2")).parts)
