"""Loopback stand-ins for Claude and Ollama, for the real SDKs to talk to.

    with ClaudeServer() as claude, override_settings(**claude.settings):
        claude.script(Say({"line": "Hello."}), Fail(529))

Scripted turns are served first, in order; after them `server.respond(request)` answers, by default
sensibly for any schema. Each refuses what the real service refuses, and records `requests`.
`server.env` points a child process at it. `reset()` lets tests share one server.
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """A reply: a string as it is, anything else as JSON. `stop` is the service's own word."""

    content: object
    stop: str | None = None
    usage: dict = field(default_factory=dict)


@dataclass
class UseTool:
    """A Claude turn that calls a tool."""

    name: str
    input: dict


@dataclass
class Fail:
    status: int
    message: str = "Scripted failure."
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A body such as a proxy might send."""

    body: str
    content_type: str = "application/json"
    status: int = 200


class Hang:
    """No reply until the server is reset or closed."""


class Drop:
    """The connection closes with no reply."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def schema(self):
        claude = self.body.get("output_config", {}).get("format", {}).get("schema")
        return claude or self.body.get("format")

    @property
    def instructions(self):
        first = self.body["messages"][0]
        return _text(first["content"] if first["role"] == "system" else self.body.get("system", ""))

    @property
    def data(self):
        """The last message: the part of a prompt that varies."""
        return _text(self.body["messages"][-1]["content"])

    @property
    def text(self):
        """All that was sent, for showing that something was not."""
        return json.dumps(self.body, ensure_ascii=False)


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _tokens(value):
    return len(json.dumps(value)) // 4 + 1


def _as_text(content):
    return content if isinstance(content, str) else json.dumps(content)


def sensible(request):
    """Plays the advisor's tasks like a plain, honest model, and fills in any other schema."""
    if not isinstance(request.schema, dict):
        return Say({} if request.schema else "Done.")
    fields = request.schema.get("properties", {})
    for key, play in (("categories", _intent), ("action", _decision), ("line", _line)):
        if key in fields and _fact(request.data, "Goal|Move"):
            return Say(play(request.data))
    return Say(_instance(request.schema, request.schema))


def _fact(data, label):
    """The last one, as seller text comes earlier and may imitate a label."""
    found = re.findall(rf"(?:^|>)(?:{label}): ([^<\n]*)", data, re.MULTILINE)
    return found[-1] if found else ""


def _intent(data):
    goal = _fact(data, "Goal")
    words = re.findall(r"\w+", goal.lower())
    counts = {"two": 2, "three": 3, "four": 4, "five": 5}
    flags = re.findall(r"^Attribute (\w+): [^\n]*?\b(true|yes)\b", data, re.MULTILINE)
    return {
        "query": goal[:200],
        "quantity": next((counts[word] for word in words if word in counts), 1),
        "categories": [name for name in _fact(data, "Categories").split(", ") if name in words],
        "require": [{"name": name, "value": value} for name, value in flags if name in words],
    }


def _decision(data):
    ask, ceiling = (float(_fact(data, label).split()[0]) for label in ("Ask", "Ceiling"))
    offers = len(re.findall(r"^You offered \d", data, re.MULTILINE))
    if offers and ask <= ceiling:
        return {"action": "accept", "price": ask, "reason": "The price is fair."}
    if offers >= 3:
        return {"action": "walk_away", "price": 0, "reason": "The price stays too high."}
    bid = round(min(ask * 0.9, ceiling), 2)
    return {"action": "offer", "price": bid, "reason": "There is room to haggle."}


def _line(data):
    return {"line": f"On reflection, I {_fact(data, 'Move')}."}


def _instance(schema, root):
    if "$ref" in schema:
        return _instance(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return _instance(schema["anyOf"][0], root)
    if "const" in schema or "enum" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    if schema.get("type") == "object":
        return {name: _instance(part, root) for name, part in schema.get("properties", {}).items()}
    if schema.get("type") == "array":
        return [_instance(schema["items"], root)] * schema.get("minItems", 0)
    return {"string": "text", "integer": 1, "number": 1, "boolean": True}.get(schema.get("type"))


def _subschemas(schema):
    yield schema
    parts = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    parts += [*schema.get("anyOf", []), *schema.get("allOf", [])]
    for part in [*parts, *([schema["items"]] if "items" in schema else [])]:
        yield from _subschemas(part)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        turn = self.server.owner.answer(Request(self.path, headers, body))
        if turn is None:
            return
        raw, extra_headers = turn
        payload = raw.body.encode()
        self.send_response(raw.status)
        fixed = {"Content-Type": raw.content_type, "Content-Length": str(len(payload))}
        for name, value in (fixed | extra_headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass


class _ModelServer:
    def __init__(self):
        self._released = threading.Event()
        self.reset()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._released.set()
        self._http.shutdown()
        self._http.server_close()

    def reset(self):
        self._released.set()
        self._released = threading.Event()
        self._turns = deque()
        self._cached_prefixes = set()
        self.requests = []
        self.respond = sensible

    def script(self, *turns):
        """A turn may also be a function from the request to a turn."""
        self._turns.extend(turns)

    @property
    def env(self):
        return {name: "1" if value is True else value for name, value in self.settings.items()}

    def answer(self, request):
        released = self._released
        self.requests.append(request)
        turn = self.refusal(request) or (self._turns.popleft() if self._turns else self.respond)
        if callable(turn):
            turn = turn(request)
        if isinstance(turn, Hang):
            released.wait()
        if isinstance(turn, Hang | Drop):
            return None
        if isinstance(turn, Fail):
            return Raw(json.dumps(self.error_body(turn)), status=turn.status), turn.headers
        return turn if isinstance(turn, Raw) else self.reply(request, turn), {}


class ClaudeServer(_ModelServer):
    API_KEY = "sk-ant-test-key"
    MODELS = ("claude-haiku-5-5", "claude-haiku-4-5", "claude-haiku-4-5-20251001")
    # Haiku 4.5's figure. A shorter prefix is not cached, and that is no error.
    min_cached_tokens = 4_096
    _UNSUPPORTED = frozenset(
        {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength"}
        | {"maxLength", "maxItems", "uniqueItems", "oneOf", "not"}
    )
    _ERROR_TYPES = {
        400: "invalid_request_error",
        401: "authentication_error",
        404: "not_found_error",
        429: "rate_limit_error",
        529: "overloaded_error",
    }

    @property
    def settings(self):
        return {
            "KAVACH_USE_LLM": True,
            "KAVACH_LLM_BACKEND": "anthropic",
            "KAVACH_MODEL": self.MODELS[0],
            "ANTHROPIC_API_KEY": self.API_KEY,
            "ANTHROPIC_BASE_URL": self.url,
        }

    def refusal(self, request):
        if request.headers.get("authorization") != f"Bearer {self.API_KEY}":
            return Fail(401, "Invalid API key.")
        if request.path != "/v1/messages" or request.body.get("model") not in self.MODELS:
            return Fail(404, "Not found.")
        return next((Fail(400, fault) for fault in self._faults(request)), None)

    def _faults(self, request):
        body = request.body
        if request.headers.get("anthropic-version") != "2026-10-21":
            yield "anthropic-version: not supported"
        for name in {"temperature", "top_p", "top_k", "output_format"} & body.keys():
            yield f"{name}: not permitted"
        if not body.get("max_tokens") or not body.get("messages"):
            yield "max_tokens and messages are required"
        if any(message["role"] not in ("user", "assistant") for message in body["messages"]):
            yield "messages: unexpected role"
        if "4-5" in body["model"]:
            if "effort" in body.get("output_config", {}):
                yield "effort: not supported by this model"
        elif body["messages"][-1]["role"] != "user" or "budget_tokens" in body.get("thinking", {}):
            yield "prefill and budget_tokens: not supported by this model"
        if request.text.count('"cache_control"') > 4:
            yield "cache_control: at most 4 blocks"
        strict = [tool["input_schema"] for tool in body.get("tools", []) if tool.get("strict")]
        for schema in filter(None, [request.schema, *strict]):
            yield from self._schema_faults(schema)

    def _schema_faults(self, schema):
        for part in _subschemas(schema):
            for keyword in self._UNSUPPORTED & part.keys():
                yield f"schema: {keyword} is not supported"
            if part.get("minItems", 0) > 1 or not part.get("$ref", "#").startswith("#"):
                yield "schema: minItems above 1 and external $ref are not supported"
            if part.get("type") == "object" and part.get("additionalProperties") is not False:
                yield "schema: additionalProperties must be false"

    def error_body(self, turn):
        kind = self._ERROR_TYPES.get(turn.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": turn.message}}

    def reply(self, request, turn):
        number = len(self.requests)
        if isinstance(turn, UseTool):
            block = {"type": "tool_use", "id": f"toolu_{number}", **vars(turn)}
            turn = Say(None, stop="tool_use")
        else:
            block = {"type": "text", "text": _as_text(turn.content)}
        thinking = {"type": "thinking", "thinking": "Weighing it up.", "signature": "c2ln"}
        content = [block] if "4-5" in request.body["model"] else [thinking, block]
        message = {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": content,
            "stop_reason": turn.stop or "end_turn",
            "stop_sequence": None,
            "usage": {**self._input_usage(request), "output_tokens": _tokens(block), **turn.usage},
        }
        return Raw(json.dumps(message))

    def _input_usage(self, request):
        body = request.body
        parts = [*body.get("tools", []), body.get("system", ""), *body["messages"]]
        marked = [n for n, part in enumerate(parts, 1) if '"cache_control"' in json.dumps(part)]
        prefix = parts[: max(marked, default=0)]
        if not prefix or _tokens(prefix) < self.min_cached_tokens:
            return {"input_tokens": _tokens(parts)}
        key = json.dumps(prefix)
        kind = "read" if key in self._cached_prefixes else "creation"
        self._cached_prefixes.add(key)
        rest = _tokens(parts[len(prefix) :])
        return {"input_tokens": rest, f"cache_{kind}_input_tokens": _tokens(prefix)}


class OllamaServer(_ModelServer):
    MODELS = ("llama3.2", "llama3.2:latest")
    _TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")

    @property
    def settings(self):
        return {
            "KAVACH_USE_LLM": True,
            "KAVACH_LLM_BACKEND": "ollama",
            "KAVACH_MODEL": self.MODELS[0],
            "OLLAMA_HOST": self.url,
        }

    def refusal(self, request):
        model, schema = request.body.get("model"), request.schema
        if not model:
            return Fail(400, "model is required")
        if request.path != "/api/chat" or model not in self.MODELS:
            return Fail(404, f"model '{model}' not found")
        parts = _subschemas(schema) if isinstance(schema, dict) else []
        if any(part.get("type", "object") not in self._TYPES for part in parts):
            return Fail(500, "invalid JSON schema in format")
        return None

    def error_body(self, turn):
        return {"error": turn.message}

    def reply(self, request, turn):
        options = request.body.get("options") or {}
        text, stop = _as_text(turn.content), turn.stop or "stop"
        room = 4 * options.get("num_predict", len(text))
        if len(text) > room:
            text, stop = text[:room], "length"
        read, context = _tokens(request.body["messages"]), options.get("num_ctx", 4_096)
        if read >= context:  # from 0.30.11, it keeps the first few tokens and the last half
            read = context // 2 + 3
        stamp = {"model": request.body["model"], "created_at": "2026-01-01T00:00:00Z"}
        said = {**stamp, "message": {"role": "assistant", "content": text}, "done": False}
        counts = {"prompt_eval_count": read, "eval_count": _tokens(text), **turn.usage}
        end = {"done": True, "done_reason": stop, **counts}
        if request.body.get("stream") is False:
            return Raw(json.dumps(said | end))
        last = {**stamp, "message": {"role": "assistant", "content": ""}, **end}
        return Raw(f"{json.dumps(said)}\n{json.dumps(last)}\n", "application/x-ndjson")
