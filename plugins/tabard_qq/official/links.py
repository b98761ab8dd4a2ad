"""Writing an address so that QQ takes the message, since it refuses any that holds an unregistered link."""

import re

_LINK = re.compile(
    r"""(?<![a-z0-9])[a-z][a-z0-9+]{1,15}://(?P<after_scheme>[!-~]+)
    | (?<![a-z0-9.-])(?P<bare>
        (?: www(?:\.[a-z0-9-]{1,63}){2,8}
          | (?:[a-z0-9-]{1,63}\.){1,8}(?:com|cn|net|org|io|top|xyz|cc|me|gg|app|dev|tv|info|moe)
          | (?:[0-9]{1,3}\.){3}[0-9]{1,3}
        )(?![a-z0-9-])(?:[/:][!-~]*)?
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_INNER_DOT = re.compile(r"(?<=[a-z0-9])\.(?=[a-z])|(?<=[a-z])\.(?=[0-9])", re.IGNORECASE | re.ASCII)


def without_links(text: str, registered: str | None = None) -> str:
    """Return a text in which each address has `。` for its dots and no scheme.

    Args:
        registered: The start of the addresses to leave as they are.
    """

    def rewrite(link: re.Match[str]) -> str:
        if registered and link[0].startswith(f"{registered}/"):
            return link[0]
        return (link["after_scheme"] or link["bare"]).replace(".", "。").replace("://", "：//")

    return _LINK.sub(rewrite, text)


def without_dotted_words(text: str) -> str:
    """Return a text with nothing left that could pass for an address. Names such as `hp.max` change too."""
    return _INNER_DOT.sub("。", without_links(text))
