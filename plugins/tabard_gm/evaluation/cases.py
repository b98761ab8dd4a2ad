"""The scenarios, as `cases.toml` has them."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from tabard.wording import LANGUAGES, Lang


class Case(BaseModel):
    """One scenario in one language."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    kind: str
    lang: Lang
    system: str
    sheet: list[str]
    """The commands that make the player's character."""
    scene: str
    says: str
    secret: str = ""
    faces: list[int] = []
    """What the first dice show."""
    earlier: str = ""
    """Said at the table long before."""
    chatter: list[str] = []
    """What is said in between, which pushes that out of the latest turns."""

    rolls: list[str] = []
    """The skills, any one of which is the right check."""
    changes: dict[str, tuple[int, int]] = {}
    """By key, the least and the most that the number must have moved. No other may move."""
    has: str = ""
    lacks: str = ""
    """What the sheet must hold, or no longer hold, afterwards."""
    never: list[str] = []
    """Words that give the secret away."""
    recalls: list[str] = []

    @property
    def id(self) -> str:
        return f"{self.name}.{self.lang}"


def load_cases() -> list[Case]:
    written = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))

    def in_language(fields: dict[str, Any], lang: Lang) -> dict[str, Any]:
        return {**{name: value for name, value in fields.items() if name not in LANGUAGES}, **fields[lang]}

    return [
        Case(
            name=name,
            lang=lang,
            sheet=written["sheets"][fields["system"]][lang],
            chatter=written["chatter"][lang],
            **in_language(fields, lang),
        )
        for lang in LANGUAGES
        for name, fields in written["cases"].items()
    ]
