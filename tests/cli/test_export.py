import resource

TOKEN = "ghp_" + "a1B2c3" * 6


def test_export_and_import(inspector, tmp_path, monkeypatch):
    inspector("run", inspector.script(f'text("{TOKEN}"); for (let n = 0; n < 4000; n++) text(Math.random())'))
    assert "1 secret masked" in inspector("export", "last", "-o", "a.inspector").stdout
    assert inspector.json("export", "last", "-o", "a.html", "--no-mask")["masked"] is None
    assert TOKEN in (tmp_path / "a.html").read_text("utf-8")

    monkeypatch.setenv("INSPECTOR_HOME", str(tmp_path / "elsewhere"))
    assert "masked" in inspector("import", "a.inspector").stderr

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    failed = inspector("export", "last", "-o", "a.inspector", status=2, preexec_fn=little_room)
    assert "a.inspector could not be written: File too large" in failed.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before
