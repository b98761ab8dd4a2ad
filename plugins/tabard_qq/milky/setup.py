"""Connects the Milky door to NoneBot. Only a running bot that has TABARD_MILKY_URL imports this."""

import nonebot
from nonebot.adapters.milky import Event

from tabard.app import matchers
from tabard_qq.milky.adapter import Adapter, admit

nonebot.get_driver().register_adapter(Adapter)
matchers.listen(Event, admit)
