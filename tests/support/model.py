"""An OpenAI-compatible endpoint on loopback that answers from a script."""

import json

from aiohttp import web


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


class ScriptedModel:
    """Each step is a response body, an aiohttp response, or an async function that gives either."""

    def __init__(self):
        self.script = []
        self.otherwise = None
        """A function from a request to the step for it, for when the script has run out."""
        self.requests = []
        self.headers = []

    async def start(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self.settings = {"TABARD_LLM_BASE_URL": url, "TABARD_LLM_MODEL": "scripted"}
        return self

    async def close(self):
        await self._runner.cleanup()

    @property
    def tool_results(self):
        """What the tools told the model, as of its last request."""
        return [json.loads(m["content"]) for m in self.requests[-1]["messages"] if m["role"] == "tool"]

    async def _complete(self, request):
        self.requests.append(body := await request.json())
        self.headers.append(request.headers)
        if problem := _problem(body["messages"]):
            return web.json_response({"error": {"message": problem}}, status=400)
        step = self.script.pop(0) if self.script or not self.otherwise else self.otherwise(body)
        if callable(step):
            step = await step()
        return step if isinstance(step, web.StreamResponse) else web.json_response(step)


def _problem(messages):
    """What strict providers refuse in a history."""
    waiting, ids = [], []
    for position, message in enumerate(messages):
        if message["role"] == "tool":
            if not waiting or waiting.pop(0) != message["tool_call_id"]:
                return "a result without its call"
            continue
        if waiting or (message["role"] == "system") != (position == 0):
            return "a message out of place"
        if not message.get("content") and not message.get("tool_calls"):
            return "an empty message"
        for tool_call in message.get("tool_calls", []):
            if not tool_call["id"] or tool_call["id"] in ids:
                return "a missing or repeated id"
            if not isinstance(json.loads(tool_call["function"]["arguments"]), dict):
                return "arguments that are no object"
            ids.append(tool_call["id"])
            waiting.append(tool_call["id"])
    return "a call without its result" if waiting else None
