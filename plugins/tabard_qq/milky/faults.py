"""Why a Milky client can't be used, and what the operator can do about it."""

from typing import Any

from tabard.shell import host_of
from tabard.text import one_line
from tabard.wording import Text, say
from tabard_qq.account.client import CallFailed

URL_SETTING, TOKEN_SETTING = "TABARD_MILKY_URL", "TABARD_MILKY_TOKEN"
_MAX_CAUSE_CHARS = 200


class Unreachable(CallFailed):
    """Nothing answers at the address."""


class WrongToken(CallFailed):
    """The client wants another token."""


class NoSocket(CallFailed):
    """The client answers calls, but refuses a WebSocket."""


class Refused(CallFailed):
    """The client has answered that a call failed."""

    def __init__(self, answer: dict[str, Any]) -> None:
        super().__init__(one_line(f"{answer.get('retcode')}: {answer.get('message')}", _MAX_CAUSE_CHARS))
        self.answer = answer


class NotLoggedIn(Refused):
    """The client runs, but has no account logged in."""


_PHRASES: dict[type[CallFailed], tuple[str, str]] = {
    Unreachable: ("unreachable", URL_SETTING),
    WrongToken: ("wrong_token", TOKEN_SETTING),
    NoSocket: ("no_socket", ""),
    NotLoggedIn: ("not_logged_in", ""),
}


def explain(error: CallFailed, url: str) -> tuple[Text, Text, str]:
    """Return what went wrong in connecting, what to do, and the setting that is to blame, if one is."""
    phrase, setting = _PHRASES.get(type(error), ("not_milky", URL_SETTING))
    return say(f"milky.{phrase}", host=host_of(url), cause=str(error)), say(f"milky.{phrase}_fix"), setting
