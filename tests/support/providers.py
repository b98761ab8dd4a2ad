"""What model providers refuse, and how each answers, going by their documentation and bug reports.

`Strict` holds every rule that one request can meet for all of them. Each subclass adds a provider's own.
"""

import json
import re
from itertools import pairwise

_FIELDS = {"model", "messages", "tools", "response_format", "max_tokens", "max_completion_tokens"}
_MESSAGE_FIELDS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "tool": {"role", "content", "tool_call_id"},
}
# Gemma's template wants users and assistants in turn, and Mistral no user after a tool's result.
_MAY_FOLLOW = {"system": {"user"}, "user": {"assistant"}, "assistant": {"user", "tool"}}
_MAY_FOLLOW["tool"] = {"tool", "assistant"}
_KEYWORDS = {"type", "description", "enum", "minimum", "maximum", "items", "properties", "required"}
_TYPES = {"string", "integer", "number", "boolean", "array", "object"}


class Refused(Exception):
    def __init__(self, message, status=400, code=None):
        super().__init__(message)
        self.status = status
        self.body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}


class Broken(Refused):
    """A request that no feature may ever send. It fails the test, whatever the bot makes of the answer."""


def require(is_so, fault):
    if not is_so:
        raise Broken(fault)


class Strict:
    host = None
    own_fields = frozenset()

    def __init__(self):
        self._sent_fields = {"role", "content", "tool_calls"}

    def check(self, request):
        unknown = request.keys() - _FIELDS - self.own_fields
        require(not unknown, f"Unrecognized request argument supplied: {unknown}")
        require(not request.keys() >= {"max_tokens", "max_completion_tokens"}, "two output limits")
        self._check_roles(request["messages"])
        self._check_calls(request["messages"])
        self._check_history(request)
        if "tools" in request:
            self._check_tools(request["tools"])
        if format := request.get("response_format"):
            schema = format["json_schema"]["schema"]
            require(schema.get("type") == "object" and "anyOf" not in schema, "a root that is no object")

    def answer(self, request, body):
        """Adds what DeepSeek and Gemini want to see again."""
        message = body["choices"][0].get("message") or {}
        message.setdefault("reasoning_content", "Let me think.")
        for call in message.get("tool_calls") or []:
            call.setdefault("extra_content", {"google": {"thought_signature": "signed"}})
        self._sent_fields |= message.keys()
        return body

    def _check_roles(self, messages):
        roles = [message["role"] for message in messages]
        require(roles[0] == "system" and roles[-1] in ("user", "tool"), f"roles {roles}")
        require(all(then in _MAY_FOLLOW[role] for role, then in pairwise(roles)), f"roles {roles}")
        for message in messages:
            allowed = _MESSAGE_FIELDS.get(message["role"], self._sent_fields)
            require(message.keys() <= allowed, f"Extra inputs are not permitted: {message.keys() - allowed}")
            require((message.get("content") or "").strip() or message.get("tool_calls"), "an empty message")

    def _check_calls(self, messages):
        waiting, ids = [], set()
        for message in messages:
            if message["role"] == "tool":
                require(waiting and waiting.pop(0) == message["tool_call_id"], "a result without its call")
                continue
            require(not waiting, "a call without its result")
            for call in message.get("tool_calls", []):
                require(call["id"] and call["id"] not in ids, "a missing or repeated id")
                require(isinstance(json.loads(call["function"]["arguments"]), dict), "bad arguments")
                ids.add(call["id"])
                waiting.append(call["id"])
        require(not waiting, "a call without its result")

    def _check_history(self, request):
        for message in (each for each in request["messages"] if each["role"] == "assistant"):
            calls = message.get("tool_calls", [])
            require("tools" in request or not calls, "toolConfig must be defined when using toolUse blocks")
            require("tools" not in request or "reasoning_content" in message, "reasoning must be passed back")
            require(all("extra_content" in call for call in calls), "a call is missing a thought_signature")

    def _check_tools(self, tools):
        names = [tool["function"]["name"] for tool in tools]
        require(0 < len(set(names)) == len(names) <= 128, "no tools, too many, or one twice")
        for tool in tools:
            function = tool["function"]
            require(
                tool["type"] == "function" and function.keys() == {"name", "description", "parameters"}, tool
            )
            require(re.fullmatch(r"[a-z][a-z0-9_]{0,63}", function["name"]), function["name"])
            require(0 < len(function["description"]) <= 1024, f"{function['name']}'s description")
            require(function["parameters"].get("type") == "object", f"{function['name']}'s parameters")
            self._check_schema(function["name"], function["parameters"])

    def _check_schema(self, name, schema):
        kind, properties = schema.get("type"), schema.get("properties", {})
        require(kind in _TYPES and schema.keys() <= _KEYWORDS, f"Invalid schema for {name}: {schema}")
        require(kind != "object" or "properties" in schema, f"{name}: object schema missing properties")
        require(kind != "array" or "items" in schema, f"{name}: array schema missing items")
        require(all(isinstance(each, str) and each for each in schema.get("enum", ())), f"{name}'s enum")
        require(set(schema.get("required", ())) <= properties.keys(), f"{name} requires what it lacks")
        for inner in [*properties.values(), *([schema["items"]] if kind == "array" else [])]:
            self._check_schema(name, inner)


class OpenAI(Strict):
    """A model that doesn't reason, such as gpt-4o. It knows no `reasoning_effort`."""

    host = "api.openai.com"


class OpenAIReasoning(OpenAI):
    own_fields = frozenset({"reasoning_effort"})

    def check(self, request):
        super().check(request)
        if "max_tokens" in request:
            raise Refused(
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
                code="unsupported_parameter",
            )
        if "tools" in request and request.get("reasoning_effort") != "none":
            raise Refused(
                "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )


class DeepSeek(Strict):
    host = "api.deepseek.com"
    own_fields = frozenset({"thinking"})

    def check(self, request):
        super().check(request)
        require("max_completion_tokens" not in request, "DeepSeek would pass over this limit")
        if "response_format" in request:
            raise Refused("This response_format type is unavailable now")


class Qwen(Strict):
    """One of the open models, which think by default and only when they stream."""

    host = "dashscope.aliyuncs.com"
    own_fields = frozenset({"enable_thinking"})

    def check(self, request):
        super().check(request)
        self.check_thinking(request.get("enable_thinking", True))

    def check_thinking(self, is_on):
        if is_on:
            raise Refused("parameter.enable_thinking must be set to false for non-streaming calls")


class QwenThinking(Qwen):
    def check_thinking(self, is_on):
        if not is_on:
            raise Refused("The value of the enable_thinking parameter is restricted to True.")


class Gemini(Strict):
    host = "generativelanguage.googleapis.com"

    def answer(self, request, body):
        """Its calls may have no ids, and its thoughts are counted only in the total."""
        for call in body["choices"][0]["message"].get("tool_calls", []):
            call["id"] = ""
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 3110}
        return {**super().answer(request, body), "usage": usage}


class Anthropic(Strict):
    """It takes `response_format` and passes it over, so JSON comes with chatter around it."""

    host = "api.anthropic.com"

    def answer(self, request, body):
        message = body["choices"][0]["message"]
        if "response_format" in request:
            message["content"] = f"Here it is:\n```json\n{message['content']}\n```"
        return super().answer(request, body)


class Local(Strict):
    """A server with a context of a set size, which counts a prompt's tokens truly."""

    def __init__(self, context=16_384, calls_tools=True):
        super().__init__()
        self.context, self.calls_tools = context, calls_tools

    def check(self, request):
        super().check(request)
        if "tools" in request and not self.calls_tools:
            raise Refused(self.no_tools)

    def answer(self, request, body):
        read = self.tokens_read(request)
        usage = {"prompt_tokens": read, "completion_tokens": 20, "total_tokens": read + 20}
        return {**super().answer(request, body), "usage": usage}

    def tokens_read(self, request):
        text = json.dumps([request.get("tools"), request["messages"]], ensure_ascii=False)
        return len(text.encode()) // 4


class Ollama(Local):
    no_tools = "registry.ollama.ai/library/gemma3:4b does not support tools"

    def answer(self, request, body):
        return {**super().answer(request, body), "system_fingerprint": "fp_ollama"}

    def tokens_read(self, request):
        """It reports no error. It drops the oldest messages, and then cuts whatever is still too long."""
        system, *rest = request["messages"]
        while (read := super().tokens_read({**request, "messages": [system, *rest]})) > self.context:
            if len(rest) == 1:
                return self.cut_size()
            del rest[0]
        return read

    def cut_size(self):
        return self.context // 2 + 2


class OlderOllama(Ollama):
    def cut_size(self):
        return self.context


class OllamaWithLlama3(Ollama):
    """Its template shows the tools only when the user has the last word."""

    def tokens_read(self, request):
        is_shown = request["messages"][-1]["role"] == "user"
        return super().tokens_read(request if is_shown else {**request, "tools": None})


class LlamaCpp(Local):
    no_tools = "tools param requires --jinja flag"

    def check(self, request):
        super().check(request)
        if (read := self.tokens_read(request)) > self.context:
            refusal = Refused(f"request ({read} tokens) exceeds the available context size", code=400)
            refusal.body["error"]["type"] = "exceed_context_size_error"
            raise refusal


class VLLM(Local):
    no_tools = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'

    def check(self, request):
        super().check(request)
        read, limit = self.tokens_read(request), request.get("max_tokens", 0)
        if read + limit > self.context:
            raise Refused(
                f"'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum "
                f"context length is {self.context} tokens and your request has {read} input tokens."
            )


HOSTED = [OpenAI, OpenAIReasoning, DeepSeek, Qwen, QwenThinking, Gemini, Anthropic]
LOCAL = [Ollama, OlderOllama, OllamaWithLlama3, LlamaCpp, VLLM]
