"""Call of Cthulhu: its default die and the names of its values."""

from nonebot.plugin import PluginMetadata

from tabard.game import RuleSystem, register_system

__plugin_meta__ = PluginMetadata(
    name="Tabard Call of Cthulhu",
    description=__doc__,
    usage="/roll",
    type="application",
)

register_system(RuleSystem.beside(__file__))
