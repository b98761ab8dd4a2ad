"""`/gm`."""

from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import Args, Call, Context, Line, Refusal, Result, Spoken, action, syntax
from tabard_gm.assistant import assist

MAX_TEXT_LENGTH = 4_000


class Ask(Args):
    text: Annotated[str, Spoken] = Field(max_length=MAX_TEXT_LENGTH)


@action("gm", rank=40)
def ask(ctx: Context, args: Ask) -> Result:
    if not ctx.settings.llm_model:
        raise Refusal("gm.no_model")
    if not args.text.strip():
        raise Refusal("gm.nothing_said", examples=ask.examples)
    return Result(job=partial(assist, text=args.text))


@syntax("gm", addressed=True)
def read_gm(line: Line) -> Call:
    return ask.call(text=line.rest())
