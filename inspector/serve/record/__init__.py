"""Records every Codex run: the set-up in Codex's files, the hook, and the receiver of its telemetry."""
