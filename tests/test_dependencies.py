"""What the source imports is declared, so that no install can bring a version that is too old."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.support.process import ROOT


def plain(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def imported_packages():
    for path in (*ROOT.glob("tabard/**/*.py"), *ROOT.glob("plugins/**/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [
        each for name, group in project["optional-dependencies"].items() if name != "dev" for each in group
    ]
    declared, providers = set(map(plain, project["dependencies"] + extras)), packages_distributions()
    outside = {
        name for name in imported_packages() if not name.startswith("tabard")
    } - sys.stdlib_module_names
    assert "uvicorn" in outside
    assert {name for name in outside if not declared & set(map(plain, providers[name]))} == set()
