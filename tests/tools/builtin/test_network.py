"""What the allow-list lets through. Nothing here opens a connection, except in a network namespace."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.config.settings import parse_settings
from inspector.tools.builtin.network.policy import judge_addresses, judge_name, proxy_variables
from inspector.tools.builtin.network.request import parse_request
from tests.peers import lacking

FEATURE = "sandbox_workspace_write.network_access = true\nfeatures.network_proxy.enabled = true\n"


def sandbox_of(text):
    settings = parse_settings(text, Path("config.toml"))
    assert not settings.refusals
    return settings.sandbox


def lists_of(domains, more=""):
    return sandbox_of(f"{FEATURE}{more}\nfeatures.network_proxy.domains = {{ {domains} }}").allow_lists


@pytest.mark.slow
def test_the_proxy_in_a_network_namespace(sandbox):
    if not all(map(shutil.which, ("curl", "ip", "unshare"))) or subprocess.run(["unshare", "-rn", "true"]).returncode:
        lacking("The proxy's tests need curl, ip and a network namespace.")
    command = ["unshare", "-rn", sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("network_cases.py")]
    environment = os.environ | {"OUTER_NETWORK": str(Path("/proc/self/ns/net").readlink())}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_patterns_are_codexs():
    lists = lists_of('"OK.test.:443"="allow", "*.wild.test"="allow", "bad.wild.test"="deny", "**.both.test"="allow"')
    for host in ("ok.test", "a.wild.test", "a.b.wild.test", "both.test", "a.both.test"):
        assert judge_name(lists, host) is None
    for host in ("sub.ok.test", "wild.test", "awild.test", "aboth.test", "ok.test.other"):
        assert judge_name(lists, host) == "not_allowed"
    assert judge_name(lists, "bad.wild.test") == "denied"


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "10.1.2.3", "0.0.0.0", "224.0.0.1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "fe80::1"]
)
def test_a_local_address_needs_more_than_a_pattern(address):
    everything = lists_of('"*"="allow", "a.test"="allow"')
    assert judge_name(everything, address) == "not_allowed_local"
    assert judge_addresses(everything, "a.test", ["11.0.0.1", address]) == "not_allowed_local"
    assert judge_addresses(everything, "a.test", ["11.0.0.1"]) is None
    local = lists_of('"a.test"="allow"', "features.network_proxy.allow_local_binding = true")
    assert judge_addresses(local, "a.test", [address]) is None
    assert judge_name(lists_of(f'"{address}"="allow"'), address) is None


def test_a_denied_address_is_denied_under_any_name():
    assert judge_addresses(lists_of('"*"="allow", "11.0.0.1"="deny"'), "184549377", ["11.0.0.1"]) == "denied"


def test_a_profile_extends_its_parents_list_and_two_sandboxes_must_agree():
    profile = sandbox_of("""default_permissions = "child"
        permissions.parent = { extends = ":workspace", network.domains = { "a.test" = "allow", "b.test" = "allow" } }
        permissions.child = { extends = "parent", network = { enabled = true, domains."b.test" = "deny" } }""")
    assert [judge_name(profile.allow_lists, host) for host in ("a.test", "b.test")] == [None, "denied"]
    both = profile.narrowed_by(sandbox_of(f'{FEATURE}features.network_proxy.domains."c.test" = "allow"'))
    assert [judge_name(both.allow_lists, host) for host in ("a.test", "c.test")] == ["not_allowed"] * 2
    assert sandbox_of("sandbox_workspace_write.network_access = true").narrowed_by(profile).allow_lists
    assert not sandbox_of('features.network_proxy = { enabled = true, domains."a.test" = "allow" }').network


def test_a_list_holds_unless_it_is_switched_off():
    text = 'sandbox_workspace_write.network_access = true\n[features.network_proxy]\ndomains."a.test" = "allow"\n'
    assert sandbox_of(text).allow_lists
    assert not sandbox_of(f"{text}enabled = false").allow_lists


def test_loopback_is_the_sandboxs_own_unless_the_list_names_it():
    assert "localhost" in proxy_variables(lists_of(""))["no_proxy"]
    assert proxy_variables(lists_of('"localhost"="allow"'))["no_proxy"] == ""


def test_a_request_goes_to_the_host_that_was_judged():
    request = parse_request(b"GET http://b.test@A.test:81 HTTP/1.1\r\nA: 1\nHost: b.test\r\nProxy-X: 1\r\n\r\n")
    assert request[:2] == ("a.test", 81)
    assert request.head == b"GET / HTTP/1.1\r\nHost: A.test:81\r\nConnection: close\r\nA: 1\r\n\r\n"
    assert parse_request(b"CONNECT [::1]:22 HTTP/1.1\r\n\r\n")[:2] == ("::1", 22)
    for target in (b"/", b"https://a.test/", b"http://a..test/", b"http://a.test:99999/", b"http://\xe9.test/"):
        with pytest.raises(ValueError, match=r"only|range"):
            parse_request(b"GET %s HTTP/1.1\r\n\r\n" % target)
