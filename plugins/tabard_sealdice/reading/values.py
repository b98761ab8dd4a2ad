"""SealDice's two ways of storing values: that of 1.5 and later, and the one before."""

from typing import Any, NamedTuple

from pydantic_core import from_json


class Computed(NamedTuple):
    """A value that is worked out from a script, which may use values of its own."""

    script: str
    own: dict[str, Any]


class Unreadable:
    """Stands for a function, an object of SealDice's own, or a value that is damaged."""


def read_values(data: bytes | str | None) -> dict[str, Any]:
    """Return the values in a row of `attrs`."""
    stored = from_json(data)["v"]["dict"] if data else None
    return {key: _value(each) for key, each in (stored or {}).items()}


def read_old_values(data: bytes | str | None) -> dict[str, Any]:
    """Return the values in a row from before 1.5, or in a sheet within such a row."""
    return {key: _old_value(each) for key, each in ((data and from_json(data)) or {}).items()}


def _value(stored: object) -> Any:
    match stored:
        case {"t": 0 | 1 | 2, "v": int() | float() | str() as plain}:
            return plain
        case {"t": 4} | None:
            return None
        case {"t": 5, "v": {"expr": str(script), **rest}} if isinstance(own := rest.get("attrs") or {}, dict):
            return Computed(script, {key: _value(each) for key, each in own.items()})
        case {"t": 6, "v": {"list": list() | None as items}}:
            return [_value(each) for each in items or ()]
        case {"t": 7, "v": {"dict": dict() | None as fields}}:
            return {key: _value(each) for key, each in (fields or {}).items()}
    return Unreadable()


def _old_value(stored: object) -> Any:
    match stored:
        case {"typeId": 4} | None:
            return None
        case {"typeId": 5, "value": {"expr": str(script), "base_value": base}}:
            return Computed(script.replace("$tVal", "this.base"), {"base": _old_value(base)})
        case {"typeId": 15, "value": {"expr": str(script)}}:
            return Computed(script, {})
        case {"typeId": -1 | 0 | 1, "value": plain}:  # -1 is for SealDice's own maps, such as initiative.
            return plain
    return Unreadable()
