"""The expected texts are what Codex 0.177.3 wrote for the same patches."""

import difflib
import os
import random
from pathlib import Path

import pytest

from inspector.errors import InspectorError
from inspector.tools.builtin.file_helper import Rules, apply_patch
from inspector.tools.builtin.patch_text import apply_hunks, parse_patch

ABC = "a\nb\nc\n"


def whole(body):
    return f"*** Begin Patch\n{body}\n*** End Patch"


def updated(text, hunks):
    return apply_hunks(text, parse_patch(whole(f"*** Update File: f\n{hunks}"))[0].hunks, "f")


def files(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        (ABC, "-a\n+A", "A\nb\nc\n"),
        (ABC, "@@ a\n+z", "a\nb\nc\nz\n"),
        (ABC, "@@\n+z\n@@\n-a\n+A", "A\nb\nc\nz\n"),
        (ABC, "\n@@\n-a\n+A\n\n@@ \n-c\n+C\n", "A\nb\nC\n"),
        (ABC, "@@\n-a\n-b\n-c", ""),
        ("x\ny\nx\n", "@@\n-x\n+X\n*** End of File\n", "x\ny\nX\n"),
        ("a\nb", "@@\n-a\n+A", "A\nb\n"),
        ("a\n\n", "@@\n+B", "a\n\nB\n"),
        ("a\n\nb\n", "@@\n a\n\n-b\n+B", "a\n\nB\n"),
        ("a\r\nb\nc\r\n", "@@\n-b\n+B\n+D", "a\r\nB\r\nD\r\nc\r\n"),
        ("a\rb\rc\r", "@@\n-b\n+B", "a\rB\rc\r"),
        ("  a \nb\n", "@@\n a\n-b\n+B", "  a \nB\n"),
        ("a—b\n", "@@\n-a-b\n+B", "B\n"),
        ("*** Add File: x\nb\n", "@@\n *** Add File: x\n-b\n+B", "*** Add File: x\nB\n"),
    ],
)
def test_hunks(before, hunks, after):
    assert updated(before, hunks) == after


@pytest.mark.parametrize(
    "hunks",
    [
        "@@",
        "@@ b\n-b",
        "@@ a\n@@ b\n-c",
        "@@ -1,2 +1,2 @@\n-a",
        "-c\n@@\n-a",
        "-a\nb",
        "-a\n*** End of File",
        "*** Move to: g",
    ],
)
def test_hunks_that_are_refused(hunks):
    with pytest.raises(InspectorError):
        updated(ABC, hunks)


def test_any_difference_applies_and_any_damage_is_a_clear_error():
    chance, refused = random.Random(5), 0
    pieces = [
        "",
        " ",
        "@@",
        "@@ 1",
        "+",
        "-",
        "\r",
        "*** End of File",
        "*** End Patch",
        "*** Move to: g",
        "*** Add File: h",
    ]
    for _ in range(1500):
        old = [f"line {number}" for number in range(chance.randint(1, 12))]
        new = [line for line in old if chance.random() < 0.8]
        new.insert(chance.randint(0, len(new)), "added")
        lines = ["@@" if line[0] == "@" else line for line in list(difflib.unified_diff(old, new, lineterm=""))[2:]]
        assert updated("\n".join(old), "\n".join(lines)) == "\n".join(new) + "\n"
        lines = whole("\n".join(["*** Update File: f", *lines])).split("\n")
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(lines) + 1)
            lines[at : at + chance.randint(0, 2)] = [chance.choice(pieces)]
        try:
            for change in parse_patch("\n".join(lines)):
                apply_hunks("\n".join(old), change.hunks, change.path)
        except InspectorError:
            refused += 1
    assert 300 < refused < 1400


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        (tmp_path / name).write_text(f"{name}\n")
    return tmp_path


SEVERAL = "*** Add File: new/deep/n\n+n\n*** Update File: a\n*** Move to: b\n-a\n+A\n*** Delete File: c"


def test_several_files(folder):
    (folder / "a").chmod(0o755)
    assert apply_patch(whole(SEVERAL), Rules()) == "A new/deep/n\nM b\nD c\n"
    assert files(folder) == {"b": "A\n", "new": False, "new/deep": False, "new/deep/n": "n\n"}
    assert (folder / "b").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("last", ["*** Delete File: absent", "*** Add File: c", "*** Add File: new", "*** Add File: ."])
def test_a_wrong_last_change_leaves_all_as_it_was(folder, last):
    before = files(folder)
    with pytest.raises(InspectorError):
        apply_patch(whole(f"{SEVERAL}\n{last}"), Rules())
    assert files(folder) == before


def test_a_damaged_patch_applies_whole_or_leaves_every_file_as_it_was(folder):
    chance, applied = random.Random(11), 0
    pieces = [*"\n\r\0 +-@*/.a\u2028😀", "../", "\n*** Delete File: b\n", "\n@@\n", "\n*** Move to: a\n", "x" * 300]
    for turn in range(600):
        work = folder / str(turn) / "work"
        work.mkdir(parents=True)
        os.chdir(work)
        for name in "abc":
            (work / name).write_text(f"{name}\n")
        before, patch = files(work), whole(SEVERAL)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(patch))
            patch = patch[:at] + chance.choice(pieces) + patch[at + chance.randint(0, 3) :]
        try:
            summary = apply_patch(patch, Rules([str(work)]))
        except (InspectorError, OSError, ValueError):  # what the helper reports as a cause
            assert files(work) == before, patch
        else:
            applied += 1
            for line in summary.split("\n")[:-1]:
                assert (work / line[2:]).resolve().is_file() == (line[0] != "D"), patch
            assert not list(work.rglob(".patch-*")), patch
        assert list(work.parent.iterdir()) == [work], patch
    assert 20 < applied < 300


@pytest.mark.parametrize("failing", range(5))
def test_a_failure_while_writing_is_undone(folder, monkeypatch, failing):
    before, rename, turns = files(folder), Path.rename, iter(range(9))

    def unreliable(path, target):
        if next(turns) == failing:
            raise OSError("the disk is full")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", unreliable)
    with pytest.raises(OSError, match="full"):
        apply_patch(whole(SEVERAL), Rules())
    assert files(folder) == before


async def test_patches_through_the_shell(sandbox, session):
    (session.workspace / "sub").mkdir()
    patch = whole("*** Add File: a\n+$HOME")
    assert (await session.sh(f"cd sub && apply_patch <<'EOF'\n{patch}\nEOF\n"))["output"].endswith("\nA a\n")
    assert (await session.sh(f"apply_patch <<'EOF'\n{patch}\nEOF\ncat a sub/a"))["output"].endswith("$HOME\n$HOME\n")
