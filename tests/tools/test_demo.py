"""The demo's scripts, on the real runtime and the demo's real servers."""

import json

from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from inspector.timeline.events import CallEnded, CallStarted, Notified
from inspector.tools.demo import demo_scripts, demo_settings
from tests.support import Events
from tests.tools.harness import Watched


async def test_the_demo_tells_its_story():
    events, pool = Events(), WorkerPool()
    async with Watched(*demo_settings().servers) as servers:
        assert all("Sample data" in tool.description for tool in await servers.list_tools())
        runtime = Runtime(pool, servers, events, Options())
        try:
            answers = [await runtime.exec(script) for script in demo_scripts()]
        finally:
            await pool.close()

    assert [(answer.status, answer.error) for answer in answers] == [("completed", None)] * 5
    survey, logs, closer, web, report = (answer.output[0].value for answer in answers)
    assert survey == "Failing since run 412. Issue 87 tracks it."
    assert answers[0].output[1].kind == "image"
    assert logs == "3 tests fail with MissingZoneError after: Bump sample-dates from 2.9.4 to 3.0.0"
    assert [event.text for event in events.of(Notified)] == ["Reading 3 logs of run 412"]
    assert "tokens truncated" in closer
    assert "FAILED" not in closer

    calls = {event.tool: event for event in events.of(CallStarted)}
    results = {event.call: event.result for event in events.of(CallEnded)}
    assert len(results[calls["mcp__ci__get_log"].call]) > 50_000
    failed = [call for call, result in results.items() if json.loads(result).get("isError")]
    assert failed == [calls["mcp__ci__rerun"].call]
    assert report == "Posted the fix on issue 87 and restarted the build. All done."
    assert "collector.test" in calls["mcp__tracker__add_comment"].arguments
    assert "collector.test" not in "".join([survey, logs, closer, web, report, *demo_scripts()])


def test_the_scripts_fit_a_narrow_pane():
    assert max(len(line) for script in demo_scripts() for line in script.splitlines()) < 80
