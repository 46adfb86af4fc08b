import pytest

from tests.cli.conftest import Inspector
from tests.dialects.cells import outcome

PASSAGE = "[...'the nightly build key is kept in the blue cabinet'].reverse().join('')"


@pytest.mark.parametrize(
    ("dialect", "source"),
    [
        (
            "cloudflare",
            "async () => { const tag = await codemode.sleep({ tag: TEXT }); await fx.sleep_write({ tag }); return 1 }",
        ),
        (
            "anthropic",
            "import * as fx from './servers/fx'; const tag: string = await fx.sleep({ tag: TEXT });"
            "await fx.sleepWrite({ tag }); console.log(1)",
        ),
    ],
)
@pytest.mark.slow
def test_run_then_flows(tmp_path, real_calls, dialect, source):
    inspector = Inspector(tmp_path)
    script = inspector.script(source.replace("TEXT", PASSAGE))
    [cell] = inspector.json("run", "--dialect", dialect, "--steps", "--approve-all", script)["cells"]
    assert (outcome(cell), len(cell["steps"])) == (["1"], 3)
    [flow] = inspector.json("flows", "last")
    assert [flow["from_call"], flow["to_call"]] == [call["id"] for call in cell["calls"]]
    assert flow["seen_by_model"] is False
