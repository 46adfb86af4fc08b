"""Follows values through a script's syntax tree, from results to arguments. `summary.summarise` is the way in."""
