"""The logs of code modes other than Codex's."""
