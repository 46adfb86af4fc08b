"""Starts the user's Codex so that its scripts run in our host."""
