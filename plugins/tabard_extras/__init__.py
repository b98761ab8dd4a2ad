"""Small commands that groups know from other bots, and their own shortcuts."""

from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.doors import add_to_feature
from tabard_extras import features, importing, lots, shortcuts, small

__plugin_meta__ = PluginMetadata(
    name="Tabard extras",
    description=__doc__,
    usage="/ping",
    type="application",
)

load_wording(__file__)
add_to_feature("fun", "fun", "shortcut")
add_to_feature("story", "who")
