"""BCDice's generic forms, a game's own notation, and the flags of judged rolls."""

from collections import Counter
from fractions import Fraction

import pytest

from tabard import dice
from tabard.app.terminal import as_json, as_screen
from tabard.dice.dialect import PLAIN
from tabard.game import Rules, RuleSystem, systems
from tests.dice.games import DIALECT, DICE, EXAMPLES, SAMPLER
from tests.dice.support import seeded

VALUES = {"str": 3, "db": "1d4"}


def rolled(text, faces=(), dialect=DIALECT):
    return dice.roll(dialect.judging(dice.parse(text, dialect=dialect)), VALUES, dice.Loaded(faces))


@pytest.fixture
async def table(terminal, monkeypatch):
    """Sends lines at a generic table, in a bot that has the sampler. Returns the last reply."""
    monkeypatch.setitem(systems, "sampler", SAMPLER)

    async def send(*lines):
        for line in lines:
            reply = terminal.steer(line) if line.startswith(":") else await terminal.send(line)
        return reply

    return send


@pytest.mark.parametrize("dialect", [PLAIN, DIALECT])
@pytest.mark.parametrize(
    ("text", "faces", "working"),
    [
        ("2B8+1B10<>4", [4, 5, 9], "2b8+1b10!=4 → [4, 5✓]+[9✓] = 2"),
        ("1R4+1R8>=4", [4, 7, 4, 1, 2], "1r4+1r8>=4 → [4!✓]+[7!✓]+[4!✓]+[1]+[2] = 3"),
        ("2R6>=3@6", [6, 3, 1], "2r6[6]>=3 → [6!✓, 3✓]+[1] = 2"),
        ("2U6[6]+2>=9", [6, 6, 1, 5], "2u6[6]+2>=9 → [6+6+1✓, 5] = 1"),
        ("2U6-1@5", [5, 1, 2], "2u6[5]-1 → [5+1, 2]-1 = 7"),
        ("(1d2)b4+(1d2)b4", [1, 2, 3, 3, 4], "(1d2)b4+(1d2)b4 → [3]+[3, 4] = 10"),
        ("D66S+D66D", [5, 2, 1, 3], "d66a+d66d = [5, 2]+[1, 3] = 56"),
        ("3D6MIN", [4, 2, 5], "3d6kl1 = [~4~, 2, ~5~] = 2"),
        ("3D6KH(3-1)", [4, 2, 5], "3d6kh2 = [4, ~2~, 5] = 9"),
        ("1D6/4C+1D6/-2R", [5, 3], "1d6/4u+1d6/-2r = [5]/4u+[3]/-2r = 0"),
        ("ceil(1d6/2)", [3], "ceil(1d6/2) = ceil([3]/2) = 2"),
    ],
)
def test_a_generic_form_is_the_same_at_every_table(text, faces, working, dialect):
    assert str(rolled(text, faces, dialect)) == working


@pytest.mark.parametrize(
    ("text", "usually", "for_bcdice"),
    [
        ("2D", "2d20", "2d6"),
        ("d", "1d20", "1d20"),
        ("1d6/2", "1d6/2", "1d6//2"),
        ("D66", None, "d66a"),
        ("1d6/-2F", None, "1d6//-2"),
    ],
)
def test_the_game_decides_a_form_with_two_meanings(text, usually, for_bcdice):
    assert str(dice.parse(text, dialect=DIALECT)) == for_bcdice
    if usually:
        assert str(dice.parse(text)) == usually
    else:
        with pytest.raises(dice.DiceError, match="more than one meaning"):
            dice.parse(text)


@pytest.mark.parametrize(
    ("text", "faces", "working", "flags"),
    [
        (
            "２ｄｘ＋str＠8 >= 15",
            [9, 1, 2],
            "2DX+str(3)@8>=15 → 10[9!, 1]+[2]+3 = 15",
            (15, True, True, False),
        ),
        ("1dx-3/2", [5], "1DX-3//2 → [5]-1 = 4", (4, None, False, False)),
        ("ccb<=str*20", [5], "CCB<=str(3)*20 → 5", (5, True, True, False)),
        ("1+1DM<=5E1", [1, 10, 7], "1+1DM<=5E1 → [1✓, 10, 7] = 1", (1, True, False, False)),
        ("CP7>3", [1, 5], "CP7>3 → [1]-[5]+7 = 3", (3, False, False, True)),
        ("1+3d6kh2>=20", [6, 1, 6], "1+3d6kh2 = 1+[6, ~1~, 6] = 13 >= 20 ✓", (13, True, True, False)),
        ("2d6>=?", [1, 1], "2d6>=? → [1, 1] = 2", (2, False, False, True)),
        ("9-2d6>=5", [1, 1], "9-2d6 = 9-[1, 1] = 7 >= 5 ✓", (7, True, False, False)),
    ],
)
def test_a_game_rolls_and_judges(text, faces, working, flags):
    roll = rolled(text, faces)
    assert (str(roll), roll.judgement[:4]) == (working, flags)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("CC>=60", "bad_notation"),
        ("10DX7@8", "bad_notation"),
        ("3SG+", "bad_notation"),
        ("3 SG", "no_die"),
        ("3SG>=7 fire +2", "part_in_reason"),
        ("攻击 3SG", "dice_in_reason"),
        ("1d6 2b6", "not_a_reason"),
        ("2b8+3", "not_a_reason"),
        ("2b8+2r8>=4", "not_a_reason"),
        ("2R6>=4[5]", "not_a_reason"),
        ("2R6[3]", "needs_target"),
        ("2U6>=4", "needs_threshold"),
        ("2U6[1]", "endless"),
        ("1001SG", "too_many_dice"),
        ("999U6[2]", "too_many_dice"),
        ("2b0", "bad_sides"),
        ("SG" + "+1" * 300, "too_long"),
        ("CP999999999999999+9", "too_large"),
        ("own+1", "stands_alone"),
    ],
)
def test_a_slip_or_a_limit_is_refused(text, code):
    values = {"own": dice.parse("SG", dialect=DIALECT)}
    with pytest.raises(dice.DiceError) as refusal:
        dice.roll(dice.split_line(text, dialect=DIALECT)[0].expression, values, seeded(1))
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("S2d6; 1d6", [True, False]),
        ("SG; 2#ssg", [False, True]),
        ("sCC<=5", [True]),
        ("s1dc; str", [False] * 2),
    ],
)
def test_only_an_s_before_a_roll_makes_it_secret(text, secrets):
    assert [line.is_secret for line in dice.split_line(text, dialect=DIALECT)] == secrets


@pytest.mark.parametrize("text", EXAMPLES)
def test_spelling_and_odds_agree_with_the_rolls(text):
    read = dice.parse(text, dialect=DIALECT)
    assert dice.parse(read.spelling, dialect=DIALECT) == read
    odds, source, count = dice.odds(DIALECT.judging(read), VALUES), seeded(1), 300
    rolls = [dice.roll(DIALECT.judging(read), VALUES, source) for _ in range(count)]
    assert odds.method != "sampled"
    assert all(odds.chance(roll.total) for roll in rolls)
    seen = Counter(roll.total for roll in rolls)
    for limit in seen:
        below = sum(odds.chance(total) for total in odds.weights if total <= limit)
        assert abs(below - sum(seen[total] for total in seen if total <= limit) / count) < 0.1


def test_a_games_odds_are_exact():
    def verdicts(text):
        return dice.odds(DIALECT.judging(dice.parse(text, dialect=DIALECT))).verdicts

    assert verdicts("2d6>=13")["success"] == Fraction(1, 36)
    assert verdicts("3SG>=12")["success"] == Fraction(16, 216)
    assert verdicts("CP0>15")["success"] == Fraction(5, 100)
    assert verdicts("3B6") == {"snag": Fraction(16, 216)}


def test_a_faulty_declaration_is_named():
    assert "roll_cross" in RuleSystem(Rules(name="bare", dice=DICE)).faults()[0]
    with pytest.raises(ValueError, match="pair up"):
        dice.Dialect((dice.Notation("{count}X[{bonus}", print),))


async def test_another_table_names_the_game_unless_the_text_has_a_meaning_there(table):
    for line in ("/r 2#S10DX+5@8", "/r CCB<=60", "/odds 6B6@2", "/check 3SG>=7", "/r cp+1"):
        assert "/set sampler" in as_screen(await table(line)), line
    assert "Sampler" not in as_screen(await table("/r 2000B6"))
    assert (await table("/kv set cp 4", "/r cp+1")).data["total"] == 5


async def test_a_games_table_takes_values_macros_and_checks(table):
    await table("/set sampler", "/kv set crit 8", "/macro set hit 1DX@crit>=12")
    for line in ("/r 1dx@crit>=12", "/r hit", ".r1DX@(4+4) >= 12"):
        assert as_screen(await table(":dice 8 2", line)).startswith("A rolled 12: critical success\n")
    assert (await table(":dice 1 1 1", "/check 3SG>=2 climb")).data["fumble"]
    assert "2d6>=13: 2.78%\nfumble 2.78%, critical 2.78%" in as_screen(await table("/odds 2d6>=13"))
    assert (await table(":dice 1 3 2", "/r 2R6>=3@<2")).data["total"] == 1
    assert not (await table("/kv add crit -2d6")).rolls[0].judgement


@pytest.mark.parametrize(
    ("lines", "flags"),
    [
        ([":dice 3 4", "/r 2d6>=8"], (0, 7, False, False, False)),
        ([":dice 20", "/r 1d20>=5"], (1, 20, True, True, False)),
        ([":dice 20", "/r 1d20<=5"], (0, 20, False, False, False)),
        ([":dice 1 1", "/r 2c8>=5"], (0, 0, False, False, True)),
        ([":dice 1", "/check 5 dc 5"], (6, 6, True, False, True)),
        (["/set coc", ":dice 1", ".ra 侦查 60"], (1, 1, True, True, False)),
        (["/set coc", ".st 侦查60 聆听20", ":dice 40", ".ra 侦查 or 聆听"], (40, 40, True, False, False)),
        (["/set coc", ".st san60", ":dice 100", ".sc 0/1"], (100, 100, False, False, True)),
        (["/set dnd", ":dice 9", "/save dex dc 10"], (9, 9, False, False, False)),
        (["/set dnd", "/kv set hp 0", ":dice 1", "/deathsave"], (1, 1, False, False, True)),
        (["/set dnd", "/attack add axe 2 1d6", ":dice 20", "/attack axe"], (22, 22, True, True, False)),
        (["/set dnd", ":dice 9", "/check stealth"], (9, 9, None, False, False)),
    ],
)
async def test_a_judged_roll_has_its_flags(table, lines, flags):
    entry = as_json(await table(*lines))["rolls"][0]
    assert tuple(entry[name] for name in ("total", "tested", "success", "critical", "fumble")) == flags


async def test_the_log_counts_open_judged_rolls_and_a_secret_one_shows_nothing(table):
    await table("/set sampler", "/log new night", ":dice 6 6 1 1 3 3 6 6", "/r 2d6>=5; SG>=5; 2d6")
    secret = await table("/r SSG>=5")
    assert [roll.audience for roll in secret.rolls] == ["terminal:A"]
    assert as_json(secret)["text"] == "A made a hidden roll."
    [counts] = (await table("/log stat")).data
    assert [counts[name] for name in ("checks", "successes", "failures", "criticals", "fumbles")] == [
        2,
        1,
        1,
        1,
        1,
    ]
