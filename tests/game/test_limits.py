"""Each limit admits what is just inside it, and past it names the cause and changes nothing."""

import pytest

from tabard.actions.reply import as_text


def nested(levels):
    return "[" * levels + "]" * levels


@pytest.mark.parametrize(
    ("inside", "past", "cause"),
    [
        ("/r 1000d1", "/r 1001d1", "1000"),
        ("/r " + "1+" * 249 + "11", "/r " + "1+" * 250 + "1", "500"),
        ("/r " + "(" * 16 + "1" + ")" * 16, "/r " + "(" * 200 + "1" + ")" * 200, "16"),
        ("/r d1 " + "why " * 100, "/r d1 " + "why " * 200, "500"),
        (f"/kv set {'k' * 64} 1", f"/kv set {'k' * 65} 1", "64"),
        (f"/sheet {'k' * 64}:1", f"/sheet a:1 {'k' * 65}:1", "64"),
        (f"/kv set k {'文' * 10_000}", f"/kv set k {'文' * 10_001}", "10000"),
        (f"/kv push k {'x' * 6000}", f"/kv push k {'x' * 6000}", "10000"),
        (f"/kv set k {nested(16)}", f"/kv set k {nested(17)}", "16"),
        (f"/kv set k {nested(16)}", f"/kv set k {nested(4000)}", "16"),
        (f"/kv set k{'.k' * 16} 1", f"/kv set j{'.k' * 17} 1", "16"),
        ("/kv set " + " ".join(f"k{n}=1" for n in range(2000)), "/kv set k0=2 one=1", "2000"),
        ("/kv set " + "k=1 " * 2000, "/kv set " + "k=2 " * 2001, "2000"),
        ("/kv set k 1e308", "/kv add k 1e308", "finite"),
        ("/kv set k 12345678901234567890", "/kv set k " + "9" * 5000, "finite"),
        ("/kv set k [1e9]", "/kv set k [1e999]", "finite"),
        ("/kv set k 😀", "/kv set k \ud83d", "broken character"),
        ('/kv set k "\\ud83d\\ude00"', '/kv set k {"\\ud83d": 1}', "broken character"),
        ("/kv set k 1", "/sheet " + "k1 " * 20_000, "50000"),
    ],
    ids=lambda text: ascii(text[:24]),
)
async def test_limit(terminal, inside, past, cause):
    assert (await terminal.send(inside)).ok
    before = (await terminal.send("/kv list")).data
    refusal = await terminal.send(past)
    assert not refusal.ok
    assert cause in as_text(refusal.public)
    assert len(as_text(refusal.public)) < 200
    assert (await terminal.send("/kv list")).data == before
