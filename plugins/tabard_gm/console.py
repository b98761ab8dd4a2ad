"""The game master's actions in the operator's console: choosing a model, and what it has used."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from pydantic import Field

from tabard.actions import Args, Context, Result
from tabard.console import WrongField, console_action
from tabard.engine import Draft
from tabard.settings import SettingError, Settings
from tabard.shell import host_of
from tabard_gm.doctor import explain
from tabard_gm.model.budget import DAYS_KEPT, DailyUsage
from tabard_gm.model.client import model_names
from tabard_gm.model.errors import ModelError

MAX_CHARTED_TABLES = 20

PROVIDERS = [
    # Its English and Chinese names, and its OpenAI-compatible endpoint.
    ("DeepSeek", "DeepSeek 深度求索", "https://api.deepseek.com/v1"),
    ("Qwen (Alibaba Cloud)", "通义千问（阿里云百炼）", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
    ("Kimi", "Kimi 月之暗面", "https://api.moonshot.cn/v1"),
    ("GLM (Zhipu)", "智谱 GLM", "https://open.bigmodel.cn/api/paas/v4"),
    ("SiliconFlow", "硅基流动", "https://api.siliconflow.cn/v1"),
    ("OpenAI", "OpenAI", "https://api.openai.com/v1"),
    ("Anthropic", "Anthropic", "https://api.anthropic.com/v1"),
    ("Gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    ("OpenRouter", "OpenRouter", "https://openrouter.ai/api/v1"),
    ("Ollama, on the bot's machine", "Ollama（本机）", "http://127.0.0.1:11434/v1"),
]


class Endpoint(Args):
    """An endpoint, and its key if that is not the saved one."""

    address: str = Field(max_length=4_000)
    key: str = Field("", max_length=4_000)


class Day(Args):
    """A date such as 2027-01-31, or nothing for all the days that are kept."""

    day: str = Field("", max_length=10)


@console_action("model providers")
def list_providers(ctx: Context, args: Args) -> Result:
    """List the providers whose endpoints are known."""
    is_chinese = ctx.table.origin.chat.lang == "zh"
    return Result(data=[{"name": zh if is_chinese else en, "address": url} for en, zh, url in PROVIDERS])


@console_action("model names")
async def list_models(draft: Draft, args: Endpoint) -> Result:
    """List the models that an endpoint offers. The saved key is sent only to the saved address."""
    saved, address = draft.engine.settings, args.address.strip().rstrip("/")
    key = args.key.strip() or (saved.llm_api_key if address == saved.llm_base_url else None)
    given = {"TABARD_LLM_BASE_URL": address, "TABARD_LLM_API_KEY": key or "", "TABARD_LLM_MODEL": "any"}
    try:
        return Result(data=[*await model_names(Settings.read(given))])
    except SettingError as error:
        raise WrongField(error.name, f"console.wrong.{error.name}") from None
    except ModelError as error:
        finding, fix, setting = explain(error, host_of(address))
        raise WrongField(setting, "model_check.unlisted", finding=finding, fix=fix) from None


@console_action("model usage")
def show_usage(ctx: Context, args: Day) -> Result:
    """Give the tokens that were used on each recent day, and by each table on one of them or on all."""
    stored, today = DailyUsage.all(ctx.table), date.fromtimestamp(ctx.now)
    dates = [(today - timedelta(ago)).isoformat() for ago in reversed(range(DAYS_KEPT))]
    days = {day: Counter(stored[day].tables if day in stored else ()) for day in dates}
    tables = Counter[str]()
    for day, used in days.items():
        tables.update(used if args.day in ("", day) else ())
    named = [(id, tokens) for id, tokens in tables.most_common() if id and tokens][:MAX_CHARTED_TABLES]
    data: dict[str, Any] = {
        "days": [{"day": day, "tokens": used.total()} for day, used in days.items()],
        "tables": [{"table": id, "tokens": tokens} for id, tokens in named],
        "others": tables.total() - sum(tokens for _, tokens in named),
        "budget": ctx.settings.llm_total_budget,
    }
    return Result(data=data)
