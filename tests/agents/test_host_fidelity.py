"""A hosted script's calls and media reach Codex as the script gave them. Expectations are those of Codex's own host."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from grpclib import GRPCError, Status

from inspector.serve.host import host_pb2 as pb
from inspector.serve.host.messages import FREEFORM, FUNCTION
from tests.agents.host_client import told

ROOT = Path(__file__).parents[2]


def tool(name, kind=FUNCTION):
    return {"name": name, "tool_name": {"name": name}, "kind": kind}


async def assert_replays_the_same(host, bench):
    await host.workbench.owner.writer.flush()
    assert {cell["replay"] for cell in await bench.replayed(bench.reader.sessions()[0].id)} == {"same"}


async def test_tools_keep_their_order_under_names_that_are_identifiers(host):
    thread = await host.thread()
    tools = [tool(name) for name in ("zeta", "look-up", "1x", "é$😀", "look.up")]
    running = asyncio.create_task(
        thread.execute("text(Object.keys(tools)); await tools.look_up({})", enabled_tools=tools)
    )
    call = await thread.calls.get()
    await thread.resolve(call, {})
    assert call.tool_name.name == "look.up"
    assert told(await running) == ("completed", ['["zeta","look_up","_x","_$_"]'])


async def test_arguments_go_on_unchecked_in_a_replay_too(host, bench):
    thread = await host.thread()
    source = """for (const f of [tools.probe, tools.patch]) {
        await f(); await f(undefined);
        for (const argument of [{}, "ls", null, [1]]) await f(argument);
    }"""
    running = asyncio.create_task(thread.execute(source, enabled_tools=[tool("probe"), tool("patch", FREEFORM)]))
    for expected in [None, None, b"{}", b'"ls"', b"null", b"[1]"] * 2:
        call = await thread.calls.get()
        assert (call.input_json if call.HasField("input_json") else None) == expected
        await thread.resolve(call, {})
    assert told(await running) == ("completed", [])
    await assert_replays_the_same(host, bench)


async def test_media_go_on_unchecked_with_their_detail(host, bench):
    source = """text("first"); image("data:,x"); image("data:,x", "LOW");
        image({ image_url: "data:,x", detail: "original" }, "auto");
        content({ type: "image", data: "AA", mimeType: "", _meta: { "codex/imageDetail": "original" } });
        audio("data:audio/mp3;base64,AAAA");"""
    outcome = await (await host.thread()).execute(source)
    assert list(outcome.content_items) == [
        pb.ContentItem(text={"value": "first"}),
        pb.ContentItem(image={"value": "data:,x", "detail": pb.IMAGE_DETAIL_HIGH}),
        pb.ContentItem(image={"value": "data:,x", "detail": pb.IMAGE_DETAIL_LOW}),
        pb.ContentItem(image={"value": "data:,x", "detail": pb.IMAGE_DETAIL_AUTO}),
        pb.ContentItem(image={"value": "data:;base64,AA", "detail": pb.IMAGE_DETAIL_ORIGINAL}),
        pb.ContentItem(audio={"value": "data:audio/mp3;base64,AAAA"}),
    ]
    await assert_replays_the_same(host, bench)


async def test_a_malformed_result_is_refused_and_the_call_waits_on(host):
    thread = await host.thread()
    running = asyncio.create_task(thread.execute("text(await tools.probe({}))"))
    call = await thread.calls.get()
    for output in (b"{", b"", b"NaN", b"{} x", b'"\\ud83d"', b'"\xff"', b'"a\nb"', b"[" * 100_000 + b"]" * 100_000):
        with pytest.raises(GRPCError) as refusal:
            await thread.ask("CompleteToolCall", invocation_id=call.invocation_id, succeeded={"output_json": output})
        assert refusal.value.status == Status.INVALID_ARGUMENT, output[:10]
    await thread.ask("CompleteToolCall", invocation_id=call.invocation_id, succeeded={"output_json": b" 1e999\n"})
    assert told(await running) == ("completed", ["Infinity"])


async def test_a_hosted_script_may_be_larger_than_one_of_ours(host):
    outcome = await (await host.thread()).execute(f"text(1) //{'x' * (5 << 20)}")
    assert told(outcome) == ("completed", ["1"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "const kept = []; for (let i = 0; i < 80; i++) kept.push(new Array(1e6).fill(0.5)); text(kept.length > 0)",
        'store("k", "x".repeat(7e7)); text(load("k").length > 0)',
        'const page = "x".repeat(1e6); for (let i = 0; i < 150; i++) store("progress", page); text(true)',
    ],
    ids=["heap", "store", "stores"],
)
async def test_a_hosted_script_may_use_more_memory_in_a_replay_too(host, bench, source):
    assert told(await (await host.thread()).execute(source, yield_time_ms=100_000)) == ("completed", ["true"])
    await assert_replays_the_same(host, bench)


def test_a_message_can_be_made_by_its_released_name():
    from inspector.serve.host.messages import CLASSES, make

    data = make("Waited", live_cell={"content_items": [{"text": {"value": "a"}}], "yielded": {}}).SerializeToString()
    assert told(CLASSES["Waited"].FromString(data).live_cell) == ("yielded", ["a"])


def test_the_generated_messages_are_current(tmp_path):
    pytest.importorskip("grpc_tools", reason="it is one of the development dependencies")
    outputs = [f"--python_out={tmp_path}", f"--pyi_out={tmp_path}"]
    proto = Path(pb.__file__).with_name("host.proto").relative_to(ROOT)
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, proto], cwd=ROOT, check=True)
    for name in ("host_pb2.py", "host_pb2.pyi"):
        path = proto.with_name(name)
        assert (ROOT / path).read_text() == (tmp_path / path).read_text(), "Run: python3 packaging/dev.py proto"
