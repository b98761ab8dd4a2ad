"""Advantages that are no rise in a number, so that no limit would catch them."""

import re
from collections.abc import Iterator

from tabard.actions import Call, Context, Text, describe_changes, say
from tabard.game import MISSING, Change, Table
from tabard.game.effects import EFFECTS, Effect, effects_in
from tabard.game.people import NARRATOR
from tabard.game.targets import find_target
from tabard.game.values import is_number
from tabard.text import one_line
from tabard_gm.story.state import Floor, Story

SAVES = ("death_save", "saving_throw")

_EXTRAS = ("bonus", "damage")
_BARE_DIE = re.compile(r"1?d[0-9]+")


def favours_in(ctx: Context, story: Story, call: Call) -> list[Text]:
    """What a call that has just run did that takes approval. None of it tells how the dice fell."""
    table, is_typed = ctx.table, ctx.speaker.user != NARRATOR
    if is_typed and call.action.tool == "attack":
        return list(_unusual_attack(ctx, story, call))
    if is_typed and call.action.tool in SAVES and table.rolls:
        return [] if is_plain_save(table, call) or not table.changes else [_boosted(table)]
    guarded = [change for change in table.changes if _is_guarded(table, story, change, is_typed)]
    return [*([describe_changes(guarded)] if guarded else []), *(_effects(table) if is_typed else ())]


def is_plain_save(table: Table, call: Call) -> bool:
    """What it gains is the rules' doing, as when a 20 brings the dying round."""
    dice = [str(roll.expression) for roll, _ in table.rolls]
    return call.action.tool in SAVES and bool(dice) and all(map(_BARE_DIE.fullmatch, dice))


def was_down(table: Table) -> bool:
    """Whether the speaker's character had no hit points left before this call."""
    sheet = table.cast.active()
    hurts = (c for c in table.changes if c.record == sheet.address and sheet.system.canonical(c.key) == "hp")
    hp = next((change.before for change in hurts), sheet.get("hp"))
    return is_number(hp) and hp <= 0


def _unusual_attack(ctx: Context, story: Story, call: Call) -> Iterator[Text]:
    """Any but a turn's first, by a character in play and on their feet, with a saved weapon, on an NPC."""
    if not call.arguments.get("target"):
        return
    table, user, attacker = ctx.table, ctx.speaker.user, ctx.table.character()
    victim = find_target(table, call.arguments["target"])
    extras = [f" · {name} {call.arguments[name]}" for name in _EXTRAS if call.arguments.get(name)]
    with Floor.edit(table) as floor:
        is_again = user in floor.attackers
        floor.attackers.append(user)
    if story.in_play.get(user) != attacker.id or user in floor.barred or was_down(table):
        yield say("approval.unfit", name=attacker.owner, target=victim.name, extras=extras)
    elif extras or is_again or (victim.sheet and victim.sheet.user):
        yield say("approval.strike", name=attacker.owner, target=victim.name, extras=extras)


def _boosted(table: Table) -> Text:
    dice = one_line(str(table.rolls[0][0].expression), 40)
    return say("approval.boosted", name=table.character().owner, dice=dice)


def _is_guarded(table: Table, story: Story, change: Change, is_typed: bool) -> bool:
    if change.record.key not in story.in_play.values():
        return False
    guard = table.system.rules.guarded.get(table.system.canonical(change.path[0]))
    before = 0 if change.before is MISSING else change.before
    # A mark that a wound leaves, such as `dead`. Rises are for the limits to judge.
    is_mark = (
        len(change.path) == 1 and is_number(before) and is_number(change.after) and change.after > before
    )
    return not is_mark and (guard == "always" or (guard == "typed" and is_typed))


def _effects(table: Table) -> Iterator[Text]:
    for change in table.changes:
        if change.record.collection == EFFECTS.name and isinstance(change.after, dict):
            known = list(map(_working, effects_in(change.before)))
            for effect in effects_in(change.after):
                if (effect.bonus or effect.edge or effect.armour) and _working(effect) not in known:
                    edge = {1: "adv", -1: "dis"}.get(effect.edge, "")
                    parts = (effect.name, effect.bonus, edge, f"AC{effect.armour:+}" if effect.armour else "")
                    shown = " ".join(filter(None, parts))
                    yield say("approval.effect", name=str(change.after["name"]), effect=shown)


def _working(effect: Effect) -> Effect:
    """Less its time, which a fight counts down."""
    return effect._replace(until=None, rolls=tuple(effect.rolls))
