"""An OpenAI-compatible endpoint on loopback that answers from a script, as strictly as the providers."""

import json
from copy import deepcopy

from aiohttp import web

from tests.support.providers import Broken, Refused, Strict


def says(content, finish="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return {
        "id": "1",
        "object": "chat.completion",
        "choices": [{"message": message, "finish_reason": finish}],
    }


def call(name, /, raw=None, id="call_0", **arguments):
    encoded = json.dumps(arguments) if raw is None else raw
    return {"id": id, "type": "function", "function": {"name": name, "arguments": encoded}}


def calls(*tool_calls, finish="tool_calls", **fields):
    return says(None, finish, tool_calls=list(tool_calls), **fields)


def failure(status, body="{}", **headers):
    async def respond():
        return web.Response(status=status, text=body, headers=headers, content_type="application/json")

    return respond


def player(tool, **arguments):
    """For `otherwise`: a model that makes one call in each turn, in either mode, and then says it is done.

    Where a story asks only for a kind, it takes the call's `delta` as damage.
    """

    def answer(request):
        has_result = len(request["messages"]) > 2 or "No more tools" in request["messages"][-1]["content"]
        if "which kind of thing the player does" in request["messages"][0]["content"]:
            return says(json.dumps({"reply": {"kind": "hurt", "damage": arguments.get("delta", "0")}}))
        if "\n\nTools:\n" in request["messages"][0]["content"]:
            acting = {"kind": "other", "calls": [{"tool": tool, **arguments}]}
            return says(
                json.dumps({"reply": {"kind": "outcome", "say": "It is done."} if has_result else acting})
            )
        return (
            calls(call(tool, **arguments)) if "tools" in request and not has_result else says("It is done.")
        )

    return answer


class ScriptedModel:
    """Each step is a response body, an aiohttp response, or an async function that gives either."""

    def __init__(self):
        self.provider = Strict()
        self.refusals = []
        """What the provider refused by a rule of its own."""
        self.broken_rules = []
        self.script = []
        self.otherwise = None
        """A function from a request to the step for it, for when the script has run out."""
        self.requests = []
        self.headers = []

    async def start(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/v1/models", self._list)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self.settings = {"TABARD_LLM_BASE_URL": url, "TABARD_LLM_MODEL": "scripted"}
        return self

    async def close(self):
        await self._runner.cleanup()
        assert not self.broken_rules, "The bot sent a request that providers refuse."

    @property
    def tool_results(self):
        """What the tools told the model, as of its last request."""
        return tool_results_in(self.requests[-1])

    async def _list(self, request):
        self.headers.append(request.headers)
        return web.json_response({"object": "list", "data": [{"id": "scripted", "object": "model"}]})

    async def _complete(self, request):
        self.requests.append(body := await request.json())
        self.headers.append(request.headers)
        try:
            self.provider.check(body)
        except Refused as refusal:
            (self.broken_rules if isinstance(refusal, Broken) else self.refusals).append(str(refusal))
            return web.json_response(refusal.body, status=refusal.status)
        step = self.script.pop(0) if self.script or not self.otherwise else self.otherwise(body)
        if callable(step):
            step = await step()
        if isinstance(step, web.StreamResponse):
            return step
        return web.json_response(self.provider.answer(body, deepcopy(step)) if step.get("choices") else step)


def tool_results_in(request):
    """A result may have a word to the model after it."""
    results = (message["content"] for message in request["messages"] if message["role"] == "tool")
    return [json.JSONDecoder().raw_decode(result)[0] for result in results]
