"""Which reply each of the bot's messages carried, since a recall names only the message."""

from tabard.actions import hooks
from tabard.actions.engine import Engine
from tabard.actions.recent import Recent
from tabard.actions.reply import Reply


class SentReplies:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._replies = Recent()

    def note(self, message_id: str, reply: Reply) -> None:
        self._replies.first_source(message_id, reply.id)
        if hooks.is_transcribed(self._engine, reply.origin.chat.table):
            # A log outlives the process, so it is told too. The table doesn't wait for that.
            sent = hooks.Happening("sent", reply.origin, {"id": message_id, "reply": reply.id})
            self._engine.in_background(hooks.react(self._engine, sent))

    def carried_by(self, message_id: str) -> str:
        """The reply's id, or for any other message its own."""
        return str(self._replies.source(message_id) or message_id)
