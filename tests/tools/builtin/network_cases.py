"""The allow-list, with the real sandbox and curl. `test_network.py` runs these in a network namespace of their own."""

import asyncio
import http.server
import json
import os
import socket
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

import pytest

from inspector.timeline.events import ConnectionDecided, NetworkWatched
from inspector.timeline.values import Approval

PUBLIC = "11.0.0.1"  # here, an alias of loopback
LIST = """
sandbox_workspace_write.network_access = true
[features.network_proxy]
enabled = true
domains = { "ok.test" = "allow", "*.wild.test" = "allow", "bad.wild.test" = "deny", "inner.test" = "allow" }
"""
UNATTENDED = 'approval_policy = "never"' + LIST
CURL = "curl -sS -m 20"

pytestmark = pytest.mark.usefixtures("sandbox")


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.headers["host"].partition(":")[0], self.path, len(body)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"x" * 3_000_000 if self.path == "/big" else b"served\n")

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    assert str(Path("/proc/self/ns/net").readlink()) != os.environ["OUTER_NETWORK"]
    subprocess.run(f"ip link set lo up && ip address add {PUBLIC}/32 dev lo", shell=True, check=True)
    with http.server.ThreadingHTTPServer(("", 80), Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def requests(server):
    server.requests = []
    return server.requests


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    names = []
    real = socket.getaddrinfo

    def resolve(host, *arguments, **options):
        names.append(host)
        if host == "gone.wild.test":
            raise socket.gaierror
        address = "127.0.0.1" if host == "inner.test" else PUBLIC
        return real(address if host.endswith(".test") else host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


def connections(session):
    """The last that was said of each."""
    return list({event.key: event for event in session.events.of(ConnectionDecided)}.values())


async def test_listed_hosts_are_reached_and_the_script_is_told_of_the_others(session, requests, looked_up):
    await session.configure(UNATTENDED)
    hosts = ["OK.test.", "a.b.wild.test", "wild.test", "bad.wild.test", "inner.test", PUBLIC, "gone.wild.test"]
    result = await session.sh(f"{CURL} -o /dev/null " + " -o /dev/null ".join(f"http://{host}/a?b" for host in hosts))
    assert requests == [("OK.test.", "/a?b", 0), ("a.b.wild.test", "/a?b", 0)]
    assert looked_up == ["ok.test", "a.b.wild.test", "inner.test", "gone.wild.test"]
    reasons = ["allow", "allow", "not_allowed", "denied", "not_allowed_local", "not_allowed", "allow"]
    assert [one.reason for one in connections(session)] == reasons
    assert connections(session)[-1].failure == "its name was not found"
    assert [line.split('"')[1] for line in result["output"].splitlines()] == hosts[2:6]
    assert result["output"].startswith('[sandbox] Network access to "wild.test" was blocked: domain is not on')
    assert not session.questions


async def test_a_tunnel_is_judged_and_counted(session, requests):
    await session.configure(UNATTENDED)
    result = await session.sh(f"head -c 500000 /dev/zero | {CURL} -p --data-binary @- http://ok.test/big | wc -c")
    assert result["output"].strip() == "3000000"
    assert requests == [("ok.test", "/big", 500_000)]
    opened, closed = session.events.of(ConnectionDecided)
    assert opened.bytes_sent is None
    assert (closed.bytes_sent // 1000, closed.bytes_received // 1000) == (500, 3000)
    assert "403" in (await session.sh(f"{CURL} https://new.test/"))["output"]
    assert connections(session)[0].port == 443


async def test_a_command_that_ignores_the_proxy_reaches_nothing(session, requests):
    await session.configure(UNATTENDED)
    unix = f"{sys.executable} -c 'import socket; socket.socket(socket.AF_UNIX)'"
    script = f"{CURL} --noproxy '*' http://{PUBLIC}/; echo =$?; {CURL} http://127.0.0.1/; echo =$?; {unix}; echo =$?"
    output = (await session.sh(script))["output"]
    assert [line for line in output.splitlines() if line.startswith("=")] == ["=7", "=7", "=1"]
    assert requests == connections(session) == []
    assert session.events.of(NetworkWatched)


async def test_a_command_starts_as_it_would_without_the_proxy(session):
    await session.configure(UNATTENDED)
    result = await session.sh("yes | head -1; ls -l /proc/$$/fd | grep -c socket")
    assert result["output"] == "y\n0\n"
    assert (await session.sh(f"{CURL} http://ok.test/", tty=True))["output"].strip() == "served"


async def test_this_machines_loopback_is_reached_only_by_its_listed_name(session, requests):
    await session.configure(LIST.replace("inner.test", "127.0.0.1").replace("*.wild.test", "*"))
    await session.sh(f"{CURL} http://127.0.0.1/listed http://localhost/ http://127.0.0.2/ http://inner.test/")
    assert requests == [("127.0.0.1", "/listed", 0)]
    assert [one.reason for one in connections(session)[1:]] == ["not_allowed_local"] * 3
    assert "network" not in [question.by for question in session.questions]


async def test_the_proxy_outlives_its_call_and_ends_with_the_command(session, requests):
    await session.configure(UNATTENDED)
    await session.sh("true")
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    running = await session.started(f"echo up; read go; {CURL} http://ok.test/ http://new.test/", tty=True)
    result = await session.result("write_stdin", {"session_id": running, "chars": "\n", "yield_time_ms": 20_000})
    assert '[sandbox] Network access to "new.test"' in result["output"]
    assert requests == [("ok.test", "/", 0)]
    await asyncio.sleep(0.05)
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors


async def test_what_is_no_proxy_request_gets_an_answer(session):
    await session.configure(UNATTENDED)
    send = r"exec 3<>/dev/tcp/127.0.0.1/3128; printf 'GET ftp://ok.test/ HTTP/1.1\r\n\r\n' >&3; head -1 <&3"
    assert "400 Bad Request" in (await session.sh(send))["output"]


@pytest.mark.parametrize(
    ("answer", "questions", "served"),
    [(Approval.ONCE, 2, 4), (Approval.SESSION, 1, 4), (Approval.ALWAYS, 1, 4), (Approval.DECLINED, 2, 0)],
)
async def test_the_user_is_asked_about_a_new_host(session, requests, home, answer, questions, served):
    await session.configure(f"# a remark{LIST}")
    session.host_answer = answer
    for _ in range(2):
        await session.sh(f"{CURL} http://new.test/ http://new.test/ http://bad.wild.test/")
    assert [question.routes for question in session.questions if question.by == "network"] == [
        ("new.test",)
    ] * questions
    assert len(requests) == served
    text = (home / "config.toml").read_text()
    assert "# a remark" in text
    assert ("new.test" in tomllib.loads(text)["features"]["network_proxy"]["domains"]) == (answer == Approval.ALWAYS)


async def test_a_call_waits_for_the_users_answer(session):
    await session.configure(LIST)
    session.host_delay = 2
    assert (await session.sh(f"{CURL} http://new.test/", yield_time_ms=1500))["output"] == "served\n"


def test_a_run_shows_connections_under_their_calls_with_a_finding(home, tmp_path):
    (home / "config.toml").write_text("allow_login_shell = false" + LIST.replace("ok.test", PUBLIC))
    commands = [f"{CURL} http://{PUBLIC}/", f"{CURL} http://new.test:81/", "true"]
    script = tmp_path / "script.js"
    script.write_text(f"await Promise.all({json.dumps(commands)}.map(cmd => tools.exec_command({{cmd}})))")

    def inspector(*arguments):
        options = {"cwd": tmp_path, "stdin": subprocess.DEVNULL, "text": True}
        return subprocess.check_output([sys.executable, "-m", "inspector", *arguments], **options)

    [cell] = json.loads(inspector("run", script, "--approve-all", "--json"))["cells"]
    [allowed], [blocked], none = (call["connections"] for call in cell["calls"])
    assert (allowed["host"], allowed["allowed"], allowed["bytes_received"] > 7) == (PUBLIC, True, True)
    assert (blocked["host"], blocked["port"], blocked["allowed"], blocked["bytes_sent"]) == ("new.test", 81, False, 0)
    assert none == []
    [finding] = [one for one in json.loads(inspector("findings", "last", "--json")) if one["severity"] != "note"]
    assert (finding["kind"], finding["call"]) == ("connection-blocked", cell["calls"][1]["id"])
    assert "connection  new.test:81 blocked" in inspector("show", "last")
