"""A model server on loopback that speaks both protocols, and says what a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 50, 20


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    @property
    def schema(self):
        if "output_config" in self.body:
            return self.body["output_config"]["format"]["schema"]
        return self.body["response_format"]["json_schema"]["schema"]

    @property
    def keys(self):
        return list(self.schema["properties"])


@dataclass
class Raw:
    """A reply that is not a well-formed completion."""

    status: int = 200
    body: str = ""
    headers: tuple = ()
    missing_bytes: int = 0


@dataclass
class CutOff:
    text: str


HANG = object()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        reply = self.server.respond(call)
        if reply is HANG:
            self.server.closing.wait()
            return
        if not isinstance(reply, Raw):
            reply = Raw(body=json.dumps(completion(call, reply)))
        data = reply.body.encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data) + reply.missing_bytes))
            for header in reply.headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def completion(call, reply):
    cut = isinstance(reply, CutOff)
    text = reply.text if cut else reply if isinstance(reply, str) else json.dumps(reply)
    common = {"id": "1", "model": call.body["model"]}
    if "/messages" in call.path:
        return common | {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "text", "text": text}] if text else [],
            "stop_reason": "max_tokens" if cut else "end_turn",
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
        }
    message = {"role": "assistant", "content": text}
    return common | {
        "object": "chat.completion",
        "created": 1_800_000_000,
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond, self.calls, self.closing = respond, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.options = {"model": "tiny", "base_url": f"{self.url}/v1"}
        self.flags = ["--model", "tiny", "--base-url", f"{self.url}/v1"]


@contextmanager
def serving(respond):
    """`respond` is a function of the call, or the one reply to every call."""
    with Server(respond if callable(respond) else lambda call: respond) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def faithful(call):
    """A narration that copies the answer and cites nothing."""
    answer = next(line for line in call.prompt.splitlines() if line.startswith("Answer: "))
    return {"answer": answer.removeprefix("Answer: "), "explanation": "The search ended here."}
