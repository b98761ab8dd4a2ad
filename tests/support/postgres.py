"""A PostgreSQL server of the tests' own, in a temporary folder and on loopback."""

import importlib.util
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.process import free_port


def find_programs():
    """Debian keeps them off the PATH."""
    on_path = [Path(found).parent] if (found := shutil.which("initdb")) else []
    folders = [*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    return next((folder for folder in folders if shutil.which("pg_ctl", path=folder)), None)


def require_postgres():
    if find_programs() and importlib.util.find_spec("psycopg"):
        return
    reason = "PostgreSQL's server or psycopg is not installed, so the PostgreSQL store is not tested."
    if os.environ.get("CI") == "true" or os.environ.get("REQUIRE_SERVICES") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


class Cluster:
    def __init__(self):
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="tabard-postgres-"))
        self._numbers = itertools.count(1)
        # The server refuses to run as root.
        self._user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--username=tabard", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n"
            )
        self.start()
        return self

    def __exit__(self, *_):
        if (self._folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=server.log")

    def crash(self):
        """Stop at once, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_url(self):
        """Of an empty schema, which is much quicker to make than a database."""
        import psycopg

        server, schema = f"postgresql://tabard@127.0.0.1:{self.port}/postgres", f"test{next(self._numbers)}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        return f"{server}?options=-csearch_path%3D{schema}"

    def _run(self, program, *arguments):
        # Into a file: the server would inherit a pipe, and keep it open.
        with tempfile.TemporaryFile("w+") as output:
            command = [find_programs() / program, "--pgdata=data", *arguments]
            done = subprocess.run(command, cwd=self._folder, user=self._user, stdout=output, stderr=output)
            output.seek(0)
            assert done.returncode == 0, output.read()
