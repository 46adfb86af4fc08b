"""The map of a session: its flows added up by tool, and where they are drawn."""
