"""Replaying, stepping, re-running and comparing."""
