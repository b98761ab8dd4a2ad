"""Turning a shortcut into the call that it stands for, and what one may do that someone else wrote."""

from collections.abc import Sequence
from functools import partial

from tabard.actions import Call, Context, Mention, Message, Refusal, Result, Role, Trait, registry
from tabard.doors import Switches, feature_in_the_way
from tabard.game import Table
from tabard.text import one_line
from tabard_extras.shortcut_store import Shortcut, find_shortcut

COMMAND = "shortcut"

_ROLLS = Trait.CHECK | Trait.SAVING_ROLL | Trait.PLAIN_ROLL
_PLAY = Trait.EDITS_SHEET | Trait.FOLLOWS_RULES | Trait.ACT | Trait.ATTACK
"""What a keeper can do to any player's character anyway."""


def written_out(table: Table, shortcut: Shortcut, words: str, mentions: Sequence[Mention] = ()) -> Message:
    """Return a shortcut's line as the speaker's message. `mentions` are those in the words that follow it."""
    shift = len(shortcut.line) + 1
    moved = tuple(Mention(user, start + shift, end + shift) for user, start, end in mentions)
    return Message(table.origin, f"{shortcut.line} {words}".rstrip(), moved)


def call_for(table: Table, name: str, words: str, mentions: Sequence[Mention] = ()) -> Call:
    """Return the call that the speaker's use of a shortcut makes.

    Raises:
        Refusal: If there is no such shortcut, or its line is no command or can't be parsed.
    """
    if not (shortcut := find_shortcut(table, name)):
        raise Refusal("shortcut.unknown", name=one_line(name, 40))
    typed = registry.recognise(message := written_out(table, shortcut, words, mentions))
    if not typed or typed.command.name == COMMAND:
        raise Refusal("shortcut.no_command", line=one_line(message.text, 60))
    call = typed.parse_at(table).at(table)
    return call.redirected(partial(_run, shortcut, call))


def _run(shortcut: Shortcut, call: Call, ctx: Context) -> Result:
    table, action = ctx.table, call.action
    if feature := feature_in_the_way(Switches.load(table), action.command, lambda: table):
        raise Refusal("feature.is_off", feature=feature)
    if shortcut.author == ctx.speaker.user:
        return call(ctx)
    not_trusted = Refusal("shortcut.not_trusted", name=shortcut.name, line=shortcut.line)
    if action.role not in (Role.ANYONE, Role.PLAYER) or Trait.BEYOND_TABLE in action.traits:
        raise not_trusted
    is_play, is_roll = action.traits & _PLAY, action.traits & _ROLLS
    if (is_roll and not is_play) or (is_play and table.roster.is_keeper(shortcut.author)):
        return call(ctx)
    # Many actions check rights only as they run, so the call is judged by what it did. A refusal undoes that.
    result = call(ctx)
    reaches_out = any(each.job or each.requests or each.files for each in result)
    if reaches_out or table.transaction.has_writes or table.has_read_secret:
        raise not_trusted
    return result
