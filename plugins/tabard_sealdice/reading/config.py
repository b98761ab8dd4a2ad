"""`serve.yaml`. Only the settings that are named here leave this module, so no token does."""

from typing import Any, Literal, TypeVar

from pydantic import AliasPath, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from tabard.actions.parsing import PREFIXES
from tabard.content import to_text
from tabard.transfer.handover import FilterPolicy
from tabard_sealdice.backup import DAMAGE, Member
from tabard_sealdice.reading.ids import user_of
from tabard_sealdice.report import Report
from tabard_sealdice.staged import Summary

T = TypeVar("T")

FILE = "default/serve.yaml"
MAX_YAML_BYTES = 5_000_000

_LEVELS = dict(enumerate(("notice", "caution", "warning", "danger"), 1))
_MEASURES = ("warn", "notify", "ban_user", "ban_group", "ban_inviter", "add_score")
_CHECKS: dict[int, Literal["replies", "commands", "all"]] = {0: "replies", 1: "commands", 2: "all"}
_UNMATCHED = (
    "default_coc_rule_index",
    "censor_match_pinyin",
    "censor_case_sensitive",
    "censor_filter_regex_str",
)
_SETTINGS_HERE = {
    "trust_only_mode": "TABARD_GROUP_INVITES=decline",
    "refuse_group_invite": "TABARD_GROUP_INVITES=decline",
    "friend_add_comment": "TABARD_FRIEND_PASSPHRASE",
}


class Stored(BaseModel):
    """Something that SealDice has stored, where any key may be missing or null."""

    model_config = ConfigDict(defer_build=True, alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, stored: Any) -> Any:
        return (
            {key: each for key, each in stored.items() if each is not None}
            if isinstance(stored, dict)
            else stored
        )


class _Account(Stored):
    id: str = Field("", validation_alias=AliasPath("baseInfo", "userId"))


class _Session(Stored):
    end_points: list[_Account] = []


class _Config(Stored):
    im_session: _Session
    dice_masters: list[str] = []
    custom_reply_config_enable: bool = False
    enable_censor: bool = False
    censor_mode: int = 0
    censor_thresholds: dict[int, int] = {}
    censor_handlers: dict[int, int] = {}
    # These are only named in the report, so an odd value must not cost the rest of the file.
    command_prefix: object = None
    trust_only_mode: object = None
    refuse_group_invite: object = None
    friend_add_comment: object = Field(None, repr=False)
    default_coc_rule_index: object = None
    censor_match_pinyin: object = None
    censor_case_sensitive: object = None
    censor_filter_regex_str: object = None


def read_yaml(name: str, member: Member, shape: type[T], report: Report) -> T | None:
    """Return a YAML file's content, or report where it is broken. Its text is never quoted."""
    import yaml  # type: ignore[import-untyped]

    try:
        with member.open() as file:
            text = to_text(file.read(MAX_YAML_BYTES + 1), MAX_YAML_BYTES)
        return TypeAdapter(shape).validate_python(yaml.safe_load(text))
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        report.leave_out("broken_file", f"{name} ({place})" if place else name)
    except (yaml.YAMLError, *DAMAGE) as error:
        mark = getattr(error, "problem_mark", None)
        report.leave_out("broken_file", f"{name}:{mark.line + 1}" if mark else name)
    return None


def read_config(member: Member | None, summary: Summary) -> set[str]:
    """Put the bot's settings in the summary, and return SealDice's ids of the bot's own accounts."""
    if not member:
        summary.report.leave_out("broken_file", FILE)
        return set()
    if not (config := read_yaml(FILE, member, _Config, summary.report)):
        return set()
    summary.masters = list(dict.fromkeys(filter(None, map(user_of, config.dice_masters))))
    # SealDice's being off says nothing of the files that the operator has here already.
    folders = summary.folders
    if config.custom_reply_config_enable or "replies" in folders:
        summary.has_replies_on = config.custom_reply_config_enable
    if config.enable_censor or "censor" in folders:
        summary.filter_policy = _filter_policy(config)
    _report_unmatched(config, summary.report)
    return {account.id for account in config.im_session.end_points if user_of(account.id)}


def _filter_policy(config: _Config) -> FilterPolicy:
    def measures(bits: int) -> frozenset[str]:
        return frozenset(name for bit, name in enumerate(_MEASURES) if bits >> bit & 1)

    return FilterPolicy(
        config.enable_censor,
        _CHECKS.get(config.censor_mode, "replies"),
        {name: max(0, config.censor_thresholds.get(level, 0)) for level, name in _LEVELS.items()},
        {name: measures(config.censor_handlers.get(level, 0)) for level, name in _LEVELS.items()},
    )


def _report_unmatched(config: _Config, report: Report) -> None:
    prefixes = config.command_prefix if isinstance(config.command_prefix, list) else []
    known = {*PREFIXES, "！"}
    if others := [each for each in prefixes if isinstance(each, str) and each not in known]:
        report.leave_out("no_match", "serve.yaml: commandPrefix " + " ".join(f'"{each}"' for each in others))
    for name, setting in _SETTINGS_HERE.items():
        if getattr(config, name):
            report.leave_out("setting", f"serve.yaml: {to_camel(name)} → {setting}")
    for name in _UNMATCHED:
        if getattr(config, name):
            report.leave_out("no_match", f"serve.yaml: {to_camel(name)}")
    for master in config.dice_masters:
        if not user_of(master) and not master.startswith("UI:"):
            report.leave_out("master", master)
