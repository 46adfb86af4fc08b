import resource

import pytest

TOKEN = "ghp_" + "a1B2c3" * 6


@pytest.mark.slow
def test_each_format_and_a_disk_without_room(inspector, tmp_path):
    inspector("run", inspector.script(f'text("{TOKEN}"); text(Array.from({{length: 9000}}, Math.random))'))
    assert "1 secret masked" in inspector("export", "last", "-o", "a.inspector").stdout
    assert inspector.json("export", "last", "-o", "a.html", "--no-mask")["secrets_masked"] is None
    assert TOKEN in (tmp_path / "a.html").read_text("utf-8")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    failed = inspector("export", "last", "-o", "a.inspector", status=2, preexec_fn=little_room)
    assert "a.inspector could not be written: File too large" in failed.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before
