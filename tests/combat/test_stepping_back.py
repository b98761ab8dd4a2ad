"""`/init back` loses nothing."""

from tabard.actions.reply import as_text


async def play(terminal, *lines):
    for line in lines:
        reply = await terminal.send(line)
        assert reply.ok, as_text(reply.parts)
    return reply


async def effects(terminal):
    return {each["name"]: each["effects"] for each in (await play(terminal, "/init")).data["order"]}


async def test_effects_that_ran_out_come_back_turn_by_turn_and_run_out_again(terminal):
    await play(terminal, "/init add Orc -p 20", "/init add Imp -p 10", "/init add Rat -p 5", "/init next")
    await play(terminal, "/init effect Orc slow 1 end", "/init effect Imp bless 1", "/init effect Rat bane 1")
    await play(terminal, "/init next", "/init next")
    assert await effects(terminal) == {"Orc": [], "Imp": [], "Rat": []}
    assert "bane is back on Rat" in as_text((await play(terminal, "/init back")).public)
    assert await effects(terminal) == {"Orc": [], "Imp": [], "Rat": ["bane"]}
    await play(terminal, "/init back")
    assert await effects(terminal) == {"Orc": ["slow"], "Imp": ["bless"], "Rat": ["bane"]}
    await play(terminal, "/init next")
    assert await effects(terminal) == {"Orc": [], "Imp": [], "Rat": ["bane"]}


async def test_an_effect_that_was_dispelled_or_belongs_to_an_earlier_fight_stays_gone(terminal):
    start = ("/init join -p 20", "/init add Imp -p 10", "/init next")
    await play(terminal, *start, "/init effect A slow 1 end", "/init next", "/init stop")
    await play(terminal, "/init join -p 20", "/init add Imp -p 10", "/init move Imp")
    await play(terminal, "/init effect A bless 5", "/init dispel A bless", "/init back")
    assert await effects(terminal) == {"A": [], "Imp": []}
