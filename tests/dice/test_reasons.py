"""What may be a reason, what may not, and what is offered instead."""

import re

import pytest

from tabard import dice
from tabard.actions import Refusal, as_reason

MACROS = {"长剑": dice.parse("1d8+3")}.get


def rows(table):
    return [[cell.strip() for cell in row.split("|")] for row in table.strip().splitlines()]


# What was typed | what is offered, if anything
REFUSED = """
    1d8 slashing + 2d6 fire | 1d8+2d6 slashing fire
    1d8火焰+2d6 | 1d8+2d6 火焰
    1d8 fire+1d6+2 | 1d8+1d6+2 fire
    1d8 (slashing) + 3 | 1d8+3 (slashing)
    1d8 slashing + str | 1d8+str slashing
    1d8 fire x2 | 1d8x2 fire
    1d20 攻击＋3 | 1d20+3 攻击
    1d20 攻击加3 | 1d20+3 攻击
    1d20 dex-1 | 1d20-1 dex
    1d20, dex+2 | 1d20+2 dex
    1d20+5 to hit +2 | 1d20+5+2 to hit
    1d20+5 attack >= 15 | 1d20+5>=15 attack
    1d20>=15 attack +2 |
    1d20 plus 5 | 1d20+5
    侦查 困难+10 | 1d20+10 侦查 困难
    4d6 stats kh3 | 4d6kh3 stats
    4d6+1 stats kh3 |
    4d6 keep 3 | 4d6kh3
    4d6 keep 3 stats | 4d6kh3 stats
    4d6 drop lowest | 4d6dl1
    3d6 ! +2 | 3d6! +2
    6d10 t7 ds |
    2d6 k thx | 2d6k thx
    1d100 B plan | 1d100B plan
    1d100 侦查 b2 | 1d100b2 侦查
    1d100 侦查 奖励骰 | 1d100b 侦查
    1d10 0 | 1d100
    1d20+1 0 | 1d20+10
    1d20 5 | 1d20+5
    1d20 5 adv | 1d20+5 adv
    1d六 |
    长剑攻击 | 长剑 攻击
    2长剑 |
    1d20+5 advantge | 1d20+5 adv
    1d20+5 avd | 1d20+5 adv
    1d20+5 sneak disadvantage | 1d20+5 dis sneak
    1d20+5 stealth (adv) | 1d20+5 adv stealth
    1d20 攻击优势 | 1d20 优势 攻击
    1d20+5 adv dis |
    1d20 hidden:true |
    4d6k>3 |
    (1d4,1d6)k>3 |
    max(4d6) |
    min(2d20) |
    1d20str | 1d20+str
    1d6xdex | 1d6*dex
    1d20 -b 2 | 1d20+2
    ld20 | 1d20
    p 50 | p<=50
    p 2 | p2
    4d6 kh 3 | 4d6 kh3
    4d6 ro 1 | 4d6ro1
    4d6 t 8 | 4d6t8
    4d6 cs>= 8 | 4d6cs>=8
    4d6 !! | 4d6!!
    4d6 !p | 4d6!p
    4d6 !5 | 4d6!5
    4d6 r |
    4d6—1 |
    4d6 减2 | 4d6-2
    4d6²+1 |
    4d6 (2d6) | 4d6*(2d6)
    2d6 adv1 |
    2d6 to hit dis2 |
    2d6 优势2 |
    4d6 irg2 |
    4d6 stats km2 |
    1 && 0 && 3 |
    1d6 first && 1d6 |
    1d6 squared ^2 |
    2#1d6 fire 3#1d8 |
    1d20 attack -b 2 |
    1d20 5 6 |
    2d6+4 AK-47 |
    1d8+3 longsword (+1) |
    1d100 我有优势吗 |
    1d20 advantage! |
    1d10 cpr |
    4d10t8f1 c |
"""

# What was typed | what is rolled | the reason
READ = """
    1d20+5 adv >=15 | 2d20kh1+5>=15 |
    1d٦ | 1d6 |
    +5 | 1d20+5 |
    -2 adv sneak | 2d20kh1-2 | sneak
    -7/2 | -7/2 |
    -3+1d6 | -3+1d6 |
    -长剑 | -长剑 |
    2d20kh>=15 | 2d20kh1>=15 |
    1d20长剑 | 1d20 | 长剑
    <:fire:123456> | 1d20 | <:fire:123456>
    1d20 # dex+2 avd | 1d20 | dex+2 avd
    1d20 ! keep 3 | 1d20 | keep 3
"""

REASONS = """
    to hit | a trap | (sneaking) | 2 goblins | dispel | K歌 | 🎲 | ……好 | to break 2 doors | 第2次攻击
    and 1d6 | hit 1d8+3 dmg | 1/2 damage | half-orc | 2nd attack | 0级法术 | goblin B2 | to keep 2 doors shut
    drop the rope | to take advantage of him | advance | attack - goblin | hit # +2 adv | <:fire:123456>
    参加2次 | hug <@123> <a:wave:45> | see https://example.org/a-1
    Goblin1 | vs AC15 | AC15 | M1911 | M16 | AK47 | 第3次攻击
    attack - 2nd | half cover | cpr | alien | 50% 2 times
"""


@pytest.mark.parametrize(("text", "offered"), rows(REFUSED))
def test_a_part_of_the_roll_is_never_taken_for_a_reason(text, offered):
    with pytest.raises(dice.DiceError) as refusal:
        dice.split_line(text, 20, MACROS)
    assert refusal.value.details.get("likely", "") == offered


@pytest.mark.parametrize(("text", "rolled", "reason"), rows(READ))
def test_what_is_clear_is_read(text, rolled, reason):
    assert dice.split(text, 20, MACROS) == (dice.parse(rolled), reason)


@pytest.mark.parametrize("reason", [reason for row in rows(REASONS) for reason in row])
def test_ordinary_words_are_a_reason(reason):
    assert dice.split(f"1d20 {reason}") == (dice.parse("1d20"), reason)


@pytest.mark.parametrize(
    "reason", [reason for row in rows(REASONS) for reason in row if not re.search("B2|@", reason)]
)
def test_other_commands_take_the_same_reasons(reason):
    assert as_reason(reason) == reason


@pytest.mark.parametrize(
    "part", ["adv1", "adv", "+2", "*2", "&& 0", "kh3", "3#", "b2", "-rr", "@Orc1", "hidden:true", "优势"]
)
def test_other_commands_refuse_a_part_of_the_roll_unless_it_is_a_comment(part):
    for text in (part, f"{part} to hit", f"to hit {part}"):
        with pytest.raises(Refusal):
            as_reason(text)
        assert as_reason(f"# {text}") == text


@pytest.mark.parametrize("text", ["half", "fire Halved", "half damage", "减半", "一半", "暴击 翻倍"])
def test_other_commands_refuse_a_word_that_would_scale_the_amount(text):
    with pytest.raises(Refusal):
        as_reason(text)
