"""Editing a recorded cell: its script, its results, and running it again."""
