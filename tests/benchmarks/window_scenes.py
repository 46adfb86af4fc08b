"""Runs inside the real window's process, for `window.py`: does one thing with the window, and prints what it took."""

import asyncio
import contextlib
import os
import random
import statistics
import sys
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import Qt, QTimer

from inspector.config.locations import inspector_home
from inspector.timeline.records import Kind
from inspector.ui.launch import launch
from inspector.ui.panes.pane import Pane
from inspector.ui.shell import window as window_module
from inspector.workbench.control import NewSession, RunScript
from inspector.workbench.control.files import CountUnimported, Import


@contextlib.contextmanager
def stalls(name, target):
    """Prints the longest that a timer had to wait for the window's thread."""
    beats = [(time.perf_counter(), time.thread_time())]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append((time.perf_counter(), time.thread_time())))
    timer.start()
    yield
    timer.timeout.emit()
    timer.stop()
    gaps = [(now - then, used - had) for (then, had), (now, used) in pairwise(beats)]
    longest, own = max(gap for gap, _ in gaps), max(map(min, gaps))
    # The second figure leaves out the time that other programs had the cores, and that other threads had Python.
    print(f"  {name}: longest stall {longest * 1000:.0f} ms, {own * 1000:.0f} of its thread's CPU (target {target})")


def family(pid):
    """A process, and then all below it."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(below for one in lists for child in one.read_text().split() for below in family(child))]


def peak_megabytes(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM"))


def cpu_seconds():
    threads = (thread for pid in family(os.getpid()) for thread in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


async def settled(window):
    panes = window.findChildren(Pane)
    while True:
        await asyncio.sleep(0.002)
        if all(pane.settled or not pane.isVisible() for pane in panes):
            window.repaint()
            return


async def until(condition, seconds=300):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)


def session_titled(window, title):
    return next(session.id for session in window.context.reader.sessions() if session.title == title)


def frames(view, name, places):
    taken = []
    for place in places:
        began = time.perf_counter()
        view.verticalScrollBar().setValue(place)
        view.viewport().repaint()
        taken.append((time.perf_counter() - began) * 1000)
    usual, slow = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
    print(f"  {name}: {usual:.1f} ms a frame, 95% within {slow:.1f} (target 16)")


def scroll(view):
    last = view.verticalScrollBar().maximum()
    frames(view, f"scrolling by wheel, through {view.model().rowCount():,} rows", range(last, last - 900, -3))
    frames(view, "dragging the scroll bar", random.Random(1).sample(range(last), 100))


async def million(window):
    session, began = session_titled(window, "Large"), time.perf_counter()
    window.context.selection.open(session)
    await settled(window)
    print(f"  opens in {time.perf_counter() - began:.2f} s (target 0.5)")
    with stalls("the next 3 s", 100):
        await asyncio.sleep(3)
    window.timeline.set_all_open(True)
    window.session.parent().setSizes([1, 0])  # the timeline gets the window's whole height
    await settled(window)
    scroll(window.timeline)
    own, *helpers = map(peak_megabytes, family(os.getpid()))
    print(f"  peak memory: {own:.0f} MB (target 300), and {sum(helpers):.0f} MB in helper processes")


async def filtering(window):
    window.context.selection.open(session_titled(window, "Long run"))
    await asyncio.sleep(5)  # for its review
    box = window.session.filter
    for text in ("passed", "test_399_7", "nowhere", '"in 14 ms" -test_1'):
        taken = []
        for _ in range(5):
            box.clear()
            await settled(window)
            began = time.perf_counter()
            box.setText(text)
            while not box.settled:
                await asyncio.sleep(0.002)
            window.timeline.viewport().repaint()
            taken.append((time.perf_counter() - began) * 1000)
        rows = window.timeline.rows.rowCount()
        print(f"  {text}: {statistics.median(taken):.0f} ms from the last key to its {rows:,} rows (target 200)")


async def flood(window):
    paced = """const began = Date.now();
    for (let sent = 0; sent < 25000; await new Promise(done => setTimeout(done, 5)))
      while (sent < Math.min((Date.now() - began) * 5, 25000)) text("line " + sent++);"""
    scripts = {
        "5,000 events a second": (paced, 25_000),
        "as fast as a script can": ('for (let i = 0; i < 50000; i++) text("line " + i);', 50_000),
    }
    context = window.context
    for name, (source, events) in scripts.items():
        context.show(session := await context.control.send(NewSession(name)))
        context.selection.follow_new_cells()
        await context.control.send(RunScript(session, "text(1)"))
        began = time.perf_counter()
        with stalls(name, 100):
            assert await context.control.send(RunScript(session, source)) == "completed"
            while window.timeline.rows.rowCount() < events:
                await asyncio.sleep(0.01)
            rate = events / (time.perf_counter() - began)
            await asyncio.sleep(2)
        print(f"    {rate:,.0f} a second reached the timeline")
    from tests.support import configure_fixture_server  # it loads the runtime, which a window does not start with

    configure_fixture_server(inspector_home())
    context.show(session := await context.control.send(NewSession("A large result")))
    context.selection.follow_new_cells()
    for size in (0, 50_000_000):
        source = f"text((await tools.mcp__fx__big({{n: {size}}})).content[0].text.length)"
        with stalls("a result of 50 MB from an MCP server", 200) if size else contextlib.nullcontext():
            assert await context.control.send(RunScript(session, source)) == "completed"
            await asyncio.sleep(2)


async def values(window):
    context = window.context
    for session in reversed(context.reader.sessions()):
        with stalls(session.title, 200):
            context.selection.open(session.id)
            await settled(window)
            for entry in context.reader.entries(session.id, [Kind.CALL, Kind.OUTPUT]):
                context.selection.select(entry.id)
                await settled(window)
                for view in (window.details.first, window.details.second):
                    for button in filter(lambda button: button.isVisible(), view.modes.values()):
                        button.click()
                        await settled(window)
            for action in ("show_received", "show_details"):
                window.commands[action].trigger()
                await settled(window)
            context.selection.open(None)
            await asyncio.sleep(0.5)


async def sessions(window):
    with stalls("listing them, and opening one", 200):
        while len(window.sessions.sessions) < 10_000:
            await asyncio.sleep(0.01)
        window.sessions.setCurrentIndex(window.sessions.model().index(5000))
        await settled(window)
    with stalls("running a script beside them", 200):
        await window.context.control.send(RunScript(await window.context.control.send(NewSession("New")), "text(1)"))
        while len(window.sessions.sessions) < 10_001:
            await asyncio.sleep(0.01)
    scroll(window.sessions)


async def answers(name, acts):
    """Prints how long each act takes until the window has been painted."""
    taken = []
    for act in acts:
        began = time.perf_counter()
        had = time.thread_time()
        act()
        for _ in range(3):  # for the layout, the paint, and the charts' paint
            await asyncio.sleep(0.001)
        taken.append(((time.perf_counter() - began) * 1000, (time.thread_time() - had) * 1000))
    clock, cpu = zip(*taken, strict=True)
    usual = f"{statistics.median(clock):.0f} ms, {statistics.median(cpu):.0f} of its thread's CPU"
    print(f"  {name}: {usual}, at most {max(cpu):.0f} (target 100)")


async def overview(window):
    from inspector.ui.overview.bars import tokens_by_day, tokens_by_use

    await window.context.control.send(CountUnimported())  # answered once the runtime has been loaded
    await asyncio.sleep(2)
    with stalls("opening it, and loading the charts", 100):
        began = time.perf_counter()
        had = time.process_time()
        window.commands["show_overview"].trigger()
        page = window.overview.page.pane
        await until(lambda: len(page.table.records) == 3000)
        window.repaint()
        took = f"{(time.perf_counter() - began) * 1000:.0f} ms, {(time.process_time() - had) * 1000:.0f}"
        print(f"  the table is painted after {took} of the process's CPU (target 300)")
        await until(lambda: page.charts.time.plot)
        await asyncio.sleep(0.1)
        print(f"  the charts after {(time.process_time() - had) * 1000:.0f} ms of the process's CPU")
    await asyncio.sleep(2)
    assert not page.overview.unreviewed
    bars = [*tokens_by_day(page.overview).bars[:5], *tokens_by_use(page.overview).bars]
    for name, act, values in (
        ("sorting", page.table.sort_by, range(9)),
        ("choosing a period", page.period.setCurrentIndex, (4, 0, 3, 0, 2, 0)),
        ("choosing a project", page.project.setCurrentIndex, (1, 0, 2, 0, 3, 0)),
        ("typing", page.words.setText, ("e", "re", "rel", "re", "e", "")),
        ("choosing a bar", page.charts.picked.emit, [bar.subset for bar in bars]),
    ):
        await answers(name, [partial(act, value) for value in values])
    page.clear_subset()
    with stalls("while 10 more are imported and reviewed", 100):
        await window.context.control.send(Import([str(inspector_home().parent / "recent")]))
        try:
            await until(lambda: page.tally.text() == "3,010 sessions", seconds=120)
        except TimeoutError:
            raise TimeoutError(f"The page still says {page.tally.text()!r}.") from None
    own, *helpers = map(peak_megabytes, family(os.getpid()))
    print(f"  peak memory: {own:.0f} MB (target 300), and {sum(helpers):.0f} MB in helper processes")


async def idle(window):
    """With a followed file, a session open, and warm workers."""
    await window.codex.follow()
    await window.context.control.send(RunScript(await window.context.control.send(NewSession("New")), "text(1)"))
    await asyncio.sleep(5)
    before = cpu_seconds()
    await asyncio.sleep(10)
    print(f"  {(cpu_seconds() - before) * 10:.2f}% of a core, with its helper processes (target 1)")


def play(scene):
    async def act(window):
        try:
            await scene(window)
        finally:
            window.close()

    class Window(window_module.Window):
        def show(self):
            super().show()
            QTimer.singleShot(0 if scene is sessions else 1000, lambda: acts.append(asyncio.ensure_future(act(self))))

    acts, window_module.Window = [], Window
    launch()
    sys.excepthook = sys.__excepthook__  # the window's would show it to nobody
    acts[0].result()


if __name__ == "__main__":
    play(globals()[sys.argv[1]])
