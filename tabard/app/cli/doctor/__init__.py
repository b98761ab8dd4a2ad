"""`tabard doctor`: what is wrong with an installation, and how to put it right. One module for each part."""

import asyncio
import json

from tabard.app.cli.doctor.configuration import check_own_files, check_settings
from tabard.app.cli.doctor.connections import check_connections
from tabard.app.cli.doctor.storage import check_store
from tabard.shell import Report, doctor_checks
from tabard.wording import Lang, load_wording, say, worded

load_wording(__file__)


def run(lang: Lang = "en", is_quick: bool = False, as_json: bool = False) -> int:
    """Run the checks, print the report, and return the exit code. `is_quick` leaves out what costs money."""
    asyncio.run(_examine(report := Report(lang, is_printed=not as_json), is_quick))
    if as_json:
        print(json.dumps([finding._asdict() for finding in report.findings]))
    else:
        verdict = {0: "well", 1: "one_fault"}.get(report.faults, "faults")
        print(f"\n{worded(say(f'doctor.{verdict}', count=report.faults), lang)}")
    return 1 if report.faults else 0


async def _examine(report: Report, is_quick: bool) -> None:
    report.begin(say("doctor.settings"))
    if not (settings := check_settings(report)):
        return
    report.begin(say("doctor.store"))
    bot = await check_store(report, settings)
    check_own_files(report, settings.data.absolute())
    report.begin(say("doctor.connections"))
    await check_connections(report, settings, bot)
    for check, declared in doctor_checks.items():
        if is_quick and declared.costs_money:
            continue
        report.begin(declared.heading)
        try:
            await check(report, settings)
        except Exception as error:  # One plugin's bug must not hide what the others find.
            cause = f"{type(error).__name__}: {error}"
            report.fault(say("doctor.check_fails", module=check.__module__, cause=cause))
