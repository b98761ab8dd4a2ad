"""What a provider needs of its own, beyond the one form of request that all of them accept."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from tabard.settings import Settings
from tabard_gm.answer import Message
from tabard_gm.errors import ModelError

MAX_ANSWER_TOKENS = 4_096
MAX_THINKING_ANSWER_TOKENS = 8_192
"""For hosts whose models think by default, since thoughts count towards the limit."""
MIN_ANSWER_TOKENS = 1_024

_LIMIT, _NEWER_LIMIT = "max_tokens", "max_completion_tokens"


@dataclass(frozen=True)
class Needs:
    """What a provider's requests differ in."""

    fields: Message = field(default_factory=dict)
    """Added to each request. One of None is taken out."""
    limit_name: str | None = None
    limit: int | None = None

    def __or__(self, later: "Needs") -> "Needs":
        return Needs(
            self.fields | later.fields, later.limit_name or self.limit_name, later.limit or self.limit
        )


_BY_HOST = {
    "api.openai.com": Needs(limit_name=_NEWER_LIMIT, limit=MAX_THINKING_ANSWER_TOKENS),
    "api.deepseek.com": Needs({"response_format": None}, limit=MAX_THINKING_ANSWER_TOKENS),
    "generativelanguage.googleapis.com": Needs(limit=MAX_THINKING_ANSWER_TOKENS),
    "aliyuncs.com": Needs({"enable_thinking": False}),
}

# One host's models differ, and a gateway hides the host. But these refusals say what to send instead.
_BY_REFUSAL = {
    r"use '?max_completion_tokens": Needs(limit_name=_NEWER_LIMIT),
    r"set reasoning_effort to 'none'": Needs({"reasoning_effort": "none"}),
    r"enable_thinking must be set to false": Needs({"enable_thinking": False}),
    r"enable_thinking parameter is restricted": Needs({"enable_thinking": None}),
    r"response_format type is unavailable": Needs({"response_format": None}),
}
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_)?tokens|in the completion|output tokens", re.IGNORECASE)

_asked_for: dict[tuple[str | None, str | None], Needs] = {}
"""By address and model, what refusals have asked for, so that each turn need not find it out."""


class RequestForm:
    """The fields that one turn's requests carry besides their messages."""

    def __init__(self, settings: Settings) -> None:
        self._model = settings.llm_base_url, settings.llm_model
        self._operators = _read_extra_body(settings.llm_extra_body)
        host = f".{host_of(settings)}"
        hosts = next((needs for name, needs in _BY_HOST.items() if host.endswith(f".{name}")), Needs())
        self._needs = hosts | _asked_for.get(self._model, Needs()) | self._operators

    @property
    def limit(self) -> int:
        """The most tokens that an answer may take."""
        return self._needs.limit or MAX_ANSWER_TOKENS

    def fields(self, wanted: Mapping[str, Any]) -> Message:
        """The fields that a caller wants, as this provider takes them."""
        fields = {**wanted, **self._needs.fields, self._needs.limit_name or _LIMIT: self.limit}
        return {name: value for name, value in fields.items() if value is not None}

    def adjust(self, refusal: ModelError) -> bool:
        """Change the form as a refusal asks. Gives False if it asks for nothing new."""
        before = self._needs
        if asked := next(
            (n for sign, n in _BY_REFUSAL.items() if re.search(sign, refusal.detail, re.I)), None
        ):
            _asked_for[self._model] = _asked_for.get(self._model, Needs()) | asked
            self._needs = before | asked | Needs(self._operators.fields)
        elif refusal.kind in ("too_long", "rejected") and _ABOUT_THE_LIMIT.search(refusal.detail):
            # vLLM wants room in its context for the longest answer, and some models allow only a short one.
            self._needs = replace(before, limit=min(self.limit, MIN_ANSWER_TOKENS))
        return self._needs != before


def host_of(settings: Settings) -> str:
    return urlsplit(settings.llm_base_url or "").hostname or ""


def _read_extra_body(extra: Mapping[str, Any]) -> Needs:
    """The operator's fields. A limit under the older name is sent under whichever the provider takes."""
    limits = [extra[name] for name in (_NEWER_LIMIT, _LIMIT) if isinstance(extra.get(name), int)]
    return Needs(
        {name: value for name, value in extra.items() if name not in (_LIMIT, _NEWER_LIMIT)},
        _NEWER_LIMIT if _NEWER_LIMIT in extra else None,
        limits[0] if limits else None,
    )
