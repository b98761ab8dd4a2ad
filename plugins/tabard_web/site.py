"""Where the page is, as people and as browsers know it."""

import ipaddress
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from tabard.settings import Settings

SIDE_PATH = "/tabard"
"""Where the page always is, since `/` may belong to the NoneBot project around it."""

page_path = "/"


def address(settings: Settings) -> str:
    return settings.public_url or f"http://{_own_host(settings)}:{settings.port}"


def page(settings: Settings) -> str:
    return f"{address(settings)}{page_path}"


def link(settings: Settings, secret: str) -> str:
    # A browser never sends the fragment, so no server's log and no link preview gets the secret.
    return f"{page(settings)}#{secret}"


@lru_cache(maxsize=64)
def is_ours(host: str, origin: str | None, public_url: str | None) -> bool:
    """Whether a request's `Host` and `Origin` headers are those of our own page, or of no page at all.

    Rebinding takes a name that a stranger controls, so any IP address will do, but only two names.
    """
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


def _own_host(settings: Settings) -> str:
    with suppress(ValueError):
        listened = ipaddress.ip_address(settings.host)
        if listened.is_unspecified:
            return "[::1]" if listened.version == 6 and settings.onebot_token else "127.0.0.1"
        if listened.is_loopback or settings.onebot_token:
            return f"[{listened}]" if listened.version == 6 else str(listened)
    return "127.0.0.1"


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
