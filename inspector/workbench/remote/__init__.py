"""The control interface between processes: an owner's socket, and a window's view of all owners."""
