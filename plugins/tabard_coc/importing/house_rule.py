"""Storing the house rule that a table had at another bot."""

from tabard.game import Table
from tabard.transfer.handover import HouseRule, receives
from tabard_coc.attempt import house_rule


@receives(HouseRule)
def store_house_rule(table: Table, given: HouseRule) -> None:
    """Choose the rule for criticals and fumbles."""
    if given.name != house_rule(table):
        table.options.set("house_rule", given.name)
