"""The files that Codex writes."""
