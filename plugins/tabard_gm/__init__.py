"""A language model whose tools are the table's own actions."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard_gm import actions, console, doctor, story
from tabard_gm.evaluation import options

__plugin_meta__ = PluginMetadata(
    name="Tabard game master",
    description=__doc__,
    usage="/gm I drink a healing potion",
    type="application",
)

load_wording(__file__)
load_wording(__file__, "doctor.toml")
