"""The list of sessions, the open session's page, and the actions on sessions."""
