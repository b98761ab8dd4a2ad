"""The routes for the page's static files. They hold no table's data, so they need no token."""

import gzip
import tomllib
from functools import cache
from pathlib import Path

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic_core import to_json
from starlette.routing import Route

from tabard_web.guards import guarded
from tabard_web.pictures import PICTURE_PATH, serve_picture
from tabard_web.preconditions import digest
from tabard_web.site import SIDE_PATH

_FOLDER = Path(__file__).with_name("static")
_WORDS = "words.json"  # Made from its folder's TOML files.
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".json": "application/json",
}
_LOADED = [file.relative_to(_FOLDER).as_posix() for file in _FOLDER.rglob("*") if file.suffix in _TYPES]
_FILES: dict[str | None, str] = {
    None: "index.html",
    "console": "console/index.html",
    **{name: name for name in (*_LOADED, _WORDS, f"console/{_WORDS}") if not name.endswith(".html")},
}
"""Each file, by what follows `SIDE_PATH` in its address."""
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "referrer-policy": "same-origin",
    "vary": "accept-encoding",
}


def page_routes() -> list[Route]:
    """Return the routes of the table's page and the console's, and of the files that they load."""
    files = dict.fromkeys(("/", SIDE_PATH, SIDE_PATH + "/{name:path}"), _serve)
    endpoints = {PICTURE_PATH: serve_picture, **files}
    return [Route(path, guarded(endpoint, is_static=True)) for path, endpoint in endpoints.items()]


async def _serve(request: Request) -> Response:
    if request.path_params.get("name") == "console/":
        return RedirectResponse("../console")
    if (name := _FILES.get(request.path_params.get("name"))) is None:
        raise HTTPException(404)
    whole, packed, tag, media_type = _read(name)
    headers = {**_HEADERS, "etag": tag}
    if request.headers.get("if-none-match") == tag:
        return Response(None, 304, headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(packed, 200, {**headers, "content-encoding": "gzip"}, media_type)
    return Response(whole, 200, headers, media_type)


@cache
def _read(name: str) -> tuple[bytes, bytes, str, str]:
    """Return a file's content, that content compressed, its `ETag` and its media type."""
    path = _FOLDER / name
    sources = sorted(path.parent.glob("*.toml")) if path.name == _WORDS else [path]
    text = "\n".join(source.read_text("utf-8") for source in sources)
    whole = to_json(tomllib.loads(text)) if path.name == _WORDS else text.encode()
    return whole, gzip.compress(whole), f'W/"{digest(text)}"', _TYPES[path.suffix]
