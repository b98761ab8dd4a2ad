"""Noticing that QQ has logged an account out. Its client stays connected, so the socket doesn't show it."""

from nonebot.adapters.onebot import v11


class Login:
    """Reads from one client's events whether its account is logged in."""

    def __init__(self) -> None:
        self._last_heartbeat: bool | None = True

    def shown_by(self, event: v11.Event) -> bool | None:
        """Return whether an event shows that the account is logged in, or None if it shows nothing."""
        match event:
            case v11.MessageEvent() | v11.RequestEvent() | v11.NoticeEvent(notice_type="bot_online"):
                return True
            case v11.NoticeEvent(notice_type="bot_offline"):
                return False
            case v11.LifecycleMetaEvent():  # A new connection, whose first heartbeat will tell.
                self._last_heartbeat = None
            case v11.HeartbeatMetaEvent() if not hasattr(event.status, "app_initialized"):
                return event.status.online
            # That field marks Lagrange, whose heartbeats say "online" whatever has happened.
            case v11.HeartbeatMetaEvent() if event.status.online != self._last_heartbeat:
                self._last_heartbeat = event.status.online
                return event.status.online
        return None
