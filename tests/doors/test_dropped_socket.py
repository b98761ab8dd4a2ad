"""A call to a QQ client that hangs up just as it is made."""

import pytest
from nonebot.adapters.onebot import v11
from starlette.websockets import WebSocketDisconnect

from tabard_qq.onebot.adapter import Adapter


@pytest.mark.parametrize("error", [WebSocketDisconnect(1006), RuntimeError("The socket is closed")])
async def test_it_fails_as_any_other_lost_call_does(monkeypatch, error):
    async def send(*arguments, **data):
        raise error

    monkeypatch.setattr(v11.Adapter, "_call_api", send)
    adapter = object.__new__(Adapter)
    adapter._calls = {}
    with pytest.raises(v11.NetworkError):
        await adapter._call_api(None, "get_stranger_info")
    assert not adapter._calls
