"""What an import has brought and left out, and how that is worded."""

from collections import Counter
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from tabard.text import one_line
from tabard.transfer import Section
from tabard.wording import Lang, Text, catalog, listed, say, worded

MAX_NAMED = 100
"""How many things are named for each reason. The rest are counted."""
_MAX_NAME_CHARS = 300

Outcome: TypeAlias = Literal["came", "known", "kept"]
"""A thing was stored, or is as an earlier import had it, or differs from what has been set here."""


class Named(BaseModel):
    """How many things there are, and the first of their names."""

    model_config = ConfigDict(defer_build=True)

    count: int = 0
    names: list[str] = Field(default_factory=list)

    def add(self, names: list[str], count: int) -> None:
        self.count += count
        self.names += names[: MAX_NAMED - len(self.names)]


class Report(BaseModel):
    """The outcomes of some part of an import. Kinds and reasons are the ends of keys in `wording.toml`."""

    model_config = ConfigDict(defer_build=True)

    came: Counter[str] = Field(default_factory=Counter)
    known: Counter[str] = Field(default_factory=Counter)
    kept: dict[str, Named] = Field(default_factory=dict)
    left_out: dict[str, Named] = Field(default_factory=dict)
    aside: Named = Field(default_factory=Named)
    """The players who go on with a sheet that they have here, each with where SealDice's is."""
    switches: dict[str, bool] = Field(default_factory=dict)
    """For the kinds that are a switch, whether it is on."""
    has_silenced_replies: bool = False
    """Whether keyword replies are switched off because SealDice's switch can't be read."""
    other_platforms: Counter[str] = Field(default_factory=Counter)
    hidden_lines: int = 0
    unmatched_phrases: int = 0

    def note(self, outcome: Outcome, kind: str, name: str = "", count: int = 1) -> None:
        """Count things of a kind. Only one that was kept is named."""
        if outcome == "kept":
            _add(self.kept, kind, [_shown(name)], count)
        else:
            (self.came if outcome == "came" else self.known)[kind] += count

    def leave_out(self, reason: str, name: str) -> None:
        """Name something that is not imported."""
        _add(self.left_out, reason, [_shown(name)], 1)

    def set_aside(self, line: str) -> None:
        """Name a player whose sheet from SealDice is not the one in play."""
        self.aside.add([_shown(line)], 1)

    def add(self, other: "Report") -> None:
        """Add the outcomes of a part that is done. A transaction may be rerun, so each has its own report."""
        self.came += other.came
        self.known += other.known
        self.aside.add(other.aside.names, other.aside.count)
        self.switches |= other.switches
        self.has_silenced_replies |= other.has_silenced_replies
        for own, others in ((self.kept, other.kept), (self.left_out, other.left_out)):
            for key, named in others.items():
                _add(own, key, named.names, named.count)

    def sections(self, lang: Lang) -> list[Section]:
        """Return the report in words."""

        def section(key: str, lines: list[Text], **values: Text) -> Section:
            return Section(
                worded(say(f"sealdice.{key}", **values), lang), [worded(each, lang) for each in lines]
            )

        def amount(kind: str, count: int) -> Text:
            if kind in self.switches:
                return say("sealdice.on" if self.switches[kind] else "sealdice.off")
            return f"{count:,}"

        def counts(counted: Counter[str]) -> list[Text]:
            kinds = (key.rpartition(".")[2] for key in catalog if key.startswith("sealdice.kind."))
            return [
                say("sealdice.count", kind=say(f"sealdice.kind.{kind}"), count=amount(kind, counted[kind]))
                for kind in kinds
                if counted[kind]
            ]

        def names(named: Named) -> list[Text]:
            rest = named.count - len(named.names)
            return [*named.names, *([say("sealdice.more", count=f"{rest:,}")] if rest else [])]

        kept: list[Text] = [
            say("sealdice.count", kind=say(f"sealdice.kind.{kind}"), count=listed(names(named)))
            for kind, named in self.kept.items()
        ]
        found = [
            section("came", counts(self.came)),
            section("known", counts(self.known)),
            section("kept", kept),
            section("aside", names(self.aside)),
            section("silenced", [say("sealdice.switch_on")] if self.has_silenced_replies else []),
        ]
        found += [
            section(f"left_out.{reason}", names(named)) for reason, named in sorted(self.left_out.items())
        ]
        others = sorted(self.other_platforms.most_common(MAX_NAMED))
        found.append(section("platforms", [say("sealdice.count", kind=name, count=n) for name, n in others]))
        totals = {"hidden": self.hidden_lines, "unmatched": self.unmatched_phrases}
        found = [each for each in found if each.lines]
        return found + [section(key, [], count=f"{count:,}") for key, count in totals.items() if count]


def _add(lists: dict[str, Named], key: str, names: list[str], count: int) -> None:
    lists.setdefault(key, Named()).add(names, count)


def _shown(name: str) -> str:
    return one_line(name.encode(errors="replace").decode(), _MAX_NAME_CHARS)
