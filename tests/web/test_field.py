"""The state machine behind every field, and the merging of two texts. They run in Chromium, with no bot."""

import pytest
import pytest_asyncio

from tests.support.process import ROOT

pytestmark = pytest.mark.asyncio(loop_scope="module")

STATIC = ROOT / "plugins/tabard_web/static"

# A step is a method's name and its argument. A stored value is written `text@version`.
PLAY = """async (steps) => {
  const { Field } = await import("./field.js");
  let [field, keys] = [new Field(), 0];
  for (const step of ["see 10@a", ...steps.split("; ")]) {
    const [name, given = ""] = step.split(" ");
    const [text, version] = given.split("@");
    if (name === "reload") field = new Field(undefined, JSON.parse(JSON.stringify(field)));
    else if (name === "type") field.type(text);
    else field[name](name === "commit" || name === "insist" ? ++keys : { text, version });
  }
  const sent = field.sent.map(({ text, key }) => ` ${text}#${key}`).join("");
  return `${field.state} ${field.text}@${field.base.version}${sent}`;
}"""

WANDER = """async () => {
  const { Field } = await import("./field.js");
  const [faults, states] = [[], new Set()];
  let seed = 17;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  for (let round = 0; round < 500; round++) {
    let [field, typed, steps] = [new Field(), null, []];
    for (let n = 0; n < 40; n++) {
      const answers = field.sent.length ? ["saved", "refused", "unanswered", "conflicted"] : [];
      const step = pick(["see", "type", "commit", "reload", ...answers, field.why ? "insist" : "see"]);
      const [oldest] = field.sent;
      steps.push(step);
      if (step === "type") field.type((typed = `typed ${n}`));
      else if (step === "reload") field = new Field(undefined, JSON.parse(JSON.stringify(field)));
      else if (step === "commit" || step === "insist") field[step](n);
      else field[step]({ text: `stored ${n}`, version: n });
      if (step === "saved" && oldest.text === typed && field.state === "clean") typed = null;
      const isKept = field.state === "clean" ? typed === null : field.text === typed;
      const isInOrder = !oldest || /saved|refused|conflicted/.test(step) || field.sent[0].key === oldest.key;
      if (!isKept || !isInOrder) faults.push(steps.join());
      states.add(field.state);
    }
  }
  return [faults.slice(0, 1), [...states].sort()];
}"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def page(browser):
    async def from_disk(route):
        name = route.request.url.rpartition("/")[2]
        await route.fulfill(path=STATIC / name) if name else await route.fulfill(body="")

    page = await browser.new_page()
    await page.route("**/*", from_disk)
    await page.goto("http://localhost/")
    return page


@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        ("see 11@b", "clean 11@b"),
        ("type 5; see 11@b", "editing 5@a"),
        ("type 5; see 11@b; discard", "clean 11@b"),
        ("type 1; type 10; see 11@b; type 100", "editing 100@a"),
        ("type 1; type 10; commit", "clean 10@a"),
        ("type +20; commit; commit", "saving +20@a +20#1"),
        ("type +20; commit; see 30@b", "saving +20@a +20#1"),
        ("type +20; commit; saved 30@b", "clean 30@b"),
        ("type -5; commit; type -5; commit; saved 5@b", "saving -5@b -5#2"),
        ("type 5; commit; type 10; commit; saved 5@b", "saving 10@b 10#2"),
        ("type 5; commit; type 7; saved 5@b", "editing 7@b"),
        ("type +20; commit; unanswered; see 30@b; commit", "failed +20@a +20#1"),
        ("type +20; commit; unanswered; type 9; commit", "failed 9@a +20#1 9#2"),
        ("type +20; commit; unanswered; saved 30@b", "clean 30@b"),
        ("type +20; commit; reload", "failed +20@a +20#1"),
        ("type 5; reload; see 11@b", "editing 5@a"),
        ("type 6o; commit; refused; see 11@b; commit", "failed 6o@a"),
        ("type 6o; commit; refused; type 60", "editing 60@a"),
        ("type 6o; commit; type 60; commit; refused", "saving 60@a 60#2"),
        ("type 5; commit; conflicted @b; see 12@c; type 17; commit", "conflict 17@a"),
        ("type 5; commit; conflicted @b; see 12@c; insist", "saving 5@c 5#2"),
        ("type 5; commit; conflicted @b; reload; insist", "saving 5@b 5#2"),
        ("type 5; commit; conflicted @b; see 12@c; discard", "clean 12@c"),
        ("type 5; commit; conflicted @b; see 5@b", "clean 5@b"),
    ],
)
async def test_each_way_through_a_field(page, steps, outcome):
    assert await page.evaluate(PLAY, steps) == outcome


async def test_no_order_of_events_loses_typed_text_or_changes_a_retrys_key(page):
    assert await page.evaluate(WANDER) == [[], ["clean", "conflict", "editing", "failed", "saving"]]


@pytest.mark.parametrize(
    ("base", "theirs", "mine", "merged"),
    [
        ("key", "key, map", "key, rope", "key, map, rope"),
        ("钥匙", "钥匙、地图", "绳子、钥匙", "绳子、钥匙、地图"),
        ("a\ncat", "a\ncow\ncat", "a\ncar\ncat", "a\ncow\ncar\ncat"),
        ("red door, key", "blue door, key", "red door", "blue door"),
        ("red door", "blue door", "green door", "blue door\ngreen door"),
        ("", "map", "rope", "map\nrope"),
        ("😀", "😁", "😀😀", "😁😀"),
        ("key", "key, map", "key, map, rope", "key, map, rope"),
    ],
)
async def test_a_merge_has_both_changes(page, base, theirs, mine, merged):
    merging = "async (texts) => (await import('./merge.js')).merge(...texts)"
    assert await page.evaluate(merging, [base, theirs, mine]) == merged
