"""Runs the chosen cases with a progress bar, and reports on them."""

import argparse
import asyncio
import json
import sys
import time
from contextlib import nullcontext
from typing import IO

from tabard.settings import SettingError, Settings
from tabard_gm.evaluation.cases import Case, Run, load_cases, run_case

_BAR = 24
_GIVE_UP_AFTER = 3
_KEY = """\
pass^1 is the share of runs that passed, and pass^k of scenarios that passed every time.
Calls and tokens are for one turn. The prompts were tuned on the basic scenarios, and not on the held-out."""


def run(settings: Settings, options: argparse.Namespace) -> int:
    """Run `tabard gm-eval` and return its exit status."""
    cases = _chosen(options)
    if options.list:
        for case in cases:
            print(f"{case.id:24}{case.kind:8}{'(held out)' if case.plot else case.says}")
        return 0
    try:
        log = options.output.open("w", encoding="utf-8") if options.output else nullcontext()
    except OSError as error:
        raise SettingError(f"{options.output} can't be written: {error.strerror}.") from None
    with log as file:
        runs = asyncio.run(_run_all(cases * options.k, settings, not options.baseline, file))
    what = "the assistant's plain loop" if options.baseline else "a story"
    print(
        f"{settings.llm_model} ({settings.llm_mode} mode) as {what}: {len(cases)} scenarios, k = {options.k}"
    )
    print(report(runs))
    return 0


def report(runs: list[Run]) -> str:
    """Return the table of pass rates and costs, by kind and group, and the list of failures."""
    totals: dict[str, list[Run]] = {}
    for group in (groups := dict.fromkeys(each.group for each in runs)):
        own = [each for each in runs if each.group == group]
        totals |= {first.kind: [each for each in own if each.kind == first.kind] for first in own}
        totals |= {group: own} if len(groups) > 1 else {}
    rows = [f"{'':8}{'runs':>6}{'pass^1':>8}{'pass^k':>8}{'calls':>7}{'tokens':>8}{'cached':>8}"]
    for kind, some in (*totals.items(), ("all", runs)):
        cases, failed = {each.case for each in some}, {each.case for each in some if each.faults}
        turns, passed = sum(each.turns for each in some), sum(not each.faults for each in some)
        rates = f"{passed / len(some):8.0%}{1 - len(failed) / len(cases):8.0%}"
        calls, tokens, cached = (
            sum(getattr(each, name) for each in some) / turns for name in ("calls", "tokens", "cached")
        )
        rows.append(f"{kind:8}{len(some):6}{rates}{calls:7.1f}{tokens:8.0f}{cached:8.0f}")
    failures = dict.fromkeys(f"  {each.case}: {'; '.join(each.faults)}" for each in runs if each.faults)
    return "\n".join([*rows, _KEY, *(["Failed:", *sorted(failures)] if failures else [])])


def _chosen(options: argparse.Namespace) -> list[Case]:
    """Return the cases that the options select."""
    cases, wanted = load_cases(), {word.strip() for word in options.only.split(",")} - {""}
    if unknown := wanted - {name for case in cases for name in _names(case)}:
        raise SettingError(
            f"There is no scenario or kind {min(unknown)}. `tabard gm-eval --list` names them."
        )
    cases = [case for case in cases if not wanted or wanted & _names(case)]
    if not (cases := [case for case in cases if options.lang in (None, case.lang)]):
        raise SettingError("--only and --lang leave no scenario to play.")
    if not (cases := [case for case in cases if not (options.baseline and case.plot)]):
        raise SettingError("Those scenarios need a story. Leave out --baseline.")
    # Those that share a prompt's start go together, so that even a server with one cache slot can use it.
    return sorted(cases, key=lambda case: (case.group, case.system))


def _names(case: Case) -> set[str]:
    """Return the words by which `--only` selects a case."""
    return {case.id, case.name, case.kind, case.group}


async def _run_all(cases: list[Case], settings: Settings, as_story: bool, log: IO[str] | None) -> list[Run]:
    runs: list[Run] = []
    start = time.monotonic()
    for case in cases:
        _show_progress(runs, len(cases), start, case.id)
        runs.append(await run_case(case, settings, as_story))
        if log:
            print(json.dumps(runs[-1]._asdict(), ensure_ascii=False), file=log, flush=True)
        if len(runs) == min(_GIVE_UP_AFTER, len(cases)) and not any(each.tokens for each in runs):
            print(file=sys.stderr)
            raise SettingError(f"The model gave no answer at all. {runs[-1].reply}")
    _show_progress(runs, len(cases), start, "")
    return runs


def _show_progress(runs: list[Run], total: int, start: float, case_id: str) -> None:
    done, filled = len(runs), _BAR * len(runs) // total
    minutes = (time.monotonic() - start) * (total - done) / max(1, done) / 60
    left = f", {minutes:.0f} min left" if 0 < done < total else ""
    passed, is_terminal = sum(not each.faults for each in runs), sys.stderr.isatty()
    line = f"[{'#' * filled:-<{_BAR}}] {done}/{total}, {passed} passed{left} {case_id}"
    end = "\r" if is_terminal and done < total else "\n"
    print(f"{line:79}" if is_terminal else line, end=end, file=sys.stderr, flush=True)
