"""The doctor's check of the official API, which the console also runs before it saves the secret."""

import asyncio
from importlib import import_module
from typing import Any

from tabard.settings import Settings
from tabard.shell import Report, doctor_check, host_of
from tabard.wording import say
from tabard_qq.official.faults import BAD_LOGIN_CODES, TOKEN_PATH, UNLISTED_ADDRESS_CODE, code_in

_TIMEOUT_SECONDS = 10


@doctor_check(say("qqbot.doctor.heading"), tests=("TABARD_QQ_APP_ID", "TABARD_QQ_SECRET"))
async def check_official_api(report: Report, settings: Settings) -> None:
    """Report whether QQ takes the AppID, the secret and this machine's address. It uses up no login."""
    if not settings.qq_app_id:
        report.ok(say("qqbot.doctor.off"))
        return
    aiohttp = await asyncio.to_thread(import_module, "aiohttp")  # It is large, and many bots never need it.
    api, login = settings.qq_api, {"appId": settings.qq_app_id, "clientSecret": settings.qq_secret}
    try:
        async with aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(_TIMEOUT_SECONDS), trust_env=True
        ) as http:

            async def ask(method: str, path: str, **options: Any) -> dict[str, Any]:
                async with http.request(method, api + path, allow_redirects=False, **options) as response:
                    return dict(await response.json(content_type=None))

            answer = await ask("POST", TOKEN_PATH, json=login)
            if token := answer.get("access_token"):
                answer = await ask("GET", "/gateway/bot", headers={"Authorization": f"QQBot {token}"})
    except (aiohttp.ClientError, OSError, TypeError, ValueError) as error:
        finding = say("qqbot.doctor.unreachable", host=host_of(api), cause=type(error).__name__)
        report.fault(finding, say("qqbot.doctor.check_network"), "TABARD_QQ_API")
        return
    if "url" in answer:
        report.ok(say("qqbot.doctor.accepts"))
    elif (code := code_in(answer)) in BAD_LOGIN_CODES:
        report.fault(say("qqbot.doctor.bad_login"), say("qqbot.doctor.copy_again"), "TABARD_QQ_SECRET")
    elif code == UNLISTED_ADDRESS_CODE:
        report.fault(say("qqbot.doctor.unlisted"), say("qqbot.doctor.list_it"))
    else:
        report.fault(say("qqbot.doctor.refuses", code=code or "?"), say("qqbot.doctor.see_portal"))
