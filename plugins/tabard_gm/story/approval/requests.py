"""Requests for approval: how a call or an undo is held, who may decide it, and how it then runs."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic_core import to_jsonable_python

from tabard.actions import (
    Action,
    Button,
    Call,
    Context,
    Handler,
    Instead,
    Refusal,
    Result,
    Text,
    Trait,
    lines,
    registry,
    say,
)
from tabard.game import (
    NARRATOR,
    Change,
    Entry,
    SavedStepDice,
    Speaker,
    StepDice,
    Table,
    UserId,
    Viewer,
    accounts_of,
)
from tabard.game.collections import OPTIONS, SETTINGS
from tabard.text import clip
from tabard_gm.receipts import describe_plainly
from tabard_gm.story.approval.gains import Gain, allowance_named, gains_by
from tabard_gm.story.state import (
    TURNS,
    ApprovalRequest,
    Story,
    TurnState,
    as_narrator,
    narrator_for,
    people,
    speaking_as,
    turn_number,
)

EXPIRY_MINUTES = 60
MAX_REQUESTS = 20
MAX_REQUESTS_PER_PLAYER = 5
_NOT_HAPPENED = "This has NOT happened. It waits for approval."
UNLISTED_PREFIX = "deed "
"""What the name of an unlisted action starts with. Stored requests hold it."""

_unlisted: dict[str, Action] = {}


def unlisted_action(name: str) -> Callable[[Handler], Action]:
    """Declare an action that no door offers. Only the story runs it, usually once it is approved."""

    return lambda handler: register_unlisted(Action(UNLISTED_PREFIX + name, handler))


def register_unlisted(action: Action) -> Action:
    """Make an action that no door offers known, so that a held call of it can be approved. Return it."""
    return _unlisted.setdefault(action.name, action)


def pending(table: Table, state: TurnState) -> list[ApprovalRequest]:
    """Return the requests that have neither expired nor been undone with their turn."""
    return [
        each for each in state.requests if each.expires > table.mark.at and each.turn <= turn_number(table)
    ]


def request_approval(
    ctx: Context,
    call: Call,
    what: Text,
    *,
    gains: Sequence[Gain] = (),
    dice: SavedStepDice | None = None,
    rolled: Sequence[str] = (),
    as_narrator: bool = False,
    needs_other: bool = True,
    is_question: bool = False,
) -> Result:
    """Store a call for `/story approve`, and return the result that tells the table of it.

    Asking twice for one thing keeps the first request, and its dice.

    Args:
        what: The description for those who decide.
        gains: What the call would gain. When it runs, it may gain no more.
        dice: The dice that the call has already rolled.
        rolled: The expressions that it has rolled with them.
        as_narrator: Whether it is to run with the narrator's rights.
        needs_other: Whether someone other than the asker must approve it.
        is_question: Whether `what` is shown as it is, and not as something that was tried and held.
    """
    table, user = ctx.table, ctx.table.origin.player
    is_turn = ctx.speaker.user == NARRATOR
    arguments = to_jsonable_python(call.arguments)
    with TurnState.edit(table) as state:
        state.requests = pending(table, state)
        person = people(table, [user])
        own = [each for each in state.requests if each.user in person]
        asked = (user, call.action.name, arguments)
        request = next((r for r in own if (r.user, r.action, r.arguments) == asked), None)
        if request is None:
            if len(own) >= MAX_REQUESTS_PER_PLAYER or len(state.requests) >= MAX_REQUESTS:
                raise Refusal("approval.too_many")
            state.requests_made += 1
            request = ApprovalRequest(
                number=state.requests_made,
                user=user,
                name=table.roster.name_of(user),
                text=clip(ctx.worded(what), 500),
                action=call.action.name,
                arguments=arguments,
                dice=dice or SavedStepDice([], []),
                rolled=list(rolled),
                as_narrator=as_narrator or is_turn,
                is_admin=table.roster.is_admin(user),
                gains={gain.id: gain.amount for gain in gains},
                askers=sorted({user, *(line.user for line in state.waiting if is_turn)}),
                gainers=sorted({gain.user for gain in gains if gain.user}),
                needs_other=needs_other,
                turn=turn_number(table),
                expires=ctx.now + 60 * EXPIRY_MINUTES,
            )
            state.requests.append(request)
    how = say(f"approval.by_{who_decides(table, Story.load(table), request)}", number=request.number)
    text = lines(request.text if is_question else say("approval.held", what=request.text), how)
    data = {"held": request.number, "what": request.text, "note": _NOT_HAPPENED}
    return Result(text, data, buttons=decision_buttons([request.number]), receipt=text, discloses=True)


def decision_buttons(numbers: Iterable[int]) -> list[Button]:
    """Return a button to approve and a button to deny each of some requests."""
    return [
        Button(say(f"approval.{word}_button", number=number), registry[f"story {word}"].call(number=number))
        for number in numbers
        for word in ("approve", "deny")
    ]


def may_decide(table: Table, story: Story, request: ApprovalRequest) -> bool:
    """Whether the speaker may approve or deny a request."""
    user = table.origin.speaker.user
    match who_decides(table, story, request):
        case "keeper":
            return table.is_keeper
        case "asker":
            return is_own(table, request)
    return user in _deciders(table, story, request)


def is_own(table: Table, request: ApprovalRequest) -> bool:
    """Whether the speaker made a request, from this account or a joined one."""
    return table.origin.speaker.user in accounts_of(table.transaction, request.user)


def describe_pending(request: ApprovalRequest) -> Text:
    """Describe a request as one row of a list."""
    return say("story_status.request", number=request.number, what=request.text)


def action_of(request: ApprovalRequest) -> Action:
    """Return the action that a request holds, or refuse if its plugin is no longer loaded."""
    try:
        return _unlisted.get(request.action) or registry[request.action]
    except KeyError:
        raise Refusal("approval.outdated", number=request.number) from None


def run_approved(ctx: Context, story: Story, request: ApprovalRequest) -> Result:
    """Run a request's call for whoever asked, with the dice it had. Refuse if it gains more than approved."""
    asker = replace(ctx.table.origin, speaker=Speaker(request.user, request.name, request.is_admin))
    speaker = narrator_for(asker) if request.as_narrator else asker
    inner = speaking_as(ctx, speaker, StepDice.restored(request.dice))
    call = Call(action_of(request), request.arguments)
    try:
        result = call.run_alone(inner)
    except Refusal as refusal:
        if inner.table.has_read_secret:  # Its cause could quote one.
            raise Refusal("approval.outdated", number=request.number) from None
        raise Refusal("approval.failed", cause=refusal.phrase, number=request.number) from None
    is_measured = call.action.tool or request.action not in _unlisted
    if is_measured and not call.action.traits & (Trait.FOLLOWS_RULES | Trait.ACT | Trait.BUILDS):
        for gain in gains_by(inner, story, ctx.table.changes, request.as_narrator and bool(call.action.tool)):
            if gain.amount > max(_approved(ctx.table, request, gain), gain.limit):
                raise Refusal("approval.outdated", number=request.number)
    return result


def _approved(table: Table, request: ApprovalRequest, gain: Gain) -> float:
    """Return how much of a gain a request has shown. A stored one may give its allowance another name."""
    record = gain.id.removesuffix(gain.name)
    own = {id.removeprefix(record): each for id, each in request.gains.items() if id.startswith(record)}
    return sum(each for name, each in own.items() if gain.name in (name, allowance_named(table, name)))


def who_decides(table: Table, story: Story, request: ApprovalRequest) -> str:
    """Return who must decide a request: `keeper`, `asker` or `other`."""
    if story.is_assisted or not story.id:
        return "keeper"
    players, asker = set(story.players), people(table, [request.user])
    # One who only watched when they asked may since have joined an account that plays.
    needs_other = request.needs_other or players & asker - {request.user}
    return "other" if needs_other and players - asker else "asker"


def _deciders(table: Table, story: Story, request: ApprovalRequest) -> set[UserId]:
    """Return the players who neither asked nor gain, or failing that, those with the least stake."""
    players, asker = set(story.players), people(table, [request.user])
    non_gainers = players - people(table, request.gainers)
    impartial = non_gainers - people(table, request.askers)
    return impartial or non_gainers - asker or non_gainers or players - asker


def entry_to_undo(ctx: Context, story: Story, call: Call) -> Entry | None:
    """Return the entry that a player's `/undo` means, or None if it needs no approval.

    That is the speaker's last change or the model's, whichever is newer, unless the call names another.
    """
    table, user = ctx.table, ctx.speaker.user
    if user not in story.players and not table.may_manage:
        return None
    named, id = call.arguments.get("user_id"), call.arguments.get("entry")
    entries = []
    for author in [None] if id else [ctx.player(named)] if named else [user, NARRATOR]:
        with suppress(Refusal):  # Nothing of theirs since the story began.
            entries.append(table.ledger.last_standing(author, id))
    entry = table.ledger.newest(list(filter(None, entries)))
    collections = {change.record.collection for change in entry.changes} if entry else set()
    return None if collections <= {SETTINGS.name, OPTIONS.name} else entry


def undo_request(ctx: Context, story: Story, undo: Call, entry: Entry) -> Instead:
    """Return what holds a player's undo for approval.

    The undo is tried first, to learn who would gain by it. It runs as the narrator, since nobody else may
    touch all that a turn did.
    """
    table = ctx.table
    run_as_narrator(ctx, undo)
    wording = "approval.undo_turn" if entry.user == NARRATOR else "approval.undo"
    what = lines(say(wording, name=ctx.speaker.name), describe_public(entry.changes))
    gains = gains_by(ctx, story, table.changes)
    return Instead(partial(request_approval, call=undo, what=what, gains=gains, as_narrator=True))


def describe_public(changes: Sequence[Change]) -> Text:
    """Describe those of some changes that the whole table may see, but for the count of turns."""
    shown = [each for each in Viewer().filter(changes) if each.record.collection != TURNS.name]
    return lines(*describe_plainly(shown, 6))


def run_as_narrator(ctx: Context, call: Call) -> None:
    """Run a call with the narrator's rights, for a player who may not learn why it fails."""
    narrator = as_narrator(ctx)
    try:
        call.run_alone(narrator)
    except Refusal:
        if narrator.table.has_read_secret:  # Its cause could name one.
            raise Refusal("approval.moved_on") from None
        raise
