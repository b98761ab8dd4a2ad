"""What decks that were written for other bots hold, and what their players type."""

import pytest

ABOUT = {"mod": "Loot", "author": "Mo", "ver": "1.2", "dice_build": 612, "brief": "Things", "comment": ["v2"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", {**ABOUT, "chest": ["by {author}"], "title": ["Duke", "Earl"]}),
        (
            "a.toml",
            'author = "Mo"\nbrief = "Things"\n[decks]\nchest = ["by {author}"]\ntitle = ["Duke", "Earl"]',
        ),
        ("a.yaml", "author: [Mo]\nbrief: Things\nchest: ['by {author}']\ntitle: [Duke, Earl]"),
    ],
)
async def test_fields_that_describe_a_file_are_no_decks(desk, name, content):
    desk.put(name, content)
    assert (await desk.say("/decks")).startswith("Decks: chest, title, cards,")
    assert (await desk.draw("brief")).startswith("✗ There is no deck")
    assert await desk.draw("chest") == "by Mo"


async def test_such_fields_describe_the_file_and_alone_are_no_deck_file(desk):
    desk.put("a.json", {**ABOUT, "chest": ["gold"]})
    desk.put("b.json", {**ABOUT, "helpdoc": {"loot": "Draw it."}})
    assert (await desk.say("/decks files")).startswith("Loot · Mo · 1.2 · decks: 1\n")
    assert "b.json: not loaded: it holds no deck" in await desk.say("/decks check")


async def test_each_of_sealdices_names_for_the_player_is_filled_in(desk):
    names = ["$t玩家名", "$t玩家", "$t玩家_RAW", "$tQQ昵称", "$t帐号昵称", "$t账号昵称"]
    desk.put("a.json", {"it": ["".join(f"[{name}]{{{name}}}" for name in names) + "[$m金币]"]})
    assert await desk.draw("it") == "A" * 12 + "[$m金币]"
    assert "Nothing is wrong" in await desk.say("/decks check")


async def test_a_long_card_is_drawn_and_a_refusal_gives_advice_that_works(desk):
    desk.put("a.json", {"long": ["字" * 20_000], "longer": ["字" * 50_001]})
    assert await desk.draw("long") == "字" * 20_000
    assert (await desk.draw("long 5")).endswith("Draw fewer, as in /draw long 2.")
    assert (await desk.draw("long 2")).count("字") == 40_000
    assert (await desk.draw("longer")).endswith("the bot's operator can mend the file.")


@pytest.mark.parametrize(
    "line", ["cards 3", "cards ３", "3#cards", "3# cards", "cards 3#", "cards x3", "cards 3张"]
)
async def test_a_count_is_used_however_it_is_written(desk, line):
    assert await desk.draw(line, 1, 1, 1) == "1. ♠A\n2. ♠2\n3. ♠3"


@pytest.mark.parametrize(
    "line",
    [
        *(
            f".draw cards {rest}"
            for rest in ("2 3", "2 3#omen", "1d4", "2.5", "三张", "for us 3#", "2 +1", "-h")
        ),
        ".draw cards @B",
        ".draw 2#cards 3",
        ".draw 2#3#cards",
        ".draw reload now",
        *(f".name {rest}" for rest in ("3 4", "en jp", "男 女", "en @B", "-3", "3#en", "1d4", "2.5")),
    ],
)
async def test_no_part_of_a_line_is_passed_over(desk, line):
    assert (await desk.say(line)).startswith("✗")


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("for room 3", "for room 3"),
        ("第3次", "第3次"),
        ("一个人走夜路", "一个人走夜路"),
        ("# 3 doors", "3 doors"),
    ],
)
async def test_a_reason_is_still_a_reason(desk, rest, reason):
    assert await desk.say(f"/draw cards {rest}", 1) == f"A drew from cards · {reason}\n♠A"


async def test_a_deck_whose_name_has_a_stray_space_can_be_drawn(desk):
    desk.put("a.json", {"chest ": ["gold"]})
    assert await desk.draw("chest") == "gold"
