"""Builds a SealDice bot's folder and its backups, in the form of 1.5 and later or in the one before.

Ids are bare QQ numbers, or SealDice's own strings for any other platform.
"""

import json
import sqlite3
import zipfile
from dataclasses import dataclass, field

import yaml

BOT = 900001
TOKEN = "a-token-that-must-not-be-copied"
START = 1_760_000_000
EXTENSIONS = ("coc7", "dnd5e", "log", "fun", "deck", "reply", "story")
COC_CARD = "{$t玩家_RAW} SAN{理智} HP{生命值}/{生命值上限} DEX{敏捷}"

_COMMON = """
CREATE TABLE group_info (id TEXT PRIMARY KEY, created_at INTEGER, updated_at INTEGER, data BLOB);
CREATE TABLE group_player_info (
    id INTEGER PRIMARY KEY, group_id TEXT, user_id TEXT, name TEXT, auto_set_name_template TEXT,
    dice_side_num INTEGER, last_command_time INTEGER, UNIQUE (group_id, user_id));
CREATE TABLE ban_info (id TEXT PRIMARY KEY, ban_updated_at INTEGER, updated_at INTEGER, data BLOB);
"""
_NEW = """CREATE TABLE attrs (
    id TEXT PRIMARY KEY, data BLOB, attrs_type TEXT, binding_sheet_id TEXT DEFAULT '', name TEXT,
    owner_id TEXT, sheet_type TEXT);"""
_OLD = "".join(
    f"CREATE TABLE attrs_{name} (id TEXT PRIMARY KEY, updated_at INTEGER, data BLOB);"
    for name in ("user", "group_user", "group")
)
_LOGS = """
CREATE TABLE logs (
    id INTEGER PRIMARY KEY, name TEXT, group_id TEXT, created_at INTEGER, UNIQUE (group_id, name));
CREATE TABLE log_items (
    id INTEGER PRIMARY KEY, log_id INTEGER, nickname TEXT, im_userid TEXT, time INTEGER, message TEXT,
    is_dice INTEGER, command_id INTEGER, command_info TEXT, removed INTEGER, user_uniform_id TEXT);
CREATE INDEX idx_log_items_log_id ON log_items (log_id);
"""


@dataclass
class Script:
    """A computed value."""

    text: str
    own: dict = field(default_factory=dict)


@dataclass
class Skill:
    """A D&D skill, with its share of the proficiency bonus."""

    ability: str
    share: float = 0
    extra: int = 0


def said(user, name, text, command=0, is_removed=False, at=START):
    """A player's line in a log."""
    return name, str(user), at, text, False, command, "", is_removed or None, f"QQ:{user}"


def answered(text, command=0, at=START, **info):
    """A line of the bot's."""
    return "豹豹", str(BOT), at, text, True, command, json.dumps(info) if info else "", None, f"QQ:{BOT}"


def user_id(user):
    return f"QQ:{user}" if isinstance(user, int) else user


def group_id(group):
    return f"QQ-Group:{group}" if isinstance(group, int) else group


class SealDice:
    """A bot in `folder`. Whatever is added again replaces what was there, as later play would."""

    def __init__(self, folder, is_old=False, **config):
        self.folder, self.is_old = folder, is_old
        (home := folder / "data" / "default").mkdir(parents=True)
        self.data, self.logs = (sqlite3.connect(home / name) for name in ("data.db", "data-logs.db"))
        for database, tables in ((self.data, _COMMON + (_OLD if is_old else _NEW)), (self.logs, _LOGS)):
            database.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; {tables}")
        self.configure(**config)

    def configure(self, accounts=(BOT,), **config):
        ends = [{"baseInfo": {"userId": f"QQ:{id}"}, "adapter": {"accessToken": TOKEN}} for id in accounts]
        serve = {
            "imSession": {"endPoints": ends},
            "diceMasters": ["UI:1001"],
            "mailPassword": TOKEN,
            **config,
        }
        self.file("default/serve.yaml", serve)
        self.file("dice.yaml", {"accessTokens": [TOKEN]})

    def file(self, name, content):
        """A file under `data`: bytes, text, or else data, which is written as JSON or YAML by the name."""
        if not isinstance(content, str | bytes):
            is_json = name.endswith(".json")
            content = _json(content) if is_json else yaml.safe_dump(content, allow_unicode=True)
        (path := self.folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def wording(self, entries):
        """Takes a list of texts, or of texts and weights, for each name such as `核心:骰子名字`."""
        categories = {}
        for name, texts in entries.items():
            category, key = name.split(":")
            categories.setdefault(category, {})[key] = [[t, 1] if isinstance(t, str) else [*t] for t in texts]
        self.file("default/configs/text-template.yaml", categories)

    def group(self, group, off=(), **fields):
        """`off` are the extensions that are off, and `fields` are named as SealDice stores them."""
        stored = {
            "active": True,
            "diceIdActiveMap": {f"QQ:{BOT}": True},
            "activatedExtList": [{"name": name} for name in EXTENSIONS if name not in off],
            **({} if self.is_old else {"inactivatedExtSet": {name: {} for name in off}}),
            "playerGroups": None,
            "recentDiceSendTime": START,
        }
        self.put("group_info", id=group_id(group), data=_json(stored | fields))

    def player(self, group, user, name, card="", die=0):
        ids = {"group_id": group_id(group), "user_id": user_id(user)}
        self.put("group_player_info", **ids, name=name, auto_set_name_template=card, dice_side_num=die)

    def sheet(self, user, name, values, system="coc7", bound_in=(), id=None):
        """A named sheet, and the groups where it is bound."""
        user = user_id(user)
        if self.is_old:
            sheet = _json(self._encoded({**values, "$cardType": system})).decode()
            bindings = {f"$:group-bind:{group_id(group)}": name for group in bound_in}
            self._add_old("attrs_user", user, {f"$ch:{name}": sheet, **bindings})
            return
        id = id or f"{user}{name}".encode().hex()
        row = {"attrs_type": "character", "name": name, "owner_id": user, "sheet_type": system}
        self.put("attrs", id=id, data=_json(self._encoded(values)), **row)
        for group in bound_in:
            self.bind(group, user, id)

    def bind(self, group, user, id):
        """With an empty id, unbind. Not for the old form."""
        self.data.execute(
            "INSERT INTO attrs (id, binding_sheet_id) VALUES (?1, ?2) "
            "ON CONFLICT (id) DO UPDATE SET binding_sheet_id = ?2",
            (f"{group_id(group)}-{user_id(user)}", id),
        )

    def unbound(self, group, user, values, system="coc7"):
        id = f"{group_id(group)}-{user_id(user)}"
        if self.is_old:
            self.put("attrs_group_user", id=id, data=_json(self._encoded({**values, "$cardType": system})))
        else:
            self.put("attrs", id=id, data=_json(self._encoded(values)), sheet_type=system)

    def user_variables(self, user, values):
        self._variables("attrs_user", user_id(user), values)

    def group_variables(self, group, values, initiative=()):
        """`initiative` has a name, a place and a user for each fighter."""
        if self.is_old and initiative:
            places = {name: place for name, place, _ in initiative}
            values = {**values, "riMapList": places, "uidMapList": {n: user_id(u) for n, _, u in initiative}}
        elif initiative:
            values = {
                **values,
                "riList": [{"name": n, "val": p, "uid": user_id(u)} for n, p, u in initiative],
            }
        self._variables("attrs_group", group_id(group), values)

    def ban(self, id, rank=-30, reason=""):
        self.put(
            "ban_info", id=user_id(id), data=_json({"rank": rank, "reasons": [reason], "banTime": START})
        )

    def log(self, group, name, lines):
        """Add lines, from `said` and `answered`, to a log."""
        known = (name, group_id(group))
        self.logs.execute(f"INSERT OR IGNORE INTO logs VALUES (NULL, ?, ?, {START})", known)
        [(id,)] = self.logs.execute("SELECT id FROM logs WHERE name = ? AND group_id = ?", known)
        self.logs.executemany(f"INSERT INTO log_items VALUES (NULL, {id}{', ?' * 9})", lines)

    def put(self, table, **row):
        """Any row of `data.db`, such as a broken one."""
        marks = ", ".join("?" * len(row))
        self.data.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])

    def saved(self):
        """The folder as a SealDice that was killed leaves it, with its latest rows in `-wal` files."""
        self.data.commit()
        self.logs.commit()
        return self.folder

    def backup(self, path=None, is_windows=False):
        """A backup's path."""
        self.saved()
        for database in (self.data, self.logs):
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        path = path or self.folder.with_suffix(".zip")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in sorted((self.folder / "data").rglob("*")):
                if file.is_file() and not file.name.endswith(("-wal", "-shm")):
                    name = file.relative_to(self.folder).as_posix()
                    archive.write(file, name.replace("/", "\\", 2) if is_windows else name)
            archive.writestr("backup_info.json", '{"version": "1.5.1"}')
        return path

    def close(self):
        self.saved()
        self.data.close()
        self.logs.close()

    def _variables(self, old_table, id, values):
        if self.is_old:
            self._add_old(old_table, id, values)
        else:
            self.put("attrs", id=id, data=_json(self._encoded(values)))

    def _add_old(self, table, id, values):
        [(data,)] = self.data.execute(f"SELECT data FROM {table} WHERE id = ?", (id,)).fetchall() or [("{}",)]
        self.put(table, id=id, data=_json(json.loads(data) | self._encoded(values)))

    def _encoded(self, values):
        return {key: _old_value(each) for key, each in values.items()} if self.is_old else _value(values)


def _json(content):
    return json.dumps(content, ensure_ascii=False).encode()


def _value(value):
    match value:
        case Skill(ability, share, extra):
            own = {"base": extra, **({"factor": share} if share else {})}
            return _value(Script(f"pbCalc(this.base, this.factor, {ability})", own))
        case Script(text, own):
            return {"t": 5, "v": {"expr": text, "attrs": _value(own)["v"]["dict"]}}
        case list():
            return {"t": 6, "v": {"list": [*map(_value, value)]}}
        case dict():
            return {"t": 7, "v": {"dict": {key: _value(each) for key, each in value.items()}}}
    return {"t": (int, float, str).index(type(value)), "v": value}


def _old_value(value):
    match value:
        case Skill(ability, share, extra):
            trained = {0: "", 0.5: " + 熟练*50/100"}.get(share, f" + 熟练*{share}")
            stored = {"base_value": _old_value(extra), "expr": f"$tVal + {ability}/2 - 5{trained}"}
            return {"typeId": 5, "value": stored}
        case Script(text):
            return {"typeId": 15, "value": {"expr": text}}
    return {"typeId": {int: 0, str: 1, dict: -1}[type(value)], "value": value, "expiredTime": 0}


def small_bot(folder, is_old=False):
    """A bot with some of everything: group 501 plays CoC, and 502 D&D. User 1 is its master."""
    bot = SealDice(
        folder,
        is_old,
        diceMasters=["UI:1001", "QQ:1"],
        customReplyConfigEnable=True,
        enableCensor=True,
        censorThresholds={1: 5, 4: 0},
        censorHandlers={1: 1, 4: 6},
    )
    welcome = {"showGroupWelcome": True, "groupWelcomeMessage": "欢迎上船。"}
    bot.group(501, system="coc7", cocRuleIndex=1, playerGroups={"水手": ["QQ:2", "QQ:3"]}, **welcome)
    bot.player(501, 1, "船长")
    bot.player(501, 2, "苏青", COC_CARD)
    bot.player(501, 3, "老何")
    scores = {"力量": 45, "体质": 60, "体型": 60, "敏捷": 65, "意志": 70, "理智": 62, "生命值": 9, "侦查": 75}
    bot.sheet(2, "苏青", {**scores, "鱼叉伤害": Script("1d6+2")}, bound_in=[501])
    bot.sheet(2, "备用", {"侦查": 30})
    bot.unbound(501, 3, {"理智": 41, "聆听": 58})
    bot.user_variables(2, {"$m好感": 7})
    bot.group_variables(501, {"$g潮汐": "涨"})
    check = {"cmd": "ra", "pcName": "苏青", "items": [{"rank": 2}]}
    lines = [
        said(1, "船长", "起风了。"),
        said(2, "苏青", ".ra 侦查", 1),
        answered("苏青的侦查：30/75 困难成功", 1, **check),
        said(1, "船长", ".rh 1d100", 2),
        answered("有人掷了骰子", 2, hide=True),
        answered("暗骰的结果是 87", 2, hide=True),
        said(3, "老何", "（等我倒杯水）"),
    ]
    bot.log(501, "出航", lines)

    bot.group(502, off=["coc7"], system="dnd5e", diceSideNum=20, botList={"QQ:77": True})
    bot.player(502, 4, "Orla")
    abilities = {"力量": 16, "敏捷": 14, "体质": 12, "智力": 10, "感知": 13, "魅力": 8, "熟练": 3}
    skills = {"运动": Skill("力量", 1), "隐匿": Skill("敏捷", 2, 1), "察觉": Skill("感知", 0.5)}
    save = {"力量豁免": Skill("力量", 1)} if is_old else {"$stp_力量": 1}
    pools = {"hp": 17, "hpmax": 31, "ac": 16, "$法术位_1": 1, "$法术位上限_1": 3}
    bot.sheet(4, "Orla", {**abilities, **skills, **save, **pools}, "dnd5e", [502])
    bot.group_variables(502, {}, [("地精", 18, 4), ("Orla", 12, 4)])

    bot.ban(9, reason="刷屏")
    bot.ban(8, rank=-10)
    bot.ban(1, rank=30)
    bot.file("decks/sea.json", {"海况": ["风平浪静"]})
    bot.file("helpdoc/house.json", {"mod": "船规", "helpdoc": {"值夜": "每人两小时。"}})
    bot.file("censor/words.txt", "#notice\n剧透\n#danger\n代充\n")
    condition = {"condType": "textMatch", "matchType": "matchExact", "value": "起锚"}
    result = {"resultType": "replyToSender", "delay": 0, "message": [["一路顺风，{$t玩家}。", 1]]}
    items = [{"enable": True, "conditions": [condition], "results": [result]}]
    bot.file("default/extensions/reply/reply.yaml", {"enable": True, "interval": 2, "items": items})
    bot.file("default/scripts/sign-in.js", "// a plugin")
    bot.wording(
        {"核心:骰子名字": ["豹豹"], "COC:判定_成功_普通": ["成功"], "核心:骰子关闭": ["{核心:骰子名字}睡了"]}
    )
    return bot
