"""Serving the pictures in replies. An image element sends no token, so a picture's address is its secret."""

import asyncio
import hmac
import secrets

from cachetools import LRUCache
from fastapi import HTTPException, Request, Response

from tabard.wording import PictureSource, Refusal
from tabard_web.site import SIDE_PATH

PICTURE_PATH = SIDE_PATH + "/pictures/{name}"

_MAX_REMEMBERED_PICTURES = 5_000
_KEY = secrets.token_bytes(32)

_shown: LRUCache[str, PictureSource] = LRUCache(_MAX_REMEMBERED_PICTURES)


def address_of(picture: PictureSource) -> str:
    """Return where a picture can be had until the bot stops, relative to the page."""
    name = hmac.digest(_KEY, repr(picture).encode(), "sha256")[:16].hex()
    _shown[name] = picture
    return PICTURE_PATH.format(name=name).removeprefix("/")


async def serve_picture(request: Request) -> Response:
    """Answer a request for a picture that a reply has shown."""
    if (picture := _shown.get(request.path_params["name"])) is None:
        raise HTTPException(404)
    try:
        name, content = await asyncio.to_thread(picture.read)
    except Refusal:
        raise HTTPException(404) from None
    kind = name.rpartition(".")[2].replace("jpg", "jpeg")
    return Response(content, media_type=f"image/{kind}")
