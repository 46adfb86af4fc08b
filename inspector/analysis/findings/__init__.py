"""What a session's user should look at. To add a kind, write a rule in a new module and list it in `rules.py`."""
