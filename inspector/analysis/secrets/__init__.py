"""Finds secrets in text. `detector.find_secrets` is the entry point."""
