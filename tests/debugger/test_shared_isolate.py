"""Replays share an isolate, and none of them can tell."""

import json
from dataclasses import replace

import pytest

from inspector.debugger import playback
from inspector.debugger.playback import Playback, play, play_with, script_of
from inspector.debugger.policy import Policy
from inspector.runtime.evaluation import Evaluation
from inspector.runtime.limits import DEFAULT_LIMITS, MIB
from inspector.script.built_ins import may_touch_built_ins
from inspector.timeline.events import OutputAdded
from tests.bundles import Bundle

# These reach built-ins in ways that the script's text does not show, so they do run in the shared isolate.
HIDDEN = """const key = (...parts) => parts.join("");
const put = (target, name, value) => Object[key("as", "sign")](target, {[name]: value});
const parent = Object[key("getProto", "typeOf")];
const global = (() => {})[key("constr", "uctor")]("return this")();
"""
LEFT_BEHIND = {
    "put(global, 'left', 1)": "typeof left",
    "put(global, 'text', () => {})": "text.name",
    "put(Math, 'max', Math.min)": "Math.max(1, 2)",
    "put(Math.max, 'note', 1)": "Math.max.note",
    "put(parent({}), 'inherited', 1)": "({}).inherited",
    "put(parent([].values()), 'next', () => ({done: true}))": "[...[1, 2]]",
    "put(parent(async () => {}), 'note', 1)": "(async () => {}).note",
    "put(parent(parent(new Uint8Array())), 'at', 1)": "typeof new Uint8Array().at",
    "put(Error, 'stackTraceLimit', 0)": "new Error('x').stack",
    "put(Error, 'prepareStackTrace', () => 'hooked')": "new Error('x').stack",
    "put(Error, 'prepareStackTrace', (_, [f]) => put(parent(f), 'toString', () => 'x')); Error().stack": (
        "new Error('x').stack"
    ),
    "put(tools, 'kept', 1)": "typeof tools.kept",
    "global[key('ev', 'al')]('var declared = 1')": "typeof declared",
    "/(secret)/.test('secret')": "RegExp.$1 + RegExp.input",
    "store('key', 1)": "load('key')",
    "Math.random(); Date.now()": "[Math.random(), Date.now() - Date.now()]",
    "setTimeout(() => text('late'), 1); tools.slow({}).then(() => text('late'))": (
        "await new Promise((resolve) => { const id = setTimeout(() => resolve(id), 5) })"
    ),
    "tools.slow(1)": "1",
}


@pytest.fixture
def cells_of(bench, tmp_path):
    def cells_of(*sources):
        bundle = Bundle(tmp_path / "trace")
        for source in sources:
            bundle.exec(source).complete()
        return bench.reader.recording(bench.load(bundle)).cells

    return cells_of


def outputs(played):
    return [event.value for event, _ in played.events if isinstance(event, OutputAdded)]


async def play_afresh(pool, cell):
    script = script_of(cell, {})
    worker = await pool.acquire()
    try:
        return await Playback(cell, script, Policy()).run(Evaluation(worker, script))
    finally:
        pool.release(worker)


async def test_no_script_changes_what_a_later_one_sees(pool, cells_of):
    look = "\n".join(f"text({expression});" for expression in LEFT_BEHIND.values())
    looker, *leavers = cells_of(look, *(f"{HIDDEN}try {{ {code} }} catch {{}}" for code in LEFT_BEHIND))
    assert not any(may_touch_built_ins(cell.source) for cell in (looker, *leavers))
    expected = await play_afresh(pool, looker)
    assert len(outputs(expected)) == len(LEFT_BEHIND)
    for leaver in leavers:
        assert (await play(pool, leaver, {})).ending.error is None
        assert (await play(pool, looker, {})).events == expected.events, leaver.source


async def test_plain_scripts_do_share_a_frozen_isolate(pool, cells_of):
    [cell] = cells_of("text(Object['is' + 'Frozen'](Math))")
    assert outputs(await play(pool, cell, {})) == ["true"]
    assert outputs(await play_afresh(pool, cell)) == ["false"]


async def test_a_script_that_writes_to_built_ins_or_shadows_them_runs_as_it_would_alone(pool, cells_of):
    expected = {
        "try { const error = new Error('x'); error.name = 'Mine'; text(`${error}`) } catch {}": "Mine: x",
        "try { const counts = {}; counts['to' + 'String'] = 1; text(counts) } catch {}": '{"toString":1}',
        "try { escape = 1; text(escape) } catch {}": "1",
        "try { [escape] = [2]; text(escape) } catch {}": "2",
        "try { delete Math.max; text(typeof Math.max) } catch {}": "undefined",
        "try { text(Object.assign(new Error(), {name: 'Mine'}).name) } catch {}": "Mine",
        f"{HIDDEN}put(Math, 'left', 3); text(Math.left)": "3",
        "text(1); exit(); text(2)": "1",
        "text([typeof Math.max, typeof Math.left, typeof escape])": '["function","undefined","function"]',
    }
    for cell in cells_of(*expected):
        assert outputs(await play(pool, cell, {})) == [expected[cell.source]]


async def test_a_script_finds_the_store_even_by_a_name_that_its_text_hides(pool, cells_of):
    hiding, plain = cells_of("text(globalThis['lo' + 'ad']('k'))", "text(1)")
    assert outputs(await play(pool, hiding, {"k": "7"})) == ["7"]
    assert (await play(pool, plain, {"k": "7"})).tape.script.store == {"k": "7"}


def test_words_in_strings_and_a_script_s_own_variables_do_not_cost_an_isolate():
    command = json.dumps("python -c 'a.b = eval(prototype)'")
    assert not may_touch_built_ins(f"let n = 0; for (const x of [1]) n += -x; await tools.run({{cmd: {command}}}); n++")


async def test_limits_hold_and_the_next_replay_is_unharmed(pool, cells_of, monkeypatch):
    endless, greedy, broken, plain = cells_of(
        "for (;;) {}", "const kept = []; for (;;) kept.push(new Array(1e5).fill(0.5))", "text(", "text('fine')"
    )
    script = replace(script_of(greedy, {}), limits=replace(DEFAULT_LIMITS, heap_bytes=32 * MIB))
    played = await play_with(pool, greedy, script, lambda: Playback(greedy, script, Policy()))
    assert "its heap passed the limit of 32 MiB" in played.ending.error
    assert outputs(await play(pool, plain, {})) == ["fine"]

    with monkeypatch.context() as patch:
        patch.setattr(playback, "_BASE_SECONDS", 0.2)
        patch.setattr(playback, "_MOST_SECONDS", 0)
        assert (await play(pool, endless, {})).timed_out
    assert outputs(await play(pool, plain, {})) == ["fine"]

    assert (await play(pool, broken, {})).ending.error.startswith("SyntaxError")
    assert outputs(await play(pool, plain, {})) == ["fine"]
