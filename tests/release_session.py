"""One made-up rollout that reads like real work: an agent repairs a release build.

| Turn | Ends | Has |
| --- | --- | --- |
| 1 | completed | A build that is polled twice and exits with 101, and an answer in Markdown |
| 2 | completed | A refused patch, patches to three files, a test that only looks failed, and a build that passes |
| 3 | interrupted | A benchmark that is still running |
| 4 | completed | A compaction, and a patch that adds a file |
| 5 | failed | A usage limit, before the model responds |
"""

import json

from tests.rollouts import Rollout

MODEL = "gpt-5.6-sol"
COMMIT = "9f3c2ab71d0e4c55a8b6f0e2d4c19a7b3e5d8f60"
CONTEXT_WINDOW = 258_400
USAGE_LIMIT = "You have reached your usage limit. Try again at 6:10 PM."
BUILD = "cargo build --release --locked"

BUILD_ERROR = """error[E0425]: cannot find function `verify_checksum` in this scope
  --> src/archive.rs:48:5
   |
48 |     verify_checksum(&bytes, expected)?;
   |     ^^^^^^^^^^^^^^^ not found in this scope

error: could not compile `parcel` (lib) due to 1 previous error
"""
TEST_FAILURE = """test archive::rejects_a_bad_checksum ... FAILED

thread 'archive::rejects_a_bad_checksum' panicked at tests/archive.rs:31:5:
assertion failed: message.contains("expected 5d41")

test result: FAILED. 41 passed; 1 failed; 0 ignored
"""
DIAGNOSIS = """The release build fails because **`verify_checksum` exists only in debug builds**.

- [checksum.rs](/work/parcel/src/checksum.rs:12) puts it behind `#[cfg(debug_assertions)]`.
- [archive.rs](/work/parcel/src/archive.rs:48) has called it on every download since Tuesday.

```rust
#[cfg(debug_assertions)]
pub fn verify_checksum(bytes: &[u8], expected: &str) -> Result<()> {
```

CI only runs `cargo test`, which is a debug build, so nothing caught it. I have not changed anything yet."""
REPAIR = """Fixed. Checksums are verified in every build, and CI builds the release profile too.

| Check | Result |
| --- | --- |
| `cargo test` | 42 passed |
| `cargo build --release --locked` | passes |

A mismatch also names *both* checksums in its message."""

UNGATE = """@@ -10,5 +10,4 @@
 /// Fails unless the bytes have the expected SHA-256.
-#[cfg(debug_assertions)]
 pub fn verify_checksum(bytes: &[u8], expected: &str) -> Result<()> {
     let actual = hex::encode(Sha256::digest(bytes));
"""
REWORD = """@@ -13,4 +13,6 @@
     if actual != expected {
-        bail!("checksum mismatch");
+        bail!(
+            "checksum mismatch: expected {expected}, got {actual}"
+        );
     }
"""
IMPORT = """@@ -1,2 +1,3 @@
 use anyhow::Result;
+use crate::checksum::verify_checksum;
 use std::path::Path;
"""
WORKFLOW = """@@ -18,2 +18,4 @@
       - run: cargo test --locked
+      - name: Build the release profile
+        run: cargo build --release --locked
       - run: cargo clippy -- -D warnings
"""
NOTES = "# 2.4.1\n\n- Downloads are verified in release builds.\n- A mismatch names both checksums.\n"


class AgentRun(Rollout):
    """A rollout whose turns end, whose model takes its time, and whose context grows."""

    def __init__(self, folder, cwd="/work/parcel", **options):
        git = {"commit_hash": COMMIT, "branch": "release-2.4"}
        super().__init__(folder, cwd=cwd, git=git, **options)
        self.context = 14_000
        self._turn = None
        self._totals = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}

    def user(self, text):
        self._turn = f"turn-{self.at_ms}"
        self.event("task_started", turn_id=self._turn, model_context_window=CONTEXT_WINDOW)
        self.line("turn_context", {"cwd": self.meta["cwd"], "timezone": "UTC", "model": MODEL, "effort": "high"})
        self.item("message", role="user", content=[{"type": "input_text", "text": text}])

    def end_turn(self, kind="task_complete", **fields):
        self.event(kind, turn_id=self._turn, **fields)
        self.pause(95_000)

    def think(self, summary):
        self.item("reasoning", summary=[{"type": "summary_text", "text": summary}])

    def read(self, command, output):
        """The script prints only the output, so the exit code is unknown."""
        self.context += 9_000
        self.shell(command, output)

    def run(self, command, seconds, **result):
        self._print_result("exec_command", {"cmd": command, "yield_time_ms": 30_000}, seconds, result)

    def poll_whole(self, process, seconds, **result):
        self._print_result("write_stdin", {"session_id": process, "chars": ""}, seconds, result)

    def edit(self, diffs):
        files = "".join(f"*** Update File: {path}\n@@\n{diff.partition(chr(10))[2]}" for path, diff in diffs.items())
        changes = {path: {"type": "update", "unified_diff": diff} for path, diff in diffs.items()}
        self._apply(files, changes)

    def add(self, path, content):
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        self._apply(f"*** Add File: {path}\n{lines}", {path: {"type": "add", "content": content}})

    def exec_patch(self, files):
        patch = json.dumps(f"*** Begin Patch\n{files}*** End Patch")
        return self.exec(f"const patch = {patch};\ntext(await tools.apply_patch(patch));")

    def _apply(self, files, changes):
        cell = self.exec_patch(files)
        self.patch({f"{self.meta['cwd']}/{path}": change for path, change in changes.items()})
        cell.complete("{}")

    def _print_result(self, tool, arguments, seconds, result):
        cell = self.exec(f"const r = await tools.{tool}({json.dumps(arguments)});\ntext(r);")
        self.pause(seconds * 1000)
        whole = {"chunk_id": f"{self.calls:06x}", "wall_time_seconds": seconds, **result}
        cell.complete(json.dumps(whole, separators=(",", ":")))

    def _respond(self, kind, **fields):
        self.pause(6_000)
        super()._respond(kind, **fields)

    def _count(self):
        last = {"input_tokens": self.context, "cached_input_tokens": self.context * 9 // 10, "output_tokens": 240}
        self._totals = {name: total + last[name] for name, total in self._totals.items()}
        self.event("token_count", info={"total_token_usage": self._totals, "last_token_usage": last})
        self.context += 6_500


def release_session(folder, **options):
    """The rollout, not yet written."""
    run = AgentRun(folder, **options)
    for turn in (_diagnose, _repair, _benchmark, _write_notes, _hit_the_limit):
        turn(run)
    return run


def _diagnose(run):
    run.user("Why did the release build fail last night? The tests were green.")
    run.think("**Reproducing the failure**\n\nThe tests use the debug profile, so I will build the release one.")
    run.read("git log --oneline -3", "9f3c2ab Verify downloads\n41d07be Bump to 2.4.0\nc88e1f2 Retry on 503\n")
    run.run(BUILD, 30, session_id=4107, output="   Compiling serde v1.0.219\n")
    run.poll_whole(4107, 30, session_id=4107, output="   Compiling parcel v2.4.0 (/work/parcel)\n")
    run.poll_whole(4107, 12, exit_code=101, output=BUILD_ERROR)
    run.read("rg -n -B1 'fn verify_checksum' src", "src/checksum.rs-11-#[cfg(debug_assertions)]\n")
    run.say(DIAGNOSIS)
    run.end_turn()


def _repair(run):
    run.user("Fix it, and make sure that CI catches this kind of thing.")
    refused = run.exec_patch("*** Update File: src/checksum.rs\n@@\n-#[cfg(debug)]\n")
    refused.fail("apply_patch verification failed: Failed to find expected lines in src/checksum.rs:\n#[cfg(debug)]")
    run.edit({"src/checksum.rs": UNGATE, "src/archive.rs": IMPORT})
    run.read("cargo test --locked", TEST_FAILURE)
    run.say("One test expects the message to name the checksums. I will add them.")
    run.edit({"src/checksum.rs": REWORD})
    run.run("cargo test --locked", 21, exit_code=0, output="test result: ok. 42 passed; 0 failed; 0 ignored\n")
    run.edit({".github/workflows/ci.yml": WORKFLOW})
    run.run(BUILD, 28, exit_code=0, output="    Finished `release` profile [optimized] target(s) in 27.80s\n")
    run.say(REPAIR)
    run.end_turn()


def _benchmark(run):
    run.user("Does verifying slow down large downloads?")
    run.run("cargo bench --bench download", 30, session_id=5230, output="   Compiling criterion v0.5.1\n")
    for _ in range(3):
        run.poll_whole(5230, 30, session_id=5230, output="")
    run.end_turn("turn_aborted", reason="interrupted")


def _write_notes(run):
    run.user("Never mind the benchmark. Write the release notes for 2.4.1.")
    run.read("git diff --stat", " 3 files changed, 6 insertions(+), 2 deletions(-)\n")
    run.line("compacted", {"message": "The release build is fixed. The release notes are still to write."})
    run.context = 21_000
    run.add("docs/releases/2.4.1.md", NOTES)
    run.say("The notes are in `docs/releases/2.4.1.md`. Nothing is committed yet.")
    run.end_turn()


def _hit_the_limit(run):
    run.user("Commit it and tag the release.")
    run.pause(900)
    run.end_turn(error={"message": USAGE_LIMIT, "codex_error_info": "usage_limit_exceeded"})
