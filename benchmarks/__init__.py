"""Speed and memory, always as a ratio to a peer in the same run. Run `python -m benchmarks.NAME`."""

import os
import platform


def machine():
    system = f"{platform.system()} {platform.machine()}"
    return f"Python {platform.python_version()}, {system}, {os.cpu_count()} cores"
