"""Finds out whether the database is on a network file system, where SQLite's write-ahead log is not safe."""

import os
import re
from pathlib import Path

MOUNTS = Path("/proc/self/mounts")
_NETWORK_TYPES = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "9p", "afs", "ceph", "glusterfs", "lustre", "gpfs", "beegfs", "vboxsf"}
    | {f"fuse.{name}" for name in ("sshfs", "rclone", "s3fs", "gcsfuse", "glusterfs", "ceph-fuse", "juicefs")}
)
_OCTAL_ESCAPE = re.compile(rb"\\([0-3][0-7]{2})")


def network_warning(home: Path) -> str | None:
    kind = _network_type(home.resolve())
    if not kind:
        return None
    return (
        f"{home} is on a network file system ({kind}), where the database can be damaged, above all if two machines "
        "use it. Set INSPECTOR_HOME to a folder on a local disk."
    )


def _network_type(folder: Path) -> str | None:
    if folder.drive.startswith("\\\\"):  # Windows resolves a mapped drive to its share
        return "a Windows share"
    try:
        mounts = MOUNTS.read_bytes()
    except OSError:  # only Linux has this list
        return None
    types: dict[Path, str] = {}  # a later mount hides an earlier one at the same place
    for line in mounts.splitlines():
        _, escaped, kind, *_ = line.split(b" ")
        place = _OCTAL_ESCAPE.sub(lambda escape: bytes([int(escape[1], 8)]), escaped)
        types[Path(os.fsdecode(place))] = os.fsdecode(kind)
    nearest = next((types[place] for place in (folder, *folder.parents) if place in types), None)
    return nearest if nearest in _NETWORK_TYPES else None
