"""The tables of groups, of their players, and of bans."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from tabard.dice import MAX_SIDES
from tabard.game import UserId, name_of_system, user_of_chat
from tabard.game.teams import MAX_TEAMS
from tabard.text import one_line
from tabard.transfer.handover import Standing
from tabard_sealdice.reading.attributes import name_of
from tabard_sealdice.reading.config import Stored
from tabard_sealdice.reading.database import Database, text_of, time_of
from tabard_sealdice.reading.ids import chat_of, unusable, user_of
from tabard_sealdice.report import Report
from tabard_sealdice.staged import Group, Player, Staged, Summary

MAX_STANDINGS = 10_000
MAX_BOTS = 100
_MAX_REASON_CHARS = 200

_SYSTEMS_WITH_SWITCH = {"coc7", "dnd5e"}
_HOUSE_RULES = {**{number: str(number) for number in range(6)}, 11: "dg"}
_FEATURES = ("reply", "log", "deck", "fun", "story")
_STANDINGS: dict[int, Literal["banned", "trusted"]] = {-30: "banned", 30: "trusted"}
_DIE = re.compile(r"(?:1?d)?([0-9]{1,9})", re.IGNORECASE)


class _Extension(Stored):
    name: str = ""


class _Group(Stored):
    active: bool = False
    dice_id_active_map: dict[str, bool] = {}
    bot_list: dict[str, Any] = {}
    system: str = ""
    dice_side_num: int = 0
    dice_side_expr: str = ""
    coc_rule_index: int = 0
    log_cur_name: str = ""
    log_on: bool = False
    show_group_welcome: bool = False
    group_welcome_message: str = ""
    player_groups: dict[str, list[str] | None] = {}
    activated_ext_list: list[_Extension | None] = []
    inactivated_ext_set: dict[str, Any] | list[str] | None = None
    recent_dice_send_time: int = 0

    def is_off(self, extension: str) -> bool:
        """Whether an extension is switched off. Older versions list only those that are on."""
        if self.inactivated_ext_set is not None:
            return extension in self.inactivated_ext_set
        are_on = [each.name for each in self.activated_ext_list if each]
        return bool(are_on) and extension not in are_on


class _Ban(Stored):
    rank: int = 0
    ban_time: int = 0
    reasons: list[str] = []


def read_groups(database: Database, staged: Staged, summary: Summary, accounts: set[str]) -> None:
    """Stage each chat's settings. `accounts` are SealDice's ids of the bot itself."""
    for _, id, data in database.rows("group_info", "id data"):
        with database.reading("group_info", id := text_of(id)):
            if not (chat := chat_of(id)):
                raise unusable(id)
            if data:
                stored = _Group.model_validate_json(data)
                staged.groups.add(_group(chat, stored, accounts, summary.report))
                _note_use(summary, chat, stored.recent_dice_send_time)


def read_players(database: Database, staged: Staged, summary: Summary) -> None:
    """Stage each player's name and card in each chat."""
    columns = "group_id user_id name auto_set_name_template dice_side_num last_command_time"
    for number, *texts, die, last_use in database.rows("group_player_info", columns):
        with database.reading("group_player_info", f"#{number}"):
            chat_id, user_id, name, layout = map(text_of, texts)
            if not (chat := chat_of(chat_id)) or not (user := user_of(user_id)):
                raise unusable(user_id if chat else chat_id)
            staged.players.add(Player(chat, user, name_of(name), layout))
            _note_use(summary, chat, last_use)
            if die:
                summary.report.leave_out("own_die", f"{chat} {user}: d{die}")


def read_standings(database: Database, summary: Summary) -> None:
    """Put the bans and the trust in the summary. Most rows only keep a score, and are neither."""
    found = []
    for _, id, data, updated in database.rows("ban_info", "id data ban_updated_at"):
        with database.reading("ban_info", id := text_of(id)):
            stored = _Ban.model_validate_json(data or "{}")
            if standing := _STANDINGS.get(stored.rank):
                if not (subject := user_of(id) or chat_of(id)):
                    raise unusable(id)
                reason = one_line("".join(stored.reasons[-1:]), _MAX_REASON_CHARS)
                at = time_of(stored.ban_time or updated)
                found.append(Standing("user" if user_of(id) else "group", subject, standing, reason, at))
    found.sort(key=lambda each: each.at)
    summary.standings = found[-MAX_STANDINGS:]
    for each in found[:-MAX_STANDINGS]:
        summary.report.leave_out("too_large", f"ban_info {each.id}")


def _group(chat: str, stored: _Group, accounts: set[str], report: Report) -> Group:
    # Before `.set dnd`, a group chose D&D by switching the other game off.
    implied = "dnd5e" if stored.is_off("coc7") and not stored.is_off("dnd5e") else "coc7"
    # A plugin's rule template is called what its players type after `.set`, and so are the systems here.
    if not (known := name_of_system(system := stored.system or implied)):
        report.leave_out("system", f"{chat}: {system}")
    if stored.coc_rule_index not in _HOUSE_RULES:
        report.leave_out("system", f"{chat}: .setcoc {stored.coc_rule_index}")
    own = {id for id in accounts if id.lower().startswith(chat.partition(":")[0])}
    answering = {id for id, is_on in stored.dice_id_active_map.items() if is_on and (id in own or not own)}
    is_off = not (user_of_chat(chat) or (stored.active and answering))
    silent = [] if is_off or user_of_chat(chat) else sorted(own - answering)
    bots = _within(_users(stored.bot_list), MAX_BOTS, f"{chat}: .botlist", report)
    teams = _within(list(stored.player_groups), MAX_TEAMS, f"{chat}: .team", report)
    return Group(
        chat=chat,
        system=known or "generic",
        die=_die(chat, stored, report) or (None if known else 100),
        house_rule=_HOUSE_RULES.get(stored.coc_rule_index, "0"),
        is_off=is_off,
        accounts={id.partition(":")[2]: False for id in silent},
        bots=bots,
        features_off=[name for name in (*_FEATURES, *_SYSTEMS_WITH_SWITCH & {system}) if stored.is_off(name)],
        welcome=stored.group_welcome_message,
        is_welcome_on=stored.show_group_welcome,
        teams={name_of(name): _users(stored.player_groups[name] or ()) for name in teams},
        open_log=stored.log_cur_name,
        is_log_on=stored.log_on,
    )


def _die(chat: str, stored: _Group, report: Report) -> int:
    """Return the sides of a group's default die, or 0 if it has none that can be used."""
    written = stored.dice_side_expr.strip() or str(stored.dice_side_num)
    if (sides := _DIE.fullmatch(written)) and int(sides[1]) <= MAX_SIDES:
        return int(sides[1])
    report.leave_out("no_match", f"{chat}: .set {written}")
    return 0


def _users(ids: Iterable[str]) -> list[UserId]:
    return sorted(set(filter(None, map(user_of, ids))))


def _within(names: list[str], limit: int, about: str, report: Report) -> list[str]:
    for name in names[limit:]:
        report.leave_out("too_large", f"{about} {name}")
    return names[:limit]


def _note_use(summary: Summary, chat: str, at: object) -> None:
    if at and not user_of_chat(chat):
        summary.last_uses[chat] = max(time_of(at), summary.last_uses.get(chat, 0))
