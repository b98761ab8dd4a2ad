"""D&D 5e: checks, saves, attacks, hit points, spell slots, counters and rests."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.actions.belongings import register_belongings
from tabard.content import register_compendium
from tabard.doors import add_to_feature
from tabard.fights import register_fight_rules
from tabard.game import register_system
from tabard.wording import catalog
from tabard_dnd import (
    abilities,
    aliases,
    attacks,
    casting,
    checks,
    controls,
    encounters,
    hit_points,
    purse,
    resources,
    status,
)
from tabard_dnd.belongings import FifthEditionBelongings
from tabard_dnd.building import build, forms, levelup
from tabard_dnd.compendium.kinds import COMPENDIUM
from tabard_dnd.fight_rules import FifthEditionFights
from tabard_dnd.importing import formats
from tabard_dnd.parsing import attacks as attack_parsing
from tabard_dnd.parsing import commands, spellings, spells
from tabard_dnd.system import FifthEdition

__plugin_meta__ = PluginMetadata(
    name="Tabard D&D 5e",
    description=__doc__,
    usage="/check stealth",
    type="application",
)

load_wording(__file__)
load_wording(__file__, "actions.toml")
load_wording(__file__, "equipping.toml")
register_belongings("dnd", FifthEditionBelongings())
load_wording(__file__, "moves.toml")
catalog.mark_about_character(
    *(f"dnd.{key}" for key in ("result", "total", "success", "failure", "no_score", "concentration")),
    *(f"move.{key}" for key in ("saved", "failed", "cannot_save", "resists")),
    *(f"attack.{key}" for key in ("hit", "miss", "critical", "open")),
    *("death.success", "death.failure"),
)
register_fight_rules("dnd", FifthEditionFights())
register_system(FifthEdition.beside(__file__))
register_compendium(COMPENDIUM)
add_to_feature("dnd5e", system="dnd")
