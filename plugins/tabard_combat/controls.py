"""What the speaker can do in a fight now, as data for a door that draws a control for each thing."""

from collections.abc import Iterator

from tabard.actions import Call, Context, Refusal, say
from tabard.content import compendiums
from tabard.fights import Act, ActChoice, Question, fight_rules
from tabard.game import Character, Json, Table, derived_id
from tabard.game.records.formulas import parse_dice
from tabard.game.targets import reach
from tabard_combat.automatic import reaction_buttons
from tabard_combat.fight import MAX_FIGHTERS, Fight, Fighter


def controls(ctx: Context, fight: Fight) -> Json:
    """Return what the speaker may do in a fight.

    `fighters` follows the order. `join_needs` names a value that the speaker's sheet lacks. `is_automatic`
    is None for someone who can't switch the monsters' own turns.
    """
    table, current, actor = fight.table, fight.current, _actor(fight)
    rule, has_room = table.system.rules.initiative, len(fight.order) < MAX_FIGHTERS
    is_outside = has_room and not fight.get(derived_id(table.characters.account_for(table.origin.player)))
    lacks_value = is_outside and not rule.die and fight.own_initiative(table.characters.active()) is None
    may_add = table.is_keeper and has_room
    may_switch = fight.may_manage and fight_rules(table).has_monsters and not table.is_sealed
    return {
        "turn_id": fight.turn_id,
        "may_pass": bool(fight.order) and (current is None or fight.is_played or fight.may_control(current)),
        "may_stop": fight.is_open and fight.may_manage,
        "may_join": is_outside and not lacks_value,
        "join_needs": table.system.label(rule.value, table.lang) if lacks_value and rule.value else None,
        "is_rolled": bool(rule.die),
        "is_automatic": fight.is_automatic if may_switch else None,
        "monster_values": _monster_values(table) if may_add else None,
        "has_stat_blocks": may_add and _has_stat_blocks(ctx),
        "fighters": [_fighter_data(fight, each, each == current, actor) for each in fight.order],
        "actor": _actor_data(ctx, actor) if actor else None,
        "questions": [_question_data(table, each) for each in _questions(ctx, fight)],
    }


def _actor(fight: Fight) -> Character | None:
    """Return whom the speaker plays now: their own character, or for a keeper the monster that is up."""
    table, current = fight.table, fight.current
    if not table.is_keeper:
        return table.characters.active() if fight.order else None
    if current and not (current.is_player or fight.is_played or fight.pause):
        return fight.sheet_of(current)
    return (
        table.characters.active()
        if fight.get(derived_id(table.characters.account_for(table.origin.player)))
        else None
    )


def _questions(ctx: Context, fight: Fight) -> Iterator[Question]:
    """Yield what the speaker is asked. A keeper may answer for any player."""
    table, pause, current = fight.table, fight.pause, fight.current
    players = (each.by for each in fight.order if each.is_player)
    for user in players if table.is_keeper else table.characters.one_each([table.origin.player]):
        if pause.get("user") == user and (cause := pause.get("cause")):
            yield Question(cause, reaction_buttons(fight, pause["name"]))
        sheet = table.characters.active(user)
        is_up = bool(current and current.is_player and current.by == user)
        with reach(table, sheet):
            question = fight_rules(table).question(ctx, sheet, is_up)
        if question:
            yield question


def _fighter_data(fight: Fight, fighter: Fighter, is_up: bool, actor: Character | None) -> Json:
    sheet = fight.sheet_of(fighter)
    return {
        "id": fighter.id,
        "is_up": is_up,
        "is_actor": sheet is not None and sheet is actor,
        "is_foe": actor is not None and _is_in_party(sheet) != _is_in_party(actor),
        "may_edit": sheet is not None and _may_edit(fight.table, sheet),
        "may_remove": fight.may_control(fighter),
    }


def _is_in_party(sheet: Character | None) -> bool:
    return sheet is not None and (sheet.user is not None or sheet.peek("ally") == 1)


def _may_edit(table: Table, sheet: Character) -> bool:
    try:
        sheet.collection.guard(table, sheet)
    except Refusal:
        return False
    return True


def _actor_data(ctx: Context, actor: Character) -> Json:
    table = ctx.table
    with reach(table, actor):
        acts: list[Json] = [_act_data(table, each) for each in fight_rules(table).acts(ctx, actor)]
    return {"name": actor.owner, "user_id": actor.user or actor.owner, "acts": acts}


def _act_data(table: Table, act: Act) -> Json:
    return {
        "verb": table.worded(act.verb),
        "name": table.worded(act.name),
        "detail": table.worded(act.detail),
        "aim": act.aim,
        "max_targets": act.max_targets,
        "choices": [_choice_data(table, each) for each in act.choices],
        **_call_data(act.call),
    }


def _choice_data(table: Table, choice: ActChoice) -> Json:
    options: list[Json] = [
        {"label": table.worded(label), "arguments": dict(arguments), "max_targets": max_targets}
        for label, arguments, max_targets in choice.options
    ]
    return {"label": table.worded(choice.label), "options": options}


def _question_data(table: Table, question: Question) -> Json:
    answers: list[Json] = [
        {"label": table.worded(label), **_call_data(call)} for label, call in question.answers
    ]
    return {"text": table.worded(question.text), "answers": answers}


def _call_data(call: Call) -> dict[str, Json]:
    return {"action": call.action.name, "arguments": dict(call.arguments)}


def _has_stat_blocks(ctx: Context) -> bool:
    rules = compendiums.get(ctx.table.system.name)
    kind = rules.by_kind.get("monster") if rules and fight_rules(ctx.table).has_monsters else None
    return bool(kind and ctx.compendium.all(kind.model))


def _monster_values(table: Table) -> Json:
    """Return the values that a fight reads off a sheet: health, defence and initiative."""
    system, rule = table.system, table.system.rules.initiative
    keys = [system.parts.health, *filter(system.knows, [system.parts.defence])]
    labels = {key: system.short_label(key, table.lang) for key in keys if key}
    for key in sorted(parse_dice(rule.value).outline.names) if rule.value else ():
        label = system.short_label(key, table.lang)
        labels.setdefault(key, table.worded(say("fight.bonus_of", value=label)) if rule.die else label)
    return [{"key": key, "label": text} for key, text in labels.items()]
