"""QQ as a platform, and its doors over OneBot v11 and Milky."""

import nonebot
from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.app import runtime
from tabard.engine import Platform, register_platform
from tabard_qq.milky import doctor

__plugin_meta__ = PluginMetadata(
    name="Tabard for QQ",
    description=__doc__,
    usage=".help",
    type="application",
    supported_adapters={"~onebot.v11"},
)

load_wording(__file__)
register_platform(Platform("qq", lang="zh", system="coc", group_prefix="qq-group", title="QQ"))

# A shell command imports this too, for QQ's ids and defaults, and has no driver for a door.
if nonebot.get_plugin(__name__):
    from tabard_qq.onebot import setup

    if runtime.engine().settings.milky_url:
        from tabard_qq.milky import setup as milky_setup
