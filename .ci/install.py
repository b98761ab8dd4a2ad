"""Installs Tabard as a user would, from a git URL and as a wheel, and runs each outside the checkout.

The git URL gives the last commit, and the wheel the working tree. Needs only Python, pip and git.
"""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Each line needs data files of another package: wording, a rule system, a table, a template, a deck.
SCRIPT = [
    "/help",
    "/r 1d20",
    "/sheet dex 14",
    "/save dex",
    "/set coc",
    "/madness",
    "/campaign new run spire",
    "/name",
]
_OURS = ("TABARD_", "ONEBOT_", "PYTHON", "HOST", "PORT", "SUPERUSERS")
ENVIRONMENT = {name: text for name, text in os.environ.items() if not name.startswith(_OURS)}


def run(*command: object, folder: Path, stdin: str = "", status: int = 0) -> str:
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env=ENVIRONMENT,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    require(done.returncode == status, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stderr if status else done.stdout


def require(is_so: object, fault: str) -> None:
    if not is_so:
        raise SystemExit(fault)


def check(programs: Path, folder: Path, listing: str) -> None:
    folder.mkdir()
    tabard = programs / "tabard"
    where = run(programs / "python", "-c", "import tabard; print(tabard.__file__)", folder=folder)
    packages = Path(where.strip()).parents[1]
    require(packages.is_relative_to(programs.parent), f"Tabard is imported from {packages}.")
    names = [name.removeprefix("plugins/") for name in listing.split("\0") if name]
    missing = [name for name in names if not (packages / name).is_file()]
    require(names and not missing, f"These files were not installed: {missing}")

    answers = run(tabard, "chat", "--json", folder=folder, stdin="\n".join(SCRIPT)).splitlines()
    for line, answer in zip(SCRIPT, answers, strict=True):
        require(json.loads(answer)["ok"], f"{line} was answered with {answer}")
    require("pip install" in run(tabard, "mcp", folder=folder, status=1), "The missing extra is not named.")
    check_bot(tabard, folder)
    print(f"{folder.name}: {len(names)} files are installed, and the terminal and the bot run.", flush=True)


def check_bot(tabard: Path, folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    (folder / ".env").write_text(f"PORT={port}\n")
    with subprocess.Popen([tabard, "serve"], cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL) as bot:
        try:
            deadline = time.monotonic() + 60
            while status_of(port, "/healthz") != 200:
                require(bot.poll() is None and time.monotonic() < deadline, "The bot did not start.")
                time.sleep(0.1)
            require(status_of(port, "/") == 200, "The page is not served.")
            require(
                "The bot is running" in run(tabard, "doctor", folder=folder), "The doctor misses the bot."
            )
        finally:
            bot.terminate()


def status_of(port: int, path: str) -> int | None:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path)
        return connection.getresponse().status
    except OSError:
        return None
    finally:
        connection.close()


def main(scratch: Path) -> None:
    venv.create(scratch / "venv", with_pip=True)
    programs = scratch / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = (programs / "python", "-m", "pip", "--quiet", "--disable-pip-version-check")
    sources = ("--", "tabard", "plugins")

    commit = run("git", "rev-parse", "HEAD", folder=ROOT).strip()
    run(*pip, "install", "--no-compile", f"git+{ROOT.as_uri()}@{commit}", folder=scratch)
    check(
        programs, scratch / "git", run("git", "ls-tree", "-rz", "--name-only", commit, *sources, folder=ROOT)
    )

    # The same environment, less Tabard, since its dependencies are most of the time that an install takes.
    run(*pip, "uninstall", "--yes", "tabard", folder=scratch)
    run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT, folder=scratch)
    run(*pip, "install", *scratch.glob("dist/*.whl"), folder=scratch)
    check(programs, scratch / "wheel", run("git", "ls-files", "-z", *sources, folder=ROOT))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
