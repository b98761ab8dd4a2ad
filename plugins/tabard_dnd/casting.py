"""`/cast`: a spell's slot, its concentration, and what it does to its targets, as one change."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import cycle, islice
from typing import Annotated, Any

from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Named,
    Player,
    Refusal,
    Result,
    Suggest,
    Text,
    Trait,
    Verdict,
    action,
    describe_reason,
    lines,
    report,
    say,
    suggest_entries,
)
from tabard.actions.health import TargetNames, report_health
from tabard.fights import turn_order
from tabard.game import Character, Json
from tabard.game.rules.effects import Effect, as_term
from tabard.game.targets import find_targets, reach
from tabard.text import clip, one_line
from tabard_dnd import conditions, wounds
from tabard_dnd.arguments import Edge, Reason
from tabard_dnd.compendium.moves import Move, MoveEffect, Save
from tabard_dnd.compendium.spells import Casting, Spell
from tabard_dnd.conditions import Details, details_of
from tabard_dnd.resolving import Resolution
from tabard_dnd.resources import describe_slots, spend_slot
from tabard_dnd.scores import entries, modifier, number, put, spell_modifier
from tabard_dnd.training import has_feature, names_in

_MAX_SHOWN_CHARS = 400
_CANTRIP_LEVELS = (5, 11, 17)


def _spell_names(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    """Return the character's own spells, and then all the others."""
    return dict.fromkeys([*names_in(ctx.record(), "spells"), *suggest_entries(Spell).names(ctx, given)])


class CastArgs(Args):
    """A spell, the level of the slot that it takes, and its targets."""

    level: int | None = Field(None, ge=0, le=9)
    spell: Annotated[str, Suggest(_spell_names)] = Field("", max_length=60)
    target: Annotated[TargetNames | None, Named] = None
    edge: Edge = None
    concentration: Annotated[bool, Named] = False
    no_slot: Annotated[bool, Named] = False
    ritual: Annotated[bool, Named] = False
    user_id: Player = None
    reason: Reason = ""


@action(
    "cast", tool="cast_spell", system="dnd", rank=45, traits=Trait.ATTACK | Trait.FOLLOWS_RULES | Trait.ACT
)
def cast(ctx: Context, args: CastArgs) -> Result:
    """Cast a spell. It spends the slot, and with targets applies its attack, saves, damage, healing and
    conditions. Refused when no slot is left."""
    table, sheet = ctx.table, ctx.actor(args.user_id)
    if not args.spell and (args.level is None or args.target):
        raise cast.missing("spell")
    # With a level and no target any name will do, since not every spell is in the compendium.
    spell = ctx.compendium.get(Spell, args.spell) if args.spell else None
    if not spell and (args.target or args.level is None):
        spell = ctx.compendium.pick(Spell, args.spell, table.lang)
    if args.edge and not (args.target and spell and spell.casting and spell.casting.attack):
        raise Refusal("casting.no_attack_roll")
    if not spell:
        return _cast_unknown(ctx, sheet, args)

    if args.ritual and not spell.ritual:
        raise Refusal("casting.no_ritual", spell=spell.label(table.lang))

    with reach(table, sheet) if sheet.is_secret else table.ruling():
        spellcast, is_free = Spellcast(ctx, sheet, spell), args.no_slot or args.ritual
        conditions.require_able(sheet)
        targets = spellcast.find_targets(args.target)
        if not targets and spellcast.needs_target and args.level is None and not is_free:
            raise Refusal("casting.target_or_level", spell=spellcast.name, level=spell.level)
        left = spellcast.begin(args.level, is_free, is_aimed=bool(args.target))
        is_concentrating = spellcast.keep_up(args.concentration)
        outcomes = spellcast.resolve(targets, args.edge) if targets else []
        notes = spellcast.notes(is_resolved=bool(targets))
        slots = "" if sheet.is_secret else ctx.worded(describe_slots(sheet))
    name = spellcast.name if targets or args.level is None else one_line(args.spell, 60)
    wording = "slots.concentrating" if is_concentrating and sheet.effects.concentration else "slots.cast"
    headline = [
        sheet.phrase(wording, spell=name),
        describe_reason(args.reason),
        "" if sheet.is_secret else left,
    ]
    data: dict[str, Json] = {"level": spellcast.level, "slots": slots}
    text = lines(headline, *outcomes, *notes)
    if spellcast.is_reaction and (rest := turn_order().resume_after(ctx, sheet)):
        return replace(rest, text=lines(text, rest.text), receipt=lines(text, rest.receipt or ""))
    if not targets:
        return report(ctx, data, text)
    result = report_health(ctx, spellcast.changed, text, data, lists_changes=False)
    return replace(result, receipt=result.text, checks=spellcast.verdicts)


def _cast_unknown(ctx: Context, sheet: Character, args: CastArgs) -> Result:
    """Spend a slot on a spell that is only a name."""
    spell, left = one_line(args.spell, 60), list[Text]()
    if args.level and not (args.no_slot or args.ritual):
        with ctx.table.ruling():
            left.append(spend_slot(sheet, args.level)[1])
    if args.concentration:
        sheet.effects.add(Effect(spell or ctx.worded(say("slots.a_spell")), is_concentration=True))
    wording = "slots.concentrating" if args.concentration else "slots.cast"
    text = [sheet.phrase(wording, spell=spell or say("slots.a_spell")), describe_reason(args.reason), left]
    return report(ctx, {"level": args.level, "slots": ctx.worded(describe_slots(sheet))}, text)


def is_harmful(casting: Casting) -> bool:
    """Whether a spell needs its targets to be in the fight."""
    return bool(casting.damage or casting.save or casting.pool)


class Spellcast:
    """One casting of a spell. Call `begin`, `keep_up` and `resolve` in that order, within a ruling."""

    def __init__(self, ctx: Context, caster: Character, spell: Spell) -> None:
        self.ctx, self.table, self.caster, self.spell = ctx, ctx.table, caster, spell
        self.name = spell.label(ctx.table.lang)
        self.casting = spell.casting or Casting()
        self.level = spell.level
        self.is_reaction = "reaction" in spell.casting_time
        self.changed: list[Character] = []
        """Those whose hit points the spell was applied to."""
        self.verdicts: list[Verdict] = []
        self._is_repeat = False

    def find_targets(self, typed: str | None) -> list[Character]:
        """Return the sheets of the typed targets. A spell that harms nobody may take any player's."""
        casting = self.casting
        if casting.targets == 0:
            if typed and [each.sheet for each in find_targets(self.table, typed, True, self.caster)] != [
                self.caster
            ]:
                raise Refusal("casting.self_only", spell=self.name)
            return [self.caster]
        found = find_targets(self.table, typed, not is_harmful(casting), self.caster) if typed else []
        return wounds.sheets_of(found, keep_repeats=bool(casting.shots)) if self.spell.casting else []

    def begin(self, level: int | None, no_slot: bool = False, is_aimed: bool = False) -> Text:
        """Spend what the spell costs, settle its level, and return what is left in words."""
        caster, spell = self.caster, self.spell
        if is_aimed and level is None and (earlier := self.lasting_level):
            self.level, self._is_repeat = earlier, True
            return say("casting.again")
        if level is not None and (level < spell.level or (level and not spell.level)):
            raise Refusal(
                "casting.level" if spell.level else "casting.cantrip", spell=self.name, level=spell.level
            )
        self.level = spell.level if level is None else level
        uses = entries(caster, "innate spells").get(self.name)
        if not self.level or no_slot or uses == "∞":
            return ""
        if isinstance(uses, int) and uses > 0:
            caster.add(f"{caster.spelling('innate spells')}.{self.name}", -1)
            return ""
        self.level, left = spend_slot(caster, self.level)
        return left

    def keep_up(self, concentrates: bool = False) -> bool:
        """Note a spell that goes on among the caster's effects, and return whether it takes concentration."""
        caster, casting = self.caster, self.casting
        concentrates = concentrates or self.spell.concentration
        if self._is_repeat:
            if casting.effect and casting.targets == 1:  # It moves to its new target.
                caster.effects.end_kept_up()
        elif concentrates or casting.repeats:
            if concentrates:
                caster.effects.break_concentration()
            is_only_effect = bool(casting.effect and not casting.repeats)
            details = Details(
                rounds=self.spell.rounds, level=self.level * casting.repeats, is_only_effect=is_only_effect
            )
            conditions.put_on(self.table, caster, caster, self.name, details, is_concentration=concentrates)
        return concentrates

    def resolve(self, targets: list[Character], edge: str | None = None) -> list[Text]:
        """Apply the spell to its targets, and return a line for each."""
        casting = self.casting
        most = casting.shots or casting.targets
        if most and len(targets) > (most := most + casting.more_per_level * self._steps):
            raise Refusal("casting.many_targets", spell=self.name, limit=most)
        spared = [each for each in dict.fromkeys(targets) if not self._works_on(each)]
        shots = islice(cycle(targets), self.shots) if casting.shots else targets
        aimed = [each for each in shots if each not in spared]
        if casting.heal or casting.temporary or casting.stabilises:
            outcomes = self._restore(aimed)
        else:
            outcomes = self._strike(aimed, edge)
        conditions.stop_if_idle(self.caster.effects)
        outcomes += [(each, say("move.unaffected")) for each in spared]
        return [
            target.phrase("dnd.result", subject=target.owner, outcome=outcome) for target, outcome in outcomes
        ]

    def notes(self, is_resolved: bool) -> list[Text]:
        """Return what the table must know or do itself."""
        spell, known = self.spell, names_in(self.caster, "spells")
        is_listed = not known or any(self.ctx.compendium.get(Spell, name) is spell for name in known)
        unlisted = "" if is_listed else self.caster.phrase("casting.unlisted", spell=self.name)
        if not spell.casting:
            text = clip(" ".join(spell.text.split()), _MAX_SHOWN_CHARS)
            return [unlisted, say("casting.by_hand", spell=self.name), text]
        if not is_resolved:
            return [unlisted, say("casting.name_target", spell=self.name)]
        again = (
            say("casting.repeat_hint", spell=self.name)
            if self.casting.repeats and not self._is_repeat
            else ""
        )
        is_by_hand = self.casting.has_more and not self.ctx.table.is_sealed  # There it is the model's to do.
        return [unlisted, again, say("casting.has_more", spell=self.name) if is_by_hand else ""]

    @property
    def needs_target(self) -> bool:
        """Whether a slot would go for nothing without a target. A spell that goes on may start with none."""
        is_start = self.casting.repeats and not self.lasting_level
        return bool(self.spell.casting and self.spell.level and not is_start)

    @property
    def lasting_level(self) -> int:
        """The level at which an earlier casting can still be used, or 0."""
        return next((details_of(each).level for each in self.caster.effects.all if each.name == self.name), 0)

    @property
    def shots(self) -> int:
        """How many attack rolls or darts the spell makes at its level."""
        return self.casting.shots + self.casting.more_per_level * self._steps if self.casting.shots else 1

    @property
    def move(self) -> Move:
        """What the spell does to one target at its level, with the caster's numbers."""
        casting, damage, effect = self.casting, self._scaled(self.casting.damage), self._effect()
        if self.spell.name == "Eldritch Blast" and has_feature(self.caster, "agonizing blast"):
            damage += f"{modifier(self.caster, 'cha') or 0:+}"
        move = Move(is_spell=True, is_ranged=casting.attack != "melee", type=casting.type)
        fields = {name: getattr(casting, name) for name in ("half_on_miss", "drains", "is_nonlethal")}
        if casting.attack:
            fields["bonus"] = f"{self._needed('spell attack'):+}"
        if not casting.save:
            return move.model_copy(update=fields | {"damage": damage, "effect": effect})
        is_certain = casting.on_save == "full"
        save = Save.model_construct(
            ability=casting.save,
            dc=self._needed("dc"),
            damage="" if is_certain else damage,
            type=casting.type,
            half=casting.on_save == "half",
            effect=effect,
        )
        return move.model_copy(update=fields | {"damage": damage if is_certain else "", "save": save})

    @property
    def _steps(self) -> int:
        """How many times the spell has grown, by the slot's level or for a cantrip the caster's."""
        if self.spell.level:
            return (self.level - self.spell.level) // self.casting.every
        return sum(number(self.caster, "level") >= each for each in _CANTRIP_LEVELS)

    def _needed(self, key: str) -> int:
        if (value := self.caster.calculator.number(key)) is None:
            raise self.caster.refusal("casting.no_ability")
        return value

    def _scaled(self, formula: str) -> str:
        """Return dice with what the spell's level adds, and with the caster's modifier for `MOD`."""
        if "MOD" in formula:
            if (own := spell_modifier(self.caster)) is None:
                raise self.caster.refusal("casting.no_ability")
            formula = formula.replace("+MOD", f"{own:+}").replace("MOD", f"({own})")
        step, steps = self.casting.per_level, self._steps
        if not (formula and step and steps):
            return formula
        count, _, sides = step.partition("d")
        if count.isdecimal() and (same := re.search(rf"([0-9]+)d{re.escape(sides)}\b", formula)):
            return formula.replace(same[0], f"{int(same[1]) + int(count) * steps}d{sides}", 1)
        return formula + (f"+{int(step) * steps}" if step.isdecimal() else as_term(step) * steps)

    def _effect(self) -> MoveEffect | None:
        if not (effect := self.casting.effect):
            return None
        # One that concentration keeps up ends with the caster's own.
        rounds = effect.rounds or (None if self.spell.concentration else self.spell.rounds)
        scaled = {"later_damage": self._scaled(effect.later_damage), "bonus": self._scaled(effect.bonus)}
        return effect.model_copy(update={"rounds": rounds, **scaled})

    def _works_on(self, target: Character) -> bool:
        casting = self.casting
        is_dart = casting.shots and not casting.attack
        with reach(self.table, target):
            if casting.only and not conditions.is_one_of(target, casting.only):
                return False
            if is_dart and any(details_of(each).stops_darts for each in target.effects.all):
                return False
            return not conditions.is_one_of(target, casting.spares)

    def _strike(self, targets: list[Character], edge: str | None) -> list[tuple[Character, Text]]:
        resolution = Resolution(self.ctx, self.caster, self.name, self.move, self.spell.concentration)
        self.changed, self.verdicts = resolution.harmed, resolution.verdicts
        if self.casting.pool:
            return self._take_weakest(resolution, targets)
        if not self.casting.attack:
            return [(each, resolution.affect(each, times)) for each, times in Counter(targets).items()]
        outcomes = []
        for target in targets:
            rolled = resolution.roll_to_hit(target, edge)
            outcomes.append((target, resolution.land(rolled, resolution.judge(rolled, target), target)))
        return outcomes

    def _take_weakest(self, resolution: Resolution, targets: list[Character]) -> list[tuple[Character, Text]]:
        """Give the effect to the targets that a pool of hit points covers, and keep the typed order."""
        pool, points, outcomes = self._roll(self.casting.pool), {}, {}
        for target in targets:
            with reach(self.table, target):
                is_awake = "unconscious" not in conditions.conditions_of(target)
                is_open = is_awake and not conditions.is_immune(target, "charmed")
                points[target] = number(target, "hp") if is_open else 0
        for target in sorted(targets, key=points.__getitem__):
            if 0 < points[target] <= pool:
                pool -= points[target]
                outcomes[target] = resolution.affect(target)
        return [(target, outcomes.get(target, say("move.unaffected"))) for target in targets]

    def _restore(self, targets: list[Character]) -> list[tuple[Character, Text]]:
        casting, outcomes = self.casting, list[tuple[Character, Text]]()
        amount = self._roll(casting.heal or casting.temporary) if not casting.stabilises else 0
        if (
            casting.heal
            and self.level
            and not casting.is_pool
            and has_feature(self.caster, "disciple of life")
        ):
            amount += 2 + self.level
        for target in targets:
            with reach(self.table, target):
                outcome = self._restore_one(target, amount)
            amount -= outcome[0] if casting.is_pool else 0
            outcomes.append((target, outcome[1]))
        return outcomes

    def _restore_one(self, target: Character, amount: int) -> tuple[int, Text]:
        """Heal a target, and return how many hit points that took, and the words for it."""
        if number(target, "dead") or target.calculator.number("hp") is None:
            return 0, say("move.unaffected")
        self.changed.append(target)
        if self.casting.stabilises:
            if is_dying := wounds.is_dying(target):
                wounds.settle(target, "stable")
            return 0, say("casting.stable" if is_dying else "move.unaffected")
        if self.casting.temporary:
            put(target, "thp", max(amount, number(target, "thp")))
            return 0, say("casting.temporary", count=amount)
        before = number(target, "hp")
        target.add("hp", amount)
        healed = number(target, "hp") - before
        return healed, say("casting.healed", count=amount if target.is_secret else healed)

    def _roll(self, formula: str) -> int:
        caster = self.caster
        return max(0, self.table.total(self._scaled(formula), caster, caster.collection.audience))
