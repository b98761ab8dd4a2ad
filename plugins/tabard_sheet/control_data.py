"""A sheet's controls as JSON data, in the table's language."""

from contextlib import suppress
from typing import Any

from tabard import controls
from tabard.actions import Button, Call, Context, Refusal
from tabard.building import is_filled
from tabard.controls import Control, Form, Input, Item, Link, Listing
from tabard.dice import DiceError
from tabard.game import Character
from tabard.work import Budget, OutOfWork

_MAX_LIST_STEPS = 50_000
"""The work that all of a sheet's lists may take. The largest import needs most of it."""


class ControlData:
    """The controls that the speaker has for a sheet, which `user_id` names unless it is their own."""

    def __init__(self, ctx: Context, sheet: Character, user_id: str | None) -> None:
        self._ctx, self._sheet, self._user_id = ctx, sheet, user_id
        self._worded = ctx.worded
        self._may_act = ctx.table.is_keeper or ctx.table.speaks_for(sheet.user)

    def of_sheet(self) -> dict[str, Any]:
        """Return the sheet's tools and lists, and whether a character is still to be made on it."""
        ctx, sheet, listings = self._ctx, self._sheet, []
        tools = [link for make in controls.tools.at(sheet) for link in make(ctx, sheet)]
        # A list that is unreadable or too long leaves its values in their boxes, where they can be corrected.
        with suppress(OutOfWork), Budget(_MAX_LIST_STEPS):
            for make in controls.lists.at(sheet):
                with suppress(Refusal, DiceError):
                    if listing := make(ctx, sheet):
                        listings.append(self._listing(listing))
        return {"is_filled": is_filled(sheet), "tools": self._controls(*tools), "lists": listings}

    def forms(self, name: str, subject: str) -> list[Any]:
        """Return the forms of a name. There are none for a sheet that the speaker may only read."""
        found = controls.forms_named(self._ctx, self._sheet, name, subject) if self._may_act else []
        return list(map(self._form, found))

    def _listing(self, listing: Listing) -> dict[str, Any]:
        return {
            "name": listing.name,
            "title": self._worded(listing.title),
            "items": list(map(self._item, listing.items)),
            "controls": self._controls(*listing.controls),
            "keys": [self._sheet.spelling(self._sheet.label(key)) for key in listing.keys],
            "after": listing.after,
            "is_folded": listing.is_folded,
        }

    def _item(self, item: Item) -> dict[str, Any]:
        name = self._worded(item.name)
        has_link = item.forms and self._may_act
        return {
            "name": name,
            "detail": self._worded(item.detail),
            "controls": self._controls(*item.controls),
            "link": self._control(Link(name, item.forms, item.subject or name)) if has_link else None,
            "steps": self._controls(*item.steps),
        }

    def _controls(self, *offered: Control) -> list[dict[str, Any]]:
        return list(map(self._control, offered)) if self._may_act else []

    def _control(self, control: Control) -> dict[str, Any]:
        rest = self._call(control.call) if isinstance(control, Button) else control._asdict()
        return {**rest, "label": self._worded(control.label)}

    def _call(self, call: Call) -> dict[str, Any]:
        is_for_other = self._user_id and "user_id" in call.action.args.model_fields
        whose = {"user_id": self._user_id} if is_for_other else {}
        return {"action": call.action.name, "arguments": {**call.arguments, **whose}}

    def _form(self, form: Form) -> dict[str, Any]:
        return {
            **vars(form),
            **{part: self._worded(getattr(form, part)) for part in ("verb", "title", "about", "folded")},
            "call": self._call(form.call),
            "inputs": list(map(self._input, form.inputs)),
            "buttons": self._controls(*form.buttons),
            "then": form.then and self._control(form.then),
        }

    def _input(self, asked: Input) -> dict[str, Any]:
        worded = self._worded
        return {
            **vars(asked),
            **{part: worded(getattr(asked, part)) for part in ("label", "hint", "group")},
            "value": asked.value if isinstance(asked.value, str | int) else list(asked.value),
            "options": [[value, worded(label), worded(group)] for value, label, group in asked.options],
            "argument": asked.argument or asked.name,
            "costs": {str(number): cost for number, cost in asked.costs.items()},
        }
