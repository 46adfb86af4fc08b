"""Widgets that show one recorded value, however large."""
