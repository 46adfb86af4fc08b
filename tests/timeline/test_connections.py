"""Ties connections to calls where the record does not name the call."""

from inspector.timeline.connections import with_connections
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.values import Evidence


def entry(kind, name, second, end=None, label="", error=None, **details):
    times = second * 1_000_000, end and end * 1_000_000
    rest = None, None, error, None, Evidence.RECORDED, 0, details
    return Entry(second, kind, str(second), None, *times, name, None, label, *rest)


def hosts_by_call(*entries):
    calls = [one for one in with_connections(list(entries)) if one.kind == Kind.CALL]
    return [call.connections and [connection.host for connection in call.connections] for call in calls]


def test_of_overlapping_commands_the_one_that_names_the_host_made_the_connection():
    assert hosts_by_call(
        entry(Kind.CALL, "exec_command", 1, 20, "$ curl A.test"),
        entry(Kind.CALL, "exec_command", 2, 8, "$ npm install"),
        entry(Kind.CALL, "apply_patch", 3, 30),
        entry(Kind.CONNECTION, "a.test", 4, allowed=True),
        entry(Kind.CONNECTION, "b.test", 5, allowed=True),
        entry(Kind.CONNECTION, "c.test", 9, allowed=True),
        entry(Kind.CALL, "exec_command", 31, 32, watched=True),
    ) == [["a.test", "c.test"], ["b.test"], None, []]


def test_a_block_is_known_from_codexs_error_and_counts_once():
    failure = 'exec_command failed: ProcessFailed { message: "Network access to \\"a.test\\" was blocked: domain is'
    call = entry(Kind.CALL, "exec_command", 1, 3, error=Payload(1, 1), failure=f"{failure} explicitly denied by policy")
    assert with_connections([call])[0].connections[0][:6] == ("a.test", None, False, None, None, "denied")
    assert hosts_by_call(call, entry(Kind.CONNECTION, "a.test", 2)) == [["a.test"]]
