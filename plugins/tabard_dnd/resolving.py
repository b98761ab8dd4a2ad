"""Applying a move to its targets: the attack roll, the save, the damage and what is left on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tabard import dice
from tabard.actions import Context, Text, Verdict, say
from tabard.actions.checks import roll_check
from tabard.actions.health import defence
from tabard.dice import define
from tabard.dice.syntax import D66, Batch, Brackets, Chain, Dice, Function, Group, Labelled, Name, Signed
from tabard.game import Character, Record, read_formula
from tabard.game.records.formulas import parse_dice
from tabard.game.rules.effects import Effect, as_term
from tabard.game.targets import reach
from tabard.wording import joined
from tabard_dnd import conditions, wounds
from tabard_dnd.compendium.moves import Move, MoveEffect, Save
from tabard_dnd.conditions import Details, conditions_of, details_of
from tabard_dnd.scores import bonus, number, put
from tabard_dnd.training import has_feature


class AttackRoll(NamedTuple):
    """A roll to hit. It is judged apart, since a reaction may raise the armour class in between."""

    face: int
    total: int
    influences: Text = ""
    """The words for the effects that bore on it."""
    roll: dice.Roll | None = None
    """None once the attack has waited for a reaction, since it was rolled by an earlier command."""


class SaveRoll(NamedTuple):
    """How a saving throw came out, and the words for that."""

    is_success: bool
    text: Text


class Resolution:
    """One use of a move by a character. Damage that needs no attack roll is rolled once for all targets.

    Args:
        ctx: The call's context.
        maker: Who makes the move. If that is a monster, the caller has reached its sheet.
        name: The move's name.
        move: What it does.
        is_sustained: Whether its effects end with the maker's concentration.
    """

    def __init__(
        self, ctx: Context, maker: Character, name: str, move: Move, is_sustained: bool = False
    ) -> None:
        self.ctx, self.table, self.maker = ctx, ctx.table, maker
        self.name, self.move, self.is_sustained = name, move, is_sustained
        self.verdicts: list[Verdict] = []
        self.harmed: list[Character] = []
        self.damage: int | None = None
        """The damage that was last rolled for a hit."""
        self.first_damage = ""
        """Extra damage for the first hit alone, such as Sneak Attack."""
        self._shared: dict[str, dict[str, int]] = {}

    def roll_to_hit(self, target: Character | None, edge: str | None = None) -> AttackRoll:
        """Roll the d20, with both sides' effects."""
        effects = self.maker.effects.on("attack")
        effects += conditions.against(target, bool(self.move.is_ranged)) if target else ()
        rolled = roll_check(self.ctx, self.maker, effects, as_term(self.move.bonus), [edge])
        if effects:
            conditions.use_up(self.maker, "attack")
            if target:
                conditions.use_up(target, "attacked")
        return AttackRoll(rolled.face, rolled.roll.total, rolled.influences, rolled.roll)

    def judge(self, rolled: AttackRoll, target: Character | None, armour: int | None = None) -> str:
        """Return `critical`, `hit` or `miss`, or `open` where there is no AC to beat."""
        outcome = self._outcome(rolled, target, armour)
        if rolled.roll:
            rolled.roll.judge(_hits(outcome), critical=outcome == "critical", fumble=rolled.face == 1)
        return outcome

    def _outcome(self, rolled: AttackRoll, target: Character | None, armour: int | None) -> str:
        if armour is None and target:
            armour = defence(self.table, target)
        if rolled.face == 1:
            return "miss"
        if rolled.face == 20 or (rolled.face >= 18 and rolled.face >= self._lowest_critical()):
            return "critical"
        if armour is None or rolled.total < armour:
            return "open" if armour is None else "miss"
        is_helpless = target and not self.move.is_ranged and conditions.HELPLESS & conditions_of(target)
        return "critical" if is_helpless else "hit"

    def _lowest_critical(self) -> int:
        if self.move.is_spell:
            return 20
        is_superior = has_feature(self.maker, "superior critical")
        return 18 if is_superior else 19 if has_feature(self.maker, "improved critical") else 20

    def land(
        self, rolled: AttackRoll, outcome: str, target: Character | None, is_halved: bool = False
    ) -> Text:
        """Apply a judged attack, and return its outcome in words."""
        level = "critical" if outcome == "critical" else "fumble" if rolled.face == 1 else "plain"
        self.verdicts.append(Verdict(self.maker.user, level, _hits(outcome)))
        text: list[Text] = [self.maker.phrase(f"attack.{outcome}", total=rolled.total)]
        self.damage = None
        if self.move.damage and (outcome != "miss" or self.move.half_on_miss):
            shares = self._roll_damage(self._hit_damage(target), self.move.type, outcome == "critical")
            shares = _halved(shares) if is_halved or outcome == "miss" else shares
            self.damage = max(0, sum(shares.values()))
            text.append(say("attack.damage", damage=self.damage))
            if target and outcome != "open":
                self._deal(target, shares, outcome == "critical")
        if target and outcome in ("hit", "critical"):
            text += [[" · ", each] for each in self._follow_hit(target) if each]
        return [*text, rolled.influences]

    def affect(self, target: Character, times: int = 1) -> Text:
        """Apply a move that has no attack roll to one target, and return the outcome in words."""
        dealt: Text = ""
        if self.move.damage:
            shares = self._shared_damage(self.move.damage, self.move.type)
            for _ in range(times):
                self._deal(target, shares)
            dealt = say("move.damage", damage=times * max(0, sum(shares.values())))
        return joined([dealt, *self._follow_hit(target)], " · ")

    def _hit_damage(self, target: Character | None) -> str:
        move, maker = self.move, self.maker
        is_weakened = move.weakened_damage and 2 * number(maker, "hp") <= number(maker, "hpmax")
        terms = as_term(move.weakened_damage if is_weakened else move.damage)
        # An effect that was typed adds to any damage, and one from a spell only to a weapon's.
        terms += "".join(
            each.bonus for each in maker.effects.on("damage") if not (move.is_spell and each.details)
        )
        if not move.is_spell:
            marks = (each for each in (target.effects.all if target else ()) if each.source == maker.id)
            terms += "".join(as_term(details_of(each).mark) for each in marks)
            conditions.use_up(maker, "damage")
            terms += "" if move.is_ranged else _rage_damage(maker)
        first, self.first_damage = self.first_damage, ""
        return terms + as_term(first)

    def _follow_hit(self, target: Character) -> list[Text]:
        """Apply what follows a hit's damage: its effect, and its save."""
        move = self.move
        with reach(self.table, target):
            held = self._leave(target, move.effect) if move.effect else ""
            return [held, self._save_against(target, move.save) if move.save else ""]

    def _save_against(self, target: Character, save: Save) -> Text:
        if save.spares and conditions.is_one_of(target, save.spares):
            return say("move.unaffected")
        # Damage is rolled first, so that the table can add it up in the order of the dice.
        shares = self._shared_damage(save.damage, save.type) if save.damage and not self.move.bonus else {}
        rolled = roll_save(self.ctx, target, save.ability, save.dc, self.move.is_spell, self.verdicts)
        evades = save.half and save.ability == "dex" and has_feature(target, "evasion")
        text = [rolled.text]
        if save.damage and not (rolled.is_success and (evades or not save.half)):
            shares = shares or self._roll_damage(save.damage, save.type)
            shares = _halved(shares) if rolled.is_success or evades else shares
            self._deal(target, shares, is_magical=True)
            text.append(say("attack.damage", damage=max(0, sum(shares.values()))))
        if save.effect and not rolled.is_success and (left := self._leave(target, save.effect, save)):
            text.append([say("comma"), left])
        return text

    def _leave(self, target: Character, effect: MoveEffect, save: Save | None = None) -> Text:
        if target.is_secret and target.system.is_down(target):
            return ""
        fields = dict(effect, is_spell=self.move.is_spell, type=self.move.type if effect.later_damage else "")
        repeated = {"ability": save.ability, "dc": save.dc} if save and effect.save_ends else {}
        details = Details.model_validate(fields | repeated)
        return conditions.put_on(
            self.table, self.maker, target, self.name, details, is_sustained=self.is_sustained
        )

    def _shared_damage(self, formula: str, type: str) -> dict[str, int]:
        if formula not in self._shared:
            self._shared[formula] = self._roll_damage(formula, type)
        return self._shared[formula]

    def _roll_damage(self, formula: str, type: str, is_critical: bool = False) -> dict[str, int]:
        table, maker = self.table, self.maker
        damage = parse_dice(formula.removeprefix("+"))
        if is_critical:
            define(damage, lambda name: read_formula(maker, table.die, name) or 0)  # Refuses a cycle.
            damage = _doubled(damage, maker, table.die)
        return wounds.by_type(table.roll(damage, maker, maker.collection.audience), type)

    def _deal(
        self,
        target: Character,
        shares: Mapping[str, int],
        is_critical: bool = False,
        is_magical: bool = False,
    ) -> None:
        move = self.move
        is_magical = is_magical or move.is_magical or move.is_spell
        taken = wounds.deal(self.table, target, shares, is_critical, is_magical, move.is_nonlethal)
        self.harmed.append(target)
        if move.drains and taken > 1:
            with reach(self.table, self.maker):
                self.maker.add("hp", taken // 2)


def _hits(outcome: str) -> bool | None:
    return None if outcome == "open" else outcome != "miss"


def roll_save(
    ctx: Context, sheet: Character, ability: str, dc: int, is_spell: bool, verdicts: list[Verdict]
) -> SaveRoll:
    """Roll a save that the rules ask of a character, and add its verdict to a list. Reach the sheet first."""
    name, held = sheet.system.label(f"{ability} save", sheet.lang), conditions_of(sheet)
    if ability in ("str", "dex") and held & conditions.UNABLE_TO_MOVE:
        is_success, text = False, sheet.phrase("move.cannot_save", save=name)
    else:
        effects = save_effects(sheet, ability)
        edge = "advantage" if is_spell and has_feature(sheet, "magic resistance") else None
        own = bonus(sheet, f"{ability} save")
        roll = roll_check(ctx, sheet, effects, f"{own:+}" if own else "", [edge]).roll
        conditions.use_up(sheet, "save")
        is_success = roll.total >= dc
        verdicts.append(Verdict.of_d20(sheet.user, roll, is_success))
        text = sheet.phrase("move.saved" if is_success else "move.failed", save=name, total=roll.total)
    if not is_success and sheet.is_secret and (left := number(sheet, "legendary resistance")) > 0:
        put(sheet, "legendary resistance", left - 1)
        return SaveRoll(True, sheet.phrase("move.resists", save=name))
    return SaveRoll(is_success, text)


def save_effects(sheet: Character, ability: str) -> Sequence[Effect]:
    """Return the effects that bear on a character's save of an ability."""
    held = (each for each in sheet.effects.all if "restrained" in details_of(each).conditions)
    return [*sheet.effects.on("save"), *(Effect(each.name, edge=-1) for each in held if ability == "dex")]


def end_turn(ctx: Context, sheet: Character) -> list[Text]:
    """Roll the saves that may end a character's effects, and deal the damage of those that stay."""
    table, told = ctx.table, list[Text]()
    for effect in sheet.effects.all:
        details, text = details_of(effect), list[Text]()
        if details.save_ends:
            rolled = roll_save(ctx, sheet, details.ability, details.dc, details.is_spell, [])
            if rolled.is_success:
                conditions.end(sheet, effect.__eq__)
                told.append(say("move.shaken_off", name=sheet.owner, effect=effect.name, save=rolled.text))
                continue
            text.append(rolled.text)
        if details.later_damage:
            roll = table.roll(details.later_damage, sheet)
            wounds.deal(table, sheet, wounds.by_type(roll, details.type), is_magical=True)
            text.append(say("move.damage", damage=roll.total))
        if text:
            told.append(
                sheet.phrase(
                    "dnd.result", subject=f"{sheet.owner} · {effect.name}", outcome=joined(text, " · ")
                )
            )
    return told


def _rage_damage(sheet: Character) -> str:
    """Return what rage adds to a melee hit, unless the effect was typed with a bonus of its own."""
    if not (rage := conditions.rage_of(sheet)) or rage.bonus:
        return ""
    return f"+{2 + sum(number(sheet, 'level') >= level for level in (9, 16))}"


def _halved(shares: Mapping[str, int]) -> dict[str, int]:
    """Return half of some damage. The total is rounded down once, and not for each type."""
    halves = {type: share // 2 for type, share in shares.items()}
    halves[next(iter(halves))] += sum(shares.values()) // 2 - sum(halves.values())
    return halves


def _doubled(node: dice.Expression, sheet: Record, die: int) -> dice.Expression:
    """Return an expression with twice the dice, a macro's included, and the same bonus."""
    match node:
        case Dice(count=int(count), modifiers=()):
            return replace(node, count=2 * count)
        case Dice() | D66() | Batch():
            return Brackets(Chain((node, node), ("+",)))
        case Name() if formula := read_formula(sheet, die, node.name):
            return node if (twice := _doubled(formula, sheet, die)) == formula else Brackets(twice)
        case Signed() | Brackets() | Labelled():
            return replace(node, inner=_doubled(node.inner, sheet, die))
        case Chain() | Group() | Function():
            return replace(node, members=tuple(_doubled(each, sheet, die) for each in node.members))
    return node
