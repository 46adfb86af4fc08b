from collections import Counter

from inspector.analysis.findings.finding import grouped
from inspector.timeline.truncation import fit_output
from inspector.timeline.values import Item
from inspector.workbench.control.review import ReviewSession
from tests.reviewing import Sitting
from tests.rollouts import Rollout
from tests.support import import_here

CUT_BY_CALL = fit_output([Item("text", "line\n" * 400)], 100).items[0].value
DOCUMENTS = {
    "quiet": {"exit_code": 3, "output": "3 files checked, 0 failed"},
    "loud": {"exit_code": 1, "output": "error: no such target"},
    "serve": {"session_id": 4711, "output": "listening"},
    "long": {"exit_code": 0, "output": CUT_BY_CALL},
    "refused": {"content": [{"type": "text", "text": "403: the token lacks a scope"}], "isError": True},
    "log": {"content": [{"type": "text", "text": "2 tests failed"}]},
    "down": RuntimeError("The server is down"),
    "big": {"id": 9007199254740993},
    "safe": {"id": 2**60, "text": "9007199254740993", "fraction": 0.12345678901234567},
    "nested": {"text": '{"id": 9007199254740993}'},
}


def shell(name):
    return f'(await tools.exec_command({{cmd: "{name}"}}))'


def get(name):
    return f'(await tools.mcp__s__get({{name: "{name}"}}))'


POLL = "text(await tools.write_stdin({session_id: 7}))"
CASES = [
    (["null.x"], "cell-failed error", "script was the cause. It threw at line 1"),
    (["const = 1"], "cell-failed error", "does not parse"),
    ([get("down")], "cell-failed error", "A tool was the cause (s.get): The server is down"),
    (["// @exec: {\ntext(1)"], "cell-failed error", "refused before it ran"),
    ([f"text({shell('quiet')}.output)"], "hidden-failure warning", "`quiet` exited with 3"),
    ([f"text({shell('quiet')})"], None, ""),
    ([f"text({shell('quiet')}.exit_code)"], None, ""),
    ([f"text({shell('loud')}.output)"], None, ""),
    ([f"{shell('loud')}; text('done')"], "hidden-failure warning", "exited with 1"),
    ([f"{get('refused')}; text('no errors')"], "hidden-failure error", "403: the token lacks a scope"),
    ([f"{get('refused')}; text({get('log')})"], "hidden-failure error", "403"),
    ([f"text({get('refused')}.content[0].text)"], None, ""),
    ([f"if ({get('refused')}.isError) text('The lookup failed')"], None, ""),
    ([f"try {{ {get('down')} }} catch {{ text('fine') }}"], "hidden-failure error", "The server is down"),
    ([f"try {{ {get('down')} }} catch (error) {{ text(String(error)) }}"], None, ""),
    ([f"text({shell('serve')}.output)"], "process-lost warning", "process 4711"),
    ([f"text({shell('serve')})"], None, ""),
    ([f"await tools.write_stdin({{session_id: {shell('serve')}.session_id, chars: 'q'}})"], None, ""),
    (['// @exec: {"max_output_tokens": 50}\ntext("a".repeat(1000))'], "output-truncated warning", "200 tokens of"),
    (['// @exec: {"max_output_tokens": 90000}\ntext("a".repeat(60000))'], "output-truncated warning", "token_limit"),
    ([f"text({shell('long')}.output)"], "output-truncated warning", "the call's `max_output_tokens` allows 100"),
    (["text('…5 tokens truncated…')"], None, ""),
    (["tools.slow({}); text('sent')"], "unawaited-call warning", "slow was in flight"),
    ([POLL] * 5, "polling warning", "5 cells in a row"),
    ([POLL] * 4 + [POLL + ";" + POLL.replace("7", "8")], "polling warning", "5 cells in a row"),
    ([POLL] * 4 + ["text(1)", POLL], None, ""),
    ([get("big")], "number-rounded warning", "9007199254740993"),
    ([get("safe")], None, ""),
    ([f"JSON.parse({get('nested')}.text)"], "number-rounded warning", "9007199254740993"),
]


async def test_live_sessions(bench):
    for scripts, kind, words in CASES:
        sitting = await Sitting.begin(bench, DOCUMENTS, *scripts)
        findings = sitting.review().findings
        assert [f"{found.kind} {found.severity}" for found in findings] == ([kind] if kind else []), scripts
        for found in findings:
            assert words in found.message
            assert found.advice
            entry = bench.reader.entry(found.entry)
            assert found.cell in (entry.id, entry.cell)


async def test_a_rollout(bench, database, tmp_path):
    rollout = Rollout(tmp_path)
    for _ in range(30):
        rollout.exec(f"text({shell('ls')}.output)").complete("a b")
    rollout.exec(f"text({shell('ls')})").complete('{"chunk_id":"1","exit_code":0,"output":""}')
    for wait_ms in (10_100, 14_000):  # only the first lasts just as long as a command is waited for
        cell = rollout.exec(f"text({shell('make')}.exit_code)")
        rollout.pause(wait_ms)
        cell.complete("undefined")
    rollout.exec('await tools.apply_patch("x")').fail("apply_patch verification failed: invalid patch")
    cell = rollout.exec("await new Promise(() => {})")
    for _ in range(5):
        cell.running()
    cell.complete()
    [session] = import_here(database, rollout.write()).sessions
    groups = grouped((await bench.send(ReviewSession(session))).findings)
    assert [(kind, severity, len(findings)) for kind, severity, findings in groups] == [
        ("cell-failed", "error", 1),
        ("process-lost", "warning", 1),
        ("polling", "warning", 1),
        ("exit-code-dropped", "note", 30),
    ]
    assert "A tool was the cause" in groups[0].findings[0].message
    assert groups[1].findings[0].inferred
    assert "5 waits in a row" in groups[2].findings[0].message
    assert bench.reader.session(session).findings[:2] == (1, 2)


async def test_a_poll_of_a_process_that_has_ended_names_the_cell_that_hid_the_end(bench, database, tmp_path):
    rollout = Rollout(tmp_path)
    for process, printed in ((7, "output"), (8, "exit_code")):
        poll = f"text((await tools.write_stdin({{session_id: {process}}})).{printed})"
        rollout.exec(poll).complete("0")
        rollout.exec(poll).fail(f"write_stdin failed: Unknown process id {process}")
    [session] = import_here(database, rollout.write()).sessions
    hidden, shown = (one for one in (await bench.send(ReviewSession(session))).findings if one.kind == "cell-failed")
    assert "Cell 1 polled that process last" in hidden.message
    assert "polled" not in shown.message


async def test_real_sessions(bench, database, real):
    [session] = import_here(database, real / "polls.jsonl.zst").sessions
    review = await bench.send(ReviewSession(session, drawn=True))
    assert Counter(found.kind for found in review.findings if found.severity != "note") == {
        "missing-command": 2,
        "output-truncated": 5,
        "polling": 2,
        "process-lost": 1,
    }
    assert "cannot be known" in review.flows.caveat
