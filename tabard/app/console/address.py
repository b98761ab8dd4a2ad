"""Where a browser finds the bot, and its console."""

import ipaddress
from contextlib import suppress

from tabard.settings import Settings


def own_address(settings: Settings) -> str:
    """Return the server's URL as a browser on this machine uses it."""
    return f"http://{_own_host(settings)}:{settings.port}"


def console_link(settings: Settings, secret: str, is_local: bool = False) -> str:
    """Return the URL that opens the console: at the public address if that is HTTPS, and else at our own."""
    is_public = not is_local and str(settings.public_url).startswith("https://")
    return f"{settings.public_url if is_public else own_address(settings)}/tabard/console#{secret}"


def _own_host(settings: Settings) -> str:
    with suppress(ValueError):
        listened = ipaddress.ip_address(settings.host)
        if listened.is_unspecified:
            return "[::1]" if listened.version == 6 and settings.onebot_token else "127.0.0.1"
        if listened.is_loopback or settings.onebot_token:
            return f"[{listened}]" if listened.version == 6 else str(listened)
    return "127.0.0.1"
