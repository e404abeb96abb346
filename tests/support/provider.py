"""A server on loopback that replies as Anthropic's, OpenAI's, Gemini's and Ollama's do."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STALL = "…"
"""In a reply's text: send what precedes this, and then nothing until the test ends."""


@dataclass
class Ended:
    """A reply, and how it ends: `normal`, `length`, `refusal`, `filter`, `error`, `malformed`,
    `dropped` (the stream just closes) or `overloaded` (an error in the stream)."""

    reply: object
    how: str = "normal"

    @property
    def name(self):
        return None if isinstance(self.reply, str) else self.reply["name"]

    @property
    def text(self):
        """The text, or a call's arguments. Those of a broken call lack their end."""
        if not self.name:
            return self.reply
        whole = json.dumps(self.reply["args"])
        return whole[:-4] if self.how in ("length", "malformed", "dropped") else whole

    @property
    def pieces(self):
        return [self.text[start : start + 5] for start in range(0, len(self.text), 5)]


@dataclass
class Raw:
    """A body with the status 200, of which the headers may promise a greater `length`."""

    text: str
    kind: str = "application/json"
    length: int | None = None


class Provider(ThreadingHTTPServer):
    """A reply is text, a `call(...)`, an `Ended`, a `Raw`, a tuple of an HTTP status, a message and
    maybe headers and more of the error, or a function that makes one from the request's body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = []
        self.bodies = []
        self.paths = []
        self.headers = []
        self.ended = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        self.server.bodies.append(body)
        self.server.paths.append(path)
        self.server.headers.append(self.headers)
        reply = self.server.replies.pop(0)
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Raw):
            self.begin(200, reply.kind, {"Content-Length": reply.length or len(reply.text)})
            self.send(reply.text)
            return
        if isinstance(reply, tuple):
            status, message, headers = (*reply, {"X-Should-Retry": "false"})[:3]
            error = {"type": "error", "code": status, "message": message}
            error.update(*reply[3:])
            self.begin(status, "application/json", headers)
            self.send(json.dumps({"error": message if path == "/api/chat" else error}))
            return
        reply = reply if isinstance(reply, Ended) else Ended(reply)
        protocol = PROTOCOLS[path.replace(":", "/").rpartition("/")[2]]
        is_stream = body.get("stream") or "stream" in path
        self.begin(200, "text/event-stream" if is_stream else "application/json")
        for event in protocol(reply, f"id_{len(self.server.bodies)}", is_stream):
            if STALL in (data := json.dumps(event, ensure_ascii=False)):
                self.server.ended.wait(120)
                return
            name = f"event: {event['type']}\n" if "type" in event else ""
            is_sse = is_stream and protocol is not ollama
            self.send(f"{name}data: {data}\n\n" if is_sse else f"{data}\n")

    def begin(self, status, kind, headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()

    def send(self, text):
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def anthropic(reply, id, is_stream):
    usage = {"input_tokens": 100, "output_tokens": 7}
    message = {"id": id, "type": "message", "role": "assistant", "model": "m", "usage": usage}
    reasons = {"length": "max_tokens", "refusal": "refusal"}
    stop = {"stop_reason": reasons.get(reply.how, "tool_use" if reply.name else "end_turn")}
    block = {"type": "text", "text": "" if is_stream else reply.text}
    if reply.name:
        arguments = {} if is_stream else reply.reply["args"]
        block = {"type": "tool_use", "id": id, "name": reply.name, "input": arguments}
    if not is_stream:
        yield {**message, "content": [block], **stop}
        return
    yield {"type": "message_start", "message": {**message, "content": []}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    kind, key = ("input_json_delta", "partial_json") if reply.name else ("text_delta", "text")
    for piece in reply.pieces:
        yield {"type": "content_block_delta", "index": 0, "delta": {"type": kind, key: piece}}
    if reply.how == "overloaded":
        yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    elif reply.how != "dropped":
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": stop, "usage": usage}
        yield {"type": "message_stop"}


def completions(reply, id, is_stream):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta" if is_stream else "message": delta, "finish_reason": finish}
        return {"id": id, "model": "m", "choices": [choice]}

    usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    reasons = {"length": "length", "filter": "content_filter", "error": "error"}
    finish = reasons.get(reply.how, "tool_calls" if reply.name else "stop")
    text = "" if is_stream else reply.text
    first = {"role": "assistant", "content": None if reply.name else text}
    if reply.name:
        function = {"name": reply.name, "arguments": text}
        first["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
    if reply.how == "refusal":
        first["refusal"] = "I will not"
    if not is_stream:
        yield chunk(first, finish) | {"usage": usage}
        return
    yield chunk(first)
    for piece in reply.pieces:
        calls = [{"index": 0, "function": {"arguments": piece}}]
        yield chunk({"tool_calls": calls} if reply.name else {"content": piece})
    if reply.how == "overloaded":
        yield {"error": {"message": "Overloaded"}}
    elif reply.how != "dropped":
        yield chunk({}, finish)
        yield {"id": id, "model": "m", "choices": [], "usage": usage}


def responses(reply, id, is_stream):
    response = {"id": f"resp_{id}", "object": "response", "model": "m", "output": []}
    item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": []}
    whole = {"content": [{"type": "output_text", "text": reply.text, "annotations": []}]}
    if reply.name:
        item = {"type": "function_call", "id": id, "call_id": id, "name": reply.name}
        item["arguments"], whole = "", {"arguments": reply.text}
    usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
    end = {**response, "usage": usage, "status": "completed", "output": [item | whole]}
    if reason := {"length": "max_output_tokens", "filter": "content_filter"}.get(reply.how):
        end |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    elif reply.how == "overloaded":
        end |= {"status": "failed", "error": {"code": "server_error", "message": "Overloaded"}}
    if not is_stream:
        yield end
        return
    yield {"type": "response.created", "response": response}
    place = {"output_index": 0, "content_index": 0, "item_id": item["id"]}
    yield {"type": "response.output_item.added", "item": item, **place}
    kind = "function_call_arguments" if reply.name else "output_text"
    for piece in reply.pieces:
        yield {"type": f"response.{kind}.delta", "delta": piece, **place}
    if reply.how != "dropped":
        yield {"type": f"response.{end['status']}", "response": end}


def gemini(reply, id, is_stream):
    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}

    if reply.how == "refusal":
        yield {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        return
    part = {"functionCall": {"name": reply.name, "args": reply.reply["args"]}} if reply.name else {}
    part = part or {"text": reply.text}
    if is_stream:
        yield chunk(part)
    reasons = {"length": "MAX_TOKENS", "filter": "SAFETY", "malformed": "MALFORMED_FUNCTION_CALL"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 7, "totalTokenCount": 107}
    if reply.how != "dropped":
        last = chunk(
            {"text": ""} if is_stream else part, finishReason=reasons.get(reply.how, "STOP")
        )
        yield last | {"usageMetadata": usage}


def ollama(reply, id, is_stream):
    message = {"role": "assistant", "content": "" if reply.name else reply.text}
    if reply.name:
        function = {"name": reply.name, "arguments": reply.reply["args"]}
        message["tool_calls"] = [{"function": function}]
    yield {"model": "m", "message": message, "done": False}
    end = {"done_reason": "length" if reply.how == "length" else "stop", "done": True}
    end |= {"prompt_eval_count": 100, "eval_count": 7}
    if reply.how == "overloaded":
        yield {"error": "Overloaded"}
    elif reply.how != "dropped":
        yield {"model": "m", "message": {"role": "assistant", "content": ""}, **end}


PROTOCOLS = {
    "messages": anthropic,
    "completions": completions,
    "responses": responses,
    "generateContent": gemini,
    "streamGenerateContent": gemini,
    "chat": ollama,
}


@contextmanager
def serving(monkeypatch):
    """The server, at which the environment points every provider's client."""
    server = Provider()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.setenv(name, server.url)
    for name in ("GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, server.url)
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "test-key")
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.ended.set()
    server.shutdown()
    server.server_close()
