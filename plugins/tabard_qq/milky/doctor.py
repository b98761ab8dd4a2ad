"""The doctor's check of the Milky client, which the console also runs before it saves the address."""

from contextlib import aclosing

from tabard.settings import Settings
from tabard.shell import Report, doctor_check
from tabard.wording import say
from tabard_qq.account.client import CallFailed
from tabard_qq.milky.faults import TOKEN_SETTING, URL_SETTING, explain


@doctor_check("Milky", tests=(URL_SETTING, TOKEN_SETTING))
async def check_milky(report: Report, settings: Settings) -> None:
    """Report whether the client can be reached, takes the token, is logged in and offers its events."""
    if not settings.milky_url:
        if settings.milky_token:
            report.note(say("milky.off"), say("milky.only_token"))
        else:
            report.ok(say("milky.off"))
        return
    from tabard_qq.milky.api import Api  # Its library is large, and a bot without Milky never needs it.

    try:
        async with aclosing(Api(settings.milky_url, settings.milky_token)) as api:
            account = await api.account()
            await (await api.events()).close()
    except CallFailed as error:
        report.fault(*explain(error, settings.milky_url))
        return
    report.ok(say("milky.answers", account=str(account)))
    if not settings.milky_token:
        report.note(say("milky.no_token"), say("milky.no_token_fix"))
