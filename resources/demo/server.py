"""The demo's MCP servers: `server.py ci`, `tracker` or `web`. They serve sample data and change nothing.

This speaks the protocol itself, because importing the SDK would delay each server by a second.
"""

import base64
import json
import sys
import threading
import time

import sample_data

LABEL = "Sample data, made up for the demo."
STRING = {"type": "string"}
RUN = {"type": "integer", "description": "The number of a nightly run."}
TOOLS = {"ci": {}, "tracker": {}, "web": {}}


class Refusal(Exception):
    """Answered as a result with isError."""


def tool(server, seconds, read_only=True, **properties):
    """Registers a tool. `seconds` is how long it takes, or a function of its arguments that says so."""

    def register(run):
        entry = {
            "name": run.__name__,
            "description": f"{run.__doc__} {LABEL}",
            "inputSchema": {"type": "object", "properties": properties, "required": list(properties)},
            "annotations": {"readOnlyHint": read_only},
        }
        TOOLS[server][run.__name__] = entry, run, seconds
        return run

    return register


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def data(summary, **values):
    return {**text(f"{summary} (sample data)"), "structuredContent": {"sample_data": True, **values}}


def find(table, key, noun):
    if key not in table:
        raise Refusal(f"No {noun} {key} in the sample data. There are: {', '.join(map(str, table))}")
    return table[key]


@tool("ci", 0.18, workflow=STRING)
def list_runs(workflow):
    """Lists a workflow's recent runs, oldest first."""
    runs = find({"nightly": list(sample_data.RUNS.values())}, workflow, "workflow")
    return data(f"{len(runs)} runs", runs=runs)


@tool("ci", 0.32, run=RUN)
def list_changes(run):
    """Lists the commits that a run was the first to build."""
    find(sample_data.RUNS, run, "run")
    commits = sample_data.CHANGES.get(run, [])
    return data(f"{len(commits)} commits", commits=commits)


@tool("ci", lambda run, job: sample_data.JOB_SECONDS.get(job, 0.1), run=RUN, job={"enum": [*sample_data.JOB_SECONDS]})
def get_log(run, job):
    """Returns the whole log of one job."""
    find(sample_data.JOB_SECONDS, job, "job")
    return text(sample_data.job_log(find(sample_data.RUNS, run, "run"), job))


@tool("ci", 0.1, workflow=STRING)
def duration_chart(workflow):
    """Draws how long a workflow's recent runs took."""
    from chart import bar_chart  # Pillow would slow the start

    png = bar_chart(list(find({"nightly": sample_data.RUNS}, workflow, "workflow").values()))
    return {"content": [{"type": "image", "data": base64.b64encode(png).decode(), "mimeType": "image/png"}]}


@tool("ci", 0.22, read_only=False, run=RUN, pin=STRING)
def rerun(run, pin):
    """Asks for a run to be repeated with one dependency pinned. The demo's token may not do that."""
    raise Refusal(f"403 Forbidden: this token lacks the scope runs:write. Run {run} was not restarted. (sample data)")


@tool("tracker", 0.41, query=STRING)
def search_issues(query):
    """Finds the issues whose title has any word of the query."""
    words = query.lower().split()
    issues = [issue for issue in sample_data.ISSUES.values() if any(word in issue["title"].lower() for word in words)]
    return data(f"{len(issues)} issues", issues=issues)


@tool("tracker", 0.26, read_only=False, issue={"type": "integer"}, body=STRING)
def add_comment(issue, body):
    """Pretends to comment on an issue. Nothing is kept."""
    url = find(sample_data.ISSUES, issue, "issue")["url"]
    return data("Comment added", url=f"{url}#comment-3", characters=len(body))


@tool("web", 0.24, query=STRING)
def search(query):
    """Searches two built-in pages. Nothing leaves this machine."""
    words = query.lower().split()
    pages = [(url, page) for url, page in sample_data.PAGES.items() if any(word in page.lower() for word in words)]
    return data(f"{len(pages)} pages", hits=[{"url": url, "title": page.split("\n")[0][2:]} for url, page in pages])


@tool("web", lambda url: 0.45 if "forum" in url else 0.19, url=STRING)
def fetch(url):
    """Returns one of two built-in pages as Markdown. Nothing leaves this machine."""
    return text(find(sample_data.PAGES, url, "page"))


def call(tools, params):
    try:
        _, run, seconds = find(tools, params["name"], "tool")
        arguments = params.get("arguments") or {}
        time.sleep(seconds(**arguments) if callable(seconds) else seconds)
        return run(**arguments)
    except Refusal as refusal:
        return {**text(str(refusal)), "isError": True}
    except (TypeError, AttributeError):
        return {**text(f"The arguments do not match the declaration of {params['name']}."), "isError": True}


def answer(server, method, params):
    if method == "initialize":
        info = {"name": f"demo-{server}", "version": "1"}
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        return {"result": {**greeting, "instructions": LABEL}}
    if method == "tools/list":
        return {"result": {"tools": [entry for entry, _, _ in TOOLS[server].values()]}}
    if method == "tools/call":
        return {"result": call(TOOLS[server], params)}
    return {"result": {}} if method == "ping" else {"error": {"code": -32601, "message": "Method not found"}}


def serve(server):
    writing = threading.Lock()

    def reply(request):
        body = answer(server, request["method"], request.get("params") or {})
        with writing:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)

    for request in map(json.loads, sys.stdin.buffer):
        if "id" in request and "method" in request:
            threading.Thread(target=reply, args=(request,), daemon=True).start()


if __name__ == "__main__":
    serve(sys.argv[1])
