"""The socket on which the bot serves."""

import errno
import ipaddress
import socket

from tabard.settings import SettingError, Settings

_LOOPBACK = ipaddress.ip_address("127.0.0.1")
_CAUSES: dict[int | None, str] = {
    errno.EADDRINUSE: "another program is using that port",
    errno.EACCES: "the system has reserved that port",
    errno.EADDRNOTAVAIL: "this machine has no such address",
}


def listen(settings: Settings) -> socket.socket:
    address = _LOOPBACK if unmet_host(settings) else _address(settings)
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(address), settings.port), family=family)
    except OSError as error:
        cause = _CAUSES.get(error.errno, error)
        raise SettingError(
            f"Can't listen on HOST={address} PORT={settings.port}: {cause}. Set another in .env."
        ) from None


def unmet_host(settings: Settings) -> str | None:
    """Why HOST is not listened on, if it is not."""
    if (address := _address(settings)).is_loopback or settings.onebot_token:
        return None
    return f"HOST={address} needs ONEBOT_ACCESS_TOKEN. Until that is set, only 127.0.0.1 is listened on."


def _address(settings: Settings) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    # Checked only here, since some shells export HOST as the machine's name, and only serving uses it.
    try:
        return _LOOPBACK if settings.host.lower() == "localhost" else ipaddress.ip_address(settings.host)
    except ValueError:
        raise SettingError("HOST must be an IP address, such as 127.0.0.1.") from None
