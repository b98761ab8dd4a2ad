"""Who has used a command at each table lately."""

from collections.abc import Mapping

from tabard.game import Origin, Speaker, UserId

_MOST_TABLES = 5_000
_MOST_USERS = 500


class Presence:
    """A plain roll writes nothing, yet a keeper expects to act for someone who has only rolled so far."""

    def __init__(self) -> None:
        self._tables: dict[str, dict[UserId, Speaker]] = {}

    def at(self, table: str) -> Mapping[UserId, Speaker]:
        return self._tables.get(table, {})

    def refresh(self, origin: Origin) -> None:
        """Ordinary talk makes nobody a player, but it shows a player's present name and rank."""
        if origin.speaker.user in (users := self._tables.get(origin.chat.table, {})):
            users[origin.speaker.user] = origin.speaker

    def forget(self, user: UserId) -> None:
        for users in self._tables.values():
            users.pop(user, None)

    def note(self, origin: Origin) -> None:
        if origin.speaker.is_anonymous:
            return
        # Taken out and put back, so that each dictionary starts with the one heard from longest ago.
        users = self._tables[origin.chat.table] = self._tables.pop(origin.chat.table, {})
        known = users.pop(origin.speaker.user, origin.speaker)
        users[known.user] = known if origin.speaker.is_visitor else origin.speaker
        for recent, most in ((users, _MOST_USERS), (self._tables, _MOST_TABLES)):
            if len(recent) > most:
                del recent[next(iter(recent))]
