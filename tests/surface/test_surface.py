"""What is released stays, and the reference says what there is. `--record` brings both up to date."""

import json
import subprocess
import sys

import pytest

from tests.support.process import ROOT, environment
from tests.surface.reference import PAGES

RELEASED = ROOT / "tests/surface/released.txt"


@pytest.fixture(scope="module")
def present(tmp_path_factory):
    command, folder = [sys.executable, "-m", "tests.surface"], tmp_path_factory.mktemp("surface")
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment()))


def compare(path, surface, may_record):
    """Recording only ever adds, so a removal has to be made in the file by hand, where a reader sees it."""
    released = set(path.read_text("utf-8").splitlines())
    gone, new = sorted(released - set(surface)), sorted(set(surface) - released)
    assert not gone, "Released, and now missing:\n" + "\n".join(gone)
    if may_record:
        path.write_text("".join(f"{line}\n" for line in sorted(surface)), "utf-8", newline="\n")
    else:
        assert not new, "Run with --record to release:\n" + "\n".join(new)


def test_nothing_released_has_gone_and_nothing_new_is_unrecorded(present, request):
    compare(RELEASED, present["surface"], request.config.getoption("--record"))


def test_recording_adds_what_is_new_but_accepts_no_renaming(tmp_path):
    (path := tmp_path / "released.txt").write_text("old\n")
    with pytest.raises(AssertionError, match="--record"):
        compare(path, ["new", "old"], may_record=False)
    compare(path, ["new", "old"], may_record=True)
    with pytest.raises(AssertionError, match=r"missing:\s+old"):
        compare(path, ["new", "renamed"], may_record=True)
    assert path.read_text() == "new\nold\n"


@pytest.mark.parametrize("page", PAGES.values())
def test_the_reference_is_current(page, present, request):
    if request.config.getoption("--record"):
        (ROOT / page).write_text(present[page], "utf-8", newline="\n")
    assert (ROOT / page).read_text("utf-8").splitlines() == present[page].splitlines(), "Run with --record."
