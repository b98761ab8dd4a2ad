"""The compendium as a page gets it: lists of matches, and whole entries."""

import pytest

from tabard.actions import registry
from tests.compendium.test_homebrew import add


async def lookup(terminal, **given):
    return await terminal.engine.run(terminal.origin, registry["lookup"].call(**given))


async def names(terminal, name, **given):
    found = (await lookup(terminal, name=name, list_up_to=30, **given)).data
    return [each["name"] for each in found["matches"]]


@pytest.mark.parametrize(
    ("typed", "kind", "expected"),
    [
        ("goblin", "", ["Goblin", "Hobgoblin"]),
        ("火球", "spell", ["Fireball", "Delayed Blast Fireball"]),
        ("wyrmling red", "monster", ["Red Dragon Wyrmling"]),
        ("goblin", "spell", []),
        ("", "", []),
        ("?!", "", []),
    ],
)
async def test_a_search_is_always_a_list(terminal, typed, kind, expected):
    assert await names(terminal, typed, kind=kind) == expected


async def test_a_list_says_when_it_is_cut_short_or_only_near(terminal):
    for limit, count, has_more in ((14, 14, True), (15, 15, False), (1000, 15, False)):
        found = (await lookup(terminal, kind="condition", list_up_to=limit)).data
        assert (len(found["matches"]), found["has_more"], found["is_near"]) == (count, has_more, False)
    found = (await lookup(terminal, name="firbal", list_up_to=5)).data
    assert found["is_near"] and found["matches"][0]["name"] == "Fireball"
    assert not (await lookup(terminal, kind="spell", list_up_to=1001)).ok


async def test_a_whole_entry_has_no_pages_and_only_a_keeper_may_add_a_monster(terminal):
    assert "(1/" in str((await lookup(terminal, name="lich")).parts)
    for user, name, may_add in (("A", "Fireball", False), ("A", "Lich", True), ("B", "Lich", False)):
        terminal.steer(f":as {user}")
        entry = (await lookup(terminal, name=name, is_whole=True)).data
        assert entry["may_add"] == may_add and "SRD" in entry["credit"]
    assert "Disrupt Life" in str(entry["rows"])


async def test_secret_homebrew_reaches_only_the_keeper(terminal):
    await add(terminal)
    assert "Mirelurk" in await names(terminal, "mire")
    for given in ({"list_up_to": 5}, {"is_whole": True}):
        reply = await lookup(terminal, name="Mirelurk", **given)
        assert not any("Mirelurk" in str(part) for part in reply.parts if part.audience == "table")

    terminal.steer(":as B")
    assert "Mire Step" in await names(terminal, "mire")
    for typed in ("mire", "mirelurck", "泥潜", ""):
        found = await lookup(terminal, name=typed, kind="monster", list_up_to=1000)
        assert found.ok and "Mirelurk" not in str(found.data)
    assert not (await lookup(terminal, name="Mirelurk", is_whole=True)).ok
    assert "4242" not in str((await lookup(terminal, name="Goblin", is_whole=True)).data)
