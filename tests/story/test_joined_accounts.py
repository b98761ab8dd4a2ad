"""In a story, a player's other account is never another player."""

from tabard_gm.story.approval.requests import MAX_REQUESTS_PER_PLAYER
from tests.support.accounts import join
from tests.support.model import call
from tests.support.story import HELD, give, sent


async def privately(table, who, line):
    terminal = table.terminal
    terminal.table, terminal.is_private = f"private-{who}", True
    shown = await table(who, line)
    terminal.table, terminal.is_private = "main", False
    return shown


async def join_accounts(table, first, second):
    assert "now joined" in await join(lambda who, line: privately(table, who, line), first, second)


async def test_joining_after_asking_or_parting_before_approving_gets_no_approval(table):
    assert HELD in await table("B", "/sheet gold+500")
    await join_accounts(table, "B", "C")
    assert (await table("C", "/story approve")).startswith("✗")
    await table("C", "/account part")
    assert (await table("C", "/story approve")).startswith("✗")
    await table("A", "/story approve")
    assert await table.value("B", "gold") == 510


async def test_allowances_and_requests_are_counted_for_the_person(table):
    await join_accounts(table, "B", "C")
    assert [HELD in await table(who, "/sheet gold+60") for who in "ABC"] == [False, False, True]
    for number in range(1, MAX_REQUESTS_PER_PLAYER):
        assert HELD in await table("B", f"/sheet gold+{200 + number}")
    assert (await table("C", "/sheet gold+300")).startswith("✗")
    assert not (await table("B", "/story deny 1")).startswith("✗")


async def test_someone_whose_accounts_are_the_only_players_decides_as_a_lone_player_does(friends):
    await join_accounts(friends, "A", "B")
    await friends("A", "/sheet hp 15 gold 10")
    await friends("A", "/story start manor")
    for who in "AB":
        await friends(who, "/story join")
    await friends("A", "/sheet gold+500")
    await friends("A", "/story approve")
    assert await friends.value("A", "gold") == 510


async def test_an_admin_whose_other_account_plays_cannot_end_the_story_alone(friends):
    for who in "BC":
        await friends(who, "/sheet hp 15")
    await friends("B", "/keeper claim")
    await friends("B", "/story start manor")
    for who in "BC":
        await friends(who, "/story join")
    await friends("A", "/story end")
    await join_accounts(friends, "A", "B")
    for who in "AB":
        assert (await friends(who, "/story approve")).startswith("✗")
    assert not (await friends("C", "/story approve")).startswith("✗")


async def test_a_second_account_brings_no_other_character_unapproved(table):
    await join_accounts(table, "B", "D")
    await privately(table, "D", "/pc new Titan")
    await privately(table, "D", "/sheet hp 900")
    await table("D", "/pc use Titan")
    assert HELD in await table("D", "/story join")
    assert (await table("B", "/story approve")).startswith("✗")
    await table("A", "/story approve")
    assert "Titan" in (await table.send("A", "/story status")).data["in_play"]


async def test_a_second_account_is_given_no_character_of_its_own(table):
    await join_accounts(table, "B", "D")
    for line in ("/story join", "/gm I open the door", "/gm I'm Mira, an elf wizard"):
        assert "from another account" in await table("D", line)
    assert len((await table.send("A", "/story status")).data["in_play"]) == 3


async def test_two_accounts_play_one_character(friends):
    await join_accounts(friends, "B", "C")
    for who, line in (("B", "/pc new Mira"), ("B", "/sheet hp 15 str 14 gold 10"), ("C", "/pc use Mira")):
        await friends(who, line)
    await friends("A", "/sheet hp 15 gold 10")
    await friends("A", "/story start manor")
    for who in "ABC":
        assert HELD not in await friends(who, "/story join")
    assert (await friends.send("A", "/story status")).data["in_play"] == ["A", "Mira"]

    await friends.plays("C", give("12 gp", character="everyone"))
    assert await friends.values("gold") == [16, 16, 16]
    assert sent(friends.resolving).count('character\\": \\"Mira') == 1 and "Mira'" not in sent(
        friends.resolving
    )
    assert HELD not in await friends("C", "/sheet hp-1")
    await friends.plays("C", call("check", skill="athletics", ask=True))
    assert (await friends.send("C", "/story status")).data["checks"][0]["is_own"]
    await friends("C", "/check", dice="12")
    assert (await friends.send("B", "/story status")).data["checks"] == []
