"""Monsters that take their own turns, up to the next player's."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Button,
    Context,
    Refusal,
    Result,
    Text,
    Trait,
    action,
    lines,
    report,
    say,
    undo_button,
)
from tabard.actions.health import describe_states
from tabard.fights import Pause, PlayedTurn, fight_rules
from tabard.game import MISSING, TABLE, Character, Collection, Json, Record, Table, register_collection
from tabard.game.targets import reach, some_of
from tabard.text import flatten
from tabard.wording import Span, Style
from tabard_combat.fight import Fight, Fighter, Id
from tabard_combat.tracker import announce_turn
from tabard_combat.turn_steps import end_fight, end_turn, start_turn

MAX_ROLLS_A_MESSAGE = 100
"""Once so many rolls have been made, the turns that are left wait for another `/init next`."""
MAX_TURNS_A_MESSAGE = 60
AIM, FLEES = "aims at", "flees"
"""The keys of a monster's sheet that hold its `Tactics`."""
_ANSWERS = {
    **dict.fromkeys(["yes", "y", "ok", "是", "好", "要", "用", "使用"], "yes"),
    **dict.fromkeys(["no", "n", "nope", "pass", "否", "不是", "不", "不用", "不要"], "no"),
}
_MAX_LISTED_TURNS = 4
"""With more turns than this in a message, the monsters that only missed share one line."""


def _may_undo(table: Table, record: Record) -> None:
    """Refuse a player where there is a keeper, since undoing the monsters' turns would roll them again."""
    if not Fight(table).may_manage:
        raise Refusal("auto.keepers_undo", name=table.roster.name_of(table.origin.player))


PLAYED = register_collection(
    Collection("played_turns", _may_undo, describe=lambda change: say("auto.played"))
)
"""A collection that stores nothing. Its note marks a ledger entry in which monsters acted."""


class AutoArgs(Args):
    """Whether monsters take their own turns from now on."""

    switch: Literal["on", "off", "开", "关"] = "on"


def _yes_or_no(word: object) -> object:
    return _ANSWERS.get(flatten(str(word)), word)


class ReactArgs(Args):
    """Whether a player takes the reaction that a monster's turn is waiting for."""

    answer: Annotated[Literal["yes", "no"], BeforeValidator(_yes_or_no)] = "yes"
    turn_id: Id = ""


class AutomaticTurns:
    """The turns that one command plays, and the one message that tells of them."""

    def __init__(self, ctx: Context, fight: Fight, *told: Text) -> None:
        self.ctx, self.table, self.fight = ctx, ctx.table, fight
        self.rules = fight_rules(ctx.table)
        self._told: list[tuple[str, PlayedTurn]] = []
        """Each turn with its monster's name, and with no name, what was told between turns."""
        self._tell(told)
        sheets = [(each, sheet) for each in fight.order if (sheet := fight.sheet_of(each))]
        self._party = [sheet for each, sheet in sheets if each.is_player or sheet.peek("ally") == 1]
        self._enemies = [sheet for _, sheet in sheets if sheet not in self._party]
        self._is_all_known = len(sheets) == len(fight.order)
        self._fled: list[Character] = []
        # Once the party has fallen, each command plays out a round, since the dying are counted by rounds.
        self._round_to_finish = fight.round if self._is_lost() else 0

    def start_with(self, fighter: Fighter, round: int) -> Result:
        """Start a fighter's turn, and play on from it."""
        if self.is_won:
            return self.finish()
        self._tell(start_turn(self.ctx, self.fight, fighter, round))
        return self.play_from(fighter)

    def play_from(self, fighter: Fighter, played: PlayedTurn | None = None) -> Result:
        """Play a turn that has started, or take it as `played`, and then every turn that needs no person."""
        fight = self.fight
        for count in range(1, MAX_TURNS_A_MESSAGE + 1):
            if not (played := played or self._play(fighter)):
                by_hand = "" if fighter.is_player else say("auto.by_hand", name=fight.name_of(fighter))
                return self._result(
                    announce_turn(fight, fighter, by_hand, following=self._following(fighter))
                )
            self._note(fighter, played)
            if played.pause:
                return self._ask(played.pause)
            if self.is_won or (self.table.is_sealed and self._party and self._is_lost()):
                return self.finish()
            is_lost = self._is_lost() and fight.round > self._round_to_finish
            if is_lost or count == MAX_TURNS_A_MESSAGE or len(self.table.rolls) >= MAX_ROLLS_A_MESSAGE:
                break
            self._tell(end_turn(self.ctx, fight, fighter))
            last, (fighter, round), played = fighter, fight.after(fighter), None
            if fight.sheet_of(last) in self._fled:
                fight.count_as_defeated(last)
                fight.drop(last)
            self._tell(start_turn(self.ctx, fight, fighter, round))
        fight.note_turn(is_played=True)
        return self._result(
            Result(say("auto.nobody_stands", round=fight.round) if is_lost else say("auto.more"))
        )

    def resume(self, reacts: bool) -> Result:
        """Finish the turn that is waiting for a player's reaction, and play on."""
        fight, fighter = self.fight, self.fight.current
        assert fighter  # Only a turn can wait.
        if not (sheet := fight.sheet_of(fighter)) or not self._stands(sheet):
            return self.play_from(fighter, PlayedTurn(()))
        with reach(self.table, sheet):
            played = self.rules.resume(self.ctx, sheet, self._foes(sheet), fight.pause["progress"], reacts)
        fight.note_turn(is_played=True)
        if fight.is_automatic or played.pause:
            return self.play_from(fighter, played)
        self._note(fighter, played)
        return self._result(Result())

    def _note(self, fighter: Fighter, played: PlayedTurn) -> None:
        if played.lines or played.pause:
            self._told.append((self.fight.name_of(fighter), played))
            self._tell(())

    def _tell(self, texts: Iterable[Text]) -> None:
        """Add to the message, with what the rules have announced meanwhile, so that it reads in order."""
        public = [each for each in self.table.notices if each.audience == TABLE]
        self.table.notices[:] = [each for each in self.table.notices if each.audience != TABLE]
        self._told.append(("", PlayedTurn([*texts, *(each.text for each in public)])))

    def _play(self, fighter: Fighter) -> PlayedTurn | None:
        """Play or skip a fighter's turn. Return None if a person must take it."""
        if not (sheet := self.fight.sheet_of(fighter)):
            return None
        if not self._has_turn(sheet):
            return PlayedTurn(())
        # One of the keeper's own NPCs may be on any side, or want anything.
        is_instructed = sheet.peek("ally") == 1 or sheet.peek(AIM) is not MISSING or self.table.is_sealed
        if fighter.is_player or not (fighter.is_temporary or is_instructed):
            return None
        with reach(self.table, sheet):
            if sheet.peek(FLEES) == 1 and 2 * _health(sheet) <= _health(sheet, "maximum") > 0:
                self._fled.append(sheet)
                return PlayedTurn([say("auto.flees", name=sheet.owner)])
            foes = self._foes(sheet)
            return self.rules.play(self.ctx, sheet, foes) if foes else PlayedTurn(())

    def _following(self, fighter: Fighter) -> Fighter:
        """Return who is next after a fighter, of those who won't be skipped."""
        coming = (each for each, _ in self.fight.turns_after(fighter, range(1, len(self.fight.order))))
        return next(
            (f for f in coming if not (sheet := self.fight.sheet_of(f)) or self._has_turn(sheet)), fighter
        )

    def _foes(self, sheet: Character) -> list[Character]:
        """Return a fighter's standing foes, starting with whom its tactics aim at.

        Without tactics, each of a side starts at another, and keeps to them.
        """
        own, other = (self._party, self._enemies) if sheet in self._party else (self._enemies, self._party)
        standing = list(filter(self._stands, other))
        start = own.index(sheet) % len(standing) if standing else 0
        foes, aim = standing[start:] + standing[:start], sheet.peek(AIM)
        if aim not in ("weakest", "strongest"):
            return sorted(foes, key=lambda each: each.id != aim)
        with self.table.ruling(*foes):
            return sorted(foes, key=_health, reverse=aim == "strongest")

    def _stands(self, sheet: Character) -> bool:
        with reach(self.table, sheet):
            return sheet not in self._fled and not sheet.system.is_down(sheet)

    def _has_turn(self, sheet: Character) -> bool:
        with reach(self.table, sheet):
            return self.rules.has_turn(sheet)

    def _is_lost(self) -> bool:
        return not any(self._has_turn(each) or self._stands(each) for each in self._party)

    @property
    def is_won(self) -> bool:
        """Whether every enemy is down or has fled."""
        return bool(self._enemies) and self._is_all_known and not any(map(self._stands, self._enemies))

    def finish(self) -> Result:
        """End the fight, and say who has won it."""
        states = self._states()  # The monsters' sheets go with the fight.
        outcome = "auto.lost" if not self.is_won else "auto.routed" if self._fled else "auto.won"
        for fighter in filter(None, map(self.fight.fighter_of, self._fled)):
            self.fight.count_as_defeated(fighter)
        ending = lines(say(outcome), end_fight(self.ctx, self.fight))
        result = self._result(Result(ending, {"is_over": True}), states)
        return replace(result, receipt=result.text)

    def _ask(self, pause: Pause) -> Result:
        fight, user = self.fight, str(pause.character.user)
        stored: dict[str, Json] = {"user": user, "character": pause.character.id, "progress": pause.progress}
        player = Span(self.table.roster.name_of(user), Style.MENTION, user)
        how = "" if pause.answers else say("auto.react", player=player, reaction=pause.reaction)
        text = lines(pause.question, how)
        stored |= {"name": self.table.worded(pause.reaction), "question": self.table.worded(text)}
        if not pause.answers:  # Beside its buttons, the question need not say what to type.
            stored["cause"] = self.table.worded(pause.question)
        fight.note_turn(pause={**stored, "is_assumed": True} if pause.is_assumed else stored)
        buttons = pause.answers or reaction_buttons(fight, pause.reaction)
        return self._result(Result(text, {"waits_for": pause.character.owner}, buttons=buttons))

    def _states(self) -> Text:
        harmed = (sheet for _, turn in self._told for sheet in turn.changed)
        return describe_states(self.table, [sheet for sheet in harmed if sheet not in self._fled])

    def _result(self, last: Result, states: Text | None = None) -> Result:
        """Return a result with all that has been played ahead of it."""
        names = [name for name, _ in self._told if name]
        if names:
            self.table.record(PLAYED).note("", "turns", len(names))
        told, missed, notes = list[Text](), list[Text](), list[Text]()
        misses: list[Text] = []  # Its place is that of the first monster who missed.
        for name, turn in self._told:
            if turn.has_missed and len(names) > _MAX_LISTED_TURNS:
                told += [] if missed else [misses]
                missed.append(name)
            else:
                told += turn.lines
            notes += [] if turn.left_to_keeper in notes else [turn.left_to_keeper]
        misses.append(say("auto.missed", names=some_of(missed)))
        text = lines(*told, self._states() if states is None else states, *notes)
        buttons = [*last.buttons, *(each for each in undo_button(self.table) if each not in last.buttons)]
        return replace(last, text=lines(text, last.text), buttons=buttons, receipt=text, discloses=True)


def reaction_buttons(fight: Fight, reaction: Text) -> list[Button]:
    """Return the buttons that take and decline the reaction that the current turn waits for."""
    answers = ((reaction, "yes"), (say("auto.no_reaction"), "no"))
    return [Button(label, react.call(answer=answer, turn_id=fight.turn_id)) for label, answer in answers]


def _health(sheet: Character, part: str = "health") -> int:
    return sheet.calculator.number(getattr(sheet.system.parts, part)) or 0


@action("init auto", aliases=["自动"], tool="combat_auto", traits=Trait.FOLLOWS_RULES, toolset=NOT_IN_STORIES)
def switch(ctx: Context, args: AutoArgs) -> Result:
    """Have monsters take their own turns, now and whenever a turn is passed, or with off, stop that."""
    fight, is_on = Fight(ctx.table), args.switch in ("on", "开")
    fight.require_control()
    if is_on and not fight_rules(ctx.table).has_monsters:
        raise Refusal("auto.no_rules", system=ctx.table.system_title)
    headline = say("auto.on" if is_on else "auto.off") if fight.is_automatic != is_on or not is_on else ""
    fight.is_automatic = is_on
    if not (is_on and fight.order) or fight.pause:
        return report(ctx, {"auto": is_on}, headline or say("auto.on"))
    turns = AutomaticTurns(ctx, fight, headline)
    if (current := fight.current) is None:
        return turns.start_with(fight.order[0], 1)
    return turns.play_from(current, PlayedTurn(()) if fight.is_played else None)


@action("init react", aliases=["反应"], traits=Trait.FOLLOWS_RULES | Trait.LAPSES | Trait.ACT)
def react(ctx: Context, args: ReactArgs) -> Result:
    """Take or decline the reaction that a monster's turn is waiting for."""
    fight, reacts = Fight.running(ctx.table), args.answer == "yes"
    if not fight.pause or args.turn_id not in ("", fight.turn_id):
        raise Refusal("auto.not_waiting")
    require_answerer(ctx, fight, ctx.table.is_keeper if reacts else fight.may_manage)
    return AutomaticTurns(ctx, fight).resume(reacts)


def require_answerer(ctx: Context, fight: Fight, may_stand_in: bool) -> None:
    """Refuse all but the player whom the turn is waiting for, unless the speaker may stand in for them."""
    if not ctx.table.speaks_for(user := fight.pause["user"]) and not may_stand_in:
        raise Refusal("auto.not_yours", name=ctx.table.roster.name_of(user))
