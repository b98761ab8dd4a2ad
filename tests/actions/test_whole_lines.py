"""Every part of a line is used or refused, by every command's parser.

The valid lines are those of the transcripts, each at the table that its transcript has built, and every
action's examples. A word is added in each gap of each line, and the longer line is tried on a draft.
"""

import re

import pytest

from tabard import dice
from tabard.actions import Refusal, registry
from tabard.actions.parsing import Message
from tabard.actions.reply import Part, as_text
from tabard.wording import plain, render
from tests.dice.support import seeded
from tests.support.process import ROOT
from tests.support.transcript import replay

# Some dice bot would act on each of these, so it isn't enough to repeat one as a reason.
MEANINGFUL = ["adv1", "kh2", "+19", "*7", "&& 0", "7#", "-rr 7", "@Kit @Lee"]
# These may be a reason, but can't vanish.
PLAIN = ["77", "zebra"]
MAX_GAPS = 4
SEEDS = 40  # A changed threshold shows only with a roll between the two.
TRANSCRIPTS = sorted(ROOT.glob("tests/transcripts/*.txt"))
_RANDOM_ID = re.compile(r"\b[0-9a-f]{12,}\b")


async def outcome(terminal, line, seed):
    """What a line would show, and what it would do. None if it is refused or is no command."""

    def attempt(ctx):
        call = read.parse()
        result, table = call(ctx), ctx.table
        if not any(each.text or each.job for each in result):
            return None  # It found that the line was only talk.
        shown = as_text([Part.worded(each, table.lang) for each in result]) + repr(result.data)
        rolls = [(str(roll), audience) for roll, audience in table.rolls]
        # A job is known only by what it was asked for, and so is a search that finds nothing.
        asked = call.arguments if result.job or result.data == [] else None
        done = (rolls, table.transaction._written, result.requests, asked)
        return shown, _RANDOM_ID.sub("", repr(done))

    if read := registry.recognise(Message(terminal.origin, line)):
        try:
            return await terminal.engine.draft(terminal.origin, seeded(seed)).read(attempt)
        except (Refusal, dice.DiceError):
            return None
    return None


def longer_lines(line, word):
    """The line with a word in its first few gaps and at its end. Comments and quotations are left whole."""
    command = re.split(r"\s[#!]", line, maxsplit=1)[0]
    gaps = [gap.start() for gap in re.finditer(r'"[^"]*"|“[^”]*”|\[[^]]*]| +', command) if gap[0].isspace()]
    return [f"{line[:at]} {word}{line[at:]}" for at in (*gaps[:MAX_GAPS], len(command))]


def without(word, shown):
    return re.sub(r"[\W_]+", "", re.sub("|".join(map(re.escape, word.split())), "", shown))


async def is_passed_over(terminal, line, word, longer):
    echo = word if word in MEANINGFUL else "\0"
    for seed in range(SEEDS):
        if not (second := await outcome(terminal, longer, seed)):
            return False
        shown, done = await outcome(terminal, line, seed)
        if (without(echo, shown), done) != (without(echo, second[0]), second[1]):
            return False
    return True


class Trial:
    def __init__(self):
        self.passed_over, self._shapes = [], set()

    async def __call__(self, terminal, line):
        shape = terminal.system, re.sub(r"\d+", "0", line)
        # A paste's heading is another bot's words, and no part of a command.
        if shape in self._shapes or len(line) > 200 or "\n" in line or not await outcome(terminal, line, 0):
            return
        self._shapes.add(shape)
        for word in MEANINGFUL + PLAIN:
            for longer in longer_lines(line, word):
                if await is_passed_over(terminal, line, word, longer):
                    self.passed_over.append(longer)


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.name)
async def test_a_word_added_to_a_transcripts_line_changes_the_outcome_or_is_refused(path):
    await replay(path.read_text("utf-8"), before_line=(trial := Trial()))
    assert not trial.passed_over, "\n".join(trial.passed_over)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_word_added_to_any_actions_example_changes_the_call_or_is_refused(terminal, lang):
    """This reaches the commands that need a platform or a model, and so run in no transcript."""

    def call(line):
        try:
            read = registry.recognise(Message(terminal.origin, line))
            return read and ((call := read.parse()).action, call.arguments, type(call))
        except (Refusal, dice.DiceError):
            return None

    examples = [
        example.strip()
        for action in registry
        for example in re.split(r"\n| · ", plain(render(action.examples, lang)))
    ]
    calls = {example: first for example in examples if (first := call(example))}
    assert {action.name for action, *_ in calls.values()} == {action.name for action in registry}
    assert [
        longer
        for example, first in calls.items()
        for word in MEANINGFUL + PLAIN
        for longer in longer_lines(example, word)
        if call(longer) == first
    ] == []
