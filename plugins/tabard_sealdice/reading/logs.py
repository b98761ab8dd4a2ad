"""The tables of logs and of their lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from html import unescape

from pydantic_core import from_json

from tabard.game import MAX_NAME_CHARS, UserId
from tabard.text import one_line
from tabard.transfer.handover import SaidLine
from tabard.wording import Lang, say, worded
from tabard_sealdice.reading.database import Database, text_of, time_of
from tabard_sealdice.reading.ids import chat_of, unusable
from tabard_sealdice.report import Report
from tabard_sealdice.staged import Staged, StagedLog

MAX_LOGS = 500
"""For each chat."""
MAX_LINES = 1_000_000
_MAX_TEXT_CHARS = 20_000
_HIDING_SECONDS = 120

_COLUMNS = "nickname im_userid user_uniform_id time message is_dice command_id command_info removed"
_CODE = re.compile(
    r"\[CQ:(\w{1,20})((?:,[^\[\]]*)?)\]|\[(?:图|img):[^\[\]]*\]|#\{SPLIT\}|&(?:amp|#91|#93|#44);"
)
_MENTIONED = re.compile(r"(?:qq|id)=(\w{1,20})")
_COMMAND = re.compile(r"(?:\s*@\S{1,64}\s){0,5}\s*[.。!！/](?:\s?[A-Za-z&]|暗|死亡豁免|[车查法长先咕])")
_HIDDEN_COMMAND = re.compile(
    r"(?:\s*@\S{1,64}\s){0,5}\s*[.。!！/]\s*(?:d?r[acvx]?h|d?rdh|(?:draw|ww?|dx|sc)h|暗)", re.IGNORECASE
)
_HIDDEN_INFO = re.compile(r'"hide"\s*:\s*true')
_HIDDEN_REPLY = re.compile(r"来自群.{0,200}的暗")
_LEVELS = {-2: "fumble", -1: "failure", 1: "success", 2: "hard", 3: "extreme", 4: "critical"}


def list_logs(database: Database, staged: Staged, report: Report) -> None:
    """Stage each chat's logs, without their lines."""
    database.index_logs()
    by_chat = defaultdict(list)
    for id, name, chat_id, started in database.rows("logs", "name group_id created_at"):
        with database.reading("logs", f"#{id}"):
            if not (chat := chat_of(text_of(chat_id))):
                raise unusable(text_of(chat_id))
            extent = database.extent("log_items", f"log_id = {id}")
            by_chat[chat].append(StagedLog(chat, id, text_of(name).strip() or "?", time_of(started), *extent))
    for logs in by_chat.values():
        for log in logs[:-MAX_LOGS]:
            report.leave_out("too_large", f"{log.chat}: .log {log.name}")
        for log in logs[-MAX_LOGS:]:
            staged.logs.add(log)


class LineReader:
    """Reads one log's lines, without those that were recalled or that belong to a hidden roll."""

    def __init__(self, database: Database, log: StagedLog, lang: Lang, report: Report) -> None:
        self._database, self._log, self._report = database, log, report
        self._platform = log.chat.partition(":")[0]
        self._picture, self._other = (
            worded(say(f"sealdice.{key}"), lang) for key in ("picture", "attachment")
        )
        self._names: dict[str, str] = {}
        self._asker: UserId = ""
        self._hidden_until: dict[object, float] = {}
        """By the number of a hidden command. SealDice numbers them anew at each start."""
        self._awaits_hidden_reply = False

    def lines(self) -> Iterator[tuple[int, SaidLine]]:
        """Yield each line with its row's id."""
        rows = self._database.rows("log_items", _COLUMNS, f"log_id = {self._log.id}")
        count = 0
        for row, name, bare_id, id, time, message, is_bot, command, info, is_removed in rows:
            text, at = self._plain(text_of(message))[:_MAX_TEXT_CHARS], time_of(time)
            info = text_of(info) if is_bot else ""
            # Before recalls are looked at, since recalling a hidden command leaves its result in the log.
            if self._is_hidden_reply(text, at, command, info) if is_bot else self._hides(text, at, command):
                self._report.hidden_lines += 1
                continue
            if is_removed or not text:
                continue
            if (count := count + 1) > MAX_LINES:
                self._report.leave_out("too_large", f"{self._log.chat}: .log {self._log.name} #{count}…")
                return
            name = one_line(text_of(name), MAX_NAME_CHARS) or "?"
            if is_bot:
                yield (
                    row,
                    SaidLine(at, "reply", self._asker if command else "", name, text, self._checks(info)),
                )
                continue
            number = text_of(bare_id or id).rpartition(":")[2][:20]
            self._names[number], user = name, f"{self._platform}:{number}"
            if _COMMAND.match(text):
                self._asker = user
                yield row, SaidLine(at, "command", user, name, text)
            else:
                yield row, SaidLine(at, "ooc" if text.startswith(("(", "（")) else "talk", user, name, text)

    def _hides(self, text: str, at: float, command: object) -> bool:
        """Whether a player's line asks for something hidden. If so, the replies to it are hidden too."""
        if not _HIDDEN_COMMAND.match(text):
            return False
        self._hidden_until[command or 0] = at + _HIDING_SECONDS
        self._awaits_hidden_reply = not command  # Some versions log a command before they number it.
        return True

    def _is_hidden_reply(self, text: str, at: float, command: object, info: str) -> bool:
        """Whether a line of the bot's may hold a hidden result. Not every version or command marks those."""
        if self._awaits_hidden_reply:
            self._awaits_hidden_reply, self._hidden_until[command or 0] = False, self._hidden_until[0]
        is_answer = at <= self._hidden_until.get(command or 0, 0)
        return is_answer or bool(_HIDDEN_INFO.search(info) or _HIDDEN_REPLY.match(text))

    def _checks(self, info: str) -> list[tuple[str, str, bool]]:
        if self._asker and '"rank"' in info:
            with suppress(ValueError, LookupError, TypeError):
                stored = from_json(info)
                name = one_line(text_of(stored["pcName"]), MAX_NAME_CHARS)
                return [(name, _LEVELS[item["rank"]], item["rank"] > 0) for item in stored["items"][:100]]
        return []

    def _plain(self, message: str) -> str:
        """Return a message with words in place of its codes, whose addresses hold keys to QQ's files."""
        return _CODE.sub(self._in_words, message).strip()

    def _in_words(self, code: re.Match[str]) -> str:
        if code[0][0] != "[":
            return "\n" if code[0][0] == "#" else unescape(code[0])
        if code[1] == "at" and (id := _MENTIONED.search(code[2])):
            return f"@{self._names.get(id[1], id[1])} "
        return "" if code[1] == "reply" else self._picture if code[1] in ("image", None) else self._other
