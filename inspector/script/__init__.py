"""JavaScript as text: the pragma, the syntax tree and positions. Nothing here runs a script."""
