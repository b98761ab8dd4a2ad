"""Call of Cthulhu, 7th edition: checks, sanity, wounds, growth and Luck."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.content import register_compendium
from tabard.fights import register_fight_rules
from tabard.game import register_system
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
register_system(Cthulhu.beside(__file__))
register_compendium(COMPENDIUM)
register_fight_rules("coc", CthulhuFights())
