"""Reads files into the database, and follows those that grow."""
