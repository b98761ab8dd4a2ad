"""Storing the initiative list that another bot kept."""

from tabard.game import OPERATOR, Table, derived_id
from tabard.transfer.handover import InitiativeList, receives
from tabard_combat.fight import Fight, Fighter


@receives(InitiativeList)
def store_order(table: Table, given: InitiativeList) -> None:
    """Put these fighters in place of the table's fight, before its first turn."""
    fight = Fight(table)
    fight.end()
    for arrival, (name, place, player) in enumerate(given.places):
        id = derived_id(player) if player else table.new_id(name)
        fight.put(Fighter(id, name, place, arrival, player or OPERATOR, is_player=player is not None))
