"""Sets up Tabard's own environment in `.venv` and runs it there. Needs only Python 3.11+ and pip.

python run.py            start the bot, with a table in this terminal
python run.py test       run the tests; further words go to pytest
python run.py COMMAND    any `tabard` command, such as `serve` or `chat`
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PACKAGES = "Lib/site-packages" if os.name == "nt" else "lib/python*/site-packages"


def install(target: str) -> None:
    """Install the project, unless this version of it is installed here already."""
    recipe = (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(recipe + target.encode()).hexdigest()[:16]}"
    make_paths_relative()
    if stamp.exists() and PYTHON.exists():
        return
    print(f"Installing Tabard into {ENVIRONMENT}. This takes a minute, once.", file=sys.stderr, flush=True)
    try:
        if not PYTHON.exists() or not any(ENVIRONMENT.glob("installed-*")):
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        pip = [
            str(PYTHON),
            "-m",
            "pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            "--editable",
            target,
        ]
        subprocess.run(pip, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(
            "The installation failed. Check the network and that Python has pip and venv, then try again."
        )
    make_paths_relative()
    stamp.touch()


def make_paths_relative() -> None:
    """Rewrite the `.pth` file that makes the checkout importable, if the checkout's path is not ASCII.

    pip writes that file in UTF-8, and Python before 3.13 reads it in the system's code page.
    """
    for listing in ENVIRONMENT.glob(f"{PACKAGES}/*tabard.pth"):
        if not listing.read_bytes().isascii():
            folders = [os.path.relpath(folder, listing.parent) for folder in (ROOT, ROOT / "plugins")]
            listing.write_text("\n".join(folders), "ascii")


def hand_over(arguments: "list[str]") -> None:
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # The bot takes this process's place, and so gets its signals.
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows sends Ctrl-C to both; the bot acts on it.
    sys.exit(subprocess.call(command))


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells someone with an older one
        sys.exit("Tabard needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        install(".[dev]")
        os.chdir(ROOT)
        workers = str((os.cpu_count() or 1) + 1)  # Many tests leave a core idle as they wait.
        hand_over(["-m", "pytest", "-n", workers, "--dist", "loadfile", *arguments[1:]])
    install(".")
    hand_over(["-m", "tabard", *(arguments or ["serve", "--chat"])])


if __name__ == "__main__":
    main(sys.argv[1:])
