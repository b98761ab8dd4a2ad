"""Each house rule over every roll, at skills on both sides of its thresholds, through `.setcoc` and `.ra`."""

import pytest

from tabard.game import systems
from tests.support.transcript import new_terminal

DOUBLES = {11, 22, 33, 44, 55, 66, 77, 88, 99}


def rolls(first, last):
    return set(range(first, last + 1))


# For each rule and skill, the criticals and the fumbles, written out rather than computed.
EXPECTED = {
    "0": {
        0: ({1}, rolls(96, 100)),
        49: ({1}, rolls(96, 100)),
        50: ({1}, {100}),
        99: ({1}, {100}),
        120: ({1}, {100}),
    },
    "1": {
        3: ({1}, rolls(96, 100)),
        49: ({1}, rolls(96, 100)),
        50: (rolls(1, 5), {100}),
        100: (rolls(1, 5), {100}),
    },
    "2": {
        0: (set(), rolls(96, 100)),
        4: (rolls(1, 4), rolls(96, 100)),
        5: (rolls(1, 5), rolls(96, 100)),
        95: (rolls(1, 5), rolls(96, 100)),
        96: (rolls(1, 5), rolls(97, 100)),
        99: (rolls(1, 5), {100}),
        100: (rolls(1, 5), {100}),
    },
    "3": {
        1: (rolls(1, 5), rolls(96, 100)),
        50: (rolls(1, 5), rolls(96, 100)),
        99: (rolls(1, 5), rolls(96, 100)),
    },
    "4": {
        9: (set(), rolls(96, 100)),
        10: ({1}, rolls(97, 100)),
        39: (rolls(1, 3), {99, 100}),
        40: (rolls(1, 4), {100}),
        49: (rolls(1, 4), {100}),
        50: (rolls(1, 5), {100}),
        60: (rolls(1, 5), {100}),
    },
    "5": {
        4: (set(), rolls(96, 100)),
        5: ({1}, rolls(96, 100)),
        9: ({1}, rolls(96, 100)),
        10: ({1, 2}, rolls(96, 100)),
        49: ({1, 2}, rolls(96, 100)),
        50: ({1, 2}, {99, 100}),
        99: ({1, 2}, {99, 100}),
    },
    "dg": {
        10: ({1}, DOUBLES | {100}),
        43: ({1, 11, 22, 33}, {44, 55, 66, 77, 88, 99, 100}),
        44: ({1, 11, 22, 33, 44}, {55, 66, 77, 88, 99, 100}),
        99: (DOUBLES | {1}, {100}),
    },
}


@pytest.mark.parametrize(("rule", "skill"), [(rule, skill) for rule in EXPECTED for skill in EXPECTED[rule]])
async def test_every_roll(rule, skill):
    terminal = new_terminal()
    terminal.system = "coc"
    await terminal.send(f".setcoc {rule}")
    criticals, fumbles = EXPECTED[rule][skill]
    degrees = [] if rule == "dg" else [("extreme", 5), ("hard", 2)]
    for roll in range(1, 101):
        plain = next((level for level, part in [*degrees, ("success", 1)] if roll * part <= skill), "failure")
        terminal.steer(f":dice {roll}")
        level = (await terminal.send(f".ra 侦查{skill}")).data["level"]
        assert level == ("critical" if roll in criticals else "fumble" if roll in fumbles else plain), roll


@pytest.mark.parametrize(
    ("bulks", "bonus", "build"),
    [
        ((2, 64), -2, -2),
        ((65, 84), -1, -1),
        ((85, 124), 0, 0),
        ((125, 164), {"formula": "1d4"}, 1),
        ((165, 204), {"formula": "1d6"}, 2),
        ((205, 284), {"formula": "2d6"}, 3),
        ((285, 364), {"formula": "3d6"}, 4),
    ],
)
async def test_damage_bonus_and_build(terminal, bulks, bonus, build):
    terminal.system = "coc"
    for bulk in bulks:
        await terminal.send(f".st str1 siz{bulk - 1}")
        assert (await terminal.send(".st show db build")).data == {"db": bonus, "build": build}


@pytest.mark.parametrize(
    ("sheet", "move"),
    [
        ("str49dex49", 7),
        ("str50dex49", 8),
        ("str51dex50", 8),
        ("str51dex51age39", 9),
        ("str51dex51age40", 8),
        ("str51dex51age89", 4),
    ],
)
async def test_move(terminal, sheet, move):
    terminal.system = "coc"
    await terminal.send(f".st siz50{sheet}")
    assert (await terminal.send("/kv get mov")).data["value"] == move


@pytest.mark.parametrize(
    "spellings",
    [
        "侦查/侦察/偵查/Spot Hidden/spot_hidden",
        "手枪/射击:手枪/射擊（手槍）/firearms(handgun)",
        "斗殴/格斗（斗殴）/格斗：斗殴/Fighting (Brawl)",
        "hpmax/max_hp/生命值上限",
        "步枪/霰弹枪/步霰",
        "科学:地理/science(地理)",
    ],
)
def test_synonyms_are_one_value(spellings):
    assert len(set(map(systems["coc"].canonical, spellings.split("/")))) == 1


async def test_formulas_that_lead_to_each_other_end_in_a_refusal(terminal):
    terminal.system = "coc"
    assert (await terminal.send(".st &con=hpmax &siz=hpmax+hpmax+hpmax")).ok
    assert (await terminal.send(".st")).ok
    assert not (await terminal.send(".ra hp")).ok
