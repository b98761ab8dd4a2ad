"""Whether the filter is on, what counts as a hit, and what is done about hits."""

from typing import Literal, get_args

from tabard.game import Document, DocumentPart, Table
from tabard.transfer.handover import FilterPolicy, receives
from tabard_filter.matching import LEVELS, Level

MAX_ALLOWED = 1_000

Checks = Literal["replies", "commands", "all"]
Measure = Literal["warn", "notify", "ban_user", "ban_group"]
MEASURES: tuple[Measure, ...] = get_args(Measure)

# Tabard keeps no score, and bans no inviter for what others type. It leaves both to the operator.
_LEFT_TO_OPERATOR = {"add_score", "ban_inviter"}


class Rule(DocumentPart):
    """What is done about a user's hits at one level."""

    allowed: int = 0
    """How many hits pass before the measures are taken."""
    measures: list[Measure] = []


class Policy(Document):
    """The operator's choices. No default bans anyone."""

    OWNER, COLLECTION, KEY, OUTLIVES_USERS = "bot", "filter", "policy", True

    is_on: bool = True
    checks: Checks = "replies"
    rules: dict[Level, Rule] = {}
    """Those that replace a default."""

    def rule(self, level: Level) -> Rule:
        """Return the rule for a level."""
        return self.rules.get(level) or _DEFAULTS[level]


_DEFAULTS: dict[Level, Rule] = {
    "notice": Rule(),
    "caution": Rule(allowed=2, measures=["warn"]),
    "warning": Rule(allowed=2, measures=["warn", "notify"]),
    "danger": Rule(measures=["warn", "notify"]),
}


@receives(FilterPolicy)
def store_imported(table: Table, imported: FilterPolicy) -> None:
    """Store another bot's policy in the place of this one's."""
    rules = {}
    for level in LEVELS:
        allowed, named = imported.thresholds.get(level, 0), imported.measures.get(level, frozenset())
        named |= {"notify"} if named & _LEFT_TO_OPERATOR else set()
        measures = [each for each in MEASURES if each in named]
        rules[level] = Rule(allowed=min(max(0, allowed), MAX_ALLOWED), measures=measures)
    Policy(is_on=imported.is_on, checks=imported.checks, rules=rules).save(table)
