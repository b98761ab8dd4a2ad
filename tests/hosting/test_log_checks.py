"""What `/log stat` takes for a check."""

import pytest


@pytest.mark.parametrize(
    ("system", "line", "counted"),
    [
        ("coc", ".r 1d20 伤害", []),
        ("coc", ".ra 2#侦查 3#聆听", [("B", 5)]),
        ("coc", ".sc 1/1d20", [("B", 1)]),
        ("dnd", "/r 1d20+3 listen", [("B", 1)]),
        ("dnd", "/r 1d20 hug @A", [("B", 1)]),
        ("dnd", "/check str", [("B", 1)]),
        ("dnd", "/sheet hp-1d20", []),
        ("generic", "/check str", [("B", 1)]),
    ],
)
async def test_only_checks_are_counted(terminal, system, line, counted):
    terminal.system = system
    for player in "AB":
        terminal.steer(f":as {player}")
        await terminal.send("/sheet str 10 san 50")
    await terminal.send("/log new a")
    assert (await terminal.send(line)).ok
    stats = [(each["name"], each["checks"]) for each in (await terminal.send("/log stat")).data]
    assert stats == counted
