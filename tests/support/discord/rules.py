"""What Discord refuses in a registration or a message. Each check raises `Rejected`."""

import re

_NAME = re.compile(r"[-_'\w]{1,32}")
_LOCALES = {"zh-CN", "zh-TW", "en-US", "en-GB"}
_VALUE_TYPES = {3: str, 4: int, 10: int | float}


class Rejected(Exception):
    def __init__(self, reason, code=50035, status=400):
        super().__init__(reason)
        self.code, self.status = code, status


def require(condition, reason, code=50035, status=400):
    if not condition:
        raise Rejected(reason, code, status)


def _length(text):
    return len(text.encode("utf-16-le")) // 2


def check_commands(commands):
    require(len(commands) <= 100, "more than 100 commands")
    _check_unique([command["name"] for command in commands])
    for command in commands:
        _check_node(command, parent=None)
        require(_size(command) <= 8000, f"/{command['name']} has more than 8,000 characters")


def _check_unique(names):
    require(len(set(names)) == len(names), f"a repeat among {names}")


def _check_node(node, parent):
    name, kind = node["name"], node.get("type") if parent else "command"
    require(_NAME.fullmatch(name) and name == name.lower(), f"the name {name!r}")
    localised = node.get("description_localizations") or {}
    require(set(localised) <= _LOCALES, f"{name} has an unknown locale")
    for text in (node["description"], *localised.values()):
        require(1 <= len(text) <= 100, f"the description of {name}")
    require(kind != 2 or parent == "command", f"{name} is a group too deep")
    require(kind != 1 or parent in ("command", 2), f"{name} is a subcommand too deep")
    require(kind == 1 or parent != 2, f"{name} is in a group but no subcommand")

    options, choices = node.get("options") or [], node.get("choices") or []
    require(len(options) <= 25 and len(choices) <= 25, f"{name} has more than 25 options or choices")
    require(len({option["type"] in (1, 2) for option in options}) <= 1, f"{name} mixes in subcommands")
    required = [bool(option.get("required")) for option in options]
    require(required == sorted(required, reverse=True), f"{name} has a required option after an optional")
    _check_unique([option["name"] for option in options])
    for option in options:
        _check_node(option, kind)

    require(not (choices and node.get("autocomplete")), f"{name} has choices and autocomplete")
    require(kind in _VALUE_TYPES or not (choices or node.get("autocomplete")), f"{name} can't have choices")
    check_choices(choices, kind)
    require("max_length" not in node or (kind == 3 and 1 <= node["max_length"] <= 6000), f"{name}'s length")
    for bound in {"min_value", "max_value"} & set(node):
        require(kind in (4, 10) and abs(node[bound]) < 2**53, f"{name}'s {bound}")


def check_choices(choices, kind):
    require(len(choices) <= 25, "more than 25 choices")
    for choice in choices:
        require(1 <= len(choice["name"]) <= 100 and len(str(choice["value"])) <= 100, "a choice's length")
        require(isinstance(choice["value"], _VALUE_TYPES[kind]), "a choice's type")


def _size(node):
    size = len(str(node.get("value", "")))
    for field in ("name", "description"):
        size += max(map(len, [node.get(field, ""), *(node.get(f"{field}_localizations") or {}).values()]))
    return size + sum(map(_size, [*(node.get("options") or []), *(node.get("choices") or [])]))


def check_message(body, files):
    require(len(str(body.get("nonce", ""))) <= 25, "a nonce of over 25 characters")
    content, embeds = body.get("content") or "", body.get("embeds") or []
    require(content.strip() or embeds or files, "Cannot send an empty message", 50006)
    require(_length(content) <= 2000, "content over 2,000")
    require(len(files) <= 10 and len(embeds) <= 10, "more than 10 files or embeds")
    require(all(len(data) <= 10 * 2**20 for data in files.values()), "Request entity too large", 40005, 413)
    require({a["filename"] for a in body.get("attachments") or []} <= set(files), "an attachment not sent")
    total = 0
    for embed in embeds:
        fields = embed.get("fields", [])
        require(len(fields) <= 25, "more than 25 fields")
        texts = [
            (embed[name], most) for name, most in (("title", 256), ("description", 4096)) if name in embed
        ]
        texts += [(field[name], most) for field in fields for name, most in (("name", 256), ("value", 1024))]
        require(texts and all(t.strip() and _length(t) <= most for t, most in texts), "an embed's text")
        total += sum(_length(text) for text, _ in texts)
    require(total <= 6000, "embeds over 6,000")

    rows = [row["components"] for row in body.get("components") or []]
    require(len(rows) <= 5 and all(1 <= len(row) <= 5 for row in rows), "too many buttons")
    buttons = [button for row in rows for button in row]
    _check_unique([button["custom_id"] for button in buttons])
    for button in buttons:
        require(1 <= _length(button["custom_id"]) <= 100 and 1 <= _length(button["label"]) <= 80, "a button")


def pinged(body, default):
    """Whom a message notifies. `default` is what is parsed when the message doesn't say."""
    allowed, content = body.get("allowed_mentions") or {"parse": default}, body.get("content") or ""
    parse, users = allowed.get("parse", []), allowed.get("users", [])
    require(not ("users" in parse and users) and len(users) <= 100, "allowed_mentions")
    found = {id for id in re.findall(r"<@!?([0-9]+)>", content) if "users" in parse or id in users}
    found |= set(re.findall(r"<@&[0-9]+>", content) if "roles" in parse else ())
    return found | set(re.findall("@everyone|@here", content) if "everyone" in parse else ())
