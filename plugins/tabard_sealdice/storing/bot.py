"""The steps of storing a whole SealDice bot. Each commits little, so play goes on and a rerun resumes."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

from tabard.game import Table, UserId, derived_id, private_chat_of, user_of_chat
from tabard.store import Address, PartitionId, Transaction
from tabard.transfer import Section, Work
from tabard.transfer.handover import CommandShortcut, KeywordReplies, LastUses, Standing, hand_over
from tabard.wording import Lang, Text, listed, say, worded
from tabard_sealdice.backup import failure
from tabard_sealdice.reading.database import Database
from tabard_sealdice.report import Report
from tabard_sealdice.staged import FILES, LOGS, SUMMARY, Sheet, Staged, Summary, Variables
from tabard_sealdice.storing.chats import ChatImport, Sheets, Step, campaign_of
from tabard_sealdice.storing.files import FileImport
from tabard_sealdice.storing.logs import LogImport
from tabard_sealdice.storing.memory import BOT_MEMORY, BOT_TABLE, COLLECTION, Memory
from tabard_sealdice.storing.users import Plans, UserSheets

T = TypeVar("T")

_OWNERS_IN_MEMORY = 200
_USERS_IN_COMMIT = 20
_STEPS_IN_COMMIT = 40


async def store_bot(work: Work, folder: Path, lang: Lang) -> None:
    """Store a staged copy after a backup, and put the report in `work`."""
    async with work.engine.queues.turn("import from SealDice"):
        summary = await asyncio.to_thread(
            lambda: Summary.model_validate_json((folder / SUMMARY).read_bytes())
        )
        with closing(Staged(folder)) as staged:
            await _BotImport(work, folder, staged, summary, lang).run()


class _BotImport:
    def __init__(self, work: Work, folder: Path, staged: Staged, summary: Summary, lang: Lang) -> None:
        self._work, self._folder, self._staged, self._summary, self._lang = (
            work,
            folder,
            staged,
            summary,
            lang,
        )
        self._report = summary.report
        self._sheets: defaultdict[str, Sheets] = defaultdict(Sheets)
        self._campaigns: dict[str, str] = {}

    async def run(self) -> None:
        work = self._work
        backup = await work.back_up(self._doing("backup"))
        await self._store_files()
        await self._take(BOT_TABLE, self._bot_steps())
        await self._store_users()
        await self._store_chats()
        await self._store_logs()
        heading = self._worded(say("sealdice.dry_run" if work.is_dry_run else "sealdice.imported"))
        notes = [self._worded(say("sealdice.backup", name=backup))] if backup else []
        work.report = [Section(heading, notes), *self._report.sections(self._lang), *self._masters()]

    async def _store_files(self) -> None:
        work, address = self._work, Address(BOT_MEMORY, COLLECTION, "files")
        imported = await work.transact(lambda transaction: transaction.get(address)) or {}
        files = FileImport(self._folder / FILES, work.engine.settings.data, imported, self._report)

        def store() -> None:
            files.choose_files(self._summary.files)
            if self._summary.phrases:
                files.choose_phrases(self._summary.phrases)
            if not work.is_dry_run:
                files.place()

        try:
            async with work.engine.queues.turn("console files"):
                await asyncio.to_thread(store)
        except OSError as error:
            raise failure(self._lang, "disk", cause=str(error)) from None
        if files.imported != imported:
            await work.transact(lambda transaction: transaction.put(address, files.imported))

    def _bot_steps(self) -> Iterator[Step]:
        yield self._store_settings
        yield from (partial(self._store_standing, each) for each in self._summary.standings)

    def _store_settings(self, table: Table, report: Report) -> None:
        summary, address = self._summary, Address(BOT_MEMORY, COLLECTION, derived_id("serve.yaml"))
        memory, is_on = Memory(table, report, self._lang, "serve.yaml", address), summary.has_replies_on
        # Files that are known with no switch were placed by an import that was cut off.
        has_new_replies = self._report.came["replies"] or (
            self._report.known["replies"] and not memory.has("replies_switch")
        )
        if is_on is not None or has_new_replies:
            # If the switch can't be read, replies that were off must not start answering in every group.
            outcome = memory.hand_over("replies_switch", KeywordReplies(bool(is_on)))
            report.switches["replies_switch"] = bool(is_on)
            report.has_silenced_replies = is_on is None and outcome == "came"
        if summary.filter_policy:
            memory.hand_over("filter", summary.filter_policy)
            report.switches["filter"] = summary.filter_policy.is_on
        hand_over(table, LastUses(summary.last_uses))

    def _store_standing(self, standing: Standing, table: Table, report: Report) -> None:
        subject = self._worded(say(f"sealdice.{standing.kind}", id=standing.id))
        memory = Memory(
            table, report, self._lang, subject, Address(BOT_MEMORY, COLLECTION, derived_id(standing.id))
        )
        # A user and a group may have the same number.
        memory.hand_over(standing.standing, standing, family=f"{standing.kind} standing")

    async def _store_users(self) -> None:
        work, staged = self._work, self._staged
        users, chats, bindings = await asyncio.to_thread(self._survey)
        async for some in self._loaded("tables", chats):
            for chat in some:
                self._campaigns[chat] = await work.at(chat, campaign_of)
        plans = Plans(self._campaigns, bindings)

        def read(users: list[UserId]) -> list[tuple[UserId, list[Sheet], list[Variables]]]:
            return [(user, staged.sheets.of(user), staged.user_variables.of(user)) for user in users]

        async for some in self._loaded("users", users, "users"):
            for few in _batched(some, _USERS_IN_COMMIT):
                rows = await asyncio.to_thread(read, few)
                report, stored = await work.transact(partial(self._put_sheets, rows, plans))
                self._report.add(report)
                for user, sheets in zip(few, stored, strict=True):
                    self._note_sheets(user, sheets)
                with_shortcuts = (each for _, _, variables in rows for each in variables if each.shortcuts)
                await self._take(BOT_TABLE, (partial(self._put_shortcuts, each) for each in with_shortcuts))

    def _survey(self) -> tuple[list[UserId], list[str], dict[UserId, dict[str, str]]]:
        """Return the users that there is something for, the chats of their sheets, and their bindings."""
        staged, bindings = self._staged, defaultdict[UserId, dict[str, str]](dict)
        for chat, user, sheet in staged.bindings:
            bindings[user][chat] = sheet
        owners, with_variables = staged.sheets.owners(), staged.user_variables.owners()
        chats = staged.bindings.owners() | {sheet.chat for sheet in staged.sheets if sheet.chat}
        chats.update(map(private_chat_of, with_variables - owners))
        return sorted({*owners, *with_variables, *bindings}), sorted(chats), bindings

    def _put_sheets(
        self, rows: list[tuple[UserId, list[Sheet], list[Variables]]], plans: Plans, transaction: Transaction
    ) -> tuple[Report, list[UserSheets]]:
        report, stored = Report(), []
        for user, sheets, variables in rows:
            stored.append(UserSheets(transaction, user, plans, report, self._work))
            stored[-1].store(sheets, variables)
        return report, stored

    def _note_sheets(self, user: UserId, stored: UserSheets) -> None:
        for chat, character in stored.characters.items():
            self._sheets[chat].characters[user] = character
        for chat, sheet in stored.last_played.items():
            self._sheets[chat].last_played[user] = sheet
        for chat in stored.played:
            self._sheets[chat].played.add(user)

    def _put_shortcuts(self, variables: Variables, table: Table, report: Report) -> None:
        user = variables.owner
        memory = Memory(
            table, report, self._lang, user, Address(PartitionId("users", user), COLLECTION, "own")
        )
        for name, line in variables.shortcuts.items():
            memory.hand_over("shortcuts", CommandShortcut(user, name, line), name)

    async def _store_chats(self) -> None:
        staged = self._staged

        def chats() -> list[str]:
            # SealDice has rows for everyone who ever wrote to it in private. Few of them have played there.
            known = (
                chat for chat in staged.groups.owners() | staged.players.owners() if not user_of_chat(chat)
            )
            return sorted({*known, *self._sheets, *staged.chat_variables.owners(), *staged.logs.owners()})

        def read(chat: str) -> ChatImport:
            group, variables = _only(staged.groups.of(chat)), _only(staged.chat_variables.of(chat))
            players = {player.user: player for player in staged.players.of(chat)}
            return ChatImport(group, variables, players, self._sheets.pop(chat, Sheets()), self._lang)

        async for some in self._loaded("tables", await asyncio.to_thread(chats), "chats"):
            for chat in some:
                await self._take(chat, (await asyncio.to_thread(read, chat)).steps())

    async def _store_logs(self) -> None:
        staged = self._staged
        total, chats = await asyncio.to_thread(
            lambda: (sum(log.rows for log in staged.logs), staged.logs.owners())
        )
        if not chats:
            return
        with closing(Database(self._folder / LOGS, self._report)) as database:
            logs = LogImport(self._work, database, self._report, self._lang, self._doing("logs"), total)
            async for some in self._loaded("tables", sorted(chats)):
                for chat in some:
                    group = _only(staged.groups.of(chat))
                    for log in staged.logs.of(chat):
                        await logs.store(log, group)

    async def _take(self, chat: str, steps: Iterable[Step]) -> None:
        """Take steps in the campaign that a chat is imported into, a few in each of the table's turns."""

        def take(few: list[Step], table: Table) -> Report:
            report, campaign = Report(), table.in_campaign(self._campaigns.get(chat) or campaign_of(table))
            for step in few:
                step(campaign, report)
            return report

        for few in _batched(steps, _STEPS_IN_COMMIT):
            self._report.add(await self._work.at(chat, partial(take, few)))
            await asyncio.sleep(0)  # With nothing to commit, nothing else would get a turn.

    async def _loaded(
        self, kind: Literal["users", "tables"], owners: list[str], doing: str = ""
    ) -> AsyncIterator[list[str]]:
        """Yield some owners at a time, with only their partitions in memory."""
        done = 0
        for some in _batched(owners, _OWNERS_IN_MEMORY):
            async with self._work.engine.store.batch([PartitionId(kind, owner) for owner in some]):
                yield some
            if doing:
                self._work.progress(self._doing(doing), done := done + len(some), len(owners))

    def _masters(self) -> list[Section]:
        masters, operators = self._summary.masters, self._work.engine.settings.operators
        ids = ",".join(id.removeprefix("qq:") for id in dict.fromkeys([*sorted(operators), *masters]))
        advice = say(
            "sealdice.are_operators" if operators.issuperset(masters) else "sealdice.make_operators", ids=ids
        )
        heading = self._worded(say("sealdice.masters", masters=listed(masters)))
        return [Section(heading, [self._worded(advice)])] if masters else []

    def _doing(self, what: str) -> str:
        return self._worded(say(f"sealdice.doing.{what}"))

    def _worded(self, text: Text) -> str:
        return worded(text, self._lang)


def _batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _only(rows: list[T]) -> T | None:
    return rows[0] if rows else None
