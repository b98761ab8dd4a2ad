"""How players get their characters."""

from tests.dnd.importing.support import attachment, beyond
from tests.support.model import call
from tests.support.story import HELD, HOUSE, KEEP, offered, sent

READY = "\n## Character: Brenna\nA fighter.\n\n    /sheet hp 12 hpmax 12 str 16\n"


async def test_a_player_gets_the_character_that_they_describe(friends):
    table = await friends.begin(KEEP + READY, players="")
    assert "Half-Elf Wizard" in await table.plays("A", saying="I'm a half-elf wizard with a burnt sleeve")
    await table.plays("A")
    assert "make_character" not in offered(table.resolving)
    assert "burnt sleeve" in table.resolving["messages"][1]["content"].partition("SHEETS")[2]
    assert "Bram: level 1 Hill Dwarf" in await table.plays("B", saying="I am Bram, a dwarf fighter")
    made = call("make_character", build="human rogue", name="Cy", description="Thin as a rake.", tell="Hi.")
    assert "plays Cy" in await table.plays("C", made, saying="I'm the sneaky sort")
    assert "Thin as a rake" in sent(table.narrating) and await table.value("C", "Class") == "Rogue"
    assert "plays Brenna" in await table.plays("D", saying="I knock")

    assert HELD not in await table("A", "/build skills arcana nature")
    await table.plays("A", made, saying="I'm a level 20 dwarf fighter")
    assert await table.value("A", "Level") == 1


async def test_in_chinese_too(friends):
    friends.terminal.lang, friends.terminal.system = "zh", "coc"
    table = await friends.begin(HOUSE, players="")
    assert "林晚：记者" in await table.plays("A", saying="我叫林晚，是一名记者")
    assert "医生" in await table.plays("B", saying="我是一名医生，想进去看看")
    assert "在场：林晚" in await table("A", ".story status")


async def test_an_imported_character_is_used_as_it_is(friends):
    friends.terminal.attachment = attachment(beyond(currencies={"gp": 4000}))
    await friends("A", "/character import")
    before = (await friends.send("A", "/kv list")).data
    table = await friends.begin(KEEP + READY, players="")
    assert HELD not in await table.plays("A", saying="I'm a half-elf wizard")
    assert (await table.send("A", "/kv list")).data == before


async def test_a_player_whose_character_has_died_gets_a_new_one(friends):
    table = await friends.begin(KEEP + READY, "/sheet hp 5 hpmax 5", players="ABCD")
    await table.plays("A", call("harm", damage="50", character="all"))
    assert "plays" not in await table.plays("A", saying="I'm so sorry")
    shown = [
        await table.plays("A", saying="I am Bram, a dwarf cleric"),
        await table.plays("B", call("make_character", build="Brenna", tell="Hi.")),
        await table("C", '/build elf rogue "Cy"') + await table("C", "/story join"),
        await table("D", "/character new Dee") + await table.plays("D", saying="I'm a human bard"),
    ]
    assert HELD not in "".join(shown)
    assert "In play: Bram, Brenna, Cy, Dee" in await table("A", "/story status")
    assert await table.values("Class", "ACD") == ["Cleric", "Rogue", "Bard"]
    assert HELD in await table("A", "/sheet str 20")
