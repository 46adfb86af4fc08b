"""The home page: all sessions in a table and in charts, and the problems that recur."""
