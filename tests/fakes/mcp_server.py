"""An MCP server of protocol version 2025-06-18, with tools that misbehave on request.

Run with `python -I`, it speaks on stdio. `HttpMcpServer` serves the same tools over streamable HTTP.
It is written without the SDK, so that it starts at once and is a second opinion on the wire format.
"""

import json
import os
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ANYTHING = {"type": "object"}
NUMBERS = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
    "required": ["a", "b"],
    "additionalProperties": False,
}
PAGE_SIZE = 4


def text(value):
    return {"content": [{"type": "text", "text": str(value)}]}


class Protocol:
    def __init__(self):
        self.initialized = False
        self.tools = [
            {
                "name": "add",
                "description": "Adds.",
                "inputSchema": NUMBERS,
                "annotations": {"readOnlyHint": True},
            },
            *(
                {"name": name, "inputSchema": ANYTHING}
                for name in ("reply.with", "process", "crash", "freeze", "grow")
            ),
        ]

    def answer(self, message):
        """The messages to send in return."""
        method, params = message.get("method"), message.get("params") or {}
        if "id" not in message:
            self.initialized |= method == "notifications/initialized"
            return []
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        if method == "initialize":
            about = {"serverInfo": {"name": "fake", "version": "1"}, "protocolVersion": "2025-06-18"}
            about["instructions"] = "Add before you grow."
            return [reply | {"result": about | {"capabilities": {"tools": {"listChanged": True}}}}]
        if not self.initialized or method not in ("tools/list", "tools/call"):
            return [reply | {"error": {"code": -32601, "message": "Method not found"}}]
        if method == "tools/list":
            start = int(params.get("cursor") or 0)
            more = {"nextCursor": str(start + PAGE_SIZE)} if start + PAGE_SIZE < len(self.tools) else {}
            return [reply | {"result": {"tools": self.tools[start : start + PAGE_SIZE]} | more}]
        changed = [{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}] * (
            params["name"] == "grow"
        )
        return [*changed, reply | {"result": self.call(params["name"], params.get("arguments") or {})}]

    def call(self, name, arguments):
        if journal := os.environ.get("JOURNAL"):
            with Path(journal).open("a") as file:
                print(name, file=file)
        match name:
            case "add":
                return text(arguments["a"] + arguments["b"])
            case "reply.with":
                return arguments
            case "process":
                return text(
                    json.dumps({"id": os.getpid(), "folder": str(Path.cwd()), "env": dict(os.environ)})
                )
            case "grow":
                self.tools.append(arguments)
            case "crash":
                os._exit(1)
            case "freeze":
                time.sleep(600)
        return {"content": []}


class HttpMcpServer(ThreadingHTTPServer):
    def __init__(self, token):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.token = token
        self.sessions = {}
        self.plain_json = False
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = self.headers["Mcp-Session-Id"]
        if self.headers["Authorization"] != f"Bearer {self.server.token}":
            return self.respond(401)
        if "text/event-stream" not in self.headers["Accept"]:
            return self.respond(406)
        if message.get("method") == "initialize":
            session = uuid.uuid4().hex
            self.server.sessions[session] = Protocol()
        if session not in self.server.sessions:
            return self.respond(404 if session else 400)
        replies = self.server.sessions[session].answer(message)
        if replies and self.server.plain_json:
            headers = {"Content-Type": "application/json", "Mcp-Session-Id": session}
            return self.respond(200, json.dumps(replies[-1]).encode(), headers)
        events = "".join(f"data: {json.dumps(reply)}\n\n" for reply in replies)
        headers = {"Content-Type": "text/event-stream", "Mcp-Session-Id": session}
        return self.respond(200, events.encode(), headers) if replies else self.respond(202)

    def do_GET(self):
        self.respond(405)

    def do_DELETE(self):
        self.respond(200 if self.server.sessions.pop(self.headers["Mcp-Session-Id"], None) else 404)

    def respond(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    protocol = Protocol()
    for line in sys.stdin:
        for outgoing in protocol.answer(json.loads(line)):
            print(json.dumps(outgoing), flush=True)
