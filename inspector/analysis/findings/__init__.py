"""What a session's user should look at. To add a kind, write a function and list it in `rules.py`."""
