"""Every phrase of a check takes the character's name as `{name}`, and gets the right character's."""

import json
import re

from tabard.app.terminal import as_screen
from tabard.wording import catalog
from tabard_persona.templates import placeholders, write_template
from tests.support.transcript import new_terminal

OF_CHECKS = re.compile(
    r"level\..*|check\.(passed|failed|total)|coc\.(subject|hard|extreme|critical|verdict|line)|opposed\.(won|neither|tie)"
    r"|combined\.(any|all|skill)|push\.(mark|failed)|luck\.(shown|offer|spent|saved)|day\.lost|group\.lacking"
    r"|sanity\.((briefly_)?(lost|kept)|monster|maximum|unstored)|insanity\.(temporary|indefinite)"
    r"|growth\.(heading|grown|consoled|same|mastered)|wrapup\.(heading|no_growth|same|stays|sanity|mastery|reward|at_most)"
    r"|madness\.(.*_heading|.*_drawn|(realtime|summary|phobia|mania)\.\d+)"
    r"|dnd\.(result|total|success|failure|no_score|concentration)|death\.(rolled|success|failure|count|natural)"
    r"|attack\.(hit|miss|critical|open)|move\.(saved|failed|cannot_save|resists)"
)
# A keeper types each line for Bea, so a phrase that fell back on the speaker would show. Dice follow `|`.
PLAY = """
/set generic
/check str @Bea
/check str dc 10 @Bea | 20
/check str dc 20 @Bea | 1
/set coc
/st san60 int50 luck60 listen50 climb50 swim89 @Bea
/check 6#listen @Bea | 1 5 20 45 70 100
/check 1#listen hard 1#climb extreme 1#swim critical @Bea | 70 70 70
/check listen or climb @Bea | 70
/check listen and climb @Bea | 70
/check listen @Bea | 55
/luck @Bea
/luck spend @Bea
/check listen @Bea | 70
/push @Bea | 80
/opposed listen 50 climb 50 @Bea @Bea | 5 90
/opposed listen 50 climb 50 @Bea @Bea | 90 90
/opposed listen 50 climb 50 @Bea @Bea | 45 45
/sc 0/1 @Bea | 5
/sc 0/1 monster:ghoul @Bea | 90
/sc 0/2d6 @Bea | 100
/sc 0/20 70 @Bea | 90
/sc 0/1 @Bea @C | 5
/sc 0/1 @Bea @C | 90
/ti @Bea | 9 1 1
/li @Bea | 10 1 1
/grow swim @Bea | 99 5 1 1
/grow listen @Bea | 1
/grow climb +1d3/1d10 @Bea | 1 1
/st swim89 @Bea
/check swim @Bea | 5
/wrapup 99 @Bea | 99 5 1 1 1
/check listen @Bea | 5
/wrapup @Bea | 1 1
/set dnd
/st hp:50 hpmax:50 ac:10 @Bea
/check wis @Bea
/save dex dc 10 @Bea | 19
/save dex dc 10 @Bea | 1
/save concentration @Bea
:as B
/attack add Sword 5 1
/attack Sword | 10
/attack Sword -t Bea | 10
/attack Sword -t Bea | 1
/attack Sword -t Bea | 20
:as A
/st wis:16 spellcasting:wis
/cast sacred flame -t Bea | 1 1
/cast sacred flame -t Bea | 1 20
/st hp:0 @Bea
/deathsave @Bea | 15
/deathsave @Bea | 5
/deathsave @Bea | 20
"""
NOT_PLAYED = re.compile(r"madness\.\w+\.\d+|move\.(cannot_save|resists)")
"""Rows of a table, of which the play draws a few, and saves that are worded beside the others."""


def test_every_phrase_of_a_check_takes_the_name():
    assert not [key for key in filter(OF_CHECKS.fullmatch, catalog) if "name" not in placeholders(key)]


async def test_each_of_them_gets_the_name_of_the_character_who_rolled(tmp_path):
    keys = list(filter(OF_CHECKS.fullmatch, catalog))
    entries = {key: f"<{key}={{name}}>{write_template(catalog.template(key, 'en'))}" for key in keys}
    (tmp_path / "persona.toml").write_text(
        "\n".join(f'"{key}" = {json.dumps(text)}' for key, text in entries.items()), "utf-8"
    )
    terminal, said = new_terminal(TABARD_DATA=str(tmp_path)), {}
    terminal.steer(":as B")
    await terminal.send("/nn Bea")
    await terminal.send("/st str10")
    terminal.steer(":as C")
    await terminal.send("/st str10")
    terminal.steer(":as A")
    for line in PLAY.strip().splitlines():
        if line.startswith(":"):
            terminal.steer(line)
            continue
        line, _, dice = line.partition(" | ")
        if dice:
            terminal.steer(f":dice {dice}")
        reply = await terminal.send(line)
        assert reply.ok, (line, as_screen(reply))
        for key, name in re.findall(r"<([\w.]+)=(\w*)>", as_screen(reply)):
            said.setdefault(key, set()).add(name)
    assert said.pop("group.lacking") == {"C"}
    assert {key: names for key, names in said.items() if names != {"Bea"}} == {}
    assert [
        key for key in keys if key not in {*said, "group.lacking"} and not NOT_PLAYED.fullmatch(key)
    ] == []
