"""The doctor's look at the model. The game master's plugin makes the requests, as it would in play."""

import importlib

from tabard.app.doctor.findings import Report, place
from tabard.settings import Settings

_FAILURES = {
    "bad_key": ("refuses the key", "Put a valid one in TABARD_LLM_API_KEY."),
    "no_credit": ("says that the account is out of credit", "Top it up."),
    "not_found": (
        "does not know this path or model",
        "Check TABARD_LLM_MODEL, and TABARD_LLM_BASE_URL, which most often ends in /v1.",
    ),
    "busy": ("is limiting requests", "Try again in a minute, or look at the account's limits."),
    "unavailable": (
        "can't be reached, or is no chat endpoint",
        "Check that it is up, and TABARD_LLM_BASE_URL, which most often ends in /v1.",
    ),
    "timeout": ("did not answer in time", "Raise TABARD_LLM_TIMEOUT, or use a faster model."),
}
_OTHER = (
    "refuses a plain request",
    "Check TABARD_LLM_MODEL. Some providers need fields in TABARD_LLM_EXTRA_BODY; see docs/game-master.md.",
)
_ABILITIES = {"tools": "call tools", "json": "follow a JSON schema"}


async def check_model(report: Report, settings: Settings) -> None:
    if not settings.llm_base_url:
        report.ok("The game master is off, as it needs TABARD_LLM_BASE_URL and TABARD_LLM_MODEL.")
        return
    probe, where = importlib.import_module("tabard_gm.probe"), place(settings.llm_base_url)
    if failure := await probe.try_talking(settings):
        finding, fix = _FAILURES.get(failure.kind, _OTHER)
        # A refusal of a key often quotes a part of it.
        report.fault(f"{where} {finding}{'' if failure.kind == 'bad_key' else _cause(failure)}.", fix)
        return
    report.ok(f"{settings.llm_model} answers at {where}.")
    mode, other = settings.llm_mode, "json" if settings.llm_mode == "tools" else "tools"
    if not (failure := await probe.try_calling(settings)):
        report.ok(f"It can {_ABILITIES[mode]}, as TABARD_LLM_MODE={mode} needs.")
    elif failure.kind in ("timeout", "busy", "no_credit"):
        finding, fix = _FAILURES[failure.kind]
        report.fault(f"Asked to {_ABILITIES[mode]}, {where} {finding}.", fix)
    elif not await probe.try_calling(settings.model_copy(update={"llm_mode": other})):
        report.fault(
            f"It does not {_ABILITIES[mode]}{_cause(failure)}.",
            f"It can {_ABILITIES[other]}, so set TABARD_LLM_MODE={other}.",
        )
    else:
        report.fault(
            f"It can neither call tools nor follow a JSON schema{_cause(failure)}.",
            "Use another model, or turn tool calling on in its server.",
        )


def _cause(failure: Exception) -> str:
    detail = str(failure).partition(": ")[2]
    return f" ({detail})" if detail else ""
