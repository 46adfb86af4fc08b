"""Data flow and findings."""
