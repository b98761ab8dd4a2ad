"""Users, tables, campaigns and characters, and the one path by which their values change."""

from tabard.game.accounts import (
    MAX_ACCOUNTS,
    account_names,
    accounts_of,
    counted_as_one,
    join_accounts,
    part_account,
    require_room,
    unlist_account,
)
from tabard.game.bag import BAG_KEYS, Bag, Stack, stacks_in, thing_key
from tabard.game.campaign.campaigns import MAX_CAMPAIGN_NAME_CHARS
from tabard.game.campaign.character import CHARACTERS, Character
from tabard.game.campaign.characters import free_name, library_address
from tabard.game.campaign.naming import (
    add_name,
    checked_name,
    give_nickname,
    id_named,
    new_character,
    rename_character,
    set_name,
)
from tabard.game.collections import Collection, register_collection
from tabard.game.history.changes import Change, Entry, Kind, RollNote
from tabard.game.history.ledger import LEDGER, MILESTONES, without_oldest
from tabard.game.history.snapshots import FullSnapshot, Snapshot
from tabard.game.links import LINK_CODE_MINUTES, follow_link
from tabard.game.members import Stay
from tabard.game.people import (
    FORGOTTEN,
    GUEST,
    KEEPERS,
    MAX_NAME_CHARS,
    NARRATOR,
    OPERATOR,
    TABLE,
    Audience,
    Chat,
    Membership,
    Origin,
    Speaker,
    UserId,
    Viewer,
    platform_of,
    private_chat_of,
    user_of_chat,
)
from tabard.game.quota import Quota, megabytes
from tabard.game.records import paths
from tabard.game.records.document import Document, DocumentPart, Owner, document_type
from tabard.game.records.record import Record
from tabard.game.records.shared import KEY_RULES, SharedValues
from tabard.game.records.stored_value import fresh_cells
from tabard.game.records.values import MISSING, Json, read_value, show_value
from tabard.game.rolls import (
    SavedDice,
    SavedStepDice,
    StepDice,
    highest_total,
    read_formula,
    refuse_another_games,
    require_rollable,
    set_formula,
    values_of,
)
from tabard.game.roster import CHOICES, SEAT, card_label, without_numbers
from tabard.game.rules.offers import (
    is_widely_known,
    loaded_systems,
    name_of_likely_system,
    name_of_system,
    offer_systems,
    system_called,
    system_named,
    system_names,
)
from tabard.game.rules.system import RuleSystem, TypedCall, Write, register_system, systems
from tabard.game.rules.vocabulary import Rules, Vocabulary
from tabard.game.step import CAMPAIGNS, Notice, derived_id
from tabard.game.table import Table
from tabard.store import coin_migration as coins
from tabard.wording import load_wording

__all__ = [
    "BAG_KEYS",
    "CAMPAIGNS",
    "CHARACTERS",
    "CHOICES",
    "FORGOTTEN",
    "GUEST",
    "KEEPERS",
    "KEY_RULES",
    "LEDGER",
    "LINK_CODE_MINUTES",
    "MAX_ACCOUNTS",
    "MAX_CAMPAIGN_NAME_CHARS",
    "MAX_NAME_CHARS",
    "MILESTONES",
    "MISSING",
    "NARRATOR",
    "OPERATOR",
    "SEAT",
    "TABLE",
    "Audience",
    "Bag",
    "Change",
    "Character",
    "Chat",
    "Collection",
    "Document",
    "DocumentPart",
    "Entry",
    "FullSnapshot",
    "Json",
    "Kind",
    "Membership",
    "Notice",
    "Origin",
    "Owner",
    "Quota",
    "Record",
    "RollNote",
    "RuleSystem",
    "Rules",
    "SavedDice",
    "SavedStepDice",
    "SharedValues",
    "Snapshot",
    "Speaker",
    "Stack",
    "Stay",
    "StepDice",
    "Table",
    "TypedCall",
    "UserId",
    "Viewer",
    "Vocabulary",
    "Write",
    "account_names",
    "accounts_of",
    "add_name",
    "card_label",
    "checked_name",
    "coins",
    "counted_as_one",
    "derived_id",
    "document_type",
    "follow_link",
    "free_name",
    "fresh_cells",
    "give_nickname",
    "highest_total",
    "id_named",
    "is_widely_known",
    "join_accounts",
    "library_address",
    "loaded_systems",
    "megabytes",
    "name_of_likely_system",
    "name_of_system",
    "new_character",
    "offer_systems",
    "part_account",
    "paths",
    "platform_of",
    "private_chat_of",
    "read_formula",
    "read_value",
    "refuse_another_games",
    "register_collection",
    "register_system",
    "rename_character",
    "require_rollable",
    "require_room",
    "set_formula",
    "set_name",
    "show_value",
    "stacks_in",
    "system_called",
    "system_named",
    "system_names",
    "systems",
    "thing_key",
    "unlist_account",
    "user_of_chat",
    "values_of",
    "without_numbers",
    "without_oldest",
]

load_wording(__file__)
load_wording(__file__, "campaign_wording.toml")
