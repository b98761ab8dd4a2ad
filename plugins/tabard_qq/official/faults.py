"""What the official API's error codes mean."""

from enum import Enum, auto

TOKEN_PATH = "/app/getAppAccessToken"
BAD_LOGIN_CODES = (10004, 100007, 100016)
TOKEN_EXPIRED_CODE = 11244
NOT_APPROVED_CODE = 11253
UNLISTED_ADDRESS_CODE = 11298


class Fault(Enum):
    """Why a message was not sent."""

    WINDOW_CLOSED = auto()
    NUMBER_USED = auto()
    """The window has already had a reply with this `msg_seq`."""
    NOT_ASKED = auto()
    """The chat takes only replies."""
    BUSY = auto()
    """The same message may go a little later."""
    MUTED = auto()
    NOT_IN_GROUP = auto()
    LINK = auto()
    TOO_LONG = auto()
    FORBIDDEN_WORDS = auto()
    OTHER = auto()


ABOUT_CONTENT = (Fault.LINK, Fault.TOO_LONG, Fault.FORBIDDEN_WORDS, Fault.OTHER)
"""The faults that writing the message in another way may avoid."""

_CODES = {
    Fault.WINDOW_CLOSED: (40034005, 304103, 40034128, 40034024, 40034025, 40034026, 40034027),
    Fault.NUMBER_USED: (40054005,),
    Fault.NOT_ASKED: (40034105, 40034102, 40054004, 40054013),
    Fault.BUSY: (40034100, 22009, 40054006, 40054016, 50055001, 50055002),
    Fault.MUTED: (40054002,),
    Fault.NOT_IN_GROUP: (40054003, 40034101),
    Fault.LINK: (40054010, 304003, 40034028),
    Fault.TOO_LONG: (40054007, 40054018),
    Fault.FORBIDDEN_WORDS: (40034006,),
}
FAULTS = {code: fault for fault, codes in _CODES.items() for code in codes}


def code_in(body: object) -> int | None:
    """Return the error code in an answer's JSON, or None if there is none."""
    code = str(body.get("code")) if isinstance(body, dict) else ""
    return int(code) or None if code.isdecimal() else None
