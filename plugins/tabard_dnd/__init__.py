"""D&D 5e: its default die and the names of its values."""

from nonebot.plugin import PluginMetadata

from tabard.game import RuleSystem, register_system

__plugin_meta__ = PluginMetadata(
    name="Tabard D&D 5e",
    description=__doc__,
    usage="/roll",
    type="application",
)

register_system(RuleSystem.beside(__file__))
