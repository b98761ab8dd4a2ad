"""Running actions: queues, limits, drafts and commits."""

from tabard.engine.acceptance import accept_table, accepts, is_accepted
from tabard.engine.draft import Conflict, Draft, explain_failure
from tabard.engine.draft_run import StepOutcome
from tabard.engine.engine import Engine
from tabard.engine.platforms import (
    SHOWN_ID_CHARS,
    Doors,
    Platform,
    came_from_group,
    describe_chat,
    known_platforms,
    platform_for,
    register_platform,
)
from tabard.engine.queues import Queues
from tabard.engine.ranks import MembershipCheck, Unconfirmed
from tabard.engine.services import Services
from tabard.engine.slow_work import Sign

__all__ = [
    "SHOWN_ID_CHARS",
    "Conflict",
    "Doors",
    "Draft",
    "Engine",
    "MembershipCheck",
    "Platform",
    "Queues",
    "Services",
    "Sign",
    "StepOutcome",
    "Unconfirmed",
    "accept_table",
    "accepts",
    "came_from_group",
    "describe_chat",
    "explain_failure",
    "is_accepted",
    "known_platforms",
    "platform_for",
    "register_platform",
]
