"""A search backend on loopback, as the conformance cases describe it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class SearchServer(ThreadingHTTPServer):
    """Use it in a `with`. `requests` holds the path, headers and body of each; `answer` overrides status and body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.answer = [], None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.path, self.headers, body))
        queries = [entry["q"] for entry in body["commands"].get("search_query", [])]
        output = "\n".join(f"result for {query}" for query in queries) or "no query"
        found = (400, '{"error": "bad query"}') if "http-400" in queries else (200, json.dumps({"output": output}))
        status, text = self.server.answer or found
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
