"""The sources of real tools."""
