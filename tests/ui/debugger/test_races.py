"""Keys pressed without waiting, and answers that come late: nothing stale is shown or sent."""

import asyncio

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from inspector.workbench.control.debugging import Evaluate, ReadHeld
from tests.ui.debugger.test_debugger import calls, debugged, members, put_cursor  # noqa: F401

NESTED = """const wide = Object.fromEntries(Array.from({length: 50000}, (_, i) => ["k" + i, i]));
function inner(name) {
  text(name);
  debugger;
}
function middle(name) { inner({of: "inner"}); }
function outer(name) { middle({of: "middle"}); }
outer({of: "outer"});"""


class Delay:
    """Keeps the owner's answers to some commands back, as a busy owner would."""

    def __init__(self, app, monkeypatch, applies):
        self.app = app
        self.kept = 0
        self._released = asyncio.Event()
        send = app.workbench.send

        async def delayed(command):
            answer = await send(command)
            if applies(command):
                self.kept += 1
                await self._released.wait()
            return answer

        monkeypatch.setattr(app.workbench, "send", delayed)

    def release(self):
        self._released.set()
        self.app.turn()


@pytest.fixture
def paused(debugged):  # noqa: F811
    debugged.write(NESTED)
    assert debugged.press("F5") == "debugger;"
    return debugged


@pytest.mark.parametrize("back", [False, True], ids=["live", "replayed"])
@pytest.mark.slow
def test_down_twice_in_the_call_stack_shows_the_last_frame(paused, app, back):
    if back:
        paused.press("F7")
    view = paused.pane.paused
    for keys, name in (("Down Down", "outer"), ("Up Up Down", "middle"), ("Down Down Up Up Up", "inner")):
        for key in keys.split():
            QTest.keyClick(view.stack, Qt.Key[f"Key_{key}"])
            assert not view.values.findItems("Local", Qt.MatchFlag.MatchExactly)
            app.turn(2)  # its request is on the way
        assert paused.values("Local") == {"name": f'{{of: "{name}"}}'}


def test_an_expression_typed_while_the_frame_loads_is_answered_for_that_frame(paused, app):
    view = paused.pane.paused
    QTest.keyClick(view.stack, Qt.Key.Key_Down)
    assert paused.ask("name.of") == '"middle"'


def test_a_late_watch_or_member_is_not_shown_in_the_next_frame(paused, app, monkeypatch):
    view = paused.pane.paused
    delay = Delay(app, monkeypatch, lambda one: isinstance(one, Evaluate) and one.frame == 0 and one.expression)
    paused.section("Local").child(0).setExpanded(True)
    app.window.debugging.breakpoint_store.watch("name.of")
    app.until(lambda: delay.kept >= 3)  # the member, the watch, and the member again after the reload
    QTest.keyClick(view.stack, Qt.Key.Key_Down)
    app.until(paused.section("Local").child(0).childCount)
    delay.release()
    assert paused.values("Watches") == {"name.of": '"middle"'}
    assert members(paused.section("Local").child(0)) == {"of": '"middle"'}


@pytest.mark.parametrize("then", ["frame", "pointer"])
def test_a_late_tooltip_is_not_shown(paused, app, monkeypatch, then):
    view = paused.script.view

    def hover():
        put_cursor(view, "ame);")
        point = view.cursorRect().center()
        QApplication.sendEvent(view.viewport(), QHelpEvent(QEvent.Type.ToolTip, point, view.mapToGlobal(point)))

    shown = []
    monkeypatch.setattr(QToolTip, "showText", lambda _place, text, _widget: shown.append(text))
    delay = Delay(app, monkeypatch, lambda one: isinstance(one, Evaluate) and one.expression == "name")
    hover()
    app.until(lambda: delay.kept)
    if then == "frame":
        QTest.keyClick(paused.pane.paused.stack, Qt.Key.Key_Down)
    else:
        QApplication.sendEvent(view.viewport(), QEvent(QEvent.Type.Leave))
    delay.release()
    assert shown == []
    hover()
    app.until(lambda: shown)
    assert ("middle" if then == "frame" else "inner") in shown[0]


def test_a_burst_of_steps_ends_with_the_values_of_its_last_pause(debugged, app):  # noqa: F811
    debugged.write("let n = 0;\n" + "n++;\n" * 40)
    debugged.press("F5")
    for keys in ["F10", "F10", "F11", "F7", "F10"] * 4:
        QTest.keySequence(app.window, keys)
        app.turn(2)
    app.until(lambda: debugged.focus.paused and app.window.context.state == app.workbench.state())
    debugged.press("F10")
    assert debugged.values("Script") == {"n": str(debugged.focus.state.step - 2)}
    assert not app.window.errors.isVisible()


def test_continue_does_not_send_one_calls_edit_to_the_next(debugged, app, calls, monkeypatch):  # noqa: F811
    debugged.write("")
    debugged.add_breakpoint("Before a call", "")
    app.run("await tools.mcp__fx__echo({n: 1}); await tools.mcp__fx__echo({n: 2});", wait=False)
    debugged.wait_for_hold("Held before calling fx.echo")
    delay = Delay(app, monkeypatch, lambda one: isinstance(one, ReadHeld))
    debugged.held.value.set_code('{"n": 10}')
    app.click(debugged.held.go)
    app.until(lambda: delay.kept and debugged.held.go.isEnabled())
    QTest.keySequence(app.window, "F5")
    delay.release()
    app.click(debugged.held.go)
    app.settle()
    assert calls() == [{"n": 10}, {"n": 2}]


@pytest.mark.parametrize("name", ["details", "received"])
@pytest.mark.slow
def test_a_pane_covers_another_cells_content_until_its_own_has_loaded(app, monkeypatch, name):
    for number in (1, 2, 3):
        app.run(f"text({number})")
    app.choose(f"show_{name}")
    app.settle()
    pane = getattr(app.window.panes, name).pane
    cells = [row.id for row in app.selection.outline]
    load = pane.load
    allowed = asyncio.Semaphore(0)
    loaded = []

    async def slow_load():
        entry = app.selection.entry.id
        instead = await load()
        loaded.append(entry)
        await allowed.acquire()
        return instead

    monkeypatch.setattr(pane, "load", slow_load)
    app.selection.select(cells[0])
    app.until(lambda: loaded and pane.cover.isVisible())
    app.selection.select(cells[1])
    allowed.release()
    app.until(lambda: loaded[-1] == cells[1])
    assert pane.cover.isVisible()
    monkeypatch.setattr(pane, "load", load)
    allowed.release()
    app.until(pane.cover.isHidden)
