"""The command `tabard gm-eval` and its options."""

import argparse
from pathlib import Path

from tabard.settings import SettingError, Settings
from tabard.shell import register_shell_command


def _add_options(parser: argparse.ArgumentParser) -> None:
    about_runs = "runs of each scenario (default: 3)"
    parser.add_argument("-k", type=int, choices=range(1, 101), default=3, metavar="K", help=about_runs)
    about_names = "scenarios, kinds, basic or held-out, separated by commas"
    parser.add_argument("--only", default="", metavar="NAMES", help=about_names)
    parser.add_argument("--lang", choices=("en", "zh"), help="default: both")
    parser.add_argument(
        "--baseline", action="store_true", help="play the basic scenarios with the assistant's plain loop"
    )
    parser.add_argument("--list", action="store_true", help="name the scenarios, and play none")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write every run there, as JSON lines")


def _run(settings: Settings, options: argparse.Namespace) -> int:
    if not settings.llm_model and not options.list:
        raise SettingError("Name the model to measure with TABARD_LLM_BASE_URL and TABARD_LLM_MODEL.")
    from tabard_gm.evaluation.command import run  # A running bot never needs it.

    return run(settings, options)


register_shell_command("gm-eval", "measure the configured model as a game master", _add_options, _run)
