"""The rules of the host protocol."""

import asyncio
import json
import random
import socket
import uuid

import hpack
import pytest
from grpclib import GRPCError, Status

from inspector.config.locations import codex_home
from inspector.errors import InspectorError
from inspector.runtime.limits import DEFAULT_LIMITS
from inspector.serve.host import grpc_session as host_session
from inspector.serve.host.lean_server import _RememberingDecoder
from inspector.serve.host.messages import FREEFORM, TERSE
from inspector.serve.host.service import listen
from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger
from inspector.timeline.debugging import Choice, Decision
from inspector.workbench.control.debugging import Release, SetBreakpoints
from tests.agents.host_client import PROBE, told
from tests.support import until

FOREVER = "await new Promise(done => setTimeout(done, 1e6))"


async def status_of(request):
    with pytest.raises(GRPCError) as refusal:
        await request
    return refusal.value.status


async def test_calls_go_back_under_their_own_names_and_the_cell_closes_after_its_notifications(host):
    thread = await host.thread()
    tools = [
        {"name": "mcp__tracker__get", "tool_name": {"namespace": "mcp__tracker", "name": "get"}, "kind": 1},
        {"name": "apply_patch", "tool_name": {"name": "apply_patch"}, "kind": FREEFORM},
    ]
    source = """text(await tools.mcp__tracker__get({id: 7}));
        try { await tools.apply_patch("x") } catch (reason) { text([reason]) }
        notify("last")"""
    running = asyncio.create_task(thread.execute(source, enabled_tools=tools, tool_call_id="call_1"))
    first = await thread.calls.get()
    await thread.resolve(first, {"title": "é"})
    second = await thread.calls.get()
    await thread.ask("CompleteToolCall", invocation_id=second.invocation_id, failed={"message": "no"})
    assert told(await running) == ("completed", ['{"title":"é"}', '["no"]'])
    assert [
        (c.tool_name.namespace, c.tool_name.name, c.tool_kind, c.input_json, c.sequence) for c in (first, second)
    ] == [
        ("mcp__tracker", "get", 1, b'{"id":7}', 1),
        ("", "apply_patch", FREEFORM, b'"x"', 2),
    ]
    notification, closed = (await thread.events.get()).notification, (await thread.events.get()).cell_closed
    assert (notification.text, notification.call_id, closed.final_tool_call_sequence) == ("last", "call_1", 2)


async def test_a_terse_result_prints_its_value_once_in_a_replay_too(host, bench):
    """The expectations are what Codex's own host printed."""
    block, value = {"type": "text", "text": '{ "b": [2], "a": 1.0}'}, {"structuredContent": {"a": 1, "b": [2]}}
    whole = [
        {"content": [block, block]} | value,
        {"content": [block | {"annotations": {}}]} | value,
        {"content": [block], "isError": True} | value,
        {"content": [block], "structuredContent": {"a": 1}},
        {"content": [{"type": "text", "text": "null"}], "structuredContent": None},
        {"content": [{"type": "text", "text": "no JSON"}]} | value,
    ]
    repeating, thread = {"content": [block]} | value, await host.thread()
    source = "let r; for (let i = 0; i < 7; i++) text(r = await tools.probe({})); text({...r})"
    running = asyncio.create_task(thread.execute(source))
    for result in (*whole, repeating):
        await thread.resolve(await thread.calls.get(), result, result_format=TERSE)
    assert list(map(json.loads, told(await running)[1])) == [*whole, value, repeating]
    await host.workbench.owner.writer.flush()
    assert [cell["replay"] for cell in await bench.replayed(bench.reader.sessions()[0].id)] == ["same"]


async def test_a_signature_is_listed_beside_the_description(host):
    tool = PROBE | {"description": "Probes.", "signature": "probe(): void"}
    outcome = await (await host.thread()).execute("text(ALL_TOOLS)", enabled_tools=[tool])
    assert told(outcome)[1] == ['[{"name":"probe","description":"Probes.","signature":"probe(): void"}]']


async def test_sessions_run_at_once_with_a_store_each(host):
    one, other = await host.thread(), await host.thread()
    await one.execute('store("k", "one")')
    running = asyncio.create_task(one.execute('await tools.probe({}); text(load("k"))'))
    call = await one.calls.get()
    assert told(await other.execute('text(load("k")); store("k", "other")')) == ("completed", ["undefined"])
    await one.resolve(call, {})
    assert told(await running) == ("completed", ["one"])


async def test_terminating_cancels_calls_and_drops_writes_and_may_come_twice(host):
    thread = await host.thread()
    cell = await thread.execute('store("k", 1); text("a"); const p = tools.probe({}); yield_control(); await p')
    assert told(cell) == ("yielded", ["a"])
    call = await thread.calls.get()
    assert told((await thread.ask("Terminate", cell_id=cell.cell_id)).live_cell) == ("terminated", [])
    events = [await thread.events.get() for _ in range(2)]
    assert {event.tool_call_cancelled.invocation_id for event in events} == {call.invocation_id, ""}
    await thread.resolve(call, "too late")
    for method in ("Terminate", "Wait"):
        gone = (await thread.ask(method, cell_id=cell.cell_id)).missing_cell
        assert told(gone) == (f"exec cell {cell.cell_id} not found", [])
    await thread.ask("CancelWait", wait_id="long gone")
    assert told(await thread.execute('text(load("k"))')) == ("completed", ["undefined"])


@pytest.mark.parametrize("overtakes", [False, True])
async def test_a_wait_can_be_hurried_or_cancelled_and_the_cell_goes_on(overtakes, host):
    thread = await host.thread()
    cell_id = (await thread.execute("yield_control(); text(await tools.probe({}))")).cell_id

    async def wait_and(method):
        name = str(uuid.uuid4())
        if overtakes:
            await thread.ask(method, wait_id=name)
        waiting = asyncio.create_task(thread.ask("Wait", cell_id=cell_id, wait_id=name, yield_time_ms=600_000))
        if not overtakes:
            await until(lambda: host.workbench.state().live[0].awaited)
            assert await status_of(thread.ask("Wait", cell_id=cell_id, wait_id="2")) == Status.FAILED_PRECONDITION
            await thread.ask(method, wait_id=name)
        return await waiting

    assert told((await wait_and("YieldObservation")).live_cell) == ("yielded", [])
    assert await status_of(wait_and("CancelWait")) == Status.CANCELLED
    await thread.resolve(await thread.calls.get(), "kept")
    last = await thread.ask("Wait", cell_id=cell_id, wait_id="last", yield_time_ms=600_000)
    assert told(last.live_cell) == ("completed", ["kept"])


async def test_a_held_cell_waits_for_the_deadline_and_a_slow_one_does_not(host, window, monkeypatch):
    await window.send(SetBreakpoints(Breakpoints((Breakpoint(Trigger.CALL, "tool:probe"),))))
    await until(lambda: host.workbench.state().windows)
    thread = await host.thread()
    monkeypatch.setattr(host_session, "_GRACE_SECONDS", 3600)
    assert told(await thread.execute(FOREVER, yield_time_ms=20)) == ("yielded", [])

    running = asyncio.create_task(thread.execute("text(await tools.probe({}))", yield_time_ms=1500))
    (held,) = await until(lambda: window.state().held)
    await asyncio.sleep(1.6)
    await window.send(Release(held.session, held.id, Decision(Choice.ANSWER, '"by hand"')))
    assert told(await running) == ("completed", ["by hand"])
    assert thread.calls.empty()


async def test_long_pauses_leave_a_slow_script_its_usual_yield_time(host):
    (codex_home() / "config.toml").write_text("features.code_mode.default_exec_yield_time_ms = 20")
    async with asyncio.timeout(25):
        outcome = await (await host.thread()).execute(FOREVER, yield_time_ms=host_session.PATIENT_YIELD_MS)
    assert told(outcome) == ("yielded", [])


async def test_more_calls_than_codex_takes_are_rejected(host):
    thread = await host.thread(max_pending_delegate_calls=2)
    outcome = await thread.execute("await Promise.all([1, 2, 3].map(n => tools.probe({n})))")
    assert told(outcome) == ("Codex takes at most 2 unanswered calls.", [])


async def test_a_script_that_the_inspector_refuses_leaves_the_session(host, monkeypatch):
    monkeypatch.setattr(host_session, "HOSTED_LIMITS", DEFAULT_LIMITS)
    thread = await host.thread()
    await thread.execute('store("k", 1)')
    assert "over the limit" in told(await thread.execute("//" + "x" * (5 << 20)))[0]
    assert told(await thread.execute('text(load("k"))')) == ("completed", ["1"])


async def test_closing_ends_the_cells_and_the_session(host, bench):
    thread = await host.thread()
    await thread.execute(f"yield_control(); {FOREVER}")
    assert await status_of(thread.ask("Wait", session_id="nonsense")) == Status.INVALID_ARGUMENT
    await thread.ask("CloseSession")
    assert await status_of(thread.execute("1")) == Status.NOT_FOUND
    await until(lambda: not host.workbench.state().live)
    await host.workbench.owner.writer.flush()
    assert bench.cells("last")[0]["status"] == "terminated"


@pytest.mark.parametrize("address", ["grpc://0.0.0.0:0", "grpc://127.0.0.1", "127.0.0.1:0", "grpc://127.0.0.1:99999"])
def test_only_a_loopback_address_is_taken(address):
    with pytest.raises(InspectorError, match=r"loopback|Write it as"):
        listen(address)


def test_a_port_in_use_is_explained():
    with listen("grpc://127.0.0.1:0") as taken, pytest.raises(InspectorError, match="already in use"):
        listen(f"grpc://127.0.0.1:{taken.getsockname()[1]}")


async def test_small_messages_are_sent_at_once():
    accepted = asyncio.Queue()
    listener = listen("grpc://127.0.0.1:0")
    async with await asyncio.start_server(lambda _, writer: accepted.put_nowait(writer), sock=listener):
        with socket.create_connection(listener.getsockname()):
            writer = await accepted.get()
            assert writer.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
            writer.close()


@pytest.mark.parametrize("seed", range(5))
def test_remembered_headers_are_those_that_were_sent(seed):
    chance, encoder, decoder = random.Random(seed), hpack.Encoder(), _RememberingDecoder()
    for _ in range(300):
        if chance.random() < 0.1:
            encoder.header_table_size = chance.choice([0, 40, 80, 4096])
        headers = [("name", chance.choice("abc"))]
        assert decoder.decode(encoder.encode(headers)) == headers
