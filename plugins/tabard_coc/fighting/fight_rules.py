"""Call of Cthulhu's part in a fight: its monsters, their turns, and what happens as a round ends."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from tabard.actions import Context, Refusal, Text, say
from tabard.fights import Act, FightRules, MonsterStats, Pause, PlayedTurn, Question, StatBlock
from tabard.game import MISSING, Character, Json, Table
from tabard.game.targets import Target, reach
from tabard.text import one_line
from tabard_coc.fighting import attacks, state, weapons, wounds
from tabard_coc.fighting.acts import acts_of, defence_of
from tabard_coc.fighting.entries import Monster, MonsterWeapon, stat_block
from tabard_coc.fighting.exchange import Outcome, resolve
from tabard_coc.fighting.state import Defence, RoundNotes
from tabard_coc.fighting.treatment import roll_to_live

_USUAL_CHANCE = 40


class CthulhuFights(FightRules):
    """How Call of Cthulhu plays a fight."""

    has_monsters = True

    def stat_block(self, ctx: Context, name: str) -> StatBlock:
        """Return the monster of a name that the operator or the keeper has added."""
        if not ctx.compendium.all(Monster):
            raise Refusal("creature.none", name=one_line(name, 40))
        return stat_block(ctx, ctx.compendium.pick(Monster, name, ctx.table.lang))

    def with_stats(self, ctx: Context, block: StatBlock, stats: MonsterStats) -> StatBlock:
        """Make up an average fighter with one attack. The defence is points of armour."""
        system, lang = ctx.table.system, ctx.table.lang
        if not block.values or stats.attack or stats.damage:
            chance = min(99, max(1, stats.attack or _USUAL_CHANCE))
            try:
                weapon = MonsterWeapon(
                    name=ctx.worded(say("creature.attack")), damage=stats.damage or "1d4", chance=chance
                )
            except ValidationError:
                raise Refusal("creature.bad_damage") from None
            average = dict.fromkeys(["str", "con", "siz", "dex", "pow"], 50)
            made = stat_block(
                ctx, Monster(name=block.name, characteristics=average, weapons=(weapon,))
            ).values
            own = {key: each for key, each in block.values.items() if system.canonical(key) != "weapons"}
            block = block._replace(values={**made, **own})
        armour = {} if stats.defence is None else {system.label("armor", lang): stats.defence}
        block = block._replace(values={**block.values, **armour})
        return super().with_stats(ctx, block, stats._replace(defence=None))

    def marks(self, sheet: Character) -> Sequence[str]:
        """Return what keeps an investigator from acting, and any major wound of one who is alive."""
        worst = wounds.worst_mark(sheet)
        is_wounded = worst != "dead" and wounds.is_marked(sheet, "major wound")
        return [each for each in (worst, "major wound" if is_wounded else "") if each]

    def acts(self, ctx: Context, sheet: Character) -> Sequence[Act]:
        """Return the weapons that work, a manoeuvre, the treatments, and the guns to reload."""
        return acts_of(ctx.table, sheet)

    def question(self, ctx: Context, sheet: Character, is_up: bool) -> Question | None:
        """Ask for a defence against the attack that is waiting."""
        return defence_of(ctx.table, sheet)

    def start_turn(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Tell one who dived for cover that this turn has no attack."""
        has_dived = RoundNotes(ctx.table, sheet).get("dived") and not sheet.system.is_down(sheet)
        return [sheet.phrase("blow.has_dived")] if has_dived else ()

    def end_turn(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Let one who dived for cover attack again."""
        RoundNotes(ctx.table, sheet).put(dived=0)
        return ()

    def end_round(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Roll CON for a dying investigator, from the round after the one in which they fell."""
        if sheet.is_secret or sheet.get("con") is MISSING:
            return ()
        notes, is_dying = RoundNotes(ctx.table, sheet), wounds.is_marked(sheet, "dying")
        is_due = is_dying and notes.get("were_dying")
        notes.put(were_dying=int(is_dying))
        return [roll_to_live(ctx, sheet)[1]] if is_due else ()

    def leave(self, table: Table, sheet: Character) -> None:
        """Drop a fighter's waiting attacks, and what they have used up."""
        state.drop_attacks(table, sheet, also_on_them=True)
        RoundNotes(table, sheet).forget()

    def play(self, ctx: Context, monster: Character, foes: Sequence[Character]) -> PlayedTurn | None:
        """Make a monster's attacks with its best weapon, or spend its turn on reloading that."""
        if RoundNotes(ctx.table, monster).get("dived"):
            return PlayedTurn(())
        name, weapon = weapons.best_weapon(monster)
        if weapons.rounds_left(monster, name, weapon) == 0:
            weapons.note_weapon(monster, "rounds loaded", name, None)
            return PlayedTurn([monster.phrase("weapon.reloads", name=name)])
        if monster.get(weapon.skill) is MISSING:
            return None
        return _attack_on(ctx, monster, foes, state.attacks_each_round(monster), [])

    def resume(
        self, ctx: Context, monster: Character, foes: Sequence[Character], progress: Json, reacts: bool
    ) -> PlayedTurn:
        """Resolve the attack that was waiting, unless its defender has answered it, and make the rest."""
        stored: Any = progress
        table, done = ctx.table, []
        defender = state.open_sheet(table, stored["user"], stored["sheet"])
        if waiting := state.waiting_for(table, defender):
            defence = attacks.usual_defence(table, defender, *waiting) if reacts else Defence()
            state.wait(table, defender, None)
            done.append(resolve(ctx, *waiting, Target(defender.owner, defender), defence))
        return _attack_on(ctx, monster, foes, stored["left"], done)


def _attack_on(
    ctx: Context, monster: Character, foes: Sequence[Character], count: int, done: list[Outcome]
) -> PlayedTurn:
    """Make so many more attacks, each on the first foe who is standing, until a player must answer one."""
    table, pause = ctx.table, None
    for left in reversed(range(count)):
        name, weapon = weapons.best_weapon(monster)
        foe = next((each for each in foes if _stands(table, each)), None)
        if not foe or monster.system.is_down(monster) or weapons.rounds_left(monster, name, weapon) == 0:
            break
        if waiting := state.waiting_for(table, foe):  # An earlier attack must be answered first.
            pause = _ask(table, *waiting, foe, left + 1)
            break
        declared = attacks.new_attack(table, monster, weapon=name)
        if not (outcome := attacks.begin(ctx, declared, monster, Target(foe.owner, foe))):
            pause = _ask(table, declared, monster, foe, left)
            break
        done.append(outcome)
    told = [line for each in done for line in each.lines]
    return PlayedTurn(told, [sheet for each in done for sheet in each.harmed], pause=pause)


def _ask(table: Table, declared: state.Attack, attacker: Character, foe: Character, left: int) -> Pause:
    """Return the pause for a player's answer, after which the monster has so many attacks left."""
    asked = attacks.ask(table, declared, attacker, foe)
    progress: Json = {"left": left, "user": foe.user, "sheet": foe.id}
    return Pause(foe, asked.text, "", progress, asked.buttons, is_assumed=True)


def _stands(table: Table, foe: Character) -> bool:
    with reach(table, foe):
        return not foe.system.is_down(foe)
