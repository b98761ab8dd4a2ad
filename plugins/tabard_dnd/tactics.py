"""How a monster plays its own turn: what it uses, on whom, and when it waits for a player's reaction."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from tabard.actions import Context, Text, listed, say
from tabard.actions.health import defence
from tabard.fights import Pause, PlayedTurn
from tabard.game import Character
from tabard.game.targets import reach
from tabard.wording import joined
from tabard_dnd import conditions, wounds
from tabard_dnd.attacks import is_ready, note_use, saved_moves
from tabard_dnd.casting import Spellcast
from tabard_dnd.compendium.moves import Move
from tabard_dnd.compendium.spells import Spell
from tabard_dnd.conditions import Details, conditions_of, details_of
from tabard_dnd.resolving import AttackRoll, Resolution
from tabard_dnd.resources import lowest_slot
from tabard_dnd.scores import entries
from tabard_dnd.training import has_feature, names_in

_MAX_ATTACKS = 20
_MAX_COMPARED = 6
"""How many foes a monster weighs up for one attack, so that a large party costs no more."""
_CONDITION_WORTH = 4
"""How much damage a monster would give up to put a condition on someone."""
_SIGNATURE_WORTH = 30
"""The same, for a move that it can seldom make."""
_TERM = re.compile(r"([-+]?)\(?([0-9]+)(?:d([0-9]+))?")


class MonsterTurn:
    """One turn of a monster, whose sheet the caller has reached.

    It takes the action that would deal the most damage. Nobody has a position, so every foe is in reach.
    """

    def __init__(self, ctx: Context, monster: Character, foes: Sequence[Character]) -> None:
        self.ctx, self.table, self.monster, self.foes = ctx, ctx.table, monster, foes
        self.moves = {name: move for name, move in saved_moves(monster).items() if not move.is_legendary}
        self.spells = {each.name: each for each in self._damaging_spells()}
        self.moves |= {name: _spell_move(each) for name, each in self.spells.items()}
        self._told: list[Text] = []
        self._harmed: list[Character] = []
        self._attacked: list[str] = []
        self._hit: list[str] = []
        self._has_acted = False
        """Whether anything but a miss has happened."""
        self._with_more: dict[str, None] = {}

    def play(self) -> PlayedTurn | None:
        """Play the turn, or return None if the monster has nothing that the rules can apply."""
        if unable := conditions_of(self.monster) & conditions.UNABLE_TO_ACT:
            cause = listed(map(conditions.label, sorted(unable)))
            return PlayedTurn([say("monster.cannot_act", name=self.monster.owner, cause=cause)])
        if "charmed" in conditions_of(self.monster) or not (ways := list(self._ways())):
            return None
        way = max(ways, key=self._worth) if ways[1:] else ways[0]
        if spell := self.spells.get(next(iter(way))):
            spell.begin(None)
        return self._carry_out([name for name, count in way.items() for _ in range(self._count(count))])

    def resume(self, progress: dict[str, Any], reacts: bool) -> PlayedTurn:
        """Finish a turn from the attack roll at which it paused."""
        self._attacked, self._hit = list(progress["attacked"]), list(progress["hit"])
        name, *left = progress["left"]
        # The player may have switched characters meanwhile.
        target = self.table.characters.character(progress["user"], progress["target"])
        if name in self.moves:
            rolled = AttackRoll(progress["face"], progress["total"])
            resolution = Resolution(self.ctx, self.monster, name, self.moves[name])
            outcome = resolution.judge(rolled, target)
            if reaction := _reaction(resolution, rolled, outcome, target) if reacts else None:
                self._react(target, reaction)
                outcome = resolution.judge(rolled, target)
            self._land(resolution, rolled, outcome, target, is_halved=reaction == "uncanny_dodge")
        return self._carry_out([each for each in left if each in self.moves])

    # Choosing

    def _damaging_spells(self) -> Iterator[Spellcast]:
        for name in names_in(self.monster, "spells"):
            spell = self.ctx.compendium.get(Spell, name)
            if spell and (casting := spell.casting) and casting.damage and (casting.attack or casting.save):
                is_simple = not (spell.concentration or casting.repeats) and spell.casting_time == "1 action"
                if is_simple and self.monster.calculator.number("spell attack") is not None:
                    yield Spellcast(self.ctx, self.monster, spell)

    def _ways(self) -> Iterator[dict[str, str]]:
        """Yield each way to spend the action now: the names of moves, with how often each is made."""
        listed_ways = stored if isinstance(stored := self.monster.read("multiattack"), list) else []
        for way in listed_ways:
            counts = way.items() if isinstance(way, dict) else ()
            if ready := {
                name: str(count) for name, count in counts if self._is_usable(name, in_a_series=True)
            }:
                yield ready
        for name in self.moves:
            if self._is_usable(name):
                yield {name: str(self.spells[name].shots if name in self.spells else 1)}

    def _is_usable(self, name: str, in_a_series: bool = False) -> bool:
        if spell := self.spells.get(name):
            uses, level = entries(self.monster, "innate spells").get(name), spell.level
            return not level or bool(uses) or lowest_slot(self.monster, level) == level
        if not (move := self.moves.get(name)) or not is_ready(self.monster, name, move):
            return False
        return in_a_series or not move.needs or bool(self._targets(move))  # An earlier hit may meet its need.

    def _worth(self, way: dict[str, str]) -> float:
        total = 0.0
        for name, count in way.items():
            move = self.moves[name]
            each = _average(move.damage) + _CONDITION_WORTH * bool(move.effect)
            if save := move.save:
                each += _average(save.damage) + _CONDITION_WORTH * bool(save.effect)
            each += _SIGNATURE_WORTH * self._would_disable(move)
            is_likely = not set(move.needs) - {"hit", "unattacked"} or bool(self._targets(move))
            total += is_likely * each * _average(count) * min(move.targets, len(self.foes))
        return total

    def _would_disable(self, move: Move) -> bool:
        """Whether a limited move, such as a web, only puts on a condition that a target lacks."""
        effect = move.effect or (move.save and move.save.effect)
        has_damage = move.damage or (move.save and move.save.damage)
        if not (effect and (move.recharge or move.uses)) or has_damage or move.has_more:
            return False
        return any(not conditions_of(each).intersection(effect.conditions) for each in self._targets(move))

    def _count(self, count: str) -> int:
        """Return how often a move is made, which for a few monsters is rolled."""
        monster = self.monster
        rolled = (
            int(count) if count.isdecimal() else self.table.total(count, monster, monster.collection.audience)
        )
        return min(rolled, _MAX_ATTACKS)

    def _targets(self, move: Move) -> list[Character]:
        """Return whom a move is made on: those still standing whom it can harm, and the easiest first."""
        ranked: list[tuple[bool, bool, int, Character]] = []
        for foe in self.foes:
            with reach(self.table, foe):
                if foe.system.is_down(foe):
                    continue
                held = conditions_of(foe)
                this_turn = (
                    "hit" if foe.id in self._hit else "missed" if foe.id in self._attacked else "unattacked"
                )
                if move.needs and not {*held, this_turn}.intersection(move.needs):
                    continue
                is_immune = wounds.is_immune(foe, move.type or (move.save.type if move.save else ""))
            is_easy = bool(held & conditions.EASY_TO_HIT) or ("prone" in held and not move.is_ranged)
            ranked.append((is_immune, not is_easy, len(ranked), foe))
            if move.targets == 1 and len(ranked) == _MAX_COMPARED:
                break
        return [foe for *_, foe in sorted(ranked)[: move.targets]]

    # Acting

    def _carry_out(self, names: list[str]) -> PlayedTurn:
        for place, name in enumerate(names):
            move = self.moves[name]
            if not is_ready(self.monster, name, move) or not (targets := self._targets(move)):
                continue
            note_use(self.monster, name, move)
            resolution = Resolution(self.ctx, self.monster, name, move)
            if move.save and not move.bonus:
                self._affect(resolution, targets)
                continue
            rolled = resolution.roll_to_hit(target := targets[0])
            self._attacked.append(target.id)
            outcome = resolution.judge(rolled, target)
            if reaction := _reaction(resolution, rolled, outcome, target):
                return self._played(self._pause(names[place:], rolled, target, reaction))
            self._land(resolution, rolled, outcome, target)
        return self._played()

    def _affect(self, resolution: Resolution, targets: list[Character]) -> None:
        self._has_acted = True
        self._told.append(self.monster.phrase("attack.with", name=resolution.name))
        for target in targets:
            self._told.append(
                target.phrase("dnd.result", subject=target.owner, outcome=resolution.affect(target))
            )
        self._note(resolution)

    def _land(
        self,
        resolution: Resolution,
        rolled: AttackRoll,
        outcome: str,
        target: Character,
        is_halved: bool = False,
    ) -> None:
        subject = self.monster.phrase("attack.on", name=resolution.name, target=target.owner)
        text = resolution.land(rolled._replace(influences=""), outcome, target, is_halved)
        self._told.append(self.monster.phrase("dnd.result", subject=subject, outcome=text))
        if outcome != "miss" or resolution.harmed:
            self._has_acted = True
            self._hit.append(target.id)
            self._note(resolution)

    def _note(self, resolution: Resolution) -> None:
        self._harmed += resolution.harmed
        if resolution.move.has_more:
            self._with_more[resolution.name] = None

    def _pause(self, left: list[str], rolled: AttackRoll, target: Character, reaction: str) -> Pause:
        progress = {
            "left": left,
            "user": target.user,
            "target": target.id,
            "face": rolled.face,
            "total": rolled.total,
        }
        question = self.monster.phrase(
            "monster.would_hit", name=left[0], target=target.owner, total=rolled.total
        )
        return Pause(
            target,
            question,
            say(f"monster.{reaction}"),
            progress | {"attacked": self._attacked, "hit": self._hit},
        )

    def _react(self, player: Character, reaction: str) -> None:
        with reach(self.table, player):
            if reaction == "shield" and (spell := self.ctx.compendium.get(Spell, "Shield")):
                spellcast = Spellcast(self.ctx, player, spell)
                left = spellcast.begin(lowest_slot(player, 1))
                spellcast.resolve([player])
                self._told.append([player.phrase("slots.cast", spell=spellcast.name), left])
            else:
                name = self.table.worded(say("monster.uncanny_dodge"))
                conditions.put_on(self.table, player, player, name, Details(rounds=1, is_reaction=True))
                self._told.append(player.phrase("monster.dodges"))
        self._has_acted = True

    def _played(self, pause: Pause | None = None) -> PlayedTurn:
        monster = self.monster
        left: list[Text] = [say("monster.rest_of", action=name) for name in self._with_more]
        if not pause:
            left.append(say("monster.legendary") if monster.has("legendary actions") else "")
            left.append(say("monster.other_spells") if monster.has("spells") else "")
        by_hand = joined(left, say("comma"))
        # The table hears this, so it names no stat block: the keeper may have given the monster another name.
        note = say("monster.left", name=monster.owner.rstrip("0123456789"), parts=by_hand) if by_hand else ""
        has_missed = bool(self._told) and not (self._has_acted or pause)
        return PlayedTurn(self._told, self._harmed, has_missed, note, pause)


def _spell_move(spellcast: Spellcast) -> Move:
    casting = spellcast.casting
    return spellcast.move.model_copy(update={"targets": casting.targets or 4, "has_more": casting.has_more})


def _reaction(resolution: Resolution, rolled: AttackRoll, outcome: str, target: Character) -> str | None:
    """Return `shield` or `uncanny_dodge` if a player has a reaction that would change an attack on them."""
    if target.is_secret or outcome not in ("hit", "critical"):
        return None
    if outcome == "hit" and _shield_would_stop(resolution, rolled, target):
        reaction = "shield"
    elif resolution.move.damage and has_feature(target, "uncanny dodge"):
        reaction = "uncanny_dodge"
    else:
        return None
    has_reacted = any(details_of(each).is_reaction for each in target.effects.all)
    return None if has_reacted or conditions_of(target) & conditions.UNABLE_TO_ACT else reaction


def _shield_would_stop(resolution: Resolution, rolled: AttackRoll, target: Character) -> bool:
    names = names_in(target, "spells")
    if not names or rolled.total >= (defence(resolution.table, target) or 0) + 5:
        return False
    known = (resolution.ctx.compendium.get(Spell, name) for name in names)
    return any(spell and spell.name == "Shield" for spell in known) and bool(lowest_slot(target, 1))


@lru_cache(maxsize=1024)
def _average(formula: str) -> float:
    """Return about what a sum of dice comes to. It only ranks actions, so a name in it counts as 0."""
    terms = _TERM.findall(formula)
    return sum(int(sign + count) * ((int(sides) + 1) / 2 if sides else 1) for sign, count, sides in terms)
