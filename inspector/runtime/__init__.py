"""Cells, the store and the workers that run scripts."""
