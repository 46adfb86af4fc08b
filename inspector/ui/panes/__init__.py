"""The panes that show the selected entry or the session."""
