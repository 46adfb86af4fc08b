"""Recording every Codex run, in the window."""
