import pytest

from inspector.analysis.failure_signs import looks_failed

FAILED_TEST = "test a ... FAILED\n\ntest result: FAILED. 4 passed; 1 failed\n"


@pytest.mark.parametrize(
    ("cmd", "output"),
    [
        ("cargo build", "error[E0425]: cannot find value `x`\n --> src/a.rs:1:1\n"),
        ("cargo build", "\x1b[1m\x1b[31merror\x1b[0m: could not compile `a`\r\n"),
        ("cargo test 2>&1 | tail -5", FAILED_TEST),
        ("sed -n 1,9p a.rs && cargo test", "fn main() {}\n" * 900 + FAILED_TEST),
        (None, FAILED_TEST),
        ("cargo fmt --check", "Diff in /p/a.rs:3:\n-a\n+b\n"),
        ("go test ./...", "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp/a\t0.1s\nok  \tp/b\t0.1s\n"),
        ("go build", "# p\n./a.go:3:2: undefined: b\n"),
        ("pytest", "======== 1 failed, 3 passed in 0.1s ========\n"),
        ("npx jest", "Tests:       2 failed, 5 passed, 7 total\nTime: 1 s\n"),
        ("npx tsc", "a.ts(3,5): error TS2322: Type 'string' is not assignable\n"),
        ("make", "a.c:1:1: error: unknown type name\nmake: *** [all] Error 1\n"),
        ("python3 a.py", 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3\n'),
        ("python a.py", "zsh:1: command not found: python\n"),
        ("jq . a", "/bin/bash: line 1: jq: command not found\n"),
        ("dir2", "'dir2' is not recognized as an internal or external command,\r\noperable program\r\n"),
        ("cat a", "cat: a: No such file or directory\n"),
        ("git log", "fatal: not a git repository\n"),
    ],
)
def test_it_looks_failed(cmd, output):
    assert looks_failed(cmd, output)


@pytest.mark.parametrize(
    ("cmd", "output"),
    [
        ("make", ""),
        ("cargo test", "error: this is printed by a test\ntest result: ok. 4 passed; 0 failed\n"),
        ("cargo build", "warning: unused variable\n    Finished `dev` profile target(s) in 1s\n"),
        ("pytest", "test_error.py ...\n3 passed in 0.1s\n"),
        ("npx jest", "Tests: 0 failed, 7 passed\n"),
        ("./run", "error: retrying\n" + "step done\n" * 20),
        ("cat build.log", FAILED_TEST),
        ("cd p && gh run view 7 --log-failed | tail -9", FAILED_TEST),
        ("rg -h 'FAIL; make' logs", "FAIL one\n"),
        ("sed -n 1,9p a.py", "    raise ValueError('error: no')\n"),
    ],
)
def test_it_does_not(cmd, output):
    assert not looks_failed(cmd, output)
