"""The operator's settings. Each is read as plain text, so `123456` is as good a token as any."""

import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from tabard.text import narrow

DEFAULT_PLATFORM = "qq"
"""The platform of an id that an operator writes as a bare number."""

MIN_IDLE_DAYS, MAX_IDLE_DAYS = 7, 3650

_ITEM = re.compile(r"""[^\s,;、\[\]'"]+""")


class SettingError(Exception):
    """A setting is wrong. The message is one line that starts with its name, if it is about one."""

    @property
    def name(self) -> str:
        """The message's first word."""
        return str(self).partition(" ")[0]


def _folder(path: Path) -> Path:
    os.fsencode(path)  # Fails where the system's encoding cannot spell it.
    return Path(os.path.expanduser(path))  # noqa: PTH111 - unlike `Path`'s, it never raises


def _modules(text: str) -> tuple[str, ...]:
    names = _ITEM.findall(narrow(text))
    if not all(part.isidentifier() for name in names for part in name.split(".")):
        raise ValueError
    return tuple(names)


def _ids(text: str) -> frozenset[str]:
    """Read a list of users or tables. `123`, `1,2`, `[123]` and `["123"]` are all lists."""
    ids = _ITEM.findall(narrow(text))
    if not all(re.fullmatch(r"[0-9]+|[a-z]+:.+", id) for id in ids):
        raise ValueError
    return frozenset(id if ":" in id else f"{DEFAULT_PLATFORM}:{id}" for id in ids)


def _hosts(text: str) -> frozenset[str]:
    hosts = _ITEM.findall(narrow(text).lower())
    if not all(re.fullmatch(r"[a-z0-9_.-]+(:[0-9]+)?", host) for host in hosts):
        raise ValueError
    return frozenset(hosts)


def _shard(text: str) -> tuple[int, int]:
    number, count = map(int, narrow(text).split("/"))
    if not 0 <= number < count:
        raise ValueError
    return number, count


def _idle_days(days: int) -> int:
    if days and not MIN_IDLE_DAYS <= days <= MAX_IDLE_DAYS:
        raise ValueError
    return days


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in text:
        raise ValueError
    return text.rstrip("/")


def _milky_url(text: str) -> str:
    """Read the address of a client's API or of its events, as its log or its settings show it."""
    parts = urlsplit(text if "://" in (text := narrow(text).replace("。", ".")) else f"http://{text}")
    if "@" in parts.netloc or parts.netloc.isdecimal():  # A password, or a port with no host.
        raise ValueError
    scheme = {"ws": "http", "wss": "https"}.get(parts.scheme, parts.scheme)
    host = re.sub(r"^0\.0\.0\.0\b", "127.0.0.1", parts.netloc)  # It listens there, but Windows can't dial it.
    return _url(f"{scheme}://{host}{re.sub(r'/(api|event)/*$', '', parts.path)}")


def _bot_token(text: str) -> str:
    if not (match := re.fullmatch(r"(?:Bot +)?([!-~]+)", text)):
        raise ValueError
    return match[1]


def _api_key(text: str) -> str:
    if not re.fullmatch(_HEADER_VALUE, text):
        raise ValueError
    return text.removeprefix("Bearer ").strip()  # Providers' examples show it with the header's first word.


def _setting(name: str, expected: str, default: Any = None, **constraints: Any) -> Any:
    return Field(default, alias=name, description=expected, **constraints)


_AN_ADDRESS = "an address that starts with http:// or https://"
_TOKENS_A_DAY = "a whole number of tokens a day, or 0 for no limit"
_LOWER = BeforeValidator(lambda text: text.lower())
_HEADER_VALUE = r"^[ -~]+$"
Url = Annotated[str, AfterValidator(_url)]


class Settings(BaseModel):
    """The operator's settings. Each field names its variable and says what that must hold."""

    model_config = ConfigDict(frozen=True, populate_by_name=True)

    host: str = _setting("HOST", "an IP address, such as 127.0.0.1", "127.0.0.1")
    port: int = _setting("PORT", "a number from 1 to 65535", 8080, ge=1, le=65535)
    operators: Annotated[frozenset[str], BeforeValidator(_ids)] = _setting(
        "SUPERUSERS", "QQ numbers, or ids as .userid gives them, separated by commas", frozenset()
    )
    onebot_token: str | None = _setting(
        "ONEBOT_ACCESS_TOKEN", "ASCII letters, digits and signs", pattern=_HEADER_VALUE, repr=False
    )
    qq_file_hosts: Annotated[frozenset[str], BeforeValidator(_hosts)] = _setting(
        "TABARD_QQ_FILE_HOSTS", "hosts separated by commas, each as name or name:port", frozenset()
    )
    milky_url: Annotated[str, AfterValidator(_milky_url)] | None = _setting(
        "TABARD_MILKY_URL", "the client's address, such as http://127.0.0.1:3000"
    )
    milky_token: Annotated[str, AfterValidator(_api_key)] | None = _setting(
        "TABARD_MILKY_TOKEN", "ASCII letters, digits and signs", repr=False
    )
    data: Annotated[Path, AfterValidator(_folder)] = _setting(
        "TABARD_DATA", "a folder whose name this system's locale can spell", Path("data")
    )
    backups: int = _setting(
        "TABARD_BACKUPS", "how many daily backups to keep, from 0 to 1000", 7, ge=0, le=1000
    )
    plugins: Annotated[tuple[str, ...], BeforeValidator(_modules)] = _setting(
        "TABARD_PLUGINS", "module names separated by commas", ()
    )
    lang: Annotated[Literal["zh", "en"], _LOWER] | None = _setting("TABARD_LANG", "zh or en")
    qq_app_id: str | None = _setting("TABARD_QQ_APP_ID", "the bot's AppID, a number", pattern=r"^[0-9]+$")
    qq_secret: str | None = _setting(
        "TABARD_QQ_SECRET", "the bot's AppSecret from QQ's open platform", pattern=_HEADER_VALUE, repr=False
    )
    qq_api: Url = _setting("TABARD_QQ_API", _AN_ADDRESS, "https://api.bot.qq.com")
    discord_token: Annotated[str, AfterValidator(_bot_token)] | None = _setting(
        "TABARD_DISCORD_TOKEN", "the bot's token from Discord's developer portal", repr=False
    )
    discord_api: Url = _setting("TABARD_DISCORD_API", _AN_ADDRESS, "https://discord.com/api/v10")
    discord_proxy: Url | None = _setting("TABARD_DISCORD_PROXY", _AN_ADDRESS, repr=False)
    discord_message_content: bool | None = _setting("TABARD_DISCORD_MESSAGE_CONTENT", "true or false")
    discord_shard: Annotated[tuple[int, int], BeforeValidator(_shard)] | None = _setting(
        "TABARD_DISCORD_SHARD", "this process's shard and how many there are, such as 0/2"
    )
    public_url: Url | None = _setting("TABARD_PUBLIC_URL", _AN_ADDRESS)
    database_url: str | None = _setting(
        "TABARD_DATABASE_URL",
        "an address that starts with postgresql://",
        pattern=r"^postgres(ql)?://",
        repr=False,
    )
    rate_limit: int = _setting(
        "TABARD_RATE_LIMIT",
        "how many commands a minute one user may send, or 0 for no limit",
        60,
        ge=0,
        le=100_000,
    )
    friend_requests: Annotated[Literal["accept", "ask", "decline"], _LOWER] = _setting(
        "TABARD_FRIEND_REQUESTS", "accept, ask or decline", "accept"
    )
    friend_passphrase: str | None = _setting("TABARD_FRIEND_PASSPHRASE", "any text", repr=False)
    group_invites: Annotated[Literal["accept", "ask", "decline"], _LOWER] = _setting(
        "TABARD_GROUP_INVITES", "accept, ask or decline", "ask"
    )
    kick_ban: Annotated[Literal["none", "user", "group", "both"], _LOWER] = _setting(
        "TABARD_KICK_BAN", "none, user, group or both", "none"
    )
    idle_days: Annotated[int, AfterValidator(_idle_days)] = _setting(
        "TABARD_IDLE_DAYS", "a number of days from 7 to 3650, or 0 to leave no group", 0
    )
    llm_base_url: Url | None = _setting("TABARD_LLM_BASE_URL", _AN_ADDRESS)
    llm_model: str | None = _setting("TABARD_LLM_MODEL", "a model's name")
    llm_api_key: Annotated[str, AfterValidator(_api_key)] | None = _setting(
        "TABARD_LLM_API_KEY", "ASCII letters, digits and signs", repr=False
    )
    llm_extra_body: Annotated[dict[str, Any], BeforeValidator(lambda text: from_json(text))] = _setting(
        "TABARD_LLM_EXTRA_BODY", 'a JSON object, such as {"enable_thinking": false}', {}
    )
    llm_mode: Annotated[Literal["tools", "json"], _LOWER] = _setting(
        "TABARD_LLM_MODE", "tools or json", "tools"
    )
    llm_timeout: float = _setting(
        "TABARD_LLM_TIMEOUT", "the seconds that a turn may take, from 1 to 3600", 120, ge=1, le=3600
    )
    llm_memory: int = _setting(
        "TABARD_LLM_MEMORY", "a number of tokens from 500 to 100000", 4_000, ge=500, le=100_000
    )
    llm_parallel: bool = _setting("TABARD_LLM_PARALLEL", "true or false", True)
    llm_tables: Annotated[frozenset[str], BeforeValidator(_ids)] | None = _setting(
        "TABARD_LLM_TABLES", "tables separated by commas, such as qq:30001 or discord:*"
    )
    llm_table_budget: int = _setting("TABARD_LLM_TABLE_BUDGET", _TOKENS_A_DAY, 4_000_000, ge=0)
    llm_total_budget: int = _setting("TABARD_LLM_TOTAL_BUDGET", _TOKENS_A_DAY, 20_000_000, ge=0)

    def has_model_at(self, table: str) -> bool:
        """Whether a model is set, and this table may use it."""
        allowed = self.llm_tables
        return bool(self.llm_model) and (allowed is None or any(fnmatchcase(table, each) for each in allowed))

    @classmethod
    def names(cls) -> dict[str, str]:
        """Return each setting's name, and what it must be."""
        return {str(field.alias): str(field.description) for field in cls.model_fields.values()}

    @classmethod
    def secret_names(cls) -> set[str]:
        """Return the names of the settings that hold a key or a password, and are never shown."""
        return {str(field.alias) for field in cls.model_fields.values() if not field.repr}

    @classmethod
    def read(cls, variables: Mapping[str, str]) -> Self:
        """Return the settings in some environment variables. An empty variable counts as one that is not set.

        Raises:
            SettingError: For the first setting that is wrong.
        """
        names = cls.names()
        given = {name: text.strip() for name, text in variables.items() if name in names and text.strip()}
        # A client shows the address of its events with the token in it.
        if pasted := parse_qs(given.get("TABARD_MILKY_URL", "").partition("?")[2]).get("access_token"):
            given.setdefault("TABARD_MILKY_TOKEN", pasted[0])
        try:
            settings = cls.model_validate(given)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            # The value is left out: it may be a key pasted into the wrong line.
            raise SettingError(f"{name} must be {names[name]}.") from None
        if settings.qq_app_id and not settings.qq_secret:
            raise SettingError(
                "TABARD_QQ_SECRET must give the bot's AppSecret, since TABARD_QQ_APP_ID is set."
            )
        if settings.qq_secret and not settings.qq_app_id:
            raise SettingError("TABARD_QQ_APP_ID must give the bot's AppID, since TABARD_QQ_SECRET is set.")
        if settings.llm_base_url and not settings.llm_model:
            raise SettingError("TABARD_LLM_MODEL must name a model, since an endpoint for one is set.")
        if settings.llm_model and not settings.llm_base_url:
            raise SettingError(
                "TABARD_LLM_BASE_URL must give the model's endpoint, such as https://api.openai.com/v1."
            )
        return settings
