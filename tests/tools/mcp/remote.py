"""An MCP server over HTTP with its own authorization server, on 127.0.0.1 and in a thread."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2

TOOLS = {
    "": {"tools": [{"name": "widget", "_meta": {"ui": {"visibility": ["app"]}}}, {"name": "whoami"}]},
    None: {"tools": [{"name": "first"}], "nextCursor": ""},
}


class Remote(ThreadingHTTPServer):
    def __init__(self, needs_oauth=False):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.needs_oauth = needs_oauth
        self.user_agrees = True
        self.issued = []
        self.valid = set()
        self.challenges = {}
        self.session = "one"
        self.failures = []  # the status and text of the next answers

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


def browse(url):
    """Stands in for webbrowser.open, and for a user who is signed in at the authorization server."""
    with httpx2.Client(trust_env=False, follow_redirects=True) as browser:
        browser.get(url)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, body="", **headers):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/plain" if isinstance(body, str) else "application/json")
        self.send_header("content-length", len(data))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        origin = self.server.origin
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if address.path == "/resource":
            self.answer(200, {"resource": self.server.url, "authorization_servers": [origin]})
        elif address.path == "/.well-known/oauth-authorization-server":
            names = ("authorization", "token", "registration", "revocation")
            endpoints = {f"{name}_endpoint": f"{origin}/{name}" for name in names}
            self.answer(200, {"issuer": origin, "code_challenge_methods_supported": ["S256"], **endpoints})
        elif address.path == "/authorization":
            code = secrets.token_hex(8)
            self.server.challenges[code] = query["code_challenge"]
            outcome = {"code": code} if self.server.user_agrees else {"error": "access_denied"}
            self.answer(302, location=f"{query['redirect_uri']}?{urlencode(outcome | {'state': query['state']})}")
        else:
            self.answer(405 if address.path == "/mcp" else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path == "/registration":
            self.answer(201, json.loads(body) | {"client_id": "client", "token_endpoint_auth_method": "none"})
        elif self.path == "/token":
            self.give_tokens(dict(parse_qsl(body)))
        elif self.path == "/revocation":
            self.server.valid.discard(dict(parse_qsl(body))["token"])
            self.answer(200)
        else:
            self.serve_mcp(json.loads(body))

    def give_tokens(self, form):
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        has_code = self.server.challenges.get(form.get("code")) == base64.urlsafe_b64encode(digest).decode().strip("=")
        if not (has_code or form.get("refresh_token") in self.server.valid):
            return self.answer(400, {"error": "invalid_grant"})
        tokens = {"access_token": secrets.token_hex(16), "refresh_token": secrets.token_hex(16)}
        self.server.issued += tokens.values()
        self.server.valid = set(tokens.values())
        return self.answer(200, tokens | {"token_type": "Bearer", "expires_in": 3600})

    def serve_mcp(self, request):
        remote = self.server
        authorization = self.headers.get("authorization", "")
        if remote.failures:
            return self.answer(*remote.failures.pop(0))
        if remote.needs_oauth and authorization.removeprefix("Bearer ") not in remote.valid:
            return self.answer(401, www_authenticate=f'Bearer resource_metadata="{remote.origin}/resource"')
        if request["method"] != "initialize" and self.headers["mcp-session-id"] != remote.session:
            return self.answer(400, {"jsonrpc": "2.0", "error": {"code": -32000, "message": "No valid session ID"}})
        if "id" not in request:
            return self.answer(202)
        results = {
            "initialize": {
                "protocolVersion": "2025-11-25",
                "capabilities": {},
                "serverInfo": {"name": "", "version": ""},
            },
            "tools/list": TOOLS[request.get("params", {}).get("cursor")],
            "tools/call": {"content": [{"type": "text", "text": f"you are {authorization}"}]},
        }
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}
        return self.answer(200, answer, mcp_session_id=remote.session)
