"""Call of Cthulhu, 7th edition: checks, sanity, wounds, growth and Luck."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.content import register_compendium
from tabard.doors import add_to_feature
from tabard.fights import register_fight_rules
from tabard.game import register_system
from tabard.wording import catalog
from tabard_coc import checks, controls, failures, growth, investigator, scenario
from tabard_coc.building import build, forms, review
from tabard_coc.chase import parsing as chase_parsing
from tabard_coc.compendium import COMPENDIUM
from tabard_coc.fighting import typed_forms
from tabard_coc.fighting.fight_rules import CthulhuFights
from tabard_coc.importing import formats, house_rule
from tabard_coc.sanity import bouts, days
from tabard_coc.sanity import checks as sanity_checks
from tabard_coc.system import Cthulhu

__plugin_meta__ = PluginMetadata(
    name="Tabard Call of Cthulhu",
    description=__doc__,
    usage=".ra 侦查",
    type="application",
)

load_wording(__file__)
load_wording(__file__, "building.toml")
load_wording(__file__, "controls.toml")
load_wording(__file__, "madness.toml")
load_wording(__file__, "procedures.toml")
catalog.mark_about_character(
    "level",
    *(f"coc.{key}" for key in ("hard", "extreme", "critical", "verdict", "line")),
    *(f"opposed.{key}" for key in ("won", "neither", "tie")),
    *(
        f"sanity.{key}"
        for key in ("lost", "kept", "briefly_lost", "briefly_kept", "monster", "maximum", "unstored")
    ),
    *(f"growth.{key}" for key in ("grown", "consoled", "same", "mastered")),
    *(f"wrapup.{key}" for key in ("no_growth", "same", "stays", "sanity", "mastery", "reward", "at_most")),
    *(f"madness.{key}" for key in ("realtime", "summary", "phobia", "mania", "phobia_drawn", "mania_drawn")),
    *("combined.skill", "day.lost", "push.mark", "push.failed", "luck.offer", "luck.saved"),
)
register_system(Cthulhu.beside(__file__))
register_compendium(COMPENDIUM)
register_fight_rules("coc", CthulhuFights())
add_to_feature("coc7", system="coc")
