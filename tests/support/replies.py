"""SealDice's reply files, and a picture, as tests need them."""

import base64

import yaml

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def match(kind, value):
    return {"condType": "textMatch", "matchType": f"match{kind}", "value": value}


def length(operator, value):
    return {"condType": "textLenLimit", "matchOp": operator, "value": value}


def result(*variants, to="replyToSender", delay=0):
    message = [each if isinstance(each, list) else [each, 1] for each in variants]
    return {"resultType": to, "delay": delay, "message": message}


def item(conditions, *results, enable=True):
    """A text stands for an exact match among the conditions, and for a plain result among the results."""
    conditions = conditions if isinstance(conditions, list) else [conditions]
    return {
        "enable": enable,
        "conditions": [match("Exact", each) if isinstance(each, str) else each for each in conditions],
        "results": [result(each) if isinstance(each, str) else each for each in results],
    }


def reply_file(*items, **fields):
    return yaml.safe_dump({"enable": True, "interval": 0, "items": list(items), **fields}, allow_unicode=True)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
