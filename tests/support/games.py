"""For each of the twelve games, a small sheet and a check whose chance was worked out from the rules."""

from typing import NamedTuple


class Game(NamedTuple):
    sheet: str
    check: str
    chance: float
    failing: str
    """Faces with which the check fails."""
    roll: str


GAMES = {
    "coc6": Game("con 12 siz 12 dex 11 pow 10 listen 40", "listen+10", 0.5, "70", "CCB<=50"),
    "dx3": Game("body 2 sense 1 mind 1 melee 1", "melee difficulty 8", 1 - 0.6**2, "2 3", "2DX+1>=8"),
    "shinobigami": Game("Taijutsu:Swords 11", "Ninjutsu 11", 21 / 36, "1 2", "2SG>=7"),
    "insane": Game("Mystery:Dreams 9 Curiosity:Mystery", "Knowledge 9", 26 / 36, "1 2", "2D6>=6"),
    "emoklore": Game("body 3 intellect 4 search 1", "search", 0.5, "8", "1DM<=5"),
    "nechronica": Game("action 1", "action+1d", 1 - 0.4**2, "2 3", "2NC+1"),
    "shadowrun": Game("body 2 agility 1 pistols 1", "pistols threshold 1", 5 / 9, "2 3", "2B6"),
    "vampire": Game(
        "stamina 2 dexterity 1 composure 2 stealth 1", "stealth difficulty 2", 0.25, "2 3", "2VMF1+1"
    ),
    "cyberpunk": Game("body 5 will 5 ref 4 luck 4 handgun 2", "handgun dv 13", 0.3, "4", "CP6>13"),
    "pf2e": Game("hp 20/20 str 2 wis 0 athletics rank 1", "athletics dc 26", 0.05, "4", "1d20+5>=26"),
    "pbta": Game("cool 1", "cool", 26 / 36, "1 2", "2d6+1"),
    "blades": Game("skirmish 1", "prowl", 0.25, "2 6", "0BD"),
}
