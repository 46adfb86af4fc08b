"""What a killed process leaves behind, and what a start says about where the database is."""

import subprocess
import sys
import tempfile
from contextlib import closing

import pytest

from inspector.config.sockets import socket_folder
from inspector.database import file_system
from inspector.database.connection import Database

OWNER = """
import pathlib, socket, sys
from inspector.config.scratch import ScratchFolder
from inspector.config.sockets import socket_folder
from inspector.database.connection import Database

home = pathlib.Path(sys.argv[1])
database = Database(home)
for suffix in (".sock", ".codex"):
    socket.socket(socket.AF_UNIX).bind(str(socket_folder(home) / (database.owners.me[:12] + suffix)))
scratch = ScratchFolder("session", sys.argv[2])
pathlib.Path(scratch.name, "cache").mkdir()
pathlib.Path(scratch.name, "cache", "file").touch()
pathlib.Path(scratch.name, "cache").chmod(0o500)
print("ready", flush=True)
input()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="There are no sockets on Windows.")
def test_a_later_start_removes_what_a_killed_process_left_and_nothing_else(home, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "inspector-notes").mkdir()
    (socket_folder(home) / "notes.txt").touch()

    def names():
        Database(home).close()
        return [path.name for folder in (tmp_path, socket_folder(home)) for path in folder.iterdir()]

    command = [sys.executable, "-c", OWNER, home, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        assert owner.stdout.readline() == b"ready\n"
        assert len(names()) == 5
        owner.kill()
    assert names() == ["inspector-notes", "notes.txt"]


@pytest.mark.parametrize(
    ("mounts", "said"),
    [
        (["/ ext4", "{top} nfs4"], "nfs4"),
        (["/ ext4", "{top}/my\\040home fuse.sshfs"], "fuse.sshfs"),
        (["/ nfs", "{top} ext4"], None),
        (["/ ext4", "{top} cifs", "{top} tmpfs"], None),
        (["/ ext4", "{top}/my cifs"], None),
    ],
)
def test_a_network_file_system_is_named(mounts, said, tmp_path, monkeypatch):
    lines = (f"device {mount.format(top=tmp_path.resolve())} rw 0 0\n" for mount in mounts)
    (tmp_path / "mounts").write_text("".join(lines))
    monkeypatch.setattr(file_system, "MOUNTS", tmp_path / "mounts")
    with closing(Database(tmp_path / "my home")) as database:
        warning = database.warning
    if said:
        assert f"is on a network file system ({said})" in warning
    else:
        assert warning is None
