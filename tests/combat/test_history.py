"""What players can learn of a monster from `/history` and `/undo`."""

from tabard.actions.reply import as_text


async def say(terminal, speaker, line):
    terminal.steer(f":as {speaker}")
    terminal.steer(":dice 10")
    return await terminal.send(line)


async def test_hits_on_a_monster_stay_in_the_history_without_its_numbers(terminal):
    await say(terminal, "A", "/init add Goblin -hp 333 -ac 17")
    await say(terminal, "B", "/attack x -b 100 -d 200 -t Goblin")
    assert "Goblin: as before" in as_text((await say(terminal, "A", "/undo @B")).public)
    await say(terminal, "B", "/attack x -b 100 -d 400 -t Goblin")
    history = await say(terminal, "B", "/history hp")
    down, undone, hurt = as_text(history.public).splitlines()
    assert down.startswith("Goblin: now down") and "400" in down
    assert undone.startswith("Goblin: as before — undone by A")
    assert hurt.startswith("Goblin: now hurt") and "— B" in hurt
    assert not any(number in down + undone + hurt for number in ("333", "133", "17"))


async def test_a_player_cannot_take_back_a_hit_to_try_another(terminal):
    await say(terminal, "A", "/init add Goblin -hp 333 -ac 17")
    await say(terminal, "B", "/attack x -b 100 -d 200 -t Goblin")
    refusal = await say(terminal, "B", "/undo")
    assert not refusal.ok
    assert "/undo @B" in as_text(refusal.public)
    assert (await say(terminal, "A", "/kv @Goblin get hp")).data["value"] == 133


async def test_an_npc_outside_the_fight_and_a_secret_edit_stay_out_of_the_history(terminal):
    for line in ("/npc new Lurker hp 9", "/damage 3 Lurker", "/init add Orc -hp 9", "/sheet hp-3 @Orc"):
        assert (await say(terminal, "A", line)).ok
    assert (await say(terminal, "B", "/history hp")).data == []
