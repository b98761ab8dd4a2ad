"""A sheet as a turn's prompt has it: short, and with what matters to the story first."""

from tabard.game import BAG_KEYS, Character, Json, Record
from tabard.text import fold
from tabard_gm.model.tokens import cut_to, tokens_in
from tabard_gm.receipts import words_for
from tabard_gm.story.players import DESCRIPTION_KEYS

_FIRST, _SECOND, _LAST = range(3)


def describe_sheet(record: Record, room: int) -> str:
    """Return the values of a record that fit in some tokens, as in `HP 9/12; rope, torch`.

    The rules do the sums, so numbers come last, and those at their base are left out.
    """
    system, rows = record.system, []
    gauges = {key: each.maximum for key, each in system.rules.values.items() if each.maximum}
    for key, maximum in gauges.items():
        left, most = record.calculator.number(key), record.calculator.number(maximum or "")
        if left is not None and (record.has(key) or key in system.rules.card):
            name = record.spelling(key) if record.has(key) else system.label(key, record.lang)
            rows.append((_FIRST, f"{name} {left}/{most}" if most else f"{name} {left}"))
    if isinstance(record, Character) and record.effects.all:
        rows.append((_FIRST, f"effects: {', '.join(each.name for each in record.effects.all)}"))
    on_card = [key for key in system.rules.card if key not in gauges] if isinstance(record, Character) else []
    for key in on_card:
        if (number := record.calculator.number(key)) is not None:
            rows.append((_FIRST, f"{system.label(key, record.lang)} {number}"))
    skipped = {*gauges, *gauges.values(), *on_card}
    for key, value in record.read_all().items():
        known = system.attribute(key)
        if system.canonical(key) not in skipped and not (
            known and (known.is_internal or known.base == value)
        ):
            rows.append(_row(record, key, value, room))
    shown = []
    for _, text in sorted(rows, key=lambda row: row[0]):
        if tokens_in(text) <= room:
            room -= tokens_in(text)
            shown.append(text)
    return "; ".join(shown)


def _row(record: Record, key: str, value: Json, room: int) -> tuple[int, str]:
    known = record.system.attribute(key)
    if isinstance(value, int | float):
        return _FIRST if known and (known.is_money or known.status) else _LAST, f"{key} {value}"
    is_kit = known is not None and known.is_text and isinstance(value, dict)
    if fold(key) in BAG_KEYS and isinstance(value, list):
        value = value[::-1]  # What was found last matters more than the starting kit.
    words = ", ".join(value) if is_kit and isinstance(value, dict) else words_for(value)
    if fold(key) in BAG_KEYS or is_kit:
        return _FIRST, f"{key}: {cut_to(room // 4, words)}"
    is_description = key in DESCRIPTION_KEYS.values()
    return (
        _FIRST if is_description else _SECOND,
        f"{key}: {cut_to(room // (2 if is_description else 4), words)}",
    )
