"""Settings, read from a Codex-style config.toml, and where our files live."""
