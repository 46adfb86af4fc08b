"""Writes events to the database, and builds the entries up from them."""
