from dataclasses import replace

import pytest

from inspector.workbench.control.review import ReviewSession, VerifyFlow
from tests.reviewing import BASE64, Sitting
from tests.rollouts import Rollout
from tests.support import import_here

TITLE = "Checkout button freezes after applying a coupon"
DOCUMENTS = {"a": {"title": TITLE}, "b": {"title": TITLE}, "k": {"title": "결제 화면에서 쿠폰이 적용되지 않습니다"}}
A, B, K = (f'const {name} = await tools.mcp__s__get({{name: "{name}"}});' for name in "abk")
SEND = "await tools.mcp__s__send({text: %s});"
CHECKSUM = f"[...a.title].reduce((sum, c) => sum + c.charCodeAt(0), 0) === {sum(map(ord, TITLE))}"


EFFECTS = [
    ([A + SEND % "a.title"], "changed"),
    ([K + SEND % "encodeURIComponent(k.title)"], "changed"),
    ([BASE64 + A + SEND % "toBase64(a.title)"], "changed"),
    ([A + 'await tools.read(a); store("a", a)', 'text("between")', SEND % 'load("a").title'], "changed"),
    ([A + f"if ({CHECKSUM})" + SEND % "a.title" + SEND % "'done'"], "gone"),
    ([A + B + "globalThis;" + SEND % "b.title"], "unchanged"),
    ([A + SEND % "[...a.title].reverse().join('')"], "changed"),
    ([A + 'store("n", a.title.length)', SEND % 'load("n")'], "changed"),
    ([A + "if (a.title.includes('coupon'))" + SEND % "'hi'"], "gone"),
    ([A + SEND % "a.title.length > 9 ? 'long' : 'short'"], "changed"),
    ([A + "if (a.title !== 'rare')" + SEND % "'hi'"], "unknown"),
    ([A + SEND % "'x' + a.title.slice(0, 0)"], "unchanged"),
    ([A + f"if (!({CHECKSUM})) await tools.read({{}});" + SEND % "a.title"], "unknown"),
    ([A + "text(a.title)", SEND % f'"{TITLE}"'], "unknown"),
]


def without_findings(sessions):
    """A verdict updates the counts of findings."""
    return [replace(session, findings=None) for session in sessions]


async def test_effects(bench, reader):
    for scripts, effect in EFFECTS:
        sitting = await Sitting.begin(bench, DOCUMENTS, *scripts)
        [flow] = (flow for flow in sitting.review().flows.found if flow.to_tool == "mcp__s__send")
        performed = list(sitting.shelf.performed)
        sessions = without_findings(reader.sessions())
        assert (await bench.send(VerifyFlow(sitting.session, flow))).effect == effect, scripts
        assert (sitting.shelf.performed, without_findings(reader.sessions())) == (performed, sessions)


@pytest.mark.parametrize(
    ("before", "effect"),
    [
        ("", "changed"),
        ('await tools.exec_command({cmd: "ls"});', "changed"),
        ('const {output} = await tools.exec_command({cmd: "ls"});', "unknown"),
    ],
)
async def test_in_a_rollout(bench, database, tmp_path, before, effect):
    rollout = Rollout(tmp_path)
    cell = rollout.exec(A + before + SEND % "a.content[0].text")
    rollout.mcp("s", "get", {"name": "a"}, {"content": [{"type": "text", "text": TITLE}]})
    rollout.pause(10)
    rollout.mcp("s", "send", {"text": TITLE}, {"content": []})
    cell.complete()
    [session] = import_here(database, rollout.write()).sessions
    [flow] = (await bench.send(ReviewSession(session))).flows.found
    assert (await bench.send(VerifyFlow(session, flow))).effect == effect
