"""Continue in Codex: starting a branch, and handing it over."""
