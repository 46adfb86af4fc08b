"""The user's own scripts."""
