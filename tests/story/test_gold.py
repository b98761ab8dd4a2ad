"""A story counts one gold, however it is gained."""

import pytest

from tabard.transfer import Work
from tabard_gm.story.state import Story


async def test_gains_by_every_name_are_added_up(table):
    for line in ("/game coins +40gp", "/kv add 金币 30", "/kv add purse.gp 30"):
        assert "Not done yet" not in await table("A", line)
    assert "Not done yet" in await table("A", "/kv add gold 1")
    assert await table.value("A", "gold") == 110


@pytest.mark.parametrize("key", ["gold", "金币", "gp", "purse", "purse.gp"])
async def test_a_limit_stored_under_any_name_holds(table, key):
    def limit(at):
        with Story.edit(at) as story:
            story.limits[key] = 5

    await Work(table.engine, "terminal:main").at("terminal:main", limit)
    assert "Not done yet" in await table("A", "/game coins +6gp")
    assert "15 gp" in await table("A", "/game coins +5gp")
