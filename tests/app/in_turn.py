"""Run `tabard` commands one after another, each in a fork, so that they pay for their imports only once.

Its argument is `[[line, stdin], …]` as JSON, and it prints `[[exit code, stdout, stderr], …]`.
"""

import json
import os
import sys
from tempfile import TemporaryFile

from tabard.app.cli import main


def run(line, stdin):
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as error:
        os.pwrite(given.fileno(), stdin.encode(), 0)
        if not (child := os.fork()):
            for number, file in enumerate((given, out, error)):
                os.dup2(file.fileno(), number)
            sys.exit(main(line.split()))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return code, *(os.pread(file.fileno(), 2**24, 0).decode() for file in (out, error))


if __name__ == "__main__":
    print(json.dumps([run(*command) for command in json.loads(sys.argv[1])]))
