"""The scenarios and modules that a table can start: the shipped ones, the operator's and its own uploads."""

import re
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from tabard.actions import Context, Refusal, Text, listed
from tabard.content import ContentFile
from tabard.game import Document, Table, UserId, counted_as_one, user_of_chat
from tabard.text import fold, is_whole, nearest, one_line
from tabard.wording import Lang
from tabard_gm.story.modules.files import MAX_CHARS, OTHER_DOCUMENTS, SUFFIXES, TEXT_SUFFIXES, suffix_of
from tabard_gm.story.modules.notes import ChunkNotes
from tabard_gm.story.scenario import FOLDER, MAX_TITLE_CHARS, SCENARIO_FILES, Scenario, scenario_in

MAX_UPLOADS = 5
MAX_UPLOADS_PER_PLAYER = 3
MAX_UPLOADED_CHARS = 2 * MAX_CHARS
"""For all of a table's uploads. A private table, which anyone can open, keeps half as much."""

_MAX_TITLED_FILES = 50
_MAX_TITLED_BYTES = 100_000
_MAX_NAMED = 20
_MIN_PART_BYTES = 6
"""How much of a title names it: six letters, or two Chinese characters."""
_LONE_FILE_NAME = re.compile(r"\S+\.[a-z][a-z0-9]{1,4}")


class UnknownScenario(Refusal):
    """Raised when a start names nothing that the table has."""


class SentModule(Document):
    """The text of a file that a player has sent to this table, under its digest."""

    OWNER, COLLECTION = "table", "story_modules"

    user: UserId
    """The sender. With this field, `/forget me` deletes the document."""
    file: str
    title: str
    text: str


class NewModule(Document):
    """The upload that nobody has started yet, which a bare `/story start` means."""

    OWNER, COLLECTION, KEY = "table", "story_new_modules", "new"

    digest: str = ""


class SharedNotes(Document):
    """What the model has read of an operator's file, for every table, under the file's digest."""

    OWNER, COLLECTION = "bot", "story_shared_notes"

    chunks: dict[str, ChunkNotes] = {}
    """By each chunk's digest."""


class TableNotes(Document):
    """What the model has read of an upload, under its digest."""

    OWNER, COLLECTION = "table", "story_module_notes"

    chunks: dict[str, ChunkNotes] = {}
    user: UserId = ""
    """The upload's sender, so that `/forget me` deletes the notes with it."""


@dataclass(frozen=True)
class Choice:
    """Something that can be started. It holds nothing secret."""

    title: str
    name: str
    """The name of its file, which starts it too."""
    file: ContentFile[Scenario] | None = None
    digest: str = ""
    """An upload's."""

    @property
    def is_slow(self) -> bool:
        """Whether its text can take so long to get that the table must not wait for it."""
        return self.file is not None and suffix_of(self.name) not in TEXT_SUFFIXES

    def load(self, ctx: Context) -> Scenario:
        """Return the scenario to a handler, or refuse if its file can't be used."""
        if self.file:
            return deepcopy(self.file.get())  # A story changes its characters, and tables share the cache.
        if (sent := SentModule.find(ctx.table, self.digest)) is None:
            raise Refusal("module.gone", title=self.title)
        return replace(scenario_in(sent.file, sent.text), title=sent.title)


def choices(ctx: Context) -> list[Choice]:
    """Return what this table can start: the files, and then its uploads from the oldest."""
    sent = SentModule.all(ctx.table).items()
    uploads = [Choice(each.title, each.file, digest=digest) for digest, each in sent]
    return [*_files(ctx.settings.data, ctx.table.lang).values(), *uploads]


def new_upload(ctx: Context) -> Choice | None:
    """Return the table's latest upload, unless a story has been started since it came."""
    digest = NewModule.load(ctx.table).digest
    sent = SentModule.find(ctx.table, digest) if digest else None
    return Choice(sent.title, sent.file, digest=digest) if sent else None


def find(ctx: Context, typed: str) -> Choice | None:
    """Return what is asked for by a title, a part of one or a file's name, or None for a premise.

    What is typed is compared with names, and never used as a path.

    Raises:
        UnknownScenario: If the text looks like a name, but is none.
    """
    data, wanted = ctx.settings.data, _key(typed)
    files, known = _files(data, ctx.table.lang), choices(ctx)
    uploads = [each for each in reversed(known) if each.digest]
    # Those of other types and languages, and of a name that two files share, can be named too.
    others = _in_folder(data)
    named = [
        *((name, each) for each in uploads for name in (each.title, each.name, Path(each.name).stem)),
        *files.items(),
        *((name, each) for each in (*files.values(), *others) for name in (each.title, each.name)),
        *((stem + suffix_of(each.name), each) for stem, each in files.items()),
    ]
    if found := next((each for name, each in named if _key(name) == wanted), None):
        return found
    is_telling = len(wanted.encode()) >= _MIN_PART_BYTES
    if is_telling and len(partly := [each for each in known if wanted in _key(each.title)]) == 1:
        return partly[0]
    is_one_word = typed.isascii() and " " not in typed
    is_slip = nearest(typed, [name for name, _ in named], cutoff=0.75 if is_one_word else 0.9)
    if is_slip or suffix_of(wanted) in (*SUFFIXES, *OTHER_DOCUMENTS) or _LONE_FILE_NAME.fullmatch(wanted):
        raise UnknownScenario("scenario.unknown", name=one_line(typed, 40), names=some_names(ctx))
    return None


def file_named(ctx: Context, name: str) -> Choice | None:
    """Return the operator's file that has exactly this name."""
    return next((each for each in _in_folder(ctx.settings.data) if each.name == name), None)


def names(ctx: Context) -> list[str]:
    """Return a way to ask for each choice: a file's name without its ending, or an upload's title."""
    uploads = (each.title for each in SentModule.all(ctx.table).values())
    return [*_listed_files(ctx.settings.data, ctx.table.lang), *uploads]


def some_names(ctx: Context) -> Text:
    """Return the first names, for a refusal."""
    return listed(names(ctx)[:_MAX_NAMED])


def is_named(file: str, typed: str) -> bool:
    """Whether a typed text is a file's name, with or without its ending."""
    return _key(typed) in (_key(file), _key(Path(file).stem))


def keep(table: Table, digest: str, sent: SentModule, in_use: str) -> list[str]:
    """Store an upload as the table's newest, and return the titles of those that had to go for it.

    An older one of the same title goes. So do the oldest past a limit, the sender's own first, but never the
    one whose digest is `in_use`.
    """
    NewModule(digest=digest).save(table)
    others = SentModule.all(table)
    if same := others.pop(digest, None):  # It stays its first sender's, as its notes do.
        sent.user = same.user
    most_chars = MAX_UPLOADED_CHARS // (2 if user_of_chat(table.partition.owner) else 1)
    dropped, own = [], counted_as_one(table.transaction, sent.user, table.mark.at)
    for key in sorted(
        others, key=lambda key: (_key(others[key].title) != _key(sent.title), others[key].user not in own)
    ):
        old, kept = others[key], [sent, *others.values()]
        is_full = len(kept) > MAX_UPLOADS or sum(len(each.text) for each in kept) > most_chars
        has_many = old.user in own and sum(each.user in own for each in kept) > MAX_UPLOADS_PER_PLAYER
        if key != in_use and (is_full or has_many or _key(old.title) == _key(sent.title)):
            dropped.append(others.pop(key).title)
            SentModule.delete(table, key)
            TableNotes.delete(table, key)
    sent.save(table, digest)
    return dropped


def _listed_files(data: Path, lang: Lang) -> dict[str, ContentFile[Scenario]]:
    """Return the files by name, but for those that Word and macOS leave beside a document."""
    return {name: file for name, file in SCENARIO_FILES.files(data, lang).items() if name[:1] not in "~."}


def _files(data: Path, lang: Lang) -> dict[str, Choice]:
    """Return the files by name. Only a short text file is opened for its title."""
    found = {}
    for place, (name, file) in enumerate(_listed_files(data, lang).items()):
        title = name
        with suppress(Refusal, OSError):
            is_short = file.path.stat().st_size <= _MAX_TITLED_BYTES
            if is_short and place < _MAX_TITLED_FILES and suffix_of(file.path.name) in TEXT_SUFFIXES:
                title = file.get().title
        found[name] = _choice(file, title)
    return found


def _in_folder(data: Path) -> list[Choice]:
    paths = sorted(path for path in (data / FOLDER).glob("*") if is_whole(path.name))
    return [_choice(SCENARIO_FILES.file(path), path.stem) for path in paths]


def _choice(file: ContentFile[Scenario], title: str) -> Choice:
    return Choice(one_line(title, MAX_TITLE_CHARS), file.path.name, file)


def _key(name: str) -> str:
    return " ".join(fold(name).strip("《》「」“”\"' ").replace("_", " ").split())
