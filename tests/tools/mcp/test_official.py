"""The official TypeScript server with only the newest revision allowed, and the official conformance suite."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.peers import lacking, peer

pytestmark = pytest.mark.slow

# Grants without a user, which are extensions of MCP; and metadata with another issuer, which RFC 8414 forbids.
NOT_SUPPORTED = {
    "auth/client-credentials-basic",
    "auth/client-credentials-jwt",
    "auth/cross-app-access-complete-flow",
    "auth/2025-03-26-oauth-metadata-backcompat",
}


def drive(work, folder):
    modules = peer("mcp-conformance")
    if not all(map(shutil.which, ("node", "ip", "unshare"))) or subprocess.run(["unshare", "-rn", "true"]).returncode:
        lacking("The official MCP programs need node, ip and a network namespace.")
    driver = [sys.executable, "-m", "tests.tools.mcp.official_driver", work, modules, folder]
    done = subprocess.run(
        ["unshare", "-rnp", "--kill-child", *driver], cwd=Path(__file__).parents[3], capture_output=True, timeout=280
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_a_server_of_only_the_newest_revision_works_over_both_transports(tmp_path):
    seen = ["Be brief.", "in Zürich", "hello Ada", "noted", [1, 2, "half"], ["warning", "nearly there"], "Who?"]
    assert drive("newest", tmp_path) == {"handshake": -32022, "stdio": seen, "http": seen}


def test_the_conformance_suites_client_scenarios(tmp_path):
    report = drive("conformance", tmp_path)
    summary = report["summary"]
    scenarios = re.findall(r"^[✓✗] (\S+): \d+ passed, (\d+) failed(.*)", summary, re.MULTILINE)
    assert len(scenarios) == 26
    assert {name for name, failed, _ in scenarios if failed != "0"} == NOT_SUPPORTED, summary
    assert {name for name, _, warned in scenarios if warned} <= {"sse-retry"}  # which warns on a busy machine
    refused = {name for name, outcome in report["outcomes"].items() if "Could not" in outcome or "isError" in outcome}
    assert refused == NOT_SUPPORTED | {"auth/resource-mismatch", "auth/scope-retry-limit"}
    assert "oauth_resource" in report["outcomes"]["auth/resource-mismatch"]
