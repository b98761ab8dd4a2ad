"""Describing a fight. The table sees how a monster looks, and the keepers get its numbers."""

from tabard.actions import Button, Result, Text, lines, listed, registry, say, undo_button
from tabard.actions.health import health, vitals
from tabard.fights import fight_rules
from tabard.game import KEEPERS, Json
from tabard.game.rules.effects import MAX_COUNTED_ROUNDS, Effect
from tabard.wording import Span, Style, joined
from tabard_combat.fight import Fight, Fighter

MAX_DESCRIBED_EFFECTS = 200
"""With more than this in a fight, the order only names them. `/init status` still describes each."""


def tracker(fight: Fight) -> Result:
    """Return the whole order, with whose turn it is."""
    current = fight.current
    is_brief = sum(len(fight.effects_on(each).all) for each in fight.order) > MAX_DESCRIBED_EFFECTS
    rows = [
        ["▶ " * (each == current), each.shown_place, " ", _row(fight, each, fight.name_of(each), is_brief)]
        for each in fight.order
    ]
    heading = whose_turn(fight, current) if current else say("fight.waiting")
    data = {
        "round": fight.round,
        "turn": fight.name_of(current) if current else None,
        "order": [_fighter_data(fight, each) for each in fight.order],
    }
    numbers = for_keepers(fight, fight.order)
    return Result(lines(heading, *rows), data, buttons=[_next_button(fight)], also=numbers, discloses=True)


def status(fight: Fight, fighter: Fighter) -> Result:
    """Return one fighter's row of the order."""
    text = [fighter.shown_place, " ", _row(fight, fighter, fight.name_of(fighter))]
    return Result(text, _fighter_data(fight, fighter), also=for_keepers(fight, [fighter]), discloses=True)


def announce_turn(fight: Fight, fighter: Fighter, *notices: Text, following: Fighter | None = None) -> Result:
    """Return a result that says whose turn it is, any notices, and who follows."""
    sheet, following = fight.sheet_of(fighter), following or fight.after(fighter)[0]
    text = lines(
        _row(fight, fighter, whose_turn(fight, fighter)),
        sheet.system.reminder(sheet) if sheet and fighter.is_player else "",
        *notices,
        "" if following == fighter else say("fight.next", name=fight.name_of(following)),
    )
    data = {"round": fight.round, "turn": fight.name_of(fighter)}
    return Result(text, data, buttons=[_next_button(fight), *undo_button(fight.table)], discloses=True)


def for_keepers(fight: Fight, fighters: list[Fighter]) -> list[Result]:
    """Return the secret numbers of these fighters as a result for the keepers, in a list."""
    sheets = (sheet for each in fighters if (sheet := fight.sheet_of(each)) and sheet.is_secret)
    rows = [f"{sheet.owner} {numbers}" for sheet in sheets if (numbers := vitals(fight.table, sheet))]
    return [Result(lines(*rows), audience=KEEPERS)] if rows else []


def describe_effect(fight: Fight, fighter: Fighter | None, effect: Effect) -> Text:
    """Return an effect in words, such as `bless +1d4 (2 rounds)`."""
    edge = say("effect.advantage" if effect.edge > 0 else "effect.disadvantage") if effect.edge else ""
    system = fight.table.system
    armour = f"{system.short_label(system.parts.defence)}{effect.armour:+}" if effect.armour else ""
    concentration = say("effect.concentration") if effect.is_concentration else ""
    text = joined([effect.name, effect.bonus, edge, armour, concentration], " ")
    if effect.until is None and (effect.rounds or 0) > MAX_COUNTED_ROUNDS:
        return say("effect.until_rest", effect=text)
    if effect.until is None or not fighter:
        left = effect.rounds or 0
    else:
        timer = (
            next((each for each in fight.order if effect.timer == fight.effects_on(each).id), None)
            if effect.timer
            else None
        )
        left = max(1, effect.until - first_countdown(fight, timer or fighter, effect.at_end) + 1)
    if not left:
        return text
    return say("effect.last_round" if left == 1 else "effect.timed", effect=text, count=left)


def first_countdown(fight: Fight, fighter: Fighter, at_end: bool) -> int:
    """Return the round in which a fighter's turn next starts, or next ends."""
    current = fight.current
    is_to_come = current and (at_end if fighter == current else fighter.rank > fight.turn_rank(current))
    return fight.round + (not is_to_come)


def whose_turn(fight: Fight, fighter: Fighter) -> Text:
    """Return the round and the name of a fighter who is up, with a mention of their player."""
    name, player = fight.name_of(fighter), fight.table.roster.name_of(fighter.by)
    mention = Span(player, Style.MENTION, fighter.by)
    who: Text = name if not fighter.is_player else mention if name == player else [name, " ", mention]
    return say("fight.turn", round=fight.round, who=who)


def _row(fight: Fight, fighter: Fighter, start: Text, is_brief: bool = False) -> Text:
    state: Text = ""
    if (sheet := fight.sheet_of(fighter)) and not sheet.is_secret:
        marks = (sheet.system.label(key, sheet.lang) for key in fight_rules(fight.table).marks(sheet))
        state = joined([vitals(fight.table, sheet), listed(marks)], " ")
    elif sheet and (word := health(fight.table, sheet)):
        state = say(f"health.{word}")
    effects = fight.effects_on(fighter).all
    described = (describe_effect(fight, fighter, effect) for effect in effects)
    shown = ", ".join(effect.name for effect in effects) if is_brief else listed(described)
    return joined([start, state, shown, fighter.note], " · ")


def _fighter_data(fight: Fight, fighter: Fighter) -> Json:
    sheet = fight.sheet_of(fighter)
    extras = {"vitals": sheet and not sheet.is_secret and vitals(fight.table, sheet), "note": fighter.note}
    return {
        "name": fight.name_of(fighter),
        "initiative": None if fighter.is_place_secret else fighter.place,
        "health": health(fight.table, sheet) if sheet else None,
        "effects": [effect.name for effect in fight.effects_on(fighter).all],
        **{name: text for name, text in extras.items() if text},
    }


def _next_button(fight: Fight) -> Button:
    return Button(say("fight.next_button"), registry["init next"].call(turn_id=fight.turn_id))
