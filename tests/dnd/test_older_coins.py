"""Coins on a sheet that D&D's rules did not watch being written, as an earlier release's was."""

import pytest

from tabard.app.terminal import as_screen
from tests.dnd.support import play, refused, values


async def bring(terminal, stored):
    await play(terminal, "/set generic", f"/kv set {stored}", "/set dnd")


@pytest.mark.parametrize("name", ["gold", "gp", "金币"])
@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("/game coins -1gp", 149),
        ("/kv add gold 1", 151),
        ("/cc {} +10", 160),
        ("/rest long", 150),
        ("/rest short", 150),
        ("/kv set counters.{}.max 2", 150),
        ("/cc del {}", 150),
    ],
)
async def test_a_counter_with_a_coins_name_takes_no_money(terminal, name, line, left):
    await bring(terminal, f'{name}=150 counters={{"{name}":{{"max":50,"min":0,"reset":"short"}}}}')
    assert (await play(terminal, line.format(name), "/game coins")).data == {"gp": left}


@pytest.mark.parametrize("name", ["gold", "silver", "purse", "钱袋"])
async def test_no_new_counter_has_a_coins_name(terminal, name):
    await play(terminal, "/game coins +100gp")
    assert "/game coins" in await refused(terminal, f"/cc create {name} -max 3")


async def test_every_name_reads_as_the_sum(terminal):
    await bring(terminal, "gold=5 金币=7 gp=2")
    for name in ("gold", "金币", "gp", "purse.gp"):
        assert (await play(terminal, f"/kv get {name}")).data["value"] == 14
        assert (await play(terminal, f"/r 1+{name}")).data["total"] == 15
    assert await values(terminal, ".st gold+1 金币+1") == {"gold": 16}


async def test_what_is_no_amount_is_no_coin_and_is_kept(terminal):
    await bring(terminal, 'silver=dagger gold={"bank":500,"hand":5}')
    shown = as_screen(await play(terminal, "/game coins +3gp"))
    assert shown.startswith("A: 3 gp\n")
    assert "kept in purse" in shown
    assert "Did you mean purse.gold.bank?" in await refused(terminal, "/kv get gold.bank")
    assert (await play(terminal, "/kv get purse.gold.bank")).data["value"] == 500
    purse = {"gold": {"bank": 500, "hand": 5}, "silver": "dagger"}
    assert await values(terminal, "/game coins +2sp") == {"gold": 3, "silver": 2, "purse": purse}


@pytest.mark.parametrize(
    ("line", "shown", "undone"),
    [
        ('.st gold:40 purse:{"gp": 10}', "A: gold = 50", "A: as before"),
        ('.st gold:40 purse:{"gp": 30}', "A: gold 50 → 70", "A: gold 70 → 50"),
        (".st gold+1 gold+2", "A: gold 50 → 53", "A: gold 53 → 50"),
    ],
)
async def test_a_reply_shows_the_net_change(terminal, line, shown, undone):
    assert as_screen(await play(terminal, "/kv set gold 50", line)) == shown
    assert as_screen(await play(terminal, "/undo")) == f"Undone. {undone}"


async def test_a_coins_counter_spends_the_sum_and_no_more(terminal):
    await bring(terminal, 'gold=100 gp=3 counters={"gp":{"max":3}}')
    assert "can't go below 0" in await refused(terminal, "/cc gp -104")
    assert (await play(terminal, "/cc gp -50", "/game coins")).data == {"gp": 53}


async def test_the_sheet_shows_one_gold(terminal):
    await bring(terminal, "gold=5 金币=7 gp=2")
    assert as_screen(await play(terminal, "/sheet")).splitlines()[1:] == ["Purse: gold 14"]
