"""What a door to a chat platform is built from. `docs/programmers/doors.md` shows how to write one."""

from tabard.doors.buttons import button_ids, read_button
from tabard.doors.chat_door import ChatDoor, DirectCall
from tabard.doors.downloading import download
from tabard.doors.event_queue import EventQueue
from tabard.doors.router import Router, router_for, switched_on
from tabard.doors.seen import MAX_REMEMBERED_EVENTS
from tabard.doors.sending import Delivery, Outcome
from tabard.doors.switches import Switches, add_to_feature, answers_in, feature_in_the_way, features

__all__ = [
    "MAX_REMEMBERED_EVENTS",
    "ChatDoor",
    "Delivery",
    "DirectCall",
    "EventQueue",
    "Outcome",
    "Router",
    "Switches",
    "add_to_feature",
    "answers_in",
    "button_ids",
    "download",
    "feature_in_the_way",
    "features",
    "read_button",
    "router_for",
    "switched_on",
]
