"""One service for each group of control commands: debugging, replay, review, export and so on."""
