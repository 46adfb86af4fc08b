"""Other programs' files, read as events."""
