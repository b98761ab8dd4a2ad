"""Prints the surface and the reference as JSON, from a process in which no test has declared an action.

It loads the doors too, since one may declare actions, so it is run in an empty folder.
"""

import json

import nonebot

from tabard.app.plugins import FEATURES, PLATFORMS
from tests.surface.listing import surface
from tests.surface.reference import PAGES, Page

nonebot.logger.remove()
nonebot.init(driver="~fastapi")
names = {*FEATURES, *PLATFORMS}
assert {plugin.module_name for plugin in nonebot.load_all_plugins(names, [])} == names
print(json.dumps({"surface": sorted(surface()), **{path: str(Page(lang)) for lang, path in PAGES.items()}}))
