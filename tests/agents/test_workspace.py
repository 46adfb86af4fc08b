"""Which folders are taken to be trusted by Codex. A wrong yes would skip its question."""

import pytest
import tomlkit

from inspector.serve.codex.workspace import Workspace


@pytest.mark.parametrize(
    ("levels", "folder", "trusted"),
    [
        ({}, "project", False),
        ({"project": "trusted"}, "project", True),
        ({"project": "trusted"}, "project/a/b", True),
        ({"project": "untrusted"}, "project", False),
        ({"project": "trusted", "project/a/b": "untrusted"}, "project/a/b", False),
        ({"project": "trusted", "project/a": "untrusted"}, "project/a/b", False),
        ({"project": "trusted"}, "project/cloned", False),
        ({"project/a": "trusted"}, "project", False),
    ],
)
def test_trust_comes_from_the_folder_or_its_own_repository(levels, folder, trusted, tmp_path, monkeypatch):
    (tmp_path / "project/a/b").mkdir(parents=True)
    for repository in ("project", "project/cloned"):
        (tmp_path / repository / ".git").mkdir(parents=True)
        (tmp_path / repository / ".git/HEAD").write_text("ref: refs/heads/main\n")
    projects = {str(tmp_path / name): {"trust_level": level} for name, level in levels.items()}
    (tmp_path / "config.toml").write_text(tomlkit.dumps({"projects": projects}))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert Workspace(tmp_path / folder).is_trusted == trusted


def test_a_project_cannot_trust_itself(tmp_path, monkeypatch):
    project = tmp_path / "project"
    (project / ".codex").mkdir(parents=True)
    (project / ".codex/config.toml").write_text(tomlkit.dumps({"projects": {str(project): {"trust_level": "trusted"}}}))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert not Workspace(project).is_trusted
