"""The page's address, and the check that a request comes from that address."""

import ipaddress
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from tabard.app.console import own_address
from tabard.settings import Settings

SIDE_PATH = "/tabard"
"""Where the page always is, since `/` may belong to the NoneBot project around it."""

_PROXY_HEADERS = {"forwarded", "x-forwarded-for", "x-real-ip"}

page_path = "/"
"""Where links lead. It becomes `SIDE_PATH` if `/` is taken."""


def address(settings: Settings) -> str:
    """Return the server's URL, as a browser should use it."""
    return settings.public_url or own_address(settings)


def page(settings: Settings) -> str:
    """Return the page's URL."""
    return f"{address(settings)}{page_path}"


def link(settings: Settings, secret: str) -> str:
    """Return the URL that opens the page with a link's secret."""
    # A browser never sends the fragment, so no server's log and no link preview gets the secret.
    return f"{page(settings)}#{secret}"


def is_ours(request: HTTPConnection, settings: Settings, is_any_origin: bool = False) -> bool:
    """Whether a request's `Host` and `Origin` headers are those of our own page, or of no page at all.

    DNS rebinding needs a name that a stranger controls. So any IP address is accepted, but only two names:
    `localhost` and that of the public URL.
    """
    origin = None if is_any_origin else request.headers.get("origin")
    return _is_ours(request.headers.get("host", ""), origin, settings.public_url)


def is_private(request: HTTPConnection) -> bool:
    """Whether the browser has used HTTPS or a loopback address, so that nobody on the way can read along.

    It goes by the address in the browser. In Docker, even this machine's requests come from another address.
    """
    headers = request.headers
    with suppress(ValueError):
        page = urlsplit(headers.get("origin") or f"{request.url.scheme}://{headers.get('host')}")
        if page.scheme == "https":
            return True
        is_proxied = "origin" not in headers and not _PROXY_HEADERS.isdisjoint(headers)
        return not is_proxied and (
            page.hostname == "localhost" or ipaddress.ip_address(page.hostname or "").is_loopback
        )
    return False


@lru_cache(maxsize=64)
def _is_ours(host: str, origin: str | None, public_url: str | None) -> bool:
    try:
        name, public = urlsplit(f"//{host}").hostname or "", urlsplit(public_url or "")
        is_known = name in ("localhost", public.hostname) or _is_address(name)
        if origin is None or not is_known:
            return is_known
        page = urlsplit(origin)
        # Behind a proxy, `Host` may be the bot's own address while the page is at the public one.
        is_public = bool(public_url) and (page.scheme, page.hostname) == (public.scheme, public.hostname)
        usual = 443 if page.scheme == "https" else 80
        return page.netloc == host.lower() or (is_public and (page.port or usual) == (public.port or usual))
    except ValueError:
        return False


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False
