"""Every recorded schema gives the declaration that Codex showed for it."""

import json
from pathlib import Path

import pytest

from inspector.tools.schemas.typescript import mcp_declaration

HERE = Path(__file__).parent
ROWS = [json.loads(line) for path in sorted(HERE.glob("schemas*.jsonl")) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_declaration(row):
    name = f"mcp__fx__{row['tool']}"
    assert mcp_declaration(name, row["input_schema"], row.get("output_schema")) == row["declaration"]
