import pytest


@pytest.mark.parametrize(("level", "bonus"), [(1, 2), (4, 2), (5, 3), (12, 4), (13, 5), (17, 6), (20, 6)])
async def test_the_proficiency_bonus_follows_the_level(terminal, level, bonus):
    await terminal.send(f"/sheet level {level}")
    assert (await terminal.send("/r prof")).data["total"] == bonus


@pytest.mark.parametrize(("system", "total"), [("dnd", 3), ("generic", 16)])
async def test_rolls_macros_and_the_sheet_agree_on_a_name(terminal, system, total):
    for line in (f"/set {system}", "/sheet str 16", "/macro set lift str"):
        await terminal.send(line)
    assert (await terminal.send("/r 0+str")).data["total"] == total
    assert (await terminal.send("/r lift")).data["total"] == total
    assert (await terminal.send("/kv get str")).data["value"] == 16
    assert f"{total} (str)" in repr(await terminal.send("/sheet show lift"))


async def test_an_exported_sheet_reads_back_whole(terminal):
    for line in (
        ".st 力量*:16 运动*2:1 hp 9/12 level 3 hit die:d8",
        ".ss init 2 1",
        ".buff hp:4 力量:2",
        ".a add Axe 5 1d12+3",
        ".cc create Ki 3 short",
    ):
        assert (await terminal.send(line)).ok
    sheet = (await terminal.send("/kv list")).data
    exported = "".join(span.text for span in (await terminal.send(".st export")).public[0].text)
    terminal.steer(":as B")
    assert (await terminal.send(exported[exported.index(".st") :])).ok
    assert (await terminal.send("/kv list")).data == sheet
