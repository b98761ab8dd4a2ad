"""`/pay`, which changes a user, a group and a ledger at once."""

from tabard.actions import Args, Context, Result, action, load_wording
from tabard.store import model

load_wording(__file__)


@action("pay")
def pay(ctx: Context, args: Args) -> Result:
    purse, pot = ctx.record("user").add("gold", -1), ctx.record("group").add("pot", 1)
    if "era" not in ctx.record("group").peek_all():
        ctx.record("group").set("era", model.FORMAT)  # Each migration adds one.
    return Result(f"gold {purse.after} pot {pot.after}")
