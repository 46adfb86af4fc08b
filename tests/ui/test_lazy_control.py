import asyncio

from inspector.ui.lazy_control import LazyControl
from inspector.workbench.control import NewSession


async def test_what_is_asked_before_the_runtime_has_loaded_is_done_afterwards(bench):
    control, heard = LazyControl(), []
    control.subscribe(lambda: heard.append(control.state().running))
    asked = [asyncio.create_task(control.send(NewSession(title))) for title in ("first", "second")]
    await asyncio.sleep(0)
    assert (control.state().running, bench.reader.sessions()) == ({}, [])

    control.hand_to(bench)
    first, _ = await asyncio.gather(*asked)
    await bench.run("text(1)", session=first)
    assert [session.title for session in bench.reader.sessions()] == ["second", "first"]
    assert {first: 1} in heard
