"""The page's buttons, on phones with a slow line: one press is one action, and none only refuses."""

import pytest

from tests.web.support import presses_done, tap_twice

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_undo_twice(slow):
    group = slow.group
    for name in ("rope", "oil", "torch"):
        await group.say(group.member, f"/kv group set {name} 1")
    ann, program = await slow.sit(group.member, "history"), await group.program(group.member)
    await tap_twice(slow.button(ann.locator(".entries li", has_text="torch"), "undo"))
    await presses_done(ann)
    assert (await program.look("kv list", scope="group"))["data"] == {"rope": 1, "oil": 1}
    await expect(ann.locator(".toast.refused")).to_have_count(0)
