"""D&D's part in a fight: its monsters, what happens as turns start and end, and experience."""

from collections.abc import Sequence

from tabard.actions import Call, Context, Text, say
from tabard.dice import Roll
from tabard.fights import Act, FightRules, MonsterStats, PlayedTurn, Question, StatBlock
from tabard.game import KEEPERS, Character, Json, Table
from tabard.game.rules.effects import as_term
from tabard_dnd import conditions, resolving, wounds
from tabard_dnd.attacks import saved_moves
from tabard_dnd.building.levels import MAX_LEVEL, XP_THRESHOLDS
from tabard_dnd.compendium.monsters import Monster
from tabard_dnd.compendium.spells import Spell
from tabard_dnd.experience import add_experience
from tabard_dnd.features import feature_named, spend_extra_action
from tabard_dnd.fight_acts import acts_of, death_save_of
from tabard_dnd.scores import XP_KEYS, entries, is_unreadable, number, xp_key
from tabard_dnd.stat_blocks import stat_block
from tabard_dnd.tactics import MonsterTurn

_BANDIT: dict[str, Json] = {"hp": 11, "hpmax": 11, "ac": 12, "xp": 25}


class FifthEditionFights(FightRules):
    """How D&D 5e plays a fight."""

    has_monsters = True
    experience_keys = XP_KEYS

    def stat_block(self, ctx: Context, name: str) -> StatBlock:
        """Return the compendium's monster of a name."""
        return stat_block(ctx, ctx.compendium.pick(Monster, name, ctx.table.lang), name)

    def with_stats(self, ctx: Context, block: StatBlock, stats: MonsterStats) -> StatBlock:
        """Make up what is missing from a common bandit's numbers. XP rises and falls with hit points."""
        system = ctx.table.system
        values = {system.canonical(key): each for key, each in block.values.items()}
        if not values or stats.attack is not None or stats.damage:
            bonus = 3 if stats.attack is None else stats.attack
            blow: Json = {"bonus": f"{bonus:+}", "damage": as_term(stats.damage or "1d6+1").removeprefix("+")}
            values.pop("multiattack", None)
            values["attacks"] = {ctx.worded(say("monster.attack")): blow}
        values = {**_BANDIT, "stat block": block.name, **values}
        if stats.health and isinstance(xp := values["xp"], int) and isinstance(usual := values["hpmax"], int):
            values["xp"] = xp * stats.health // usual
        labelled = {system.label(key, ctx.table.lang): each for key, each in values.items()}
        return super().with_stats(ctx, block._replace(values=labelled), stats)

    def damage_taken(self, table: Table, sheet: Character, roll: Roll, type: str) -> int:
        """Apply resistance, immunity and vulnerability."""
        return wounds.defend(table, sheet, wounds.by_type(roll, type))

    def is_quick(self, ctx: Context, call: Call) -> bool:
        """Count a spell that takes a bonus action or a reaction, and a feature that takes no action."""
        if call.action.name == "use":
            sheet = ctx.table.character(call.arguments.get("user_id"))
            use = feature_named(sheet, str(call.arguments.get("what")))
            return bool(use and not use.takes_action)
        name = str(call.arguments.get("spell") or "")
        spell = next(iter(ctx.compendium.matching(Spell, name)), None) if name else None
        return bool(spell and ("bonus" in spell.casting_time or "reaction" in spell.casting_time))

    def spend_extra_action(self, sheet: Character) -> bool:
        """Use up the action that Action Surge gives."""
        return spend_extra_action(sheet)

    def check_effect(self, ctx: Context, sheet: Character, name: str) -> Text:
        """Refuse a condition that the character is immune to, and point out a slip in one's name."""
        return conditions.check_typed(sheet, name)

    def acts(self, ctx: Context, sheet: Character) -> Sequence[Act]:
        """Return the attacks that are ready, and the spells that can be paid for."""
        return acts_of(ctx, sheet)

    def question(self, ctx: Context, sheet: Character, is_up: bool) -> Question | None:
        """Ask a dying character for a death save in their turn."""
        return death_save_of(sheet) if is_up else None

    def start_turn(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Roll to recharge each action that a monster has spent."""
        told = []
        if sheet.is_secret and (spent := entries(sheet, "spent actions")) and not sheet.system.is_down(sheet):
            for name, move in saved_moves(sheet).items():
                if not (move.recharge and name in spent):
                    continue
                roll = ctx.table.roll("1d6", sheet, KEEPERS)
                roll.judge(is_back := roll.total >= move.recharge)
                if is_back:
                    sheet.delete(f"{sheet.spelling('spent actions')}.{name}")
                    told.append(sheet.phrase("monster.recharged", action=name))
        return told

    def end_turn(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Roll the saves that end effects, and deal the damage of those that stay."""
        is_out = sheet.effects.all and sheet.is_secret and sheet.system.is_down(sheet)
        return () if is_out else resolving.end_turn(ctx, sheet)

    def has_turn(self, sheet: Character) -> bool:
        """Give a turn to a dying player too, who has a death save to roll, but not to one who can't act."""
        if sheet.system.is_down(sheet):
            return not sheet.is_secret and wounds.is_dying(sheet)
        return sheet.is_secret or not conditions.conditions_of(sheet) & conditions.UNABLE_TO_ACT

    def play(self, ctx: Context, monster: Character, foes: Sequence[Character]) -> PlayedTurn | None:
        """Play a monster's turn with the attacks and spells on its sheet."""
        return MonsterTurn(ctx, monster, foes).play()

    def resume(
        self, ctx: Context, monster: Character, foes: Sequence[Character], progress: Json, reacts: bool
    ) -> PlayedTurn:
        """Judge the attack that was waiting, and make the rest."""
        assert isinstance(progress, dict)
        return MonsterTurn(ctx, monster, foes).resume(progress, reacts)

    def worth(self, monster: Character) -> int:
        """Return the XP of a monster that has a stat block."""
        return max(0, number(monster, "xp")) if monster.has("stat block") else 0

    def to_next_level(self, sheet: Character) -> int:
        """Return the XP that a character lacks for one more level."""
        level = max(1, number(sheet, "level"))
        return max(0, XP_THRESHOLDS[level] - number(sheet, xp_key(sheet))) if level < MAX_LEVEL else 0

    def award(self, ctx: Context, points: int, party: Sequence[Character]) -> Text:
        """Share XP evenly among those who are alive, and name whoever has earned a level."""
        living = [each for each in party if not number(each, "dead")]
        # An `xp` that holds words must not keep the fight from ending.
        counting = [each for each in living if not is_unreadable(each, xp_key(each))]
        if not counting or not (share := points // len(living)):
            return ""
        with ctx.table.ruling(*counting):
            return add_experience(counting, share)
