"""A stand-in model that speaks Anthropic's Messages API and OpenAI's Responses API, and follows a script."""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gitmem.editors.json_values import texts_in


@dataclass
class Call:
    """A tool call in a script. Codex's `exec` takes JavaScript; other tools take an object."""

    tool: str
    arguments: dict | str
    namespace: str = ""


@dataclass
class Request:
    headers: dict[str, str]  # with names in lower case
    body: dict

    @property
    def text(self):
        """Every string in the request, unescaped."""
        return "\n".join(reversed(list(texts_in(self.body))))


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with the next step: a reply's text, a Call, or a function from the Request to either.

    For Claude Code, a list of Calls is a step too.
    """

    def __init__(self, listener):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.script()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *steps):
        """Sets the next answers, and forgets the requests so far."""
        self.steps, self.requests = list(steps), []

    def answer(self, request):
        if _asks_for_title(request):
            return '{"title": "A chat"}'
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "The script has run out."
        return step(request) if callable(step) else step

    def handle_error(self, request, client_address):
        """An editor that is interrupted hangs up, which is no error."""


def _asks_for_title(request):
    """The editors name a chat with a request of their own, at a moment that no script can foresee."""
    form = request.body.get("output_config") or request.body.get("text") or {}
    return "title" in form.get("format", {}).get("schema", {}).get("properties", {})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        stream = {"/v1/messages": _anthropic_events, "/v1/responses": _openai_events}.get(
            self.path.partition("?")[0]
        )
        if not stream:
            self.send_error(404)
            return
        request = Request({name.lower(): value for name, value in self.headers.items()}, json.loads(body))
        events = stream(self.server.answer(request), request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in events:
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n".encode())

    def log_message(self, *_):
        pass


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def _anthropic_events(step, request):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": request.body["model"]}
    events = [("message_start", {"message": message | {"content": [], "usage": usage}})]
    for index, part in enumerate(step if isinstance(step, list) else [step]):
        if isinstance(part, Call):
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": part.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        events += [
            ("content_block_start", {"index": index, "content_block": block}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        *events,
        ("message_delta", {"delta": {"stop_reason": reason}, "usage": usage}),
        ("message_stop", {}),
    ]


def _openai_events(step, request):
    if isinstance(step, Call):
        item = {"call_id": _new_id("call"), "name": step.tool}
        item |= {"namespace": step.namespace} if step.namespace else {}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    response = {"id": _new_id("resp"), "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        ("response.created", {"response": response}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": response}),
    ]
