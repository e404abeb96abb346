"""A server on loopback that streams replies as Anthropic's and OpenAI's do."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STALL = "…"
"""In a reply's text: send what precedes this, and then nothing until the test ends."""


class Provider(ThreadingHTTPServer):
    """A reply is text, a `call(...)`, or a pair of an HTTP status and a message."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = []
        self.bodies = []
        self.ended = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        reply = self.server.replies.pop(0)
        status, message = reply if isinstance(reply, tuple) else (200, None)
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if message else "text/event-stream")
        self.send_header("X-Should-Retry", "false")
        self.end_headers()
        if message:
            self.wfile.write(json.dumps({"error": {"type": "error", "message": message}}).encode())
            return
        protocol = {"messages": anthropic, "completions": completions, "responses": responses}
        id = f"id_{len(self.server.bodies)}"
        for event in protocol[self.path.partition("?")[0].rpartition("/")[2]](reply, id):
            if STALL in (data := json.dumps(event, ensure_ascii=False)):
                self.server.ended.wait(120)
                return
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {data}\n\n".encode())

    def log_message(self, *args):
        pass


def pieces(reply):
    text = reply if isinstance(reply, str) else json.dumps(reply["args"])
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def anthropic(reply, id):
    is_text = isinstance(reply, str)
    usage = {"input_tokens": 100, "output_tokens": 7}
    message = {"id": id, "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    block = {"type": "text", "text": ""}
    if not is_text:
        block = {"type": "tool_use", "id": id, "name": reply["name"], "input": {}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    kind, key = ("text_delta", "text") if is_text else ("input_json_delta", "partial_json")
    for piece in pieces(reply):
        yield {"type": "content_block_delta", "index": 0, "delta": {"type": kind, key: piece}}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "end_turn" if is_text else "tool_use"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def completions(reply, id):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": id, "model": "m", "choices": [choice]}

    is_text = isinstance(reply, str)
    yield chunk({"role": "assistant"})
    if not is_text:
        function = {"name": reply["name"], "arguments": ""}
        yield chunk({"tool_calls": [{"index": 0, "id": id, "function": function}]})
    for piece in pieces(reply):
        calls = [{"index": 0, "function": {"arguments": piece}}]
        yield chunk({"content": piece} if is_text else {"tool_calls": calls})
    yield chunk({}, "stop" if is_text else "tool_calls")
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    yield {"id": id, "model": "m", "choices": [], "usage": usage}


def responses(reply, id):
    is_text = isinstance(reply, str)
    response = {"id": f"resp_{id}", "object": "response", "model": "m", "output": []}
    yield {"type": "response.created", "response": response}
    item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": []}
    if not is_text:
        item = {"type": "function_call", "id": id, "call_id": id, "name": reply["name"]}
        item["arguments"] = ""
    place = {"output_index": 0, "content_index": 0, "item_id": item["id"]}
    yield {"type": "response.output_item.added", "item": item, **place}
    kind = "output_text" if is_text else "function_call_arguments"
    for piece in pieces(reply):
        yield {"type": f"response.{kind}.delta", "delta": piece, **place}
    usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


@contextmanager
def serving(monkeypatch):
    """The server, at which the environment points both providers' clients."""
    server = Provider()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.setenv(name, server.url)
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "test-key")
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.ended.set()
    server.shutdown()
    server.server_close()
