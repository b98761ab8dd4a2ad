"""The context of a call, which is all that a handler can reach."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from tabard import dice
from tabard.content.attached import Upload
from tabard.content.compendium import Compendium
from tabard.content.compendium_folder import operators_compendium
from tabard.dice.syntax import Number
from tabard.game import TABLE, Audience, Character, Record, Speaker, Table, UserId, read_value
from tabard.game.campaign.homebrew import with_homebrew
from tabard.game.people import CONSOLE
from tabard.game.records.formulas import parse_dice
from tabard.game.records.values import is_number
from tabard.settings import Settings
from tabard.text import narrow
from tabard.wording import Refusal, Text


class Role(Enum):
    """Who may run an action. Whose values it may change is checked on every write besides."""

    ANYONE = "anyone"
    """Everyone, even an anonymous sender."""
    PLAYER = "player"
    """Everyone but an anonymous sender."""
    KEEPER = "keeper"
    """A keeper. While the narrator has the seat, no person at the table is one."""
    MANAGER = "manager"
    """A keeper, or whoever would be one but for the narrator. Never the narrator."""
    OPERATOR = "operator"
    """Whoever hosts the bot."""


@dataclass(frozen=True, slots=True)
class Context:
    """A handler's first argument: the table, the speaker and the dice.

    A handler may run more than once for one call, so it must have no effects except through its context.
    """

    table: Table
    settings: Settings
    upload: Upload | None = None
    """The file that came with the call. A handler gets it as an argument that is marked `Attached`."""
    calls: list[Any] = field(default_factory=list, compare=False, repr=False)
    """Each `Call` that has been made with it, in order, for the engine to know what a line has meant."""

    @property
    def speaker(self) -> Speaker:
        """Who made the call."""
        return self.table.origin.speaker

    @property
    def is_operator(self) -> bool:
        """Whether the speaker hosts the bot. The terminal's admin counts, having the bot's files anyway."""
        is_host = self.table.origin.door in ("terminal", CONSOLE) and self.speaker.is_admin
        return is_host or self.speaker.user in self.settings.operators

    @property
    def now(self) -> float:
        """The time of the call, in seconds since 1970."""
        return self.table.mark.at

    @property
    def compendium(self) -> Compendium:
        """The things of the table's rule system. The first use reads them, so ask only when one is needed.

        The operator's files are over the system's own entries, and the campaign's homebrew is over both.
        Only a keeper's has the secret homebrew, such as monsters.

        Example:
            `ctx.compendium.pick(Spell, args.spell, ctx.table.lang)`
        """
        return with_homebrew(self.table, operators_compendium(self.settings.data, self.table.system.name))

    def player(self, reference: str | None) -> UserId:
        """Return the user that a `Player` argument names, or with None the speaker.

        Raises:
            Refusal: If nobody at the table has that name.
        """
        return self.table.characters.player(reference) if reference else self.table.origin.player

    def record(self, scope: str = "user", player: str | None = None) -> Record:
        """Return the group's shared values, or a character's.

        Args:
            scope: `group` for the shared values, or `user` for a character.
            player: The player or NPC whose character is meant. The default is the speaker.

        Example:
            `ctx.record("group").add("pot", 5)`
        """
        if scope == "group" and player:
            raise Refusal("arguments.group_or_player")
        return self.table.state if scope == "group" else self.table.character(player)

    def actor(self, player: str | None = None) -> Character:
        """Return the character to roll as: the speaker's own, or for a keeper anyone's.

        Raises:
            Refusal: If the character is someone else's and the speaker is no keeper.
        """
        self.require_actor(character := self.table.character(player))
        return character

    def require_actor(self, character: Character) -> None:
        """Raise `Refusal` unless the speaker may roll as a character."""
        if not self.table.speaks_for(character.user) and not self.table.is_keeper:
            wording = "permission.sealed" if self.table.is_sealed else "permission.other_roll"
            raise Refusal(wording, owner=character.owner)

    def roll(
        self, expression: dice.Expression | str, player: str | None = None, audience: Audience = TABLE
    ) -> dice.Roll:
        """Roll dice, and note the roll for the reply and the ledger.

        Args:
            expression: Dice as they are typed, such as `1d20+str`, or already parsed.
            player: Whose values the names in it stand for. The default is the speaker.
            audience: Who may see the roll.

        Raises:
            DiceError: If the expression can't be read or rolled. The engine words it for the table.
        """
        return self.table.roll(expression, self.record(player=player), audience)

    def amount(self, text: str, character: Record | None = None) -> float:
        """Return a typed number as it is, or the total of typed dice, rolled with a character's values."""
        text = text.strip()
        number = read_value(narrow(text).removeprefix("+"))
        if is_number(number):
            return number
        expression = parse_dice(text, self.table.die)
        return (
            expression.value
            if isinstance(expression, Number)
            else self.table.roll(expression, character).total
        )

    def worded(self, text: Text) -> str:
        """Return text in the table's language, for data that a model is to read."""
        return self.table.worded(text)

    def require(self, role: Role) -> None:
        """Raise `Refusal` unless the speaker has a role."""
        if role is not Role.ANYONE and self.speaker.is_anonymous:
            raise Refusal("permission.anonymous")
        if role is Role.KEEPER:
            self.table.require_keeper()
        if role is Role.MANAGER:
            self.table.require_manager()
        if role is Role.OPERATOR and not self.is_operator:
            raise Refusal("permission.operator")
