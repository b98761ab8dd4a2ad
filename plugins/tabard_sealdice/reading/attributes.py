"""The tables of sheets, bindings and variables."""

from collections.abc import Callable
from typing import Any

from tabard.game import MAX_NAME_CHARS, UserId
from tabard.text import one_line
from tabard_sealdice.reading.database import Database, text_of
from tabard_sealdice.reading.ids import chat_of, place_of, unusable, user_of
from tabard_sealdice.reading.sheets import convert
from tabard_sealdice.reading.values import read_old_values, read_values
from tabard_sealdice.report import Report
from tabard_sealdice.staged import Binding, Sheet, Staged, Variables

MAX_SHORTCUTS = 100

_OLD_TABLES = ("attrs_user", "attrs_group_user", "attrs_group")
_SHORTCUTS = ("$m:alias:", "$g:alias:")
_OLD_SHEET, _OLD_BINDING = "$ch:", "$:group-bind:"


class AttributeReader:
    """Stages the rows of `attrs`, or of the three tables that came before it."""

    def __init__(self, database: Database, staged: Staged, report: Report) -> None:
        self._database, self._staged, self._report = database, staged, report

    def read(self, progress: Callable[[int, int], None]) -> None:
        database, done = self._database, 0
        tables = ("attrs",) if "attrs" in database.tables else _OLD_TABLES
        total = sum(database.extent(table)[0] for table in tables)
        for table in tables:
            for _, id, data, *columns in database.rows(
                table, "id data binding_sheet_id name owner_id sheet_type"
            ):
                binding, name, owner, system = map(text_of, columns)
                # A named sheet's id is random, and means nothing to the operator.
                is_named = owner and ":" not in text_of(id)
                with database.reading(table, f"{owner} {name}" if is_named else text_of(id)):
                    if table == "attrs":
                        self._read_row(text_of(id), data, binding, name, owner, system)
                    else:
                        self._read_old_row(text_of(id), data)
                progress(done := done + 1, max(done, total))

    def _read_row(self, id: str, data: Any, binding: str, name: str, owner: str, system: str) -> None:
        if place := place_of(id):
            if binding:  # First, since it holds even if the row's own sheet is broken.
                self._staged.bindings.add(Binding(*place, binding))
            self._add_unbound(*place, read_values(data), system)
        elif ":" in id:
            self._add_variables(id, read_values(data))
        elif user := user_of(owner):
            self._add_named(user, id, name, read_values(data), system)
        else:
            raise unusable(owner)

    def _read_old_row(self, id: str, data: Any) -> None:
        values = read_old_values(data)
        if place := place_of(id):
            self._add_unbound(*place, values, text_of(values.get("$cardType")))
            return
        self._add_variables(id, values)
        for key, value in values.items():
            if not (user := user_of(id)):
                return
            with self._database.reading("attrs_user", f"{id} {key}"):
                if key.startswith(_OLD_SHEET):
                    sheet = read_old_values(value)
                    name = key.removeprefix(_OLD_SHEET)
                    self._add_named(user, key, name, sheet, text_of(sheet.get("$cardType")))
                elif (
                    key.startswith(_OLD_BINDING)
                    and value
                    and (chat := chat_of(key.removeprefix(_OLD_BINDING)))
                ):
                    self._staged.bindings.add(Binding(chat, user, _OLD_SHEET + value))

    def _add_named(self, user: UserId, id: str, name: str, stored: dict[str, Any], system: str) -> None:
        name = name_of(name) or "?"
        values = convert(stored, f"{user} {name}", self._report, system)
        self._staged.sheets.add(Sheet(user, id, name, "", values))

    def _add_unbound(self, chat: str, user: UserId, stored: dict[str, Any], system: str) -> None:
        if values := convert(stored, f"{chat} {user}", self._report, system):
            self._staged.sheets.add(Sheet(user, "", "", chat, values))

    def _add_variables(self, id: str, stored: dict[str, Any]) -> None:
        if not (owner := user_of(id) or chat_of(id)):
            raise unusable(id)
        stored, initiative = dict(stored), []
        keys = [key for key in stored if key.startswith(_SHORTCUTS) and isinstance(stored[key], str)]
        shortcuts = {key.split(":", 2)[2]: stored.pop(key) for key in keys}
        for name in sorted(shortcuts)[MAX_SHORTCUTS:]:
            self._report.leave_out("too_large", f"{owner}: .&{name} = {shortcuts.pop(name)}")
        with self._database.reading("attrs", f"{id} riList"):
            initiative = _take_initiative(stored)
        row = Variables(owner, convert(stored, owner, self._report), shortcuts, initiative)
        if row.values or shortcuts or initiative:
            (self._staged.user_variables if user_of(id) else self._staged.chat_variables).add(row)


def name_of(text: str) -> str:
    """Return the name of a character or a team as it can be typed here, where `@` starts a mention."""
    return one_line(text.strip().lstrip("@").replace(" @", " "), MAX_NAME_CHARS)


def _take_initiative(stored: dict[str, Any]) -> list[tuple[str, int, UserId | None]]:
    """Remove the initiative list from a chat's values, and return it."""
    listed, old, old_users = (stored.pop(key, None) for key in ("riList", "riMapList", "uidMapList"))
    entries = [(each["name"], each["val"], each.get("uid")) for each in listed or ()]
    entries += [(name, place, (old_users or {}).get(name)) for name, place in (old or {}).items()]
    return [(name_of(name) or "?", int(place), user_of(text_of(user))) for name, place, user in entries]
