"""`/secret`: what only the keepers know. The core answers privately once a call has touched the record."""

from dataclasses import replace

from tabard.actions import (
    NOT_IN_STORIES,
    Context,
    RecordArgs,
    Refusal,
    Result,
    Role,
    Trait,
    Value,
    action,
    describe_value,
    lines,
    report,
    say,
)
from tabard.game import MISSING, Change, Json, Record
from tabard.game.collections import SECRETS
from tabard.game.records.values import check_key
from tabard.text import one_line

_MAX_ROWS = 60


class SecretArgs(RecordArgs):
    """The arguments of an action on the campaign's secrets."""

    def record(self, ctx: Context) -> Record:
        """Return the record of the secrets."""
        return ctx.table.record(SECRETS)


class SecretName(SecretArgs):
    """The name of a secret."""

    # Not a `Key`, which is checked before the handler runs and so would be refused aloud.
    name: str

    def edited_key(self) -> str | None:
        """Return the secret's name."""
        return self.name.strip()


class NewSecret(SecretName):
    """The name and the value of a secret."""

    value: Value


@action(
    "secret list",
    aliases=["ls"],
    role=Role.KEEPER,
    tool="secret_list",
    default=True,
    rank=705,
    traits=Trait.READS_ONLY | Trait.VERSIONED,
    toolset=NOT_IN_STORIES,
)
def list_secrets(ctx: Context, args: SecretArgs) -> Result:
    """Give every secret."""
    secrets = _secrets(ctx).read_all()
    rows = [f"{name} = {describe_value(value, 60)}" for name, value in list(secrets.items())[:_MAX_ROWS]]
    rest = say("campaign.more", count=len(secrets) - len(rows)) if len(secrets) > len(rows) else ""
    return Result(lines(*rows, rest) or say("secret.none"), secrets)


@action(
    "secret set",
    role=Role.KEEPER,
    tool="secret_write",
    traits=Trait.BOOKKEEPING | Trait.VERSIONED,
    toolset=NOT_IN_STORIES,
)
def write(ctx: Context, args: NewSecret) -> Result:
    """Store a fact that the players must not know yet."""
    change = _store(_secrets(ctx), args.name.strip(), args.value)
    reminder = say("secret.typed_in_group") if ctx.table.origin.is_overheard else ""
    return report(ctx, {"name": change.key}, lines(say("secret.kept", name=change.key), reminder))


@action("secret get", role=Role.KEEPER, tool="secret_read", only_reads=True, toolset=NOT_IN_STORIES)
def read(ctx: Context, args: SecretName) -> Result:
    """Read one secret in full."""
    name, value = _find(ctx, args.name)
    return Result(say("secret.value", name=name, value=describe_value(value)), {"name": name, "value": value})


@action("secret del", aliases=["delete", "rm"], role=Role.KEEPER, traits=Trait.BOOKKEEPING | Trait.VERSIONED)
def delete(ctx: Context, args: SecretName) -> Result:
    """Delete a secret."""
    name, _ = _find(ctx, args.name)
    _secrets(ctx).delete(name)
    return report(ctx, {"deleted": name}, say("secret.deleted", name=name))


@action("secret reveal", role=Role.KEEPER, tool="secret_reveal", toolset=NOT_IN_STORIES)
def reveal(ctx: Context, args: SecretName) -> Result:
    """Show a secret to the whole table. Only once the characters have found it out in play."""
    name, value = _find(ctx, args.name)
    if ctx.table.state.has(name):
        raise Refusal("secret.key_taken", name=name)
    _secrets(ctx).delete(name)
    _store(ctx.table.state, name, value)
    told = say("secret.revealed", name=name, value=describe_value(value))
    aside = say("secret.revealed_aside", name=name) if ctx.table.origin.chat.is_aside else ""
    return replace(
        report(ctx, {"name": name, "value": value}, lines(told, aside)), receipt=told, discloses=True
    )


def _secrets(ctx: Context) -> Record:
    ctx.table.has_read_secret = True  # Even the refusal of a malformed name repeats that name.
    return ctx.table.record(SECRETS)


def _store(record: Record, name: str, value: Json) -> Change:
    """Write a value under a name, which may be a path into an object or a list that is there.

    Dots make no new object, since it would be revealed whole. A dot before a space is only punctuation, as in
    `Mr. Black`.
    """
    check_key(name)
    parent = record.read(name.partition(".")[0])
    is_path = record.has(name) or (isinstance(parent, dict | list) and ". " not in name)
    return record.set(name, value) if is_path else record.set_whole(name, value)


def _find(ctx: Context, name: str) -> tuple[str, Json]:
    secrets = _secrets(ctx)
    if (value := secrets.get(name.strip())) is MISSING:
        raise Refusal("secret.unknown", name=one_line(name, 64))
    return secrets.spelling(name.strip()), value
