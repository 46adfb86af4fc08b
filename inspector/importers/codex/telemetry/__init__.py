"""Codex's OpenTelemetry export, as events."""
