"""The fight as other plugins reach it: a rule system asks about it, and a game master runs it."""

from tabard.actions import Context, Result, Text, lines
from tabard.fights import FightTurn, StatBlock, Tactics, TurnOrder, fight_rules, register_turn_order
from tabard.game import Character, Table
from tabard.game.targets import reach
from tabard_combat.automatic import AIM, FLEES, AutomaticTurns
from tabard_combat.fight import Fight
from tabard_combat.joining import PlaceArgs, Placements
from tabard_combat.monsters import MonsterArgs, MonsterPlacements, StatBlockArgs
from tabard_combat.tracker import first_countdown, whose_turn
from tabard_combat.turn_steps import end_fight
from tabard_combat.turns import NextArgs, advance


class _FightOrder(TurnOrder):
    def is_open(self, table: Table) -> bool:
        return Fight(table).is_open

    def round_for(self, table: Table, sheet: Character) -> int:
        fight = Fight(table)
        return fight.round if fight.fighter_of(sheet) else 0

    def last_round(self, table: Table, sheet: Character, rounds: int, at_end: bool) -> int | None:
        fight = Fight(table)
        if not (fighter := fight.fighter_of(sheet)):
            return None
        # "The end of your next turn" is not the end of the one that is being played.
        return first_countdown(fight, fighter, at_end and fighter != fight.current) + rounds - 1

    def resume_after(self, ctx: Context, sheet: Character) -> Result | None:
        fight = Fight(ctx.table)
        return AutomaticTurns(ctx, fight).resume(False) if fight.pause.get("character") == sheet.id else None

    def turn(self, table: Table) -> FightTurn | None:
        if not (fight := Fight(table)).order:
            return None
        if pause := fight.pause:
            return FightTurn(fight.round, pause["user"], True, pause.get("question", ""))
        if (current := fight.current) is None or fight.is_played or not current.is_player:
            return FightTurn(fight.round, None, False, "")
        reminder = table.system.reminder(table.characters.active(current.by))
        return FightTurn(fight.round, current.by, False, lines(whose_turn(fight, current), reminder))

    def join(self, ctx: Context, sheet: Character) -> None:
        placements = Placements(ctx)
        if not placements.fight.fighter_of(sheet):
            is_known = ctx.table.system.rules.initiative.die or placements.fight.own_initiative(sheet)
            placements.character(sheet, PlaceArgs(place="" if is_known else "0"))

    def add_monsters(self, ctx: Context, block: StatBlock, count: int, is_ally: bool = False) -> None:
        placements = MonsterPlacements(ctx)
        if block.values:
            placements.enter_stat_block(block, StatBlockArgs(monster=block.name, count=count, ally=is_ally))
            return
        placements.enter(MonsterArgs(name=block.name, count=count))
        for sheet in filter(None, map(placements.fight.sheet_of, placements.placed)) if is_ally else ():
            with reach(ctx.table, sheet):
                sheet.set("ally", 1)

    def set_tactics(self, table: Table, tactics: Tactics) -> None:
        _let_monsters_play(fight := Fight(table))
        for sheet in filter(None, map(fight.sheet_of, fight.order)):
            if sheet.is_secret and sheet.peek("ally") != 1:
                with reach(table, sheet):
                    sheet.set(AIM, tactics.aim or "spread")
                    sheet.set(FLEES, int(tactics.flees))

    def play_on(self, ctx: Context, ends_turn: bool) -> Result:
        fight = Fight.running(ctx.table)
        if ctx.table.is_sealed:  # It may have begun without tactics, and there is no keeper to play them.
            _let_monsters_play(fight)
        if (turns := AutomaticTurns(ctx, fight)).is_won:
            return turns.finish()
        if ends_turn or not fight.current or fight.is_played:
            return advance.handler(ctx, NextArgs())
        return Result() if fight.pause else turns.play_from(fight.current)

    def stop(self, ctx: Context, is_won: bool = False) -> Text:
        fight = Fight.running(ctx.table)
        for fighter in fight.order if is_won else ():
            sheet = fight.sheet_of(fighter)
            if sheet and sheet.is_secret and sheet.peek("ally") != 1 and not fight.worth_of(fighter):
                fight.count_as_defeated(fighter)
        return end_fight(ctx, fight)


def _let_monsters_play(fight: Fight) -> None:
    if not fight.is_automatic and fight_rules(fight.table).has_monsters:
        fight.is_automatic = True


register_turn_order(_FightOrder())
