"""Moving a SealDice bot in, from its backup or its folder."""

from nonebot.plugin import PluginMetadata

__plugin_meta__ = PluginMetadata(
    name="Tabard SealDice import",
    description=__doc__,
    usage="tabard import",
    type="application",
)
