"""Moving a SealDice bot in, from its backup or its folder.

`reading` turns SealDice's files into a staged copy in Tabard's terms, and needs no store. `storing` puts
that copy in the store and the data folder. Neither is loaded until there is something to import.
"""

from nonebot.plugin import PluginMetadata

from tabard.wording import load_wording
from tabard_sealdice import source

__plugin_meta__ = PluginMetadata(
    name="Tabard SealDice import",
    description=__doc__,
    usage="tabard import",
    type="application",
)

load_wording(__file__)
